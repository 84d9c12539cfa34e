#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/io/column_reader.hpp"
#include "rkhsnet/io/table_layout.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet::detail {

inline bool looks_like_unit(std::string_view cell, bool of_time) {
  constexpr std::array<std::string_view, 16> units{"",  "-",  "g",  "mg",  "v",      "mv",    "mm", "um",
                                                   "n", "pa", "hz", "rpm", "counts", "volts", "s",  "ms"};
  return std::ranges::count(units, lower_case(cell)) > 0 || cell.starts_with('[') || cell.starts_with('(') ||
         lower_case(cell).find("m/s") != std::string::npos ||
         ((of_time || cell.size() > 1) && ticks_per_second(cell) && cell.find_first_of(" _") == std::string_view::npos);
}

/// From a title line such as "Sample rate: 25.6 kHz", or LabVIEW's "Delta_X 3.9E-5".
inline std::optional<double> rate_in_title(const Cells& cells) {
  const std::string line = join(cells, " ");
  const std::size_t start = std::min(line.find_first_of("0123456789"), line.size());
  const std::size_t end = std::min(line.find_first_not_of("0123456789.,eE+-", start), line.size());
  const std::string digits = line.substr(start, line.find_last_of("0123456789", end) + 1 - start);
  const double value = parse_number(digits).value_or(NAN);
  if (!std::isnormal(value)) return std::nullopt;
  if (cells.front() == "Delta_X") {  // Rounded to 0.000039, it no longer says what the rate was.
    const std::string mantissa = digits.substr(0, digits.find_first_of("eE"));
    const bool precise =
        std::ranges::count_if(mantissa.substr(std::min(mantissa.find_first_of("123456789"), mantissa.size())),
                              is_digit) >= 4;
    return precise ? std::optional(tidy_rate(1 / value, 2000)) : std::nullopt;
  }
  std::string name = lower_case(join(words_of(line.substr(0, start) + ' ' + lower_case(line.substr(end))), ""));
  for (const std::string_view unit : {"khz", "kss", "hz", "ss"}) {  // "ss" is what is left of S/s.
    if (!name.ends_with(unit)) continue;
    name.resize(name.size() - unit.size());
    // In hertz, 25,600 cannot be 25.6.
    const bool thousands =
        unit[0] == 'k' || (value < 100 && (may_be_grouped(digits, ',') || may_be_grouped(digits, '.')));
    return named_rate(name, thousands ? 1000 * value : value);
  }
  return may_be_grouped(digits, ',') || may_be_grouped(digits, '.') ? std::nullopt : named_rate(name, value);
}

/// The rows above the data: any title block, then perhaps a row of names and a row of units.
class TableHeader {
 public:
  explicit TableHeader(const TableLayout& layout) : layout_(&layout) {}

  /// False if the row is data, whether whole or damaged.
  bool accept(const Cells& cells, Index line) {
    if (names_.empty() && numbered_.empty() && counts_columns(cells)) {
      names_ = cells;
      remark_ = concat("line ", line, " is taken for column numbers, and not for samples");
      return true;
    }
    if (layout_->matches(cells)) return false;
    const std::vector<CellKind>& columns = layout_->columns();
    bool has_number = false;
    for (std::size_t i = 0; i < std::min(columns.size(), cells.size()); ++i) {
      if (columns[i] == CellKind::number) has_number = has_number || kind_of(cells[i]) == CellKind::number;
    }
    if (cells.back().empty()) return false;
    if (marks_missing_value(cells.front()) && (has_number || cells.size() == 1)) return false;
    if (columns.size() == 1 && is_damaged_number(cells.front())) return false;
    if (has_number && kind_of(cells.front()) != CellKind::word) return false;
    remark_.clear();
    if (const std::optional<double> rate = rate_in_title(cells)) {
      rate_ = rate;
      return true;
    }
    if (std::ranges::any_of(cells, has_fraction))
      remark_ = concat("line ", line, ", \"", join(cells, " ").substr(0, 60), "\", is taken for a heading");
    if (has_number) {
      numbered_.push_back({cells, line});
    } else if (!names_.empty() && numbered_.empty() && are_units(cells)) {
      units_ = cells;
    } else {
      names_ = cells.size() < columns.size() ? Cells() : with_their_units(cells);
      units_.clear();
      numbered_.clear();
    }
    return true;
  }

  struct Row {
    Cells cells;
    Index line = 0;
  };

  /// "Gain,100" is a title. But rows of that shape are data if they follow the names, or repeat their first cell.
  [[nodiscard]] std::span<const Row> data_rows() const {
    const auto first_cell = [](const Row& row) { return row.cells.front(); };
    const bool titles = names_.empty() && std::ranges::adjacent_find(numbered_, {}, first_cell) == numbered_.end();
    return std::span(numbered_).first(titles ? 0 : numbered_.size());
  }

  /// Empty, unless the line above the data could be a first row of it.
  [[nodiscard]] std::string remark() const { return data_rows().empty() ? remark_ : ""; }

  [[nodiscard]] std::optional<double> rate() const { return rate_; }

  [[nodiscard]] bool names(std::size_t column) const {
    // Names split at spaces are in step with the columns only if they are as many.
    const bool usable = layout_->delimiter() != ' ' || names_.size() == layout_->columns().size();
    return usable && column < names_.size() && !names_[column].empty();
  }

  [[nodiscard]] std::string name(std::size_t column) const {
    if (!names(column)) return concat(column + 1);
    const std::string_view text = names_[column];
    std::string name = RowReader::unquote(text.starts_with('#') ? trim(text.substr(1)) : text);
    if (column < units_.size() && named_as_time(name)) name += concat(' ', units_[column]);
    return name;
  }

 private:
  /// Spaces split "Time (ms)" in two.
  [[nodiscard]] Cells with_their_units(const Cells& cells) const {
    if (layout_->delimiter() != ' ' || cells.size() == layout_->columns().size()) return cells;
    Cells names;
    for (const std::string_view cell : cells) {
      if (!names.empty() && cell.find_first_of("([") == 0) {
        names.back() = {names.back().data(), cell.data() + cell.size()};
      } else if (cell != "#") {
        names.push_back(cell);
      }
    }
    return names;
  }

  /// pandas heads unnamed columns 0,1,2, after an empty cell if it writes an index. A bare 0,1 could be a first sample.
  [[nodiscard]] bool counts_columns(const Cells& cells) const {
    const std::size_t first = cells.front().empty() ? 1 : 0;
    bool counting = layout_->has_fractions() && cells.size() > first && cells.size() + first >= 3;
    for (std::size_t i = first; i < cells.size(); ++i) counting = counting && cells[i] == std::to_string(i - first);
    return counting;
  }

  [[nodiscard]] bool are_units(const Cells& cells) const {
    if (named_as_time(names_[0]) && !named_as_time(cells[0]) && ticks_per_second(cells[0])) return true;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!looks_like_unit(cells[i], i < names_.size() && named_as_time(names_[i]))) return false;
    }
    return true;
  }

  const TableLayout* layout_;
  Cells names_;
  Cells units_;
  std::vector<Row> numbered_;
  std::string remark_;
  std::optional<double> rate_;
};

}  // namespace rkhsnet::detail
