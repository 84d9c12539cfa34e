#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/limits.hpp"

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace rkhsnet {

/// A file's bytes, or its first `most`. An error does not name the file: callers do that through `within`.
inline std::string read_file(const std::filesystem::path& path,
                             std::uintmax_t most = std::numeric_limits<std::uintmax_t>::max()) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  require(!error, "cannot read it: ", error.message());
  require(size <= limits::file_bytes, "it has ", size, " bytes, and the limit is ", limits::file_bytes, "; split it");
  std::string bytes(static_cast<std::size_t>(std::min(size, most)), '\0');
  std::ifstream in(path, std::ios::binary);
  in.read(bytes.data(), std::ssize(bytes));
  if (!in) fail("cannot read it: ", std::generic_category().message(errno));
  return bytes;
}

namespace detail {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Makes an empty file. False if the name is taken.
inline bool create_new(const std::string& path) {
  const OpenFile file(std::fopen(path.c_str(), "wbx"));
  if (!file && errno != EEXIST) fail("cannot write it: ", std::generic_category().message(errno));
  return file != nullptr;
}

inline void append_and_sync(const std::filesystem::path& path, std::string_view bytes) {
  const OpenFile file(std::fopen(path.string().c_str(), "ab"));
  bool written =
      file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0;
#if __has_include(<unistd.h>)
  written = written && (::fsync(::fileno(file.get())) == 0 || errno == EINVAL);  // Some file systems cannot sync.
#endif
  if (!written) fail("cannot write it: ", std::generic_category().message(errno));
}

}  // namespace detail

/// A new file beside `target` that takes its place on `commit`, and is removed otherwise. So the target is always
/// whole: either as it was, or with all of its new contents.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& target) {
    namespace fs = std::filesystem;
    std::error_code error;
    target_ = fs::weakly_canonical(target, error);  // A link is kept, and the file behind it replaced.
    require(!error, "cannot write it: ", error.message());
    require(target_.has_filename(), "cannot write it: it is not the name of a file");
    require(!fs::exists(target_) || fs::is_regular_file(target_), "cannot write it: it is not a regular file");
    // Another process may be writing to the same target.
    for (int attempt = 0; path_.empty() || !detail::create_new(path_.string()); ++attempt) {
      path_ = target_.parent_path() / concat('.', target_.filename().string(), '.', attempt, ".part");
    }
  }

  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  PendingFile(PendingFile&&) = delete;
  PendingFile& operator=(PendingFile&&) = delete;

  ~PendingFile() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove(path_, ignored);
  }

  /// Where to write, for libraries that open files themselves.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Appends `bytes`, and puts the file in the target's place.
  void commit(std::string_view bytes = "") {
    detail::append_and_sync(path_, bytes);
    std::error_code error;
    const auto before = std::filesystem::status(target_, error);
    if (!error) std::filesystem::permissions(path_, before.permissions(), error);
    std::filesystem::rename(path_, target_, error);
    require(!error, "cannot write it: ", error.message());
    path_.clear();
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
};

/// Writes a file atomically.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  within(path.string(), [&] { PendingFile(path).commit(bytes); });
}

}  // namespace rkhsnet
