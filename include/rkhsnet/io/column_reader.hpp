#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet::detail {

/// What programs write for a sample that they do not have.
inline bool marks_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 9> marks{"na", "n/a", "null", "none", "-", "--", "?", "err", "error"};
  return std::ranges::count(marks, lower_case(cell)) > 0 || (cell.starts_with('#') && cell.ends_with('!')) ||
         cell == "#N/A";
}

inline bool has_fraction(std::string_view cell) {
  for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
    if ((cell[i] == '.' || cell[i] == ',') && is_digit(cell[i - 1]) && is_digit(cell[i + 1])) return true;
  }
  return false;
}

/// Such as "0.16g", ">2.5" or one in full-width digits, but not a date.
inline bool is_damaged_number(std::string_view cell) {
  if (cell.find_first_not_of("-.\xEF\xBC\x8D\x8E\x90\x91\x92\x93\x94\x95\x96\x97\x98\x99") == std::string_view::npos)
    return cell.find('\xEF') != std::string_view::npos;
  const std::size_t start = std::min(cell.find_first_not_of("+-<>~'("), cell.size());
  const std::size_t end = std::min(cell.find_first_not_of("0123456789.,", start), cell.size());
  const std::string_view digits = cell.substr(start, end - start);
  return has_fraction(digits) && parse_number(digits) && cell.size() - end <= 6;
}

/// Reads one column's cells, and watches for thousands separators, which look like decimal marks.
class ColumnReader {
 public:
  ColumnReader(std::size_t column, char delimiter, Decimal decimal)
      : column_(column),
        point_may_group_(delimiter == ';'),
        separator_(decimal == Decimal::automatic ? '\0'
                   : decimal == Decimal::point   ? ','
                                                 : '.') {}

  /// Text throws, since its row may be no data at all. A gap spoils only this column, and is read as NaN.
  void read(const Cells& cells, Index line) {
    const auto at = [&](const auto&... why) { return concat("line ", line, ", column ", column_ + 1, ": ", why...); };
    const std::string_view cell = column_ < cells.size() ? cells[column_] : "";
    const bool separated = separator_ != '\0' && cell.find(separator_) != std::string_view::npos;
    const std::optional<double> value = separated ? parse_grouped(cell, separator_) : parse_number(cell);
    samples_.push_back(value && std::isfinite(*value) ? *value : NAN);
    if (std::isnan(samples_.back())) {
      const auto why = [&] {
        return cell.empty() ? at("the sample is missing")
                            : at('"', cell.substr(0, 40), "\" is not a finite number",
                                 separated                            ? " with that decimal mark"
                                 : value || marks_missing_value(cell) ? ""
                                                                      : "; mend or remove that line");
      };
      if (!value && !cell.empty() && !marks_missing_value(cell)) fail(why());
      if (gap_.empty()) gap_ = why();
      return;
    }
    if (separator_ != '\0') return;

    const auto mark = std::find_if(cell.rbegin(), cell.rend(), [](char c) { return c == '.' || c == ','; });
    double& largest = mark == cell.rend() ? largest_whole_ : largest_marked_;
    largest = std::max(largest, std::abs(samples_.back()));
    if (mark == cell.rend()) return;
    if (mark_ != '\0' && mark_ != *mark)
      fail(Remedy::decimal,
           at('"', cell, "\" has another decimal mark than the rows above it, or one of them separates thousands"));
    mark_ = *mark;
    grouped_ = grouped_ && (mark_ == ',' || point_may_group_) && may_be_grouped(cell, mark_);
  }

  Channel finish(std::string name) {
    require(mark_ == '\0' || !grouped_ || largest_whole_ <= largest_marked_, Remedy::decimal, "column ", column_ + 1,
            ": '", mark_, "' seems to separate thousands");
    return {std::move(name), std::move(samples_), static_cast<Index>(column_ + 1)};
  }

  [[nodiscard]] std::size_t column() const { return column_; }

  /// Where the first sample is missing or not finite. Empty if none is.
  [[nodiscard]] const std::string& gap() const { return gap_; }

 private:
  std::size_t column_;
  bool point_may_group_;
  char separator_;  // Of thousands, if the decimal mark was stated.
  std::vector<double> samples_;
  std::string gap_;
  char mark_ = '\0';
  bool grouped_ = true;
  double largest_whole_ = 0;
  double largest_marked_ = 0;
};

}  // namespace rkhsnet::detail
