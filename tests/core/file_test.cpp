#ifndef _WIN32
#include <sys/wait.h>
#endif
#include <csignal>
#include <future>
#include "support/checks.hpp"
#include "support/files.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a file is replaced whole, or not at all") {
  const Scratch scratch;
  const auto path = scratch.write("model", "old");
  {
    const PendingFile pending(path);
    std::ofstream(pending.path()) << "half of the new";
    CHECK(read_file(path) == "old");
  }
  CHECK(read_file(path) == "old");
  CHECK(scratch.files() == 1);
  write_file(path, "new");
  CHECK(read_file(path) == "new");
  CHECK(scratch.files() == 1);
}

TEST_CASE("writers of one file do not get in each other's way") {
  const Scratch scratch;
  const auto write = [&](char letter) {
    for (int i = 0; i < 100; ++i) write_file(scratch / "model", std::string(100, letter));
  };
  std::vector<std::future<void>> writers;
  for (const char letter : {'a', 'b', 'c', 'd'}) writers.push_back(std::async(std::launch::async, write, letter));
  for (std::future<void>& writer : writers) CHECK_NOTHROW(writer.get());
  const std::string last = read_file(scratch / "model");
  CHECK(last == std::string(100, last.at(0)));
  CHECK(scratch.files() == 1);
}

#ifndef _WIN32
TEST_CASE("writing keeps a link and the old file's permissions") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const auto path = scratch.write("model", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, scratch / "link");
  write_file(scratch / "link", "new");
  CHECK(fs::is_symlink(scratch / "link"));
  CHECK(read_file(path) == "new");
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}
#endif

TEST_CASE("a file that cannot be read or written gives the cause") {
  const Scratch scratch;
  CHECK_ERROR(write_file(scratch / "absent/model", "x"), "No such file");
  CHECK_ERROR(write_file(scratch.path(), "x"), "not a regular file");
  CHECK_ERROR(read_file(scratch / "absent"), "No such file");
}

#ifndef _WIN32
TEST_CASE("Ctrl-C in the middle of writing leaves the old file whole, and with the handler nothing else") {
  const Scratch scratch;
  const auto path = scratch.write("model", "old");
  for (const bool handled : {true, false}) {
    const pid_t child = fork();
    if (child == 0) {
      static_cast<void>(std::signal(SIGINT, handled ? PendingFile::on_signal : SIG_DFL));
      error_of([&] {
        PendingFile pending(path);
        std::ofstream(pending.path()) << "half of the n";
        static_cast<void>(std::raise(SIGINT));
        pending.commit();
      });
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WIFSIGNALED(status));
    CHECK(read_file(path) == "old");
    CHECK(scratch.files() == (handled ? 1 : 2));
  }
  write_file(path, "new");
  CHECK(read_file(path) == "new");
}
#endif

}  // namespace
}  // namespace rkhsnet::test
