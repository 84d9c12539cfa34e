#pragma once

#include <algorithm>
#include <initializer_list>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace rkhsnet {

namespace detail {

/// Anything that a stream can print, with its type erased. So the stream's code is compiled once, and not for every
/// message.
class Printable {
 public:
  template <class Value>
  explicit Printable(const Value& value) : value_(&value), print_(print_one<Value>) {}
  explicit Printable(const char* text) : value_(text), print_(print_text) {}
  explicit Printable(std::ios_base& (&manipulator)(std::ios_base&)) : manipulator_(manipulator) {}

  [[gnu::noinline]] static std::string print(std::initializer_list<Printable> parts) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    for (const Printable& part : parts) {
      if (part.manipulator_) {
        out << part.manipulator_;
      } else {
        part.print_(out, part.value_);
      }
    }
    return std::move(out).str();
  }

 private:
  template <class Value>
  static void print_one(std::ostream& out, const void* erased) {
    out << *static_cast<const Value*>(erased);
  }
  static void print_text(std::ostream& out, const void* erased) { out << static_cast<const char*>(erased); }

  const void* value_ = nullptr;
  void (*print_)(std::ostream&, const void*) = nullptr;
  std::ios_base& (*manipulator_)(std::ios_base&) = nullptr;
};

}  // namespace detail

/// The parts as one string, whatever the host's locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return detail::Printable::print({detail::Printable(parts)...});
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) text += concat(std::exchange(gap, separator), item);
  return text;
}

/// An enum's value in its list of names.
template <class Enum, class Names>
std::string_view name_of(Enum value, const Names& names) {
  return names.at(static_cast<std::size_t>(value));
}

/// The enum's value that has this name in its list, if there is one.
template <class Enum, class Names>
std::optional<Enum> value_named(std::string_view name, const Names& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// A key for sorting that compares runs of digits as numbers, so that "2.wav" comes before "10.wav".
inline std::string natural_key(std::string_view name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(std::max<std::size_t>(digits, 20) - digits, '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

/// Only ASCII letters change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace rkhsnet
