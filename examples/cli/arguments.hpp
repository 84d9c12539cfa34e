#pragma once

// CLI11 takes longer to compile than a whole command does, so arguments.cpp alone includes it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <rkhsnet/core/error.hpp>
#include <rkhsnet/core/scalar.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace rkhsnet::cli {

/// A wrong call, as against bad input. The program exits with 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Runs a check of the options alone, so that its failure is a wrong call.
void check_usage(const std::function<void()>& check);

/// In quotes, where a POSIX shell would otherwise change it.
std::string shell_word(std::string_view word);

/// One command's options. Each is bound to a variable, whose value at that time is shown as the default.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  /// `Value` is a string, an Index, a double, an optional number or a vector of strings. A name without dashes is
  /// positional. `kind` stands for the value in the help.
  template <class Value>
  Command& option(const std::string& name, const std::string& kind, Value& value, const std::string& help);

  /// Values with commas between them: strings, Index, double, or optional doubles, of which "none" is the unset one.
  template <class Value>
  Command& list(const std::string& name, const std::string& kind, std::vector<Value>& values, const std::string& help);

  /// An enum, by the names of its values in order.
  template <class Enum>
  Command& choice(const std::string& name, std::span<const std::string_view> names, Enum& value,
                  const std::string& help) {
    return choose(name, names, names[static_cast<std::size_t>(value)], help,
                  [&value](std::size_t index) { value = static_cast<Enum>(index); });
  }

  template <class Enum>
  Command& choice(const std::string& name, std::span<const std::string_view> names, std::optional<Enum>& value,
                  const std::string& help) {
    return choose(name, names, "", help, [&value](std::size_t index) { value = static_cast<Enum>(index); });
  }

  Command& choice(const std::string& name, std::span<const std::string_view> names, std::string& value,
                  const std::string& help);
  Command& flag(const std::string& name, bool& value, const std::string& help);

  /// The heading in the help of the options that follow.
  Command& section(const std::string& heading);

  /// These apply to the option before them.
  Command& required();
  Command& at_least(double least);
  Command& positive();

  [[nodiscard]] bool given(const std::string& name) const;
  void action(std::function<void()> work);

 private:
  Command& choose(const std::string& name, std::span<const std::string_view> names, std::string_view chosen,
                  const std::string& help, const std::function<void(std::size_t)>& take);

  CLI::App* app_;
  CLI::Option* last_ = nullptr;
};

class Program {
 public:
  Program(const std::string& name, const std::string& description, const std::string& version);

  Command command(const std::string& name, const std::string& description, const std::string& example);

  /// Parses, and runs the command's action. Returns 2 after a wrong call, and otherwise what the action chose, or
  /// throws.
  int run(int argc, char** argv);

  /// For an action that ends with another code than 0.
  void exit_with(int status) { status_ = status; }

  /// The call that is being run, as a shell would take it.
  [[nodiscard]] const std::string& command_line() const { return command_line_; }

 private:
  std::shared_ptr<CLI::App> app_;
  std::string command_line_;
  int status_ = 0;
};

}  // namespace rkhsnet::cli
