#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/io/channel_choice.hpp"
#include "rkhsnet/io/matrix.hpp"
#include "rkhsnet/io/table_header.hpp"

namespace rkhsnet {
namespace detail {

/// One pass over a table of samples.
class TableReader {
 public:
  TableReader(std::string_view text, const ReadOptions& options)
      : options_(&options), layout_(text, options.decimal), header_(layout_), rows_(text, layout_.delimiter()) {
    for (std::size_t i = 0; i < layout_.columns().size(); ++i) {
      if (layout_.columns()[i] == CellKind::number) columns_.emplace_back(i, layout_.delimiter(), options.decimal);
    }
  }

  Recording read() && {
    Cells cells;
    while (rows_.next(cells) && header_.accept(cells, rows_.line())) {
    }
    for (const TableHeader::Row& row : header_.data_rows()) add(row.cells, row.line, row.cells.size());
    const Index hollow_above = rows_.separator_rows();
    Index separator_rows = 0;
    check_other_columns(cells);
    Cells stamps;
    std::ranges::copy_if(cells, std::back_inserter(stamps),
                         [](std::string_view cell) { return kind_of(cell) == CellKind::stamp; });
    recording_.time = Moment::in(join(stamps, " "));
    Index empty_rows = 0;
    for (Index previous = rows_.line() - 1; !cells.empty(); rows_.next(cells)) {
      empty_rows += rows_.line() - std::exchange(previous, rows_.line()) - 1;
      separator_rows = rows_.separator_rows() - hollow_above;
      add(cells, rows_.line(), rows_.width());
    }

    for (ColumnReader& column : columns_) recording_.channels.push_back(column.finish(header_.name(column.column())));
    const Index rows = recording_.length();
    require(rows > 0, "it holds no table of numbers");
    if (!header_.remark().empty()) recording_.remarks.push_back({header_.remark()});
    // An empty line after each row is only a line ending. Beside other columns, a missing sample keeps its separators.
    const Index skipped = columns_.size() > 1 ? separator_rows : empty_rows == rows - 1 ? 0 : empty_rows;
    const bool saved_in_rows = std::ssize(columns_) > std::max<Index>(rows, 32);
    judge_gaps(saved_in_rows);
    if (saved_in_rows) {
      const std::vector<Channel> across = std::exchange(recording_.channels, {});
      add_matrix(recording_, "", to_size(rows), across.size(), false,
                 [&](std::size_t i) { return across[i / to_size(rows)].samples[i % to_size(rows)]; });
    }
    find_rate();
    if (skipped > 0 && recording_.channels.size() == columns_.size())
      recording_.remarks.push_back({concat("empty rows among its samples were skipped: ", skipped)});
    return std::move(recording_);
  }

 private:
  /// `width` counts the empty cells at the row's end too.
  void add(const Cells& cells, Index line, std::size_t width) {
    const std::vector<CellKind>& kinds = layout_.columns();
    for (ColumnReader& column : columns_) column.read(cells, line);
    const std::size_t present = layout_.delimiter() == ' ' ? cells.size() : width;
    require(present >= kinds.size(), "line ", line, ", column ", present + 1,
            ": the sample is missing, as the row is short");
    if (cells.size() == columns_.size() && kinds.size() == columns_.size()) return;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const CellKind usual = i < kinds.size() ? kinds[i] : CellKind::empty;
      if (usual == CellKind::stamp) {
        require(cells[i].empty() || is_digit(cells[i].front()) || is_damaged_number(cells[i]), "line ", line,
                ", column ", i + 1, ": \"", cells[i].substr(0, 40),
                "\" stands where the other rows have a date or a time");
        clock_.add(cells[i]);
      }
      if (usual == CellKind::number || kind_of(cells[i]) != CellKind::number) continue;
      // It may be a slower sensor's column, or a signal in a form that is not understood. But a number where there is
      // neither a name nor text is the sign of a row that has shifted.
      const bool column = usual != CellKind::empty || header_.names(i);
      require(column && !options_->channel.empty(), column ? Remedy::channel : Remedy::none, "line ", line, ", column ",
              i + 1, ": this is a number, but most rows have text or nothing in this column");
    }
  }

  /// The columns that are not read must not hide that the others are the wrong ones. `first` is the first row of data.
  void check_other_columns(const Cells& first) {
    std::vector<Cells> rows{first};
    for (RowReader ahead = rows_; rows.size() < 48 && first.size() <= 32 && ahead.next(rows.emplace_back());) {
    }
    for (std::size_t i = 0; i < first.size() || header_.names(i); ++i) {
      if (i < layout_.columns().size() && layout_.columns()[i] == CellKind::number) continue;
      const auto cell = [&](std::size_t row) { return i < rows[row].size() ? rows[row][i] : ""; };
      const std::string name = header_.name(i);
      require(!options_->channel.empty() || !is_damaged_number(cell(0)), Remedy::channel, "line ", rows_.line(),
              ", column ", i + 1, ": \"", cell(0),
              "\" is not a plain number; save it without its unit, or use another column");
      for (std::size_t period = 2;
           period <= 16 && rows.size() == 48 && kind_of(cell(0)) == CellKind::word && cell(0) != cell(1); ++period) {
        std::size_t row = period;
        while (row < 47 && cell(row) == cell(row - period)) ++row;
        require(row < 47, "column ", i + 1, " alternates between \"", cell(0), "\" and \"", cell(1),
                "\", so its rows seem to be of several sensors; give each sensor a column");
      }
      if (options_->channel.empty() && header_.names(i) && kind_of(cell(0)) != CellKind::stamp && name != "X_Value" &&
          name != "Comment")
        recording_.remarks.push_back({concat("its column ", name, " has no samples, and is left out")});
    }
  }

  /// A gap is an error, unless other channels were chosen.
  void judge_gaps(bool saved_in_rows) {
    std::vector<std::reference_wrapper<const Channel>> whole;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Channel& channel = recording_.channels[i];
      if (columns_[i].gap().empty() && !named_as_time(channel.name)) whole.emplace_back(channel);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& gap = columns_[i].gap();
      if (gap.empty()) continue;
      require(!saved_in_rows && !whole.empty(), gap);
      const auto is_this = [&](const Channel& channel) { return &channel == &recording_.channels[i]; };
      if (std::ranges::any_of(matching_channels(recording_, options_->channel), is_this))
        fail(Remedy::channel, gap, "; the columns without gaps are ", list_channels(whole));
      recording_.remarks.push_back({gap + "; that column is not used"});
    }
  }

  void find_rate() {
    const std::size_t found = recording_.channels.size();
    take_time_axes(recording_, 3);
    // Beside a column such as "0.16 g", the times would be all that is left.
    const Channel& first = recording_.channels.front();
    const bool may_be_time = named_as_time(first.name) || found > 1 || layout_.has_other_columns();
    require(recording_.channels.size() > 1 || !may_be_time || !rises(first.samples) || !even_step(first.samples),
            "its columns of plain numbers only count time or samples; save the signal without units or other text");
    if (!recording_.rate && std::ssize(clock_.seconds()) == recording_.length() && rises(clock_.seconds()))
      recording_.rate = rate_of_times(clock_.seconds(), 1, recording_.remarks);
    add_stated_rate(recording_, header_.rate());
  }

  const ReadOptions* options_;
  TableLayout layout_;
  TableHeader header_;
  RowReader rows_;
  std::vector<ColumnReader> columns_;
  ClockTimes clock_;
  Recording recording_;
};

}  // namespace detail

/// Reads a table of samples, one column a channel. docs/data.md lists the forms that it takes. Columns that
/// `options.channel` leaves out may have gaps, which are NaN.
inline Recording parse_text(std::string_view bytes, const ReadOptions& options = {}) {
  return detail::TableReader(detail::table_text(bytes), options).read();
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
