#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "files.hpp"

namespace rkhsnet::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the rkhsnet program in a scratch folder.
struct Shell {
  Scratch scratch;

  // NOLINTNEXTLINE(modernize-use-nodiscard): some calls are made for their files
  Outcome run(const std::string& arguments, const std::string& before = "") const {
    const char* program = std::getenv("RKHSNET_PROGRAM");
    REQUIRE(program);
    return execute(concat(before, std::filesystem::absolute(program), ' ', arguments));
  }

  [[nodiscard]] Outcome execute(const std::string& command) const {
    const Scratch streams;
    const int status = std::system(
        concat("cd ", scratch.path(), " && ", command, " >", streams / "out", " 2>", streams / "err").c_str());
    return {WEXITSTATUS(status), read_file(streams / "out"), read_file(streams / "err")};
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): as above
  nlohmann::json json(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --json");
    INFO(arguments, ": ", outcome.err);
    REQUIRE(outcome.status == 0);
    return nlohmann::json::parse(outcome.out);
  }

  void check_fails(int status, const std::string& arguments, const std::string& message,
                   const std::string& before = "") const {
    const Outcome outcome = run(arguments, before);
    INFO(arguments, ": ", outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, message));
    CHECK(outcome.out.empty());
  }
};

}  // namespace rkhsnet::test
