#pragma once

// How the rows of a text table are written. It is settled on the first rows, so that a stream can follow the same rules
// as a file.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/diagnosis/data/remedy.hpp"
#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet::detail {

/// Counts lines until they hold any heading, and enough of the table below it.
class HeadCounter {
 public:
  static constexpr Index sample_rows = 64;

  explicit HeadCounter(Index skipped) : lines_(-skipped) {}

  void add(std::string_view line) {
    if (++lines_ > 0 && !trim(line).empty()) run_ = starts_as_number(line) ? run_ + 1 : 0;
  }

  [[nodiscard]] bool enough() const { return run_ >= sample_rows || lines_ >= 1000; }

 private:
  Index lines_;
  Index run_ = 0;
};

inline bool is_comment(std::string_view first_cell) {
  return (first_cell.find_first_of("#%;") == 0 || first_cell.starts_with("//")) &&
         kind_of(first_cell) != CellKind::missing;
}

class TableLayout {
 public:
  struct Row {
    Cells cells{};
    std::vector<CellKind> kinds{};
    std::string_view text{};
    Index line = 0;

    [[nodiscard]] bool has(CellKind kind) const { return std::ranges::count(kinds, kind) > 0; }
    [[nodiscard]] CellKind kind(std::size_t column) const {
      return column < kinds.size() ? kinds[column] : CellKind::empty;
    }

    /// A row that starts with a word is more likely a setting in the heading.
    [[nodiscard]] int votes() const {
      return !has(CellKind::number) || is_comment(cells[0]) ? 0 : starts_as_number(text) ? 8 : 1;
    }
  };

  TableLayout(std::string_view head, const ReadOptions& options) : head_(head), skipped_(options.skip_rows) {
    split(options.separator.empty() ? best_separator() : characters_of(options.separator));
    if (options.separator.empty() && options.decimal != Decimal::point)
      settle_commas(options.decimal == Decimal::comma);
    find_columns();
    require(!columns_.empty(), Remedy::separator, "it holds no table of numbers");
  }

  [[nodiscard]] const std::string& separator() const { return separator_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  /// The last rows, which no heading is likely to reach.
  [[nodiscard]] std::span<const Row> sample() const {
    return std::span(rows_).last(std::min(rows_.size(), to_size(HeadCounter::sample_rows)));
  }

  /// The usual kind of each column, up to the last that is not empty.
  [[nodiscard]] const std::vector<CellKind>& columns() const { return columns_; }

  /// How many cells a row needs: up to its last number or time.
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  static constexpr std::string_view none = "\n";

  static std::string characters_of(std::string names) {
    for (std::size_t i = 0; i < separator_names.size(); ++i) {
      if (const std::size_t at = names.find(separator_names[i]); at != nowhere)
        names.replace(at, separator_names[i].size(), 1, separator_characters[i]);
    }
    if (const std::size_t at = names.find("\\t"); at != nowhere) names.replace(at, 2, "\t");
    std::erase(names, '+');
    return names;
  }

  void split(std::string_view separator) {
    separator_ = separator;
    rows_.clear();
    RowReader reader(head_, separator_);
    reader.skip_lines(skipped_);
    for (Cells cells; reader.next(cells);) {
      rows_.push_back({cells, std::vector<CellKind>(cells.size()), reader.row(), reader.line()});
      std::ranges::transform(cells, rows_.back().kinds.begin(), kind_of);
    }
  }

  /// The first that splits most rows, and leaves no number within other text.
  std::string_view best_separator() {
    std::pair<int, std::string_view> best{0, none};
    for (const std::string_view candidate : std::to_array<std::string_view>({"\t", ";", "|", ",", " ", none})) {
      if (candidate != none && head_.find(candidate) == nowhere) continue;
      split(candidate);
      int score = 0;
      for (const Row& row : sample()) {
        if (row.cells.size() > 1 || candidate == none ||
            (candidate != " " && (row.text.ends_with(candidate) || trim(row.text).ends_with(candidate))))
          score += row.votes() * (row.has(CellKind::mixed) ? 1 : 4);
      }
      if (score > best.first) best = {score, candidate};
    }
    return best.second;
  }

  /// "0,914" is one sample with a decimal comma, or two whole numbers. Only a tab or a semicolon beside it tells.
  void settle_commas(bool certain) {
    const std::string chosen = separator_;
    if (chosen != "," && chosen != " " && chosen != none) return;
    if (chosen == ",") split(none);
    bool possible = false;
    bool counting = chosen == "," && rows_.size() >= 3;
    double previous = -HUGE_VAL;
    const Row* names = nullptr;
    for (const Row& row : rows_) {
      if (!starts_as_number(row.text) && !possible) names = &row;
      for (std::size_t i = 0; i < row.cells.size() && starts_as_number(row.text); ++i) {
        const std::string_view cell = row.cells[i];
        const std::size_t comma = cell.find(',');
        if (comma == nowhere || row.kinds[i] == CellKind::clock) continue;
        if (row.kinds[i] != CellKind::number || cell.find('.') != nowhere) return split(chosen);
        possible = true;
        certain = certain || cell.starts_with("-0,") || (cell.size() > comma + 2 && cell[comma + 1] == '0') ||
                  cell.find_first_not_of(decimal_digits, comma + 1) != nowhere || row.text.find('"') != nowhere;
        const double before = parse_number(cell.substr(0, comma)).value_or(0);
        counting = counting && before > std::exchange(previous, before);
      }
    }
    const bool two_names = names != nullptr && names->text.find(',') != nowhere;
    if (!possible || (!certain && chosen == "," && (names ? two_names : counting))) return split(chosen);
    require(certain || (names != nullptr && !two_names), Remedy::decimal, "its rows could be ",
            chosen == " " ? "split by spaces with decimal commas, or by both spaces and commas"
                          : "one column with decimal commas, or two columns of whole numbers");
  }

  void find_columns() {
    std::vector<std::array<int, 6>> votes;
    int all = 0;
    for (const Row& row : sample()) {
      all += row.votes();
      if (row.votes() > 0) votes.resize(std::max(votes.size(), row.kinds.size()));
      for (std::size_t i = 0; i < row.kinds.size() && row.votes() > 0; ++i)
        votes[i].at(static_cast<std::size_t>(row.kinds[i])) += row.votes();
    }
    for (std::array<int, 6>& column : votes) {
      auto& [number, clock, mixed, text, empty, missing] = column;
      (number > 0 ? number : text) += std::exchange(missing, 0);
      empty = all - number - clock - mixed - text;
      columns_.push_back(static_cast<CellKind>(std::ranges::max_element(column) - column.begin()));
      if (columns_.back() <= CellKind::clock) width_ = columns_.size();
    }
    while (!columns_.empty() && (columns_.back() == CellKind::empty || width_ == 0)) columns_.pop_back();
  }

  std::string_view head_;
  Index skipped_;
  std::string separator_;
  std::vector<Row> rows_;
  std::vector<CellKind> columns_;
  std::size_t width_ = 0;
};

}  // namespace rkhsnet::detail
