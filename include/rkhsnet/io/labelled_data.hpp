#pragma once

// Needs matio, zlib, libsndfile and HDF5.

#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/io/manifest.hpp"
#include "rkhsnet/io/recording_file.hpp"

namespace rkhsnet {

namespace detail {

inline std::string require_column(const Manifest& manifest, std::string_view name) {
  std::string column = lower_case(trim(name));
  require(manifest.has(column), "the manifest has no column \"", name, "\"; its columns are ", join(manifest.columns));
  return column;
}

inline std::vector<Manifest::Row> select_rows(const Manifest& manifest, const DataSelection& selection) {
  std::vector<Manifest::Row> rows = manifest.rows;
  for (const auto& condition : selection.where) {
    const std::string column = require_column(manifest, condition.first);
    std::set<std::string> present;
    std::set<std::string> wanted;
    for (const Manifest::Row& row : manifest.rows) present.insert(with_plain_spaces(row[column]));
    for (const std::string& value : condition.second) {
      require(present.contains(*wanted.insert(with_plain_spaces(value)).first), "no row has ", column, '=', value,
              "; its values are ", join(present));
    }
    std::erase_if(rows, [&](const Manifest::Row& row) { return !wanted.contains(with_plain_spaces(row[column])); });
  }
  require(!rows.empty(), "no row meets all the conditions");
  return rows;
}

inline std::optional<double> number_in(const Manifest& manifest, const Manifest::Row& row, const std::string& column) {
  const std::string cell = row[column];
  if (cell.empty()) return std::nullopt;
  require(!may_be_grouped(cell, ',') && (manifest.delimiter == ',' || !may_be_grouped(cell, '.')), column, " \"", cell,
          "\" could have a decimal mark or a thousands separator; write it without the separator");
  const double value = parse_number(cell).value_or(NAN);
  require(std::isfinite(value) && value >= 0, column, " must be a number that is not negative, not \"", cell, '"');
  return value;
}

inline std::optional<Index> position_in(const Manifest& manifest, const Manifest::Row& row, const std::string& column) {
  const std::optional<double> value = number_in(manifest, row, column);
  if (!value) return std::nullopt;
  require(*value == std::floor(*value) && *value < 1e15, column, " must be a whole number of samples, not ",
          row[column]);
  return static_cast<Index>(*value);
}

inline std::optional<Part> part_in(const Manifest::Row& row) {
  if (row["split"].empty()) return std::nullopt;
  const std::optional<Part> part = value_named<Part>(lower_case(row["split"]), part_names);
  require(part.has_value(), "split must be one of ", join(part_names), ", not \"", row["split"], '"');
  return part;
}

inline ReadOptions reading_of(const Manifest& manifest, const Manifest::Row& row, ReadOptions reading) {
  if (reading.channel.empty()) reading.channel = row["channel"];
  if (!row["rate"].empty()) reading.rate = number_in(manifest, row, "rate");
  if (!row["labels"].empty()) reading.labels = (manifest.folder / row["labels"]).string();
  return reading;
}

inline std::optional<FaultOrders> orders_in(const Manifest& manifest, const Manifest::Row& row) {
  std::vector<double> orders;
  for (const char* column : {"bpfo", "bpfi", "bsf", "ftf"}) {
    if (const std::optional<double> order = number_in(manifest, row, column)) orders.push_back(*order);
  }
  if (orders.empty()) return std::nullopt;
  require(orders.size() == 4, "it needs all of bpfo, bpfi, bsf and ftf, or none");
  const FaultOrders result{orders[0], orders[1], orders[2], orders[3]};
  result.validate();
  return result;
}

/// A row's range, speed and orders, still without its samples.
inline LabelledRecording range_of(const Manifest& manifest, const Manifest::Row& row, const DataSelection& selection) {
  const std::optional<FaultOrders> orders = orders_in(manifest, row);
  return {.start = position_in(manifest, row, "start").value_or(0),
          .stop = position_in(manifest, row, "stop"),
          .rpm = row["rpm"].empty() ? selection.rpm : number_in(manifest, row, "rpm"),
          .orders = orders ? orders : selection.orders};
}

/// A row for each of the windows that a row's file stores, with any labels that it has; or else the row itself.
inline std::vector<LabelledRecording> stored_windows(const LabelledRecording& whole) {
  const Index window = whole.recording->channels.front().window;
  const std::vector<std::string>& labels = whole.recording->labels;
  const Index count = window == 0 ? 1 : whole.recording->length() / window;
  require(labels.empty() || std::ssize(labels) == count, whole.source, " has ", count, " windows, but there are ",
          labels.size(), " labels");
  if (window == 0) return {whole};
  require(whole.start % window == 0 && whole.length() % window == 0, whole.source, " has windows of ", window,
          " samples, and a range must take whole ones");
  std::vector<LabelledRecording> rows;
  for (Index start = whole.start; start < whole.start + whole.length(); start += window) {
    LabelledRecording& row = rows.emplace_back(whole);
    row.start = start;
    row.stop = start + window;
    if (!labels.empty()) row.label = labels[to_size(start / window)];
  }
  return rows;
}

/// Names the row in any error, if it is from a file.
template <class Work>
auto within_row(const Manifest::Row& row, const Work& work) {
  return row.line == 0 ? work() : within(concat("line ", row.line, " of the manifest"), work);
}

}  // namespace detail

/// Reads the recordings that a manifest lists. All missing files are named before any is read.
inline std::vector<LabelledRecording> load_recordings(const Manifest& manifest, const DataSelection& selection = {},
                                                      Index threads = 1) {
  const bool own_labels = selection.reading.has_labels() || manifest.has("labels");
  const std::string label =
      own_labels ? lower_case(selection.label) : detail::require_column(manifest, selection.label);
  const std::string group = selection.group.empty() ? "group" : detail::require_column(manifest, selection.group);
  const std::vector<Manifest::Row> rows = detail::select_rows(manifest, selection);
  std::vector<std::string> missing;
  for (const Manifest::Row& row : rows) {
    require(!row["path"].empty(), "line ", row.line, " of the manifest has no path");
    std::error_code ignored;
    if (!std::filesystem::exists(manifest.path_of(row), ignored)) missing.push_back(manifest.path_of(row).string());
  }
  require(missing.empty(), "the manifest names files that do not exist:\n  ", join(missing, "\n  "));

  // Rows that differ only in their range share one copy of the samples. The first spelling of a path names its file.
  std::map<std::filesystem::path, std::string> names;
  std::map<std::tuple<std::string, std::string, std::optional<double>>, std::size_t> readers;
  std::map<std::string, std::string> groups;  // "Pump 1" and "pump 1" are one machine, and must not be split apart.
  struct Planned {
    LabelledRecording whole;
    ReadOptions reading;
    std::size_t reader;  ///< The first row with the same samples.
  };
  std::vector<Planned> plan;
  const auto plan_row = [&](const Manifest::Row& row) {
    const std::filesystem::path path = manifest.path_of(row);
    LabelledRecording whole = detail::range_of(manifest, row, selection);
    whole.source =
        names.emplace(std::filesystem::is_regular_file(path) ? std::filesystem::canonical(path) : path, path.string())
            .first->second;
    whole.label = row[label];
    whole.group = groups.emplace(lower_case(with_plain_spaces(row[group])), row[group]).first->second;
    whole.part = detail::part_in(row);
    const ReadOptions reading = detail::reading_of(manifest, row, selection.reading);
    require(!whole.label.empty() || reading.has_labels(), "it has no ", label);
    const std::size_t reader =
        readers.try_emplace({whole.source, reading.channel, reading.rate}, plan.size()).first->second;
    plan.push_back({std::move(whole), reading, reader});
  };
  for (const Manifest::Row& row : rows) detail::within_row(row, [&] { plan_row(row); });
  parallel_for(std::ssize(rows), threads, [&](Index job) {
    const Manifest::Row& row = rows[to_size(job)];
    Planned& own = plan[to_size(job)];
    if (own.reader != to_size(job)) return;
    own.whole.recording = std::make_shared<const Recording>(
        detail::within_row(row, [&] { return read_recording(manifest.path_of(row), own.reading); }));
  });

  std::map<std::string, std::string> labels;
  std::vector<LabelledRecording> recordings;
  const auto add_row = [&](LabelledRecording whole, std::size_t reader) {
    whole.recording = plan[reader].whole.recording;
    whole.move_to_grid();
    for (LabelledRecording& each : whole.recording->gaps.empty() ? detail::stored_windows(whole) : whole.stretches()) {
      require(!each.label.empty(), each.source, " has no labels");
      each.label = labels.emplace(with_plain_spaces(each.label), each.label).first->second;
      recordings.push_back(std::move(each));
    }
  };
  for (std::size_t i = 0; i < rows.size(); ++i)
    detail::within_row(rows[i], [&] { add_row(plan[i].whole, plan[i].reader); });
  return recordings;
}

/// Writes each row's first channel to `folder`/recordings/<source>.wav, and `folder`/manifest.csv to list them. It
/// overwrites nothing unless the folder holds this same manifest already. Returns the manifest's path.
inline std::filesystem::path save_recordings(std::span<const LabelledRecording> rows,
                                             const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  Manifest manifest{.columns = {"path", "label", "group", "rpm"}, .folder = folder};
  for (const LabelledRecording& row : rows) {
    manifest.rows.push_back({.cells = {{"path", "recordings/" + row.source + ".wav"},
                                       {"label", row.label},
                                       {"group", row.group},
                                       {"rpm", row.rpm ? concat(*row.rpm) : ""}}});
  }
  fs::path path = folder / "manifest.csv";
  const std::string text = format_manifest(manifest);
  require(fs::exists(path) ? read_file(path) == text : !fs::exists(folder / "recordings"), folder.string(),
          " holds another manifest or other recordings, which must not be overwritten; choose a new folder");
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, folder.string(), ": cannot make this folder: ", error.message());
  write_file(path, text);
  fs::create_directory(folder / "recordings");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    write_recording(manifest.path_of(manifest.rows[i]), rows[i].samples(), rows[i].recording->rate);
  }
  return path;
}

}  // namespace rkhsnet
