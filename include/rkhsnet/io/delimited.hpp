#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/remedy.hpp"
#include "rkhsnet/io/cells.hpp"
#include "rkhsnet/io/other_formats.hpp"

namespace rkhsnet::detail {

using Cells = std::vector<std::string_view>;

/// Without spaces, tabs and no-break spaces at either end.
inline std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  if (!text.empty() && is_digit(text.back()) && (is_digit(text.front()) || text.front() == '-')) return text;
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && (blank(text.front()) || text.starts_with(no_break)))
    text.remove_prefix(blank(text.front()) ? 1 : 2);
  while (!text.empty() && (blank(text.back()) || text.ends_with(no_break)))
    text.remove_suffix(blank(text.back()) ? 1 : 2);
  return text;
}

inline bool is_utf8(std::string_view text) {
  try {
    const std::u32string points = std::filesystem::path(std::u8string(text.begin(), text.end())).u32string();
    return std::ranges::none_of(points,
                                [](char32_t point) { return point >= 0xD800 && point <= 0xDFFF; });  // Surrogates.
  } catch (const std::runtime_error&) {
    return false;
  }
}

inline std::string_view without_bom(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// The text of a table, without its byte order mark. Throws for what is plainly something else.
inline std::string_view table_text(std::string_view bytes, Remedy if_binary = Remedy::encoding) {
  bytes = without_bom(bytes);
  require(bytes.find_first_not_of(" \t\r\n") != nowhere, "the file is empty");
  refuse_other_formats(bytes);
  require(bytes.find('\0') == nowhere, if_binary, "it is not UTF-8 text, but binary or UTF-16");
  return bytes;
}

/// Splits text into rows of trimmed cells, as RFC 4180 does. Lines end in LF, CRLF or CR. Each of the `separators` ends
/// a cell, and ' ' stands for any run of spaces and tabs.
class RowReader {
 public:
  RowReader(std::string_view text, std::string_view separators)
      : text_(text), spaces_(separators.find(' ') != nowhere), tabs_(separators.find('\t') != nowhere) {
    for (const char c : concat(separators, spaces_ ? "\t\r\n" : "\r\n"))
      ends_cell_[static_cast<unsigned char>(c)] = true;
  }

  /// The lines that follow those so far.
  void go_on_with(std::string_view text) {
    text_ = text;
    at_ = 0;
  }

  /// Passes over all up to this line, whatever it holds.
  void skip_lines(Index last) {
    while (next_line_ <= last && at_ < text_.size()) {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      end_of_row();
    }
  }

  /// Reads the next row that has anything in it, without its trailing empty cells. False at the end.
  bool next(Cells& cells) {
    cells.clear();
    while (cells.empty() && at_ < text_.size()) {
      line_ = next_line_;
      start_ = at_;
      do {
        cells.push_back(cell());
      } while (!end_of_row());
      width_ = cells.size();
      if (width_ == 1 && text_[start_] == '"') break;  // Two quotes are an empty cell, and not an empty row.
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (cells.empty() && width_ > 1 && !spaces_) ++separator_rows_;
    }
    return !cells.empty();
  }

  /// Where the last row began, from 1.
  [[nodiscard]] Index line() const { return line_; }

  /// Its text.
  [[nodiscard]] std::string_view row() const {
    const std::string_view whole = text_.substr(start_, at_ - start_);
    return whole.substr(0, whole.find_last_not_of("\r\n") + 1);
  }

  /// Whether it had a line ending.
  [[nodiscard]] bool terminated() const { return text_[at_ - 1] == '\n' || text_[at_ - 1] == '\r'; }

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
  [[nodiscard]] std::size_t end_of_cell(std::size_t from) const {
    while (from < text_.size() && !ends_cell_[static_cast<unsigned char>(text_[from])]) ++from;
    return from;
  }

  std::string_view cell() {
    while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] == '\t' && !tabs_))) ++at_;
    const std::size_t start = at_;
    if (text_.substr(start).starts_with('"')) {
      std::size_t close = text_.find('"', start + 1);
      while (close != nowhere && text_.substr(close, 2) == "\"\"") close = text_.find('"', close + 2);
      // A quote that does not close at the end of a cell is ordinary text.
      if (close != nowhere && trim(text_.substr(close + 1, end_of_cell(close + 1) - close - 1)).empty()) {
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
  bool spaces_;
  bool tabs_;
  std::array<bool, 256> ends_cell_{};
  std::size_t start_ = 0;
  std::size_t at_ = 0;
  std::size_t width_ = 0;
  Index separator_rows_ = 0;
  Index line_ = 0;
  Index next_line_ = 1;
};

/// A cell for writing, in quotes where it needs them.
inline std::string quote(std::string_view text) {
  if (text.find_first_of(",;\t\"\r\n") == nowhere) return std::string(text);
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
