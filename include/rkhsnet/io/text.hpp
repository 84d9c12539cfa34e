#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/io/arrays.hpp"
#include "rkhsnet/io/channel_choice.hpp"
#include "rkhsnet/io/encoding.hpp"
#include "rkhsnet/io/signals.hpp"
#include "rkhsnet/io/table_reader.hpp"

namespace rkhsnet {
namespace detail {

inline std::string_view head_of(std::string_view text, Index skipped) {
  HeadCounter counter(skipped);
  std::size_t at = 0;
  while (at < text.size() && !counter.enough()) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    counter.add(text.substr(at, end - at));
    at = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return text.substr(0, at);
}

/// A gap is an error, unless other channels were chosen.
inline void judge_gaps(const std::vector<TableReader::Column>& columns, const ReadOptions& options,
                       Recording& recording) {
  ChannelList whole;
  for (const Channel& channel : recording.channels) {
    const auto own =
        std::ranges::find(columns, channel.number, [](const auto& column) { return column.channel.number; });
    if (own->gap.empty()) whole.emplace_back(channel);
  }
  for (const TableReader::Column& column : columns) {
    const std::string& gap = column.gap;
    if (gap.empty()) continue;
    const auto among = [number = column.channel.number](const ChannelList& list) {
      return std::ranges::any_of(list, [&](const Channel& other) { return other.number == number; });
    };
    const bool late_start = std::isnan(recording.channels.front().samples.front());
    require(!whole.empty() && (among(channels_named(recording, "")) || !options.channel.empty()),
            late_start ? Remedy::skip_rows : Remedy::none, gap);
    if (among(matching_channels(recording, options.channel)))
      fail(Remedy::channel, gap, "; the columns without gaps are ", list_channels(whole));
    recording.remarks.push_back({gap + "; that column is not used"});
  }
}

/// For a table whose samples run along its rows.
inline void add_rows(std::vector<TableReader::Column>& columns, ReadOptions options, Recording& recording) {
  // The samples are numbered, or named alike. A column at either end that is not holds something else.
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char c) { return is_digit(c) || c == '.'; });
    return name;
  };
  std::set<std::string> usual;
  for (std::size_t i = columns.size() / 4; i <= 3 * columns.size() / 4; ++i)
    usual.insert(letters(columns[i].channel.name));
  const auto other = [&](const Channel& channel) {
    const bool counts =
        options.has_windows() && channel.number == 1 && channel.samples.size() > 2 && even_step(channel.samples) == 1;
    if (columns.size() < 8 || (channel.unit != clock_unit && !counts && usual.contains(letters(channel.name))))
      return false;
    recording.remarks.push_back({concat("its column ", channel.name, " is unlike those of samples, and is left out")});
    recording.layout.left_out.push_back(recording.remarks.back().text);
    return true;
  };
  while (other(columns.front().channel)) columns.erase(columns.begin());
  while (other(columns.back().channel)) columns.pop_back();
  for (const TableReader::Column& column : columns) require(column.gap.empty(), column.gap);
  options.window_per_row = options.has_windows();
  options.label_column.clear();  // It has been read as text.
  const std::size_t rows = columns.front().channel.samples.size();
  add_array(recording, "", {rows, columns.size()}, false, options,
            [&](std::size_t i) { return columns[i / rows].channel.samples[i % rows]; });
}

}  // namespace detail

/// Reads a table of samples. docs/recordings.md lists the forms that it takes. Columns that `options.channel` leaves
/// out may have gaps, which are NaN.
inline Recording parse_text(std::string_view bytes, const ReadOptions& options = {}) {
  const std::string decoded = options.encoding.empty() ? "" : detail::Decoder(options.encoding)(bytes);
  const std::string_view text = detail::table_text(options.encoding.empty() ? bytes : decoded);
  const std::string_view head = detail::head_of(text, options.skip_rows);
  detail::TableReader reader(head, options);
  // About as many rows as the head suggests, so that the columns seldom move as they grow.
  const std::size_t rows = (text.size() / head.size() + 1) * to_size(std::ranges::count(head, '\n')) * 9 / 8;
  for (auto& column : reader.columns())
    column.channel.samples.reserve(std::min(rows, text.size() / 2 / reader.columns().size()));
  reader.read(text);
  Recording recording = reader.description();
  recording.layout.format = "text";
  auto& columns = reader.columns();
  require(!columns.empty() && !columns.front().channel.samples.empty(), "it holds no table of numbers");
  const bool along_rows = options.has_windows() || columns.size() > std::max(columns.front().channel.samples.size(),
                                                                             detail::TableReader::most_channels);
  if (along_rows) {
    detail::add_rows(columns, options, recording);
  } else {
    for (auto& column : columns) recording.channels.push_back(std::move(column.channel));
    detail::note_many_signals(recording.channels.size(), recording);
  }
  for (Channel& channel : recording.channels) channel.rate = reader.stated_rate();
  detail::take_time_axes(recording, options, 3);
  if (!along_rows) detail::judge_gaps(columns, options, recording);
  return recording;
}

/// As CSV, with a time column where the times or the rate are known.
inline std::string format_text(const Signals& signals) {
  const std::vector<Signals::Column> columns = signals.with_times();
  const double rate = signals.times.values.empty() ? signals.rate.value_or(0) : 0;
  std::string text = rate > 0 ? "time_s," : "";
  for (const Signals::Column& column : columns) text += detail::quote(column.name) + ',';
  text.back() = '\n';
  for (std::size_t i = 0; i < signals.length(); ++i) {
    const auto append = [&](double value) {
      detail::append_number(value, text);
      text += ',';
    };
    if (rate > 0) append(static_cast<double>(i) / rate);
    for (const Signals::Column& column : columns) append(column.values[i]);
    text.back() = '\n';
  }
  return text;
}

}  // namespace rkhsnet
