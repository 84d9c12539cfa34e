#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/limits.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#else
#include <unistd.h>
#endif

namespace rkhsnet {

/// A file's bytes, or its first `most`. It may be a pipe. An error does not name the file: callers do that through
/// `within`.
inline std::string read_file(const std::filesystem::path& path,
                             std::uintmax_t most = std::numeric_limits<std::uintmax_t>::max()) {
  std::error_code error;
  const bool pipe = std::filesystem::is_other(path, error);
  const std::uintmax_t size = pipe ? 0 : std::filesystem::file_size(path, error);
  require(!error, "cannot read it: ", error.message());
  require(size <= limits::file_bytes, "it has ", size, " bytes, and the limit is ", limits::file_bytes, "; split it");
  std::ifstream in(path, std::ios::binary);
  std::string bytes;
  do {
    const std::size_t had = bytes.size();
    require(!pipe || had <= limits::file_bytes, "it has more than the limit of ", limits::file_bytes,
            " bytes; split it");
    bytes.resize(static_cast<std::size_t>(std::min(pipe ? had + (1U << 16U) : size, most)));
    in.read(bytes.data() + had, static_cast<std::streamsize>(bytes.size() - had));
    if (!in && !(pipe && in.eof())) fail("cannot read it: ", std::generic_category().message(errno));
    bytes.resize(had + static_cast<std::size_t>(in.gcount()));
  } while (pipe && in && bytes.size() < most);
  return bytes;
}

namespace detail {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// To append to a file; or, if `fresh`, to make one whose name is not taken.
inline OpenFile open_to_write(const std::filesystem::path& path, bool fresh) {
#ifdef _WIN32
  const int file =
      _wopen(path.c_str(), _O_WRONLY | _O_BINARY | (fresh ? _O_CREAT | _O_EXCL : _O_APPEND), _S_IREAD | _S_IWRITE);
  return OpenFile(file < 0 ? nullptr : _fdopen(file, "ab"));
#else
  return OpenFile(std::fopen(path.c_str(), fresh ? "wbx" : "ab"));
#endif
}

inline bool sync(std::FILE* file) {
#ifdef _WIN32
  return _commit(_fileno(file)) == 0;
#else
  return ::fsync(::fileno(file)) == 0 || errno == EINVAL;  // Some file systems cannot sync.
#endif
}

/// Makes an empty file. False if the name is taken.
inline bool create_new(const std::filesystem::path& path) {
  const OpenFile file = open_to_write(path, true);
  if (!file && errno != EEXIST) fail("cannot write it: ", std::generic_category().message(errno));
  return file != nullptr;
}

inline void append_and_sync(const std::filesystem::path& path, std::string_view bytes) {
  const OpenFile file = open_to_write(path, false);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() || std::fflush(file.get()) != 0 ||
      !sync(file.get()))
    fail("cannot write it: ", std::generic_category().message(errno));
}

/// While there is one of these, a signal that `PendingFile::on_signal` handles must wait.
struct SignalDelay {
  static inline std::atomic<int> count = 0;
  static inline std::atomic<int> waiting = 0;

  SignalDelay() { ++count; }
  SignalDelay(const SignalDelay&) = delete;
  SignalDelay(SignalDelay&&) = delete;
  SignalDelay& operator=(const SignalDelay&) = delete;
  SignalDelay& operator=(SignalDelay&&) = delete;
  ~SignalDelay() {
    if (--count == 0) deliver();
  }

  static void deliver() {
    if (const int number = waiting; number != 0) {
      static_cast<void>(std::signal(number, SIG_DFL));
      static_cast<void>(std::raise(number));
    }
  }
};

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
    for (int attempt = 0; path_.empty() || !detail::create_new(path_); ++attempt) {
      path_ = target_.parent_path() / ".";
      (path_ += target_.filename()) += concat('.', attempt, ".part");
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

  /// A handler for signals such as SIGINT. The signal ends the program once all pending files have been removed.
  static void on_signal(int number) {
    detail::SignalDelay::waiting = number;
    if (detail::SignalDelay::count == 0) detail::SignalDelay::deliver();
  }

  /// Where to write, for libraries that open files themselves.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Appends `bytes`, and puts the file in the target's place.
  void commit(std::string_view bytes = "") {
    detail::append_and_sync(path_, bytes);
    require(detail::SignalDelay::waiting == 0, "it was interrupted");
    std::error_code error;
    const auto before = std::filesystem::status(target_, error);
    if (!error) std::filesystem::permissions(path_, before.permissions(), error);
    std::filesystem::rename(path_, target_, error);
    // Windows refuses for a moment while another writer, or a virus scanner, has the target open.
    for (int attempt = 0; attempt < 200 && error == std::errc::permission_denied; ++attempt) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      std::filesystem::rename(path_, target_, error);
    }
    require(!error, "cannot write it: ", error.message());
    path_.clear();
  }

 private:
  detail::SignalDelay delay_;
  std::filesystem::path target_;
  std::filesystem::path path_;
};

/// Writes a file atomically.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  within(path.string(), [&] { PendingFile(path).commit(bytes); });
}

}  // namespace rkhsnet
