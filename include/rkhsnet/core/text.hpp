#pragma once

#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace rkhsnet {

/// The parts as one string, whatever the host's locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return std::move(out).str();
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) text += concat(std::exchange(gap, separator), item);
  return text;
}

/// Only ASCII letters change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace rkhsnet
