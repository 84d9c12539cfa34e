#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <iostream>
#include <rkhsnet/io/cells.hpp>

#include "advice.hpp"

namespace rkhsnet::cli {
namespace {

/// Strictly decimal and finite. CLI11's own conversion would read "010" as 8, and take "nan".
template <class Number>
Number to_number(const std::string& option, std::string_view text) {
  const std::string_view digits = text.starts_with('+') ? text.substr(1) : text;
  Number value{};
  const auto [end, error] = [&] {
    if constexpr (std::is_integral_v<Number>) {
      return std::from_chars(digits.data(), digits.data() + digits.size(), value);
    } else {
      return detail::from_chars(digits.data(), digits.data() + digits.size(), value);
    }
  }();
  if (error != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(static_cast<double>(value))) {
    const char* wanted = std::is_unsigned_v<Number>   ? "a whole number from 0"
                         : std::is_integral_v<Number> ? "a whole number"
                                                      : "a number";
    throw CLI::ValidationError(option, concat("it takes ", wanted, ", not \"", text, '"'));
  }
  return value;
}

template <class Value>
struct Bare {
  using Type = Value;
};

template <class Value>
struct Bare<std::optional<Value>> {
  using Type = Value;
};

}  // namespace

std::string shell_word(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("+,-./:=_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

void check_usage(const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    throw UsageError(with_advice(error));
  }
}

template <class Value>
Command& Command::option(const std::string& name, const std::string& kind, Value& value, const std::string& help) {
  using Number = typename Bare<Value>::Type;
  if constexpr (std::is_arithmetic_v<Number>) {
    last_ = app_->add_option_function<std::string>(
        name, [name, &value](const std::string& text) { value = to_number<Number>(name, text); }, help);
    if constexpr (std::is_arithmetic_v<Value>) last_->default_str(concat(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    last_ = app_->add_option(name, value, help)->default_str(value);
  } else {
    last_ = app_->add_option(name, value, help)->allow_extra_args(!name.starts_with('-'));
  }
  last_->type_name(kind);
  return *this;
}

template <class Value>
Command& Command::list(const std::string& name, const std::string& kind, std::vector<Value>& values,
                       const std::string& help) {
  const auto parse = [name, &values](const std::string& text) {
    values.clear();
    for (const std::string& item : CLI::detail::split(text, ',')) {
      if constexpr (std::is_same_v<Value, std::string>) {
        values.push_back(item);
      } else if (!std::is_arithmetic_v<Value> && item == "none") {
        values.emplace_back();
      } else {
        values.emplace_back(to_number<typename Bare<Value>::Type>(name, item));
      }
    }
  };
  last_ = app_->add_option_function<std::string>(name, parse, help)->type_name(kind);
  return *this;
}

using Text = const std::string&;
template Command& Command::list(Text, Text, std::vector<std::string>&, Text);
template Command& Command::list(Text, Text, std::vector<Index>&, Text);
template Command& Command::list(Text, Text, std::vector<double>&, Text);
template Command& Command::list(Text, Text, std::vector<std::optional<double>>&, Text);
template Command& Command::option(Text, Text, std::string&, Text);
template Command& Command::option(Text, Text, std::vector<std::string>&, Text);
template Command& Command::option(Text, Text, Index&, Text);
template Command& Command::option(Text, Text, std::uint64_t&, Text);
template Command& Command::option(Text, Text, double&, Text);
template Command& Command::option(Text, Text, std::optional<Index>&, Text);
template Command& Command::option(Text, Text, std::optional<double>&, Text);

Command& Command::choose(const std::string& name, std::span<const std::string_view> names, std::string_view chosen,
                         const std::string& help, const std::function<void(std::size_t)>& take) {
  const auto parse = [name, names, take](const std::string& text) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) throw CLI::ValidationError(name, concat('"', text, "\" is not one of ", join(names)));
    take(to_size(found - names.begin()));
  };
  last_ = app_->add_option_function<std::string>(name, parse, help)
              ->type_name(join(names, "|"))
              ->default_str(std::string(chosen));
  return *this;
}

Command& Command::choice(const std::string& name, std::span<const std::string_view> names, std::string& value,
                         const std::string& help) {
  return choose(name, names, value, help, [names, &value](std::size_t index) { value = names[index]; });
}

Command& Command::flag(const std::string& name, bool& value, const std::string& help) {
  last_ = app_->add_flag(name, value, help);
  return *this;
}

Command& Command::section(const std::string& heading) {
  app_->option_defaults()->group(heading);
  return *this;
}

Command& Command::required() {
  last_->required();
  return *this;
}

Command& Command::at_least(double least) {
  last_->check([least](const std::string& text) {
    return std::strtod(text.c_str(), nullptr) < least ? concat("it takes a number from ", least, ", not \"", text, '"')
                                                      : "";
  });
  return *this;
}

Command& Command::positive() {
  last_->check([](const std::string& text) {
    return std::strtod(text.c_str(), nullptr) <= 0 ? concat("it takes a number above 0, not \"", text, '"') : "";
  });
  return *this;
}

bool Command::given(const std::string& name) const { return app_->count(name) > 0; }

void Command::action(std::function<void()> work) { app_->callback(std::move(work)); }

Program::Program(const std::string& name, const std::string& description, const std::string& version)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->set_version_flag("--version", name + ' ' + version);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->column_width(34);
}

Command Program::command(const std::string& name, const std::string& description, const std::string& example) {
  return Command(*app_->add_subcommand(name, description)->footer("Example:\n  " + example));
}

int Program::run(int argc, char** argv) {
  const auto wrong_call = [&](const std::exception& error) {
    const auto chosen = app_->get_subcommands();
    std::cerr << app_->get_name() << ": " << error.what() << "\nSee `" << app_->get_name()
              << (chosen.empty() ? "" : ' ' + chosen.front()->get_name()) << " --help`.\n";
    return 2;
  };
  command_line_ = app_->get_name();
  for (int i = 1; i < argc; ++i) command_line_ += ' ' + shell_word(argv[i]);
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    return wrong_call(error);
  } catch (const UsageError& error) {
    return wrong_call(error);
  }
  if (!app_->get_subcommands().empty()) return status_;
  std::cerr << app_->help();
  return 2;
}

}  // namespace rkhsnet::cli
