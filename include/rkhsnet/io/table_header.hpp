#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "rkhsnet/io/column_reader.hpp"
#include "rkhsnet/io/table_layout.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet::detail {

inline bool looks_like_unit(std::string_view cell) {
  constexpr std::array<std::string_view, 14> units{"",   "-", "g",  "mg", "v",   "mv",     "mm",
                                                   "um", "n", "pa", "hz", "rpm", "counts", "volts"};
  return std::ranges::count(units, lower_case(cell)) > 0 || cell.starts_with('[') || cell.starts_with('(') ||
         (ticks_per_second(cell) && cell.find(' ') == std::string_view::npos &&
          cell.find('_') == std::string_view::npos);
}

/// From a title line such as "Sample rate: 25.6 kHz", or LabVIEW's "Delta_X 3.9E-5".
inline std::optional<double> rate_in_title(const Cells& cells) {
  const std::string line = join(cells, " ");
  const std::size_t start = std::min(line.find_first_of("0123456789"), line.size());
  const std::size_t end = std::min(line.find_first_not_of("0123456789.,eE+-", start), line.size());
  const std::string digits = line.substr(start, end - start);
  const double value = parse_number(digits).value_or(NAN);
  if (!std::isnormal(value) || may_be_grouped(digits, ',') || may_be_grouped(digits, '.')) return std::nullopt;
  if (cells.front() == "Delta_X") return tidy_rate(1 / value, 1'000'000);
  std::string name = lower_case(join(words_of(line.substr(0, start) + ' ' + lower_case(line.substr(end))), ""));
  const bool kilo = name.ends_with("khz");
  if (name.ends_with("hz")) name.resize(name.size() - (kilo ? 3 : 2));
  return named_rate(name, kilo ? 1000 * value : value);
}

/// The rows above the data: any title block, then perhaps a row of names and a row of units.
class TableHeader {
 public:
  explicit TableHeader(const TableLayout& layout) : layout_(&layout) {}

  /// False if the row is data, whether whole or damaged.
  bool accept(const Cells& cells, Index line) {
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
    last_ = {cells, line};
    if (const std::optional<double> rate = rate_in_title(cells)) {
      rate_ = rate;
      last_ = {};
    } else if (has_number) {
      if (!names_.empty() && doubtful_.cells.empty()) doubtful_ = last_;
    } else if (!names_.empty() && doubtful_.cells.empty() && std::ranges::all_of(cells, looks_like_unit)) {
      units_ = cells;
    } else {
      names_ = cells.size() < columns.size() ? Cells() : cells;
      units_.clear();
      doubtful_ = {};
    }
    return true;
  }

  struct Row {
    Cells cells;
    Index line = 0;
  };

  /// "Gain,100" is a title. But between the names and the data, a row of that shape is data with a bad cell.
  [[nodiscard]] const Row& doubtful() const { return doubtful_; }

  /// Where the line above the data has a fraction in it, and so could be a damaged first row, a remark that says so.
  [[nodiscard]] std::optional<std::string> remark() const {
    if (std::ranges::none_of(last_.cells, has_fraction)) return std::nullopt;
    return concat("line ", last_.line, ", \"", join(last_.cells, " ").substr(0, 60), "\", is taken for a heading");
  }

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
  static bool has_fraction(std::string_view cell) {
    for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
      if ((cell[i] == '.' || cell[i] == ',') && is_digit(cell[i - 1]) && is_digit(cell[i + 1])) return true;
    }
    return false;
  }

  /// Such as "0.16g", ">2.5" or one in full-width digits, but not a date.
  static bool is_damaged_number(std::string_view cell) {
    if (cell.find_first_not_of("-.\xEF\xBC\x8D\x8E\x90\x91\x92\x93\x94\x95\x96\x97\x98\x99") == std::string_view::npos)
      return cell.find('\xEF') != std::string_view::npos;
    const std::size_t start = std::min(cell.find_first_not_of("+-<>~'("), cell.size());
    const std::size_t end = std::min(cell.find_first_not_of("0123456789.,", start), cell.size());
    const std::string_view digits = cell.substr(start, end - start);
    return has_fraction(digits) && parse_number(digits) && cell.size() - end <= 6;
  }

  const TableLayout* layout_;
  Cells names_;
  Cells units_;
  Row doubtful_;
  Row last_;
  std::optional<double> rate_;
};

}  // namespace rkhsnet::detail
