#pragma once

// How a stored array becomes channels, for every format.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/io/time_axis.hpp"

namespace rkhsnet::detail {

inline void require_sample_count(double count) {
  require(count <= static_cast<double>(limits::samples), "it has ", count, " samples, and the limit is ",
          limits::samples, "; split it");
}

inline void note_many_signals(std::size_t signals, Recording& recording) {
  if (signals > 32)
    recording.remarks.push_back(
        {concat("it is taken for ", signals, " signals, and not for windows"), Remedy::window_per_row});
}

/// Whether the first or the last column has whole numbers that the others have not. `value` takes a row and a column.
template <class Value>
bool has_label_column(std::size_t rows, std::size_t columns, Value value) {
  const auto all_rows = [&](std::size_t column, auto test) {
    std::size_t row = 0;
    while (row < rows && test(value(row, column))) ++row;
    return row == rows;
  };
  const auto labels = [&](std::size_t column) {
    return all_rows(column, is_whole) && !all_rows(column, [](double x) { return x == 0; });
  };
  return !all_rows(columns / 2, is_whole) && !all_rows(columns / 3, is_whole) && (labels(0) || labels(columns - 1));
}

/// Appends the signals of an array whose value i is `value(i)`, in the order of C or else of Fortran. Time runs along
/// the longer side, or down the rows of a square. Where each row is a window, that holds for the sides after the first.
/// A vector is named `name`, and several signals `name:1`, `name:2` and so on.
template <class Value>
void add_array(Recording& recording, const std::string& name, std::vector<std::size_t> shape, bool row_major,
               const ReadOptions& options, Value value) {
  const bool stacked = options.has_windows() && shape.size() >= 2;
  shape.erase(std::remove(shape.begin() + (stacked ? 1 : 0), shape.end(), 1), shape.end());
  if (!stacked) shape.insert(shape.begin(), 1);
  require(shape.size() <= 3, stacked || shape.size() > 4 ? Remedy::none : Remedy::window_per_row, "its array has ",
          shape.size() - (stacked ? 0 : 1), " dimensions, and ",
          stacked ? "windows have two or three" : "a recording has one or two");
  shape.resize(3, 1);
  const std::size_t windows = shape[0];
  const std::size_t rows = shape[1];
  const std::size_t columns = shape[2];
  require_sample_count(static_cast<double>(windows) * static_cast<double>(rows) * static_cast<double>(columns));
  const auto at = [&](std::size_t window, std::size_t row, std::size_t column) {
    return static_cast<double>(
        value(row_major ? (window * rows + row) * columns + column : (column * rows + row) * windows + window));
  };
  const std::size_t signals = std::min(rows, columns);
  std::size_t length = std::max(rows, columns);
  std::size_t first = 0;
  if (!stacked && rows > 1 && columns > 32) {
    require(!has_label_column(rows, columns, [&](std::size_t row, std::size_t column) { return at(0, row, column); }),
            Remedy::window_per_row,
            "its first or last column has only whole numbers, so each row seems to be a window with its label");
    if (rows < columns && rows <= 32 && recording.layout.format == "text")
      recording.remarks.push_back(
          {concat("each of its ", rows, " rows is taken for a signal, with no label"), Remedy::window_per_row});
  }
  if (stacked && signals == 1 && length > 32 && windows > 1 && !options.has_labels() && recording.labels.empty()) {
    require(!has_label_column(windows, length, [&](std::size_t window, std::size_t i) { return at(window, i, 0); }),
            Remedy::window_labels, "its first or last column has only whole numbers, which seem to be labels");
  }
  if (stacked && !options.label_column.empty() && length > 1) {
    first = options.label_column == "1" ? 1 : 0;
    require(signals == 1 && (first == 1 || options.label_column == "last" || options.label_column == concat(length)),
            "an array's labels must be in the first or the last column of a matrix");
    --length;
    for (std::size_t window = 0; window < windows; ++window)
      append_number(at(window, first == 1 ? 0 : length, 0), recording.labels.emplace_back());
  }
  if (!stacked) note_many_signals(signals, recording);
  for (std::size_t signal = 0; signal < signals; ++signal) {
    Channel channel{.name = name.empty()   ? concat(signal + 1)
                            : signals == 1 ? name
                                           : concat(name, ':', signal + 1),
                    .samples = std::vector<double>(windows * length),
                    .number = std::ssize(recording.channels) + 1,
                    .window = stacked ? static_cast<Index>(length) : 0};
    if (!name.empty()) channel.path = channel.name;
    for (std::size_t window = 0; window < windows; ++window) {
      for (std::size_t i = 0; i < length; ++i)
        channel.samples[window * length + i] = rows >= columns ? at(window, first + i, signal) : at(window, signal, i);
    }
    recording.channels.push_back(std::move(channel));
  }
}

/// The rates that a file of variables states, each for the signals within one struct, group or data set.
class StatedRates {
 public:
  /// `scope` is the path of that, or empty for the whole file.
  void add(const std::string& scope, std::string_view name, double value) {
    if (const std::optional<double> rate = named_rate(name, value)) rates_[scope].insert(*rate);
  }

  /// For a value that is text, such as "25.6 kHz".
  void add(const std::string& scope, std::string_view name, std::string_view text) {
    if (const std::optional<double> rate = rate_in_text(concat(name, ' ', text))) rates_[scope].insert(*rate);
  }

  /// Gives each channel the nearest. One that is for signals of several lengths may not hold for all, and is not used.
  void apply(Recording& recording) const {
    for (const auto& [scope, rates] : rates_) {  // A scope comes before those within it.
      std::vector<Channel*> within;
      std::set<std::size_t> lengths;
      for (Channel& channel : recording.channels) {
        if (!lies_within(channel.path, scope)) continue;
        within.push_back(&channel);
        if (channel.samples.size() >= 256)
          lengths.insert(channel.samples.size());  // A shorter one is a list of settings.
      }
      const bool one = rates.size() == 1 && lengths.size() <= 1;
      for (Channel* channel : within) channel->rate = one ? std::optional(*rates.begin()) : std::nullopt;
      if (!one)
        recording.remarks.push_back(
            {"its signals may not all have the rate that it states, so that is not used", Remedy::rate});
    }
  }

  /// A rate among the settings, with no signal beside it, is for the whole file.
  void widen(const Recording& recording) {
    for (const auto& [scope, rates] : std::map(rates_)) {
      const auto inside = [&scope = scope](const Channel& channel) {
        return lies_within(channel.path, scope) && channel.samples.size() >= 16;
      };
      if (scope.empty() || std::ranges::any_of(recording.channels, inside)) continue;
      rates_[""].insert(rates.begin(), rates.end());
      rates_.erase(scope);
    }
  }

 private:
  std::map<std::string, std::set<double>> rates_;
};

/// Settles the axes and rates of a file of variables.
inline Recording with_rates(Recording recording, StatedRates rates, const ReadOptions& options) {
  rates.widen(recording);
  rates.apply(recording);
  take_time_axes(recording, options, 16);
  return recording;
}

}  // namespace rkhsnet::detail
