#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/diagnosis/data/remedy.hpp"
#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet::detail {

/// A stamp is text that starts with a digit, such as a date.
enum class CellKind { empty, number, stamp, word };

inline CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (parse_number(cell)) return CellKind::number;
  return is_digit(cell.front()) ? CellKind::stamp : CellKind::word;
}

/// How a table of samples is written. It is read off the last rows, which no header or title block can reach.
class TableLayout {
 public:
  TableLayout(std::string_view text, Decimal decimal) {
    const std::string_view tail = last_lines(text);
    Index best = 0;
    bool found = false;
    for (const char candidate : {'\t', ';', ' ', ','}) {  // The first wins a tie.
      Index numbers = 0;
      Index others = 0;
      for_each_row(tail, candidate, [&](const Cells& cells) {
        for (const std::string_view cell : cells) {
          const CellKind kind = kind_of(cell);
          if (kind != CellKind::empty) ++(kind == CellKind::number ? numbers : others);
          // Between tabs or semicolons, "0,9" must weigh as much as the two numbers that commas would make of it.
          const bool separated = cells.size() > 1 && (candidate == '\t' || candidate == ';');
          if (separated && kind == CellKind::number && cell.find(',') != std::string_view::npos) ++numbers;
        }
      });
      if (numbers == 0 || (found && 2 * numbers - others <= best)) continue;
      found = true;
      best = 2 * numbers - others;
      delimiter_ = candidate;
    }
    require(found, "it holds no table of numbers");
    if (delimiter_ == ',' && decimal != Decimal::point && commas_are_decimal(text, tail, decimal == Decimal::comma))
      delimiter_ = '\t';
    find_columns(tail);
  }

  [[nodiscard]] char delimiter() const { return delimiter_; }

  /// The kind of each column of a data row, up to the last number.
  [[nodiscard]] const std::vector<CellKind>& columns() const { return columns_; }

  /// Whether a data row has cells that are not numbers.
  [[nodiscard]] bool has_other_columns() const { return has_other_columns_; }

  [[nodiscard]] bool has_fractions() const { return has_fractions_; }

  /// Whether this row is shaped like the data.
  [[nodiscard]] bool matches(const Cells& cells) const {
    if (cells.size() < columns_.size()) return false;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const CellKind kind = kind_of(cells[i]);
      if (kind != columns_[i] && (columns_[i] != CellKind::word || kind == CellKind::number)) return false;
    }
    return true;
  }

 private:
  template <class Work>
  static void for_each_row(std::string_view text, char delimiter, Work work) {
    RowReader reader(text, delimiter);
    for (Cells cells; reader.next(cells);) work(cells);
  }

  /// The last 200 lines that have a digit in them, and what lies between.
  static std::string_view last_lines(std::string_view text) {
    std::size_t start = text.size();
    for (int lines = 0; lines < 200 && start > 0; ++lines) {
      const std::size_t digit = text.find_last_of("0123456789", start - 1);
      if (digit == std::string_view::npos) break;
      start = text.find_last_of("\r\n", digit) + 1;  // npos + 1 is 0
    }
    return text.substr(start);
  }

  /// "0,914" is one sample with a decimal comma, or two whole numbers.
  static bool commas_are_decimal(std::string_view text, std::string_view tail, bool certain) {
    const auto whole = [](std::string_view cell) { return cell.find('.') == std::string_view::npos; };
    bool any = false;
    bool possible = true;

    bool counting = true;
    double previous = -HUGE_VAL;
    for_each_row(tail, '\t', [&](const Cells& lines) {
      const std::string_view line = lines.front();
      const std::size_t comma = line.find(',');
      const std::optional<double> before = parse_number(line.substr(0, comma));
      if (!before) return;
      any = true;
      const std::string_view after = comma == std::string_view::npos ? "" : line.substr(comma + 1);
      possible = possible && whole(line) && parse_number(line);
      certain = certain || line.starts_with("-0,") || (after.size() > 1 && after.front() == '0') ||
                !std::ranges::all_of(after, is_digit);
      counting = counting && *before > std::exchange(previous, *before);
    });
    if (!possible || !any) return false;
    if (certain) return true;

    std::size_t header_cells = 0;
    RowReader reader(text, ',');
    for (Cells cells; reader.next(cells) && kind_of(cells.front()) != CellKind::number;) header_cells = cells.size();
    require(header_cells > 0 || counting, Remedy::decimal,
            "its rows could be one column with decimal commas, or two columns of whole numbers");
    return header_cells == 1;
  }

  /// The commonest pattern of cells among the rows that have a number.
  void find_columns(std::string_view tail) {
    std::map<std::vector<CellKind>, Index> votes;
    Index most = 0;
    for_each_row(tail, delimiter_, [&](const Cells& cells) {
      std::vector<CellKind> kinds(cells.size());
      std::ranges::transform(cells, kinds.begin(), kind_of);
      for (const std::string_view cell : cells)
        has_fractions_ = has_fractions_ || std::fmod(parse_number(cell).value_or(0), 1) != 0;
      const bool others = std::ranges::any_of(kinds, [](CellKind kind) { return kind > CellKind::number; });
      while (!kinds.empty() && kinds.back() != CellKind::number) kinds.pop_back();
      if (kinds.empty() || ++votes[kinds] < most) return;
      most = votes[kinds];
      columns_ = kinds;
      has_other_columns_ = others;
    });
    require(!columns_.empty(), "it holds no table of numbers");
  }

  char delimiter_ = '\t';
  std::vector<CellKind> columns_;
  bool has_other_columns_ = false;
  bool has_fractions_ = false;
};

}  // namespace rkhsnet::detail
