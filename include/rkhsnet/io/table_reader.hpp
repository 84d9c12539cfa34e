#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/table_heading.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet::detail {

/// As it is written, but 1 for a number such as 1.0000000e+00.
inline std::string label_in(std::string_view cell) {
  const std::optional<double> value = cell.find_first_of(".eE") == nowhere ? std::nullopt : parse_ungrouped(cell);
  return value && std::abs(*value) < 1e5 && is_whole(*value) ? concat(static_cast<int>(*value))
                                                             : RowReader::unquote(cell);
}

/// Reads the rows of a text table as they come, for files and streams alike. A gap is NaN here, and its reader judges
/// it.
class TableReader {
 public:
  struct Column {
    Channel channel{};
    std::string gap{};                ///< Where the first sample is missing or not finite. Empty if none is.
    char mark = '\0';                 ///< The decimal mark so far.
    bool grouped = true;              ///< Whether each mark so far could separate thousands.
    std::array<double, 2> largest{};  ///< Of the numbers without a mark, and with one.
  };

  /// `head` is the start of the text, up to where a HeadCounter has enough. `read` then takes the text from its start.
  TableReader(std::string_view head, ReadOptions options) : options_(std::move(options)) {
    const TableLayout layout(head, options_);
    heading_ = TableHeading(layout);
    rows_ = RowReader("", separator_ = layout.separator());
    kinds_ = layout.columns();
    width_ = layout.width();
    if (!options_.label_column.empty()) find_label_column();
    for (std::size_t i = 0; i < std::max(kinds_.size(), heading_.names.size()); ++i) {
      require_one_sensor(layout, i);
      if (kind(i) <= CellKind::clock) {
        columns_.push_back({{.name = heading_.name(i),
                             .number = static_cast<Index>(i + 1),
                             .unit = kind(i) == CellKind::clock ? std::string(clock_unit) : heading_.unit(i)}});
      } else if (i != label_column_) {
        leave_out(layout, i);
      }
    }
    if (!columns_.empty() && columns_[0].channel.unit.empty() && !TimeName(columns_[0].channel.name).unit)
      columns_[0].channel.unit = heading_.time_unit;
  }

  /// Whole lines, but for the last of all.
  void read(std::string_view text) {
    rows_.go_on_with(text);
    rows_.skip_lines(heading_.first_line - 1);
    while (rows_.next(cells_)) {
      const Index empty = rows_.line() - std::exchange(previous_line_, rows_.line()) - 1;
      if (is_table_row()) add_row(empty);
    }
  }

  [[nodiscard]] std::vector<Column>& columns() { return columns_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  /// All but the samples, which are in `columns`.
  [[nodiscard]] Recording description() const {
    Recording recording = recording_;
    recording.layout.heading = heading_.lines;
    for (const char c : separator_ == "\n" ? "" : separator_) {
      const std::size_t known = separator_characters.find(c);
      recording.layout.separator += concat(recording.layout.separator.empty() ? "" : "+",
                                           known == nowhere ? std::string_view(&c, 1) : separator_names.at(known));
    }
    recording.remarks.insert(recording.remarks.begin(), heading_.remarks.begin(), heading_.remarks.end());
    // An empty line after each row is only a line ending. Beside other columns, a missing sample keeps its separators.
    const Index skipped = width_ > 1 ? separator_rows_ : empty_rows_ == count_ - 1 ? 0 : empty_rows_;
    if (skipped > 0) leave_out(recording, concat("empty rows among its samples were skipped: ", skipped));
    if (comments_ > 0) recording.layout.left_out.push_back(concat("lines of comment below the heading: ", comments_));
    if (footer_line_ > 0)
      leave_out(recording, concat("the text from line ", footer_line_, " on is taken for a footer"));
    for (const Column& column : columns_) {
      require(column.mark == '\0' || !column.grouped || column.largest[0] <= column.largest[1], Remedy::decimal,
              "column ", column.channel.number, ": '", column.mark, "' seems to separate thousands");
    }
    return recording;
  }

  /// That the heading states, if it states one alone.
  [[nodiscard]] std::optional<double> stated_rate() const {
    return heading_.rates.size() == 1 ? std::optional(*heading_.rates.begin()) : std::nullopt;
  }

  /// A table with more columns may have its samples along the rows.
  static constexpr std::size_t most_channels = 32;

 private:
  [[nodiscard]] CellKind kind(std::size_t column) const {
    return column < kinds_.size() ? kinds_[column] : CellKind::empty;
  }
  [[nodiscard]] std::string_view cell(std::size_t column) const { return column < cells_.size() ? cells_[column] : ""; }

  static void leave_out(Recording& recording, const std::string& what, Remedy remedy = Remedy::none) {
    recording.layout.left_out.push_back(what);
    recording.remarks.push_back({what, remedy});
  }

  template <class... Parts>
  [[nodiscard]] std::string at(std::size_t column, const Parts&... why) const {
    return concat("line ", rows_.line(), ", column ", column + 1, ": ", why...);
  }

  /// Near the top, the heading may have been misjudged.
  [[nodiscard]] Remedy row_remedy() const { return count_ < 32 ? Remedy::skip_rows : Remedy::none; }

  void find_label_column() {
    const std::string& wanted = options_.label_column;
    for (std::size_t i = kinds_.size(); i-- > 0;) {
      if (heading_.name(i) == wanted || std::to_string(i + 1) == wanted || (wanted == "last" && i + 1 == kinds_.size()))
        label_column_ = i;
    }
    require(label_column_ != nowhere, "it has no column \"", wanted, "\" for the labels");
    kinds_[label_column_] = CellKind::text;
  }

  [[nodiscard]] Cells first_cells(const TableLayout& layout, std::size_t column) const {
    Cells cells;
    for (const TableLayout::Row& row : layout.rows()) {
      if (row.line >= heading_.first_line) cells.push_back(column < row.cells.size() ? row.cells[column] : "");
    }
    return cells;
  }

  /// A column of words that repeat in turn, or one that is named for it, shows rows of several sensors.
  void require_one_sensor(const TableLayout& layout, std::size_t column) {
    const bool named = is_among(join(words_of(heading_.name(column)), ""),
                                " sensor sensorid id axis channel device deviceid node nodeid ");
    if (options_.has_windows() || width_ > most_channels || (!named && kind(column) != CellKind::text)) return;
    const Cells cells = first_cells(layout, column);
    if (named && kind(column) == CellKind::text && !cells.empty() && lower_case(heading_.name(column)) != "id")
      sensor_ = {column, std::string(cells[0])};
    for (Index period = 2; period <= 16 && cells.size() >= 48 && cells[0] != cells[1]; ++period) {
      if (std::equal(cells.begin() + period, cells.begin() + 48, cells.begin()))
        several_sensors(column, cells[0], cells[1]);
    }
  }

  [[noreturn]] static void several_sensors(std::size_t column, std::string_view one, std::string_view other) {
    fail("column ", column + 1, " has both \"", one, "\" and \"", other,
         "\", so its rows seem to be of several sensors; give each sensor a column or a file");
  }

  /// A column that is not read must not hide samples.
  void leave_out(const TableLayout& layout, std::size_t column) {
    const Cells cells = first_cells(layout, column);
    const std::string name = heading_.name(column);
    if (kind(column) == CellKind::mixed && !cells.empty()) {
      require(!options_.channel.empty() && width_ <= most_channels, Remedy::separator, "line ", heading_.first_line,
              ", column ", column + 1, ": \"", cells[0].substr(0, 40),
              "\" is not a plain number. It has a unit or other text, or the separators are mixed");
    }
    if (kind(column) == CellKind::empty && (!heading_.has_name(column) || name == "X_Value" || name == "Comment"))
      return;
    const std::string what =
        concat("its column ", name, kind(column) == CellKind::empty ? " has no samples in its first rows" : " has text",
               ", and is left out");
    const bool date = !cells.empty() && kind(column) == CellKind::text && cells[0].size() >= 6 && is_digit(cells[0][0]);
    if (date && column == 0) dated_ = true;
    recording_.layout.left_out.push_back(what);
    if (options_.channel.empty() && !date) recording_.remarks.push_back({what});
  }

  /// False for a comment, a footer, and a last line that was cut.
  bool is_table_row() {
    if (!starts_as_number(cells_[0])) {
      if (is_comment(cells_[0])) {
        ++comments_;
        return false;
      }
      const auto is_text = [](std::string_view text) { return kind_of(text) == CellKind::text || text.empty(); };
      if (width_ > 1 && count_ > 0 && std::ranges::all_of(cells_, is_text)) {
        if (footer_line_ == 0) footer_line_ = rows_.line();
        return false;
      }
    }
    require(footer_line_ == 0, row_remedy(), "line ", footer_line_,
            ", column 1: text stands among the samples; mend or remove that line");
    if (rows_.terminated() || count_ == 0 || cells_.size() > width_) return true;
    const std::string_view last = cell(width_ - 1);
    if (kind_of(last) <= CellKind::clock || last.find_first_not_of("0123456789+-.,eE: ") != nowhere ||
        (kind(0) == CellKind::number && cells_.size() > 1 && !parse_number(cells_[0])))
      return true;
    leave_out(recording_, concat("its last line, ", rows_.line(), ", is cut short, and is left out"));
    return false;
  }

  void add_row(Index empty_above) {
    if (count_ == 0) {
      Cells stamps;
      std::ranges::copy_if(cells_, std::back_inserter(stamps),
                           [](std::string_view text) { return !parse_number(text); });
      recording_.time = Moment::in(join(stamps, " "));
      separators_above_ = rows_.separator_rows();
    }
    for (Column& column : columns_) column.channel.samples.push_back(sample(column));
    const std::size_t present = separator_ == " " ? cells_.size() : rows_.width();
    if (present < width_) fail(row_remedy(), at(present, "the sample is missing, as the row is short"));
    if (cells_.size() > columns_.size() || width_ > columns_.size()) check_other_cells();
    longer_rows_ += cells_.size() > kinds_.size() ? 1 : 0;
    empty_rows_ += count_++ > 0 ? empty_above : 0;
    separator_rows_ = rows_.separator_rows() - separators_above_;
  }

  /// Text throws, since its row may be no data at all. A gap spoils only its column.
  double sample(Column& column) const {
    const auto place = to_size(column.channel.number - 1);
    const std::string_view text = cell(place);
    const char thousands = options_.decimal == Decimal::point ? ',' : '.';
    const bool separated = options_.decimal != Decimal::automatic && text.find(thousands) != nowhere;
    const bool clock = kinds_[place] == CellKind::clock;
    if (const auto time = clock ? time_of_day(text) : std::nullopt; time || (clock && starts_as_number(text)))
      return time ? time->seconds : Moment::in(text) ? 0 : NAN;  // Some programs leave out the time at midnight.
    double plain = 0;  // Nearly all cells are so, and GCC is slow to copy an optional.
    const bool is_plain = !clock && !separated && read_plain(text, plain);
    const auto parsed = [&] { return separated ? parse_grouped(text, thousands) : parse_number(text); };
    if (const double number = is_plain ? plain
                              : clock  ? NAN
                                       : parsed().value_or(NAN);
        std::abs(number) < limits::overload) {
      if (options_.decimal == Decimal::automatic) watch_marks(column, text, number);
      return number;
    }
    const std::optional<double> value = clock ? std::nullopt : parsed();
    if (!value && !text.empty() && kind_of(text) != CellKind::missing)
      fail(separated ? Remedy::decimal : row_remedy(),
           at(place, '"', text.substr(0, 40), "\" is not a finite number",
              separated ? " with that decimal mark" : "; mend or remove that line"));
    if (column.gap.empty())
      column.gap = text.empty() ? at(place, "the sample is missing")
                                : at(place, '"', text.substr(0, 40),
                                     std::isfinite(value.value_or(NAN)) ? "\" is an instrument's overload value"
                                                                        : "\" is not a finite number");
    return NAN;
  }

  /// Thousands separators look like decimal marks.
  void watch_marks(Column& column, std::string_view text, double value) const {
    const auto mark = std::find_if(text.rbegin(), text.rend(), [](char c) { return c == '.' || c == ','; });
    double& largest = column.largest[mark == text.rend() ? 0 : 1];
    largest = std::max(largest, std::abs(value));
    if (mark == text.rend()) return;
    if (column.mark != '\0' && column.mark != *mark)
      fail(Remedy::decimal,
           at(to_size(column.channel.number - 1), '"', text,
              "\" has another decimal mark than the rows above it, or one of them separates thousands"));
    column.mark = *mark;
    column.grouped = column.grouped && (*mark == ',' || separator_ == ";") && may_be_grouped(text, *mark);
  }

  /// A number beside the table may be a setting, a slower sensor's sample, or the sign of a row that has shifted.
  void check_other_cells() {
    if (dated_ && !cells_[0].empty() && !starts_as_number(cells_[0]))
      fail(at(0, '"', cells_[0].substr(0, 40), "\" stands where the other rows have a date"));
    if (sensor_ && cell(sensor_->first) != sensor_->second)
      several_sensors(sensor_->first, sensor_->second, cell(sensor_->first));
    if (label_column_ != nowhere) {
      if (cell(label_column_).empty()) fail(at(label_column_, "the label is missing"));
      recording_.labels.push_back(label_in(cell(label_column_)));
    }
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (kind(i) <= CellKind::clock || i == label_column_ || !parse_number(cells_[i])) continue;
      if (i == 1 && i < width_ && kind(0) == CellKind::empty && kind_of(cells_[0]) == CellKind::text &&
          count_ < HeadCounter::sample_rows) {
        heading_.lines.push_back(concat(cells_[0], ' ', cells_[1]));
        if (const auto rate = rate_in_text(heading_.lines.back())) heading_.rates.insert(*rate);
        continue;
      }
      const bool beside = i < kinds_.size() || heading_.has_name(i) || longer_rows_ == count_;
      if (!beside || options_.channel.empty())
        fail(beside ? Remedy::channel : Remedy::none,
             at(i, "this is a number, but the first rows have text or nothing in this column"));
      if (!std::exchange(numbers_beside_, true)) leave_out(recording_, at(i, "numbers beside the table are left out"));
    }
  }

  ReadOptions options_;
  TableHeading heading_;
  std::string separator_;
  RowReader rows_{"", ""};
  Cells cells_;
  std::vector<CellKind> kinds_;
  std::vector<Column> columns_;
  Recording recording_;
  std::size_t width_ = 0;
  std::size_t label_column_ = nowhere;
  std::optional<std::pair<std::size_t, std::string>> sensor_;  // The column that names it, and its name.
  Index count_ = 0;
  Index previous_line_ = 0;
  Index footer_line_ = 0;
  Index comments_ = 0;
  Index longer_rows_ = 0;
  Index empty_rows_ = 0;
  Index separators_above_ = 0;
  Index separator_rows_ = 0;
  bool dated_ = false;  // The first column has dates.
  bool numbers_beside_ = false;
};

}  // namespace rkhsnet::detail
