#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "rkhsnet/io/matrix.hpp"
#include "rkhsnet/io/table_layout.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet {
namespace detail {

/// Reads one column's cells, and watches for thousands separators, which look like decimal marks.
class ColumnReader {
 public:
  ColumnReader(std::size_t column, char delimiter) : column_(column), point_may_group_(delimiter == ';') {}

  void read(const Cells& cells, Index line) {
    const auto reject = [&](const auto&... why) { fail("line ", line, ", column ", column_ + 1, ": ", why...); };
    if (column_ >= cells.size() || cells[column_].empty()) reject("the sample is missing");
    const std::string_view cell = cells[column_];
    const double value = parse_number(cell).value_or(NAN);
    if (!std::isfinite(value)) reject('"', cell.substr(0, 40), "\" is not a finite number");
    samples_.push_back(value);

    const auto* mark = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
    if (mark == cell.end()) {
      largest_whole_ = std::max(largest_whole_, std::abs(value));
      return;
    }
    if (mark_ != '\0' && mark_ != *mark) reject('"', cell, "\" has another decimal mark than the rows above it");
    mark_ = *mark;
    grouped_ = grouped_ && (mark_ == ',' || point_may_group_) && may_be_grouped(cell, mark_);
    largest_marked_ = std::max(largest_marked_, std::abs(value));
  }

  Channel finish(std::string name) && {
    require(mark_ == '\0' || !grouped_ || largest_whole_ <= largest_marked_, "column ", column_ + 1, ": '", mark_,
            "' seems to separate thousands; save the numbers without separators");
    return {std::move(name), std::move(samples_), static_cast<Index>(column_ + 1)};
  }

  [[nodiscard]] std::size_t column() const { return column_; }

 private:
  std::size_t column_;
  bool point_may_group_;
  std::vector<double> samples_;
  char mark_ = '\0';
  bool grouped_ = true;
  double largest_whole_ = 0;
  double largest_marked_ = 0;
};

/// What programs write for a sample that they do not have.
inline bool marks_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 9> marks{"na", "n/a", "null", "none", "-", "--", "?", "err", "error"};
  return std::ranges::count(marks, lower_case(cell)) > 0 || (cell.starts_with('#') && cell.ends_with('!')) ||
         cell == "#N/A";
}

inline bool looks_like_unit(std::string_view cell) {
  constexpr std::array<std::string_view, 14> units{"",   "-", "g",  "mg", "v",   "mv",     "mm",
                                                   "um", "n", "pa", "hz", "rpm", "counts", "volts"};
  return std::ranges::count(units, lower_case(cell)) > 0 || cell.starts_with('[') || cell.starts_with('(') ||
         (ticks_per_second(cell) && cell.find(' ') == std::string_view::npos &&
          cell.find('_') == std::string_view::npos);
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
    if (marks_missing_value(cells.front()) && (has_number || cells.size() == 1)) return false;
    if (has_number) {
      if (kind_of(cells.front()) != CellKind::word) return false;
      if (!names_.empty() && doubtful_.cells.empty()) doubtful_ = {cells, line};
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

  /// "Rate,12000" is a title. But between the names and the data, a row of that shape is data with a bad cell.
  [[nodiscard]] const Row& doubtful() const { return doubtful_; }

  [[nodiscard]] std::string name(std::size_t column) const {
    // Names split at spaces are in step with the columns only if they are as many.
    const bool usable = layout_->delimiter() != ' ' || names_.size() == layout_->columns().size();
    if (!usable || column >= names_.size() || names_[column].empty()) return concat(column + 1);
    const std::string_view text = names_[column];
    std::string name = RowReader::unquote(text.starts_with('#') ? trim(text.substr(1)) : text);
    if (column < units_.size() && named_as_time(name)) name += concat(' ', units_[column]);
    return name;
  }

 private:
  const TableLayout* layout_;
  Cells names_;
  Cells units_;
  Row doubtful_;
};

}  // namespace detail

/// Reads a table of samples, one column a channel. docs/data.md lists the forms that it takes.
inline Recording parse_text(std::string_view bytes) {
  using namespace detail;
  const std::string_view text = table_text(bytes);
  const TableLayout layout(text);
  std::vector<ColumnReader> columns;
  for (std::size_t i = 0; i < layout.columns().size(); ++i) {
    if (layout.columns()[i] == CellKind::number) columns.emplace_back(i, layout.delimiter());
  }

  TableHeader header(layout);
  RowReader reader(text, layout.delimiter());
  Cells cells;
  while (reader.next(cells) && header.accept(cells, reader.line())) {
  }
  if (const TableHeader::Row& row = header.doubtful(); !row.cells.empty()) {
    for (ColumnReader& column : columns) column.read(row.cells, row.line);
  }
  Index empty_rows = 0;
  for (Index previous = reader.line() - 1; !cells.empty(); reader.next(cells)) {
    empty_rows += reader.line() - std::exchange(previous, reader.line()) - 1;
    for (ColumnReader& column : columns) column.read(cells, reader.line());
    if (cells.size() == columns.size()) continue;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool expected = i < layout.columns().size() && layout.columns()[i] != CellKind::empty;
      require(
          expected || kind_of(cells[i]) != CellKind::number, "line ", reader.line(), ", column ", i + 1,
          ": this is a number, but most rows have text or nothing in this column; fill the column in, or remove it");
    }
  }

  Recording recording;
  for (ColumnReader& column : columns) {
    std::string name = header.name(column.column());
    recording.channels.push_back(std::move(column).finish(std::move(name)));
  }
  const Index rows = recording.length();
  if (columns.size() == 1 && empty_rows > 0 && empty_rows != rows - 1) {  // One after every row is only a line ending.
    recording.remarks.push_back(concat(empty_rows, " empty rows among its samples were skipped"));
  }
  if (std::ssize(columns) > std::max<Index>(rows, 32)) {  // Saved in rows.
    const std::vector<Channel> across = std::exchange(recording.channels, {});
    add_matrix(recording, "", to_size(rows), across.size(), false,
               [&](std::size_t i) { return across[i / to_size(rows)].samples[i % to_size(rows)]; });
  }
  take_time_axes(recording, 3);
  return recording;
}

/// One signal as CSV, with a time column in seconds where the rate is known.
inline std::string format_text(std::span<const double> samples, std::optional<double> rate) {
  std::string text = rate ? "time_s,signal\n" : "signal\n";
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (rate) {
      detail::append_number(static_cast<double>(i) / *rate, text);
      text += ',';
    }
    detail::append_number(samples[i], text);
    text += '\n';
  }
  return text;
}

}  // namespace rkhsnet
