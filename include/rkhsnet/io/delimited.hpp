#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet::detail {

using Cells = std::vector<std::string_view>;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Without spaces, tabs and no-break spaces at either end.
inline std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && (blank(text.front()) || text.starts_with(no_break)))
    text.remove_prefix(blank(text.front()) ? 1 : 2);
  while (!text.empty() && (blank(text.back()) || text.ends_with(no_break)))
    text.remove_suffix(blank(text.back()) ? 1 : 2);
  return text;
}

/// A whole cell as a number, with a decimal point or a decimal comma. "nan" and "inf" are numbers here, and one
/// beyond the range of double is NaN.
inline std::optional<double> parse_ungrouped(std::string_view cell) {
  const auto parse = [](std::string_view text) -> std::optional<double> {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (text.empty() || end != text.data() + text.size()) return std::nullopt;
    return error == std::errc{} ? value : NAN;
  };
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  if (const auto value = parse(cell)) return value;

  std::array<char, 64> plain{};
  if (cell.size() > plain.size() || cell.ends_with(',')) return std::nullopt;
  if (cell.starts_with("\xE2\x88\x92")) cell.remove_prefix(2);  // A typographic minus, whose last byte is mapped below.
  std::ranges::transform(cell, plain.begin(), [](char c) { return c == ',' ? '.' : c == '\x92' ? '-' : c; });
  return parse({plain.data(), cell.size()});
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
  std::string digits(cell);
  std::erase(digits, separator);
  return parse_ungrouped(digits);
}

/// Thousands separators are understood where the cell has a decimal mark too.
inline std::optional<double> parse_number(std::string_view cell) {
  if (const auto value = parse_ungrouped(cell)) return value;
  const std::size_t point = cell.find('.');
  const std::size_t comma = cell.find(',');
  if (std::max(point, comma) == std::string_view::npos) return std::nullopt;
  return parse_grouped(cell, cell[std::min(point, comma)]);
}

/// Whether the cell could as well be a whole number with a thousands separator, as "1,250" could.
inline bool may_be_grouped(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.size() >= 5 && cell.size() <= 7 && cell[cell.size() - 4] == mark && cell.front() != '0' &&
         std::ranges::count_if(cell, is_digit) == std::ssize(cell) - 1;
}

inline std::string_view without_bom(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// The text of a table, without its byte order mark. Throws for what is plainly something else.
inline std::string_view table_text(std::string_view bytes) {
  bytes = without_bom(bytes);
  const std::size_t first = bytes.find_first_not_of(" \t\r\n");
  require(first != std::string_view::npos, "the file is empty");
  const std::string start = lower_case(bytes.substr(first, 16));
  require(!start.starts_with("<!doctype html") && !start.starts_with("<html"),
          "it is a web page, perhaps from a download that failed");
  require(!bytes.starts_with("\xD0\xCF\x11\xE0"),
          "it is an Excel workbook or another Office file; save the table as CSV");
  require(!bytes.starts_with("PK\3\4"),
          "it is a ZIP archive, such as .xlsx or .npz; save the table as CSV, or one array as .npy");
  require(bytes.find('\0') == std::string_view::npos,
          "it is not UTF-8 text, but binary or UTF-16; where a table is meant, save it as CSV in UTF-8");
  return bytes;
}

/// Splits text into rows of trimmed cells, as RFC 4180 does. Lines end in LF, CRLF or CR. The delimiter ' ' stands for
/// any run of spaces and tabs.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Reads the next row that has anything in it, without its trailing empty cells. False at the end.
  bool next(Cells& cells) {
    cells.clear();
    while (cells.empty() && at_ < text_.size()) {
      line_ = next_line_;
      const std::size_t start = at_;
      do {
        cells.push_back(cell());
      } while (!end_of_row());
      width_ = cells.size();
      if (width_ == 1 && text_[start] == '"') break;  // Two quotes are an empty cell, and not an empty row.
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (cells.empty() && width_ > 1 && delimiter_ != ' ') ++separator_rows_;
    }
    return !cells.empty();
  }

  /// Where the last row began, from 1.
  [[nodiscard]] Index line() const { return line_; }

  /// How many cells it had, with the empty ones at its end.
  [[nodiscard]] std::size_t width() const { return width_; }

  /// How many rows of separators alone have been skipped.
  [[nodiscard]] Index separator_rows() const { return separator_rows_; }

  /// A cell as text: a quoted cell doubles its quotes.
  static std::string unquote(std::string_view cell) {
    std::string text;
    for (std::size_t i = 0; i < cell.size(); i += cell.substr(i, 2) == "\"\"" ? 2U : 1U) text += cell[i];
    return text;
  }

 private:
  [[nodiscard]] bool ends_cell(char c) const {
    return c == delimiter_ || c == '\n' || c == '\r' || (delimiter_ == ' ' && c == '\t');
  }

  [[nodiscard]] std::size_t end_of_cell(std::size_t from) const {
    while (from < text_.size() && !ends_cell(text_[from])) ++from;
    return from;
  }

  std::string_view cell() {
    while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] == '\t' && delimiter_ != '\t'))) ++at_;
    const std::size_t start = at_;
    if (text_.substr(start).starts_with('"')) {
      std::size_t close = text_.find('"', start + 1);
      while (close != std::string_view::npos && text_.substr(close, 2) == "\"\"") close = text_.find('"', close + 2);
      // A quote that does not close at the end of a cell is ordinary text.
      if (close != std::string_view::npos &&
          trim(text_.substr(close + 1, end_of_cell(close + 1) - close - 1)).empty()) {
        const std::string_view inside = text_.substr(start + 1, close - start - 1);
        next_line_ += std::ranges::count(inside, '\n');
        at_ = end_of_cell(close + 1);
        return trim(inside);
      }
    }
    at_ = end_of_cell(start);
    return trim(text_.substr(start, at_ - start));
  }

  /// Steps over what ended the cell.
  bool end_of_row() {
    if (at_ == text_.size()) return true;
    const char ending = text_[at_++];
    if (ending != '\n' && ending != '\r') return false;
    if (ending == '\r' && text_.substr(at_).starts_with('\n')) ++at_;
    ++next_line_;
    return true;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t width_ = 0;
  Index separator_rows_ = 0;
  Index line_ = 0;
  Index next_line_ = 1;
};

/// A cell for writing, in quotes where it needs them.
inline std::string quote(std::string_view text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// A cell that a spreadsheet shows as it is. An apostrophe goes before what it would take for a formula.
inline std::string quote_as_text(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !std::isfinite(parse_ungrouped(text).value_or(NAN));
  return quote(formula ? concat('\'', text) : text);
}

/// The shortest text that reads back as the same number.
inline void append_number(double value, std::string& text) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

}  // namespace rkhsnet::detail
