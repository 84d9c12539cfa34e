#pragma once

// What one cell of a table holds.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "rkhsnet/core/text.hpp"

#ifndef __cpp_lib_to_chars
#include <fast_float/fast_float.h>
#endif

namespace rkhsnet::detail {

// libc++, and so macOS, has from_chars only for whole numbers.
#ifdef __cpp_lib_to_chars
using std::from_chars;
#else
using fast_float::from_chars;
#endif

inline constexpr std::string_view decimal_digits = "0123456789";
inline constexpr std::size_t nowhere = std::string_view::npos;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// `list` has a space before and after each word.
inline bool is_among(std::string_view word, std::string_view list) {
  return list.find(' ' + lower_case(word) + ' ') != nowhere;
}

/// Whether all of the text is a number as C writes it. One beyond the range of double is NaN.
inline bool read_plain(std::string_view text, double& value) {
  const auto [end, error] = from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) value = NAN;
  return !text.empty() && end == text.data() + text.size();
}

/// A whole cell as a number, with a decimal point or a decimal comma. "nan" and "inf" are numbers here.
inline std::optional<double> parse_ungrouped(std::string_view cell) {
  double value = 0;
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  if (read_plain(cell, value)) return value;

  std::array<char, 64> plain{};
  if (cell.size() > plain.size() || cell.ends_with(',')) return std::nullopt;
  if (cell.starts_with("\xE2\x88\x92")) cell.remove_prefix(2);  // A typographic minus, whose last byte is mapped below.
  std::size_t size = 0;
  if (cell.starts_with("- ")) {  // Some loggers pad the digits after the sign.
    plain[size++] = '-';
    cell.remove_prefix(1);
  }
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  for (const char c : cell) plain[size++] = c == ',' ? '.' : c == '\x92' ? '-' : c;
  if (read_plain({plain.data(), size}, value)) return value;
  return std::nullopt;
}

/// A number whose whole part has `separator` before each three digits, as "12,500.5" has.
inline std::optional<double> parse_grouped(std::string_view cell, char separator) {
  const std::size_t start = cell.starts_with('-') || cell.starts_with('+') ? 1 : 0;
  const std::size_t end = std::min(cell.find(separator == ',' ? '.' : ','), cell.size());
  if (end <= start || cell[start] == '0' || cell[start] == separator || cell.rfind(separator) > end)
    return std::nullopt;
  for (std::size_t i = start; i < end; ++i) {
    if ((end - i) % 4 == 0 ? cell[i] != separator : !is_digit(cell[i])) return std::nullopt;
  }
  std::string plain(cell);
  std::erase(plain, separator);
  return parse_ungrouped(plain);
}

/// Thousands separators are understood where the cell has a decimal mark too.
inline std::optional<double> parse_number(std::string_view cell) {
  if (const auto value = parse_ungrouped(cell)) return *value;
  const std::size_t point = cell.find('.');
  const std::size_t comma = cell.find(',');
  if (std::max(point, comma) == nowhere) return std::nullopt;
  return parse_grouped(cell, cell[std::min(point, comma)]);
}

/// Whether the cell could as well be a whole number with a thousands separator, as "1,250" could.
inline bool may_be_grouped(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.size() >= 5 && cell.size() <= 7 && cell[cell.size() - 4] == mark && cell.front() != '0' &&
         std::ranges::count_if(cell, is_digit) == std::ssize(cell) - 1;
}

struct TimeOfDay {
  double seconds = 0;
  std::string_view rest{};  ///< What follows it in its cell.
};

/// From a cell such as "2024-03-01T10:15:02.125Z", or a spreadsheet's minutes and seconds, "15:02.1".
inline std::optional<TimeOfDay> time_of_day(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == 0 || colon == nowhere || colon + 5 > cell.size()) return std::nullopt;
  const bool has_hours = cell[colon + 3] == ':';
  if (!has_hours && (colon != 2 || (cell[5] != '.' && cell[5] != ','))) return std::nullopt;
  const std::size_t width = colon >= 2 && is_digit(cell[colon - 2]) ? 2 : 1;
  const std::size_t start = has_hours ? colon + 4 : 3;
  const std::size_t end = std::min(cell.find_first_not_of("0123456789.,", start), cell.size());
  const auto hours = has_hours ? parse_ungrouped(cell.substr(colon - width, width)) : 0;
  const auto minutes = parse_ungrouped(cell.substr(start - 3, 2));
  const auto seconds = parse_ungrouped(cell.substr(start, end - start));
  if (!hours || !minutes || !seconds) return std::nullopt;
  return TimeOfDay{3600 * *hours + 60 * *minutes + *seconds, cell.substr(end)};
}

/// Whether a digit comes before any letter.
inline bool starts_as_number(std::string_view text) {
  if (text.size() > 1 && is_digit(text[text[0] == '-' ? 1 : 0])) return true;
  const std::size_t at = text.find_first_not_of(" \t,;|\"'+-.<>~([");
  return at != nowhere && (is_digit(text[at]) || text.substr(at).starts_with("\xE2\x88\x92") ||
                           text.substr(at).starts_with("\xEF\xBC"));  // A typographic minus; a full-width form.
}

/// `missing` is what programs write for a sample that they do not have. `mixed` has a number in it, and more.
enum class CellKind { number, clock, mixed, text, empty, missing };

inline CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (parse_number(cell)) return CellKind::number;
  if (is_among(cell, " na n/a #n/a null none - -- ? err error ") || (cell.starts_with('#') && cell.ends_with('!')))
    return CellKind::missing;
  if (const auto time = time_of_day(cell)) {
    const bool zone = time->rest.size() == 6 && time->rest.find_first_of("+-") == 1 && time->rest.ends_with('0');
    return zone || time->rest.find_first_of(decimal_digits, time->rest.find_first_of(" \t,;|")) == nowhere
               ? CellKind::clock
               : CellKind::mixed;
  }
  const std::string_view first = cell.substr(0, cell.find(' '));
  const auto twice = [&](char mark) { return std::ranges::count(first, mark) >= 2; };
  if (is_digit(cell[0]) && cell.find_first_of("\t,;|") == nowhere && (twice('.') || twice('/') || twice('-')))
    return CellKind::text;  // A date.
  bool mixed = starts_as_number(cell) && cell.find_first_of(" \t,;|\xEF") != nowhere;
  for (std::size_t i = 1; i + 1 < cell.size(); ++i)
    mixed = mixed || ((cell[i] == '.' || cell[i] == ',') && is_digit(cell[i - 1]) && is_digit(cell[i + 1]));
  return mixed ? CellKind::mixed : CellKind::text;
}

}  // namespace rkhsnet::detail
