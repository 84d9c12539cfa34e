#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/io/table_layout.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet::detail {

/// The rows above the data: any title block, then perhaps a row of names and rows of units.
class TableHeading {
 public:
  using Row = TableLayout::Row;

  std::vector<std::string> lines{};
  std::vector<std::string> names{};  ///< By column. These two may be shorter than a row.
  std::vector<std::string> units{};
  std::set<double> rates{};  ///< That it states.
  std::string time_unit{};   ///< Likewise.
  Remarks remarks{};
  Index first_line = 0;  ///< Of the data.

  TableHeading() = default;

  explicit TableHeading(const TableLayout& layout) {
    const std::vector<Row>& rows = layout.rows();
    auto whole = std::ranges::find_if(rows, [&](const Row& row) { return fits(layout, row); });
    if (whole == rows.end()) whole = std::ranges::max_element(rows, {}, &Row::votes);
    // Rows with samples just above the first whole one are damaged data, unless they are settings such as "Gain,100".
    auto first = whole;
    while (first != rows.begin() && has_sample(layout, first[-1])) --first;
    find_names(layout, {rows.begin(), first});
    if (names.empty() && numbers_columns(layout, *first)) {
      remarks.push_back({concat("line ", first->line, " is taken for column numbers, and not for samples")});
      names.assign(first->cells.begin(), first->cells.end());
      std::ranges::replace_if(
          names, [](const std::string& name) { return parse_number(name).has_value(); }, "");
      if (first->cells[0].empty()) names[0] = row_names;
      ++first;
    }
    while (first < whole && layout.columns()[0] <= CellKind::clock && !starts_as_number(first->text) &&
           first->kinds[0] <= CellKind::text && (names.empty() || rate_in(*first)))
      ++first;
    first_line = first == rows.end() ? rows.back().line + 1 : first->line;
    for (auto row = rows.begin(); row != first; ++row) {
      lines.emplace_back(row->text);
      if (const std::string unit = time_unit_in_text(row->text); !unit.empty()) time_unit = unit;
      const bool last_with_number =
          row + 1 == first &&
          (layout.width() == 1 ? row->has(CellKind::mixed) : names.empty() && row->has(CellKind::number));
      if (const std::optional<double> rate = rate_in(*row)) {
        rates.insert(*rate);
      } else if (remarks.empty() && !is_comment(row->cells[0]) &&
                 (row->kinds[0] == CellKind::number || last_with_number)) {
        remarks.push_back({concat("line ", row->line, ", \"", row->text.substr(0, 60), "\", is taken for a heading")});
      }
    }
  }

  [[nodiscard]] bool has_name(std::size_t column) const { return column < names.size() && !names[column].empty(); }
  [[nodiscard]] std::string name(std::size_t column) const {
    return has_name(column) ? names[column] : concat(column + 1);
  }
  [[nodiscard]] std::string unit(std::size_t column) const { return column < units.size() ? units[column] : ""; }

 private:
  static std::optional<double> rate_in(const Row& row) {
    std::optional<double> rate = rate_in_text(join(row.cells, " "));
    for (const std::string_view cell : row.cells) {
      if (!rate && cell.find_first_of("=:") != nowhere) rate = rate_in_text(std::string(cell));
    }
    return rate;
  }

  static bool fits(const TableLayout& layout, const Row& row) {
    for (std::size_t i = 0; i < layout.width(); ++i) {
      const CellKind usual = layout.columns()[i];
      const CellKind kind = row.kind(i) == CellKind::missing ? CellKind::number : row.kind(i);
      if (kind != usual && usual != CellKind::text && usual != CellKind::mixed) return false;
    }
    const bool no_units = row.cells.size() > 1 && std::ranges::count(row.cells, "-") == std::ssize(row.cells);
    return !is_comment(row.cells[0]) && !no_units;
  }

  static bool has_sample(const TableLayout& layout, const Row& row) {
    if (is_comment(row.cells[0])) return false;
    if (layout.width() == 1 &&
        (row.cells[0].empty() || (row.kinds[0] == CellKind::mixed && starts_as_number(row.text))))
      return true;
    for (std::size_t i = 0; i < layout.width(); ++i) {
      if (layout.columns()[i] <= CellKind::clock && row.kind(i) == layout.columns()[i]) return true;
    }
    return false;
  }

  /// pandas heads unnamed columns 0,1,2. Those are samples unless they are unlike the rows below.
  static bool numbers_columns(const TableLayout& layout, const Row& row) {
    const std::span<const Row> below(&row + 1, layout.rows().data() + layout.rows().size());
    const auto value = [](const Row& in, std::size_t i) {
      return i < in.cells.size() ? parse_number(in.cells[i]).value_or(0) : 0;
    };
    const auto first = to_size(std::ranges::find(row.kinds, CellKind::number) - row.kinds.begin());
    const auto count = to_size(std::ranges::count(row.kinds, CellKind::number));
    if (below.size() < 2 || count == 0 || row.cells.size() < layout.width()) return false;
    const std::size_t origin = first > 0 && count > 1 && row.cells[first] == "1" ? 1 : 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (row.cells[first + i] != std::to_string(origin + i)) return false;
    }
    if (count >= 8 || (first > 0 && row.kinds[0] != layout.columns()[0])) return true;
    const auto [low, high] = std::ranges::minmax_element(below, {}, [&](const Row& in) { return value(in, first); });
    const double lowest = value(*low, first);
    const double highest = value(*high, first);
    if (first > 0 || std::abs(value(below[1], 0) - 2 * value(below[0], 0)) <= 0.02 * value(below[0], 0)) return false;
    const bool far_out =
        below.size() >= 4 && std::min(std::abs(lowest), std::abs(highest)) > highest - lowest && highest > lowest;
    const auto fraction = [](const Row& in) { return in.cells[0].find_first_of(".,") != nowhere; };
    return far_out || (count >= 3 && highest - lowest > 20) || (count >= 2 && std::ranges::all_of(below, fraction));
  }

  static bool are_units(const Row& row, const Row& above) {
    const auto names_time = [](std::string_view cell) { return TimeName(cell).only_time() && !time_unit_of(cell); };
    const auto is_unit = [](std::string_view cell) {
      return is_among(cell, " % g mg v mv volt volts mm um nm pa bar hz rpm degc c counts lsb ") ||
             cell.find_first_of("[(") == 0 || cell.find_first_of("/^") != nowhere || cell.starts_with("°") ||
             time_unit_of(cell).value_or(TimeUnit::h) < TimeUnit::h;
    };
    Index units = 0;
    for (const std::string_view cell : row.cells) {
      const bool repeated = row.cells.size() <= 256 && std::ranges::count(row.cells, cell) > 1;
      if (repeated && is_unit(cell)) return true;
      units += repeated || is_unit(cell) || cell.empty() || cell == "-" || parse_number(cell) ? 1 : 0;
    }
    return 2 * units > std::ssize(row.cells) ||
           (std::ranges::any_of(above.cells, names_time) && std::ranges::none_of(row.cells, names_time) &&
            !above.has(CellKind::number));
  }

  /// A row's cells as names. Empty unless they are in step with the columns.
  static std::vector<std::string> names_in(const TableLayout& layout, const Row& row) {
    std::vector<std::string> cells;
    const bool spaces = layout.separator() == " ";
    for (const std::string_view cell : row.cells) {
      if (spaces && !cells.empty() && row.cells.size() != layout.columns().size() && cell.find_first_of("([") == 0) {
        cells.back() += concat(' ', cell);
      } else {
        cells.push_back(RowReader::unquote(cell));
      }
    }
    if (is_comment(cells[0])) cells[0] = trim(cells[0].erase(0, cells[0].find_first_not_of("#%;/")));
    // A first cell may only say that names follow.
    const bool one_more = cells.size() == layout.columns().size() + 1;
    if ((one_more && (cells[0].ends_with(':') || (cells[0].empty() && is_comment(row.cells[0])))) ||
        ((one_more || is_comment(row.cells[0])) &&
         is_among(cells[0], " header headers columns fields names channels ")))
      cells.erase(cells.begin());
    const std::string_view below = layout.rows().back().text;  // R writes no name for its column of row names.
    if (cells.size() + 1 == layout.columns().size() && below.starts_with('"') && !below.ends_with('"'))
      cells.emplace(cells.begin());
    while (cells.size() > layout.columns().size() && (cells.back().empty() || cells.back().find('=') != nowhere))
      cells.pop_back();
    const bool in_step = spaces ? cells.size() == layout.columns().size() : cells.size() >= layout.width();
    return in_step && !rate_in_text(join(row.cells, " ")) && !row.has(CellKind::clock) ? cells
                                                                                       : std::vector<std::string>();
  }

  void find_names(const TableLayout& layout, std::span<const Row> above) {
    while (above.size() > 1 && names_in(layout, above.back()).empty() &&
           (is_comment(above.back().cells[0]) || words_of(above.back().text).empty()))
      above = above.first(above.size() - 1);
    for (int round = 0; round < 2 && above.size() > 1; ++round) {
      const Row& upper = above[above.size() - 2];
      if (names_in(layout, upper).empty() || starts_as_number(upper.text) || !are_units(above.back(), upper)) break;
      units.assign(above.back().cells.begin(), above.back().cells.end());
      if (const std::vector<std::string> in_step = names_in(layout, above.back()); !in_step.empty()) units = in_step;
      above = above.first(above.size() - 1);
    }
    if (!above.empty()) names = names_in(layout, above.back());
    if (!names.empty() && names[0].empty() && layout.columns()[0] == CellKind::number) names[0] = row_names;
    // An oscilloscope puts its settings beside the names, with their values below.
    while (names.size() > layout.columns().size() && parse_number(unit(names.size() - 1))) {
      if (const auto rate = rate_in_text(concat(names.back(), ' ', unit(names.size() - 1)))) rates.insert(*rate);
      names.pop_back();
    }
    if (!is_utf8(join(names) + join(units)))
      remarks.push_back({"its names or units are not UTF-8 text", Remedy::encoding});
  }
};

}  // namespace rkhsnet::detail
