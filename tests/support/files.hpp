#pragma once

#include <cstdlib>
#include <filesystem>
#include <rkhsnet/core/file.hpp>
#include <string>

namespace rkhsnet::test {

/// A folder that is removed with all that it holds.
class Scratch {
 public:
  Scratch() {
    for (int number = 0; path_.empty() || !std::filesystem::create_directory(path_); ++number) {
      path_ = std::filesystem::temp_directory_path() / concat("rkhsnet-test-", number);
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] auto files() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the file is the point, and its path a convenience
  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

inline std::filesystem::path fixture(const std::string& name) { return std::filesystem::path(RKHSNET_FIXTURES) / name; }

/// Other people's recordings are not part of the project. Tests on them are skipped unless this variable is set.
inline bool no_external_data() { return std::getenv("RKHSNET_SHARED") == nullptr; }

inline std::filesystem::path external(const std::string& name) {
  const char* folder = std::getenv("RKHSNET_SHARED");
  return std::filesystem::path(folder ? folder : "") / name;
}

}  // namespace rkhsnet::test
