#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/splitter.hpp"
#include "rkhsnet/diagnosis/scope.hpp"
#include "rkhsnet/diagnosis/training_options.hpp"

namespace rkhsnet {

/// Recordings that have been checked, brought to one rate, split, and given their noise.
struct PreparedData {
  std::vector<LabelledRecording> rows{};
  std::vector<LabelledRecording> clean{};  ///< The same rows, without the noise.
  std::vector<Excerpt> origins{};
  std::optional<double> rate{};
  Split split{};
  Remarks remarks{};
  Index window = 0;
  std::vector<Fingerprint> fingerprints{};  ///< Each row owns some.
};

/// The longest window that one of these models wants, where the recordings allow it, and otherwise 2,048 samples. It is
/// halved until it fits every row, every class has a dozen, and the rows can be split. Rows that are short and of one
/// length are one window each. They are at one rate.
inline Index default_window(Recordings rows, const TrainingOptions& options, const std::vector<std::string>& models) {
  if (options.split.method == SplitMethod::random && options.hop) return *options.hop;
  std::vector<double> speeds;
  std::vector<Index> lengths;
  std::map<std::string, Index> samples;
  std::set<std::string_view> sources;
  for (const LabelledRecording& row : rows) {
    sources.insert(row.source);
    speeds.push_back(options.use_rpm ? row.rpm.value_or(0) : 0);
    lengths.push_back(row.length());
    samples[row.label] += row.length();
  }
  std::ranges::sort(speeds);
  std::ranges::sort(lengths);
  const auto rpm = speeds.front() > 0 ? std::optional(speeds[speeds.size() / 2]) : std::nullopt;
  Index window = 0;
  Index least = 256;
  for (const std::string& name : models) {
    const std::optional<Index> wanted =
        with_model(name, [&]<class Named>(Named /*model*/) { return Named::wanted_window(lowest_rate(rows), rpm); });
    window = std::max(window, wanted.value_or(usual_window));
    if (!wanted) least = usual_window;
  }
  const bool one_window_each = rows.front().recording->channels.front().window > 0 || lengths.front() < least ||
                               sources.size() < rows.size() / 8;
  if (one_window_each && lengths.front() == lengths.back() && lengths.front() <= window) return lengths.front();
  Index scarcest = PTRDIFF_MAX;
  for (const auto& entry : samples) scarcest = std::min(scarcest, entry.second);
  const auto suits = [&] {
    // A few rows that are far too short are a mistake, to be named, and no reason for a poor window.
    if (window > lengths[window > usual_window ? 0 : lengths.size() / 2] ||
        (window > usual_window && 12 * window > scarcest))
      return false;
    try {
      split_recordings(rows, window, options.split, options.seed);
      return true;
    } catch (const RemediableError& error) {
      return error.remedy() != Remedy::window;
    }
  };
  while (window > least && !suits()) window /= 2;
  return window;
}

/// Without a `rate`, the lowest among the rows serves.
inline PreparedData prepare_data(Recordings given, const TrainingOptions& options, std::optional<double> rate = {}) {
  options.validate();
  PreparedData data{.remarks = check_recordings(given)};
  data.rate = rate ? rate : lowest_rate(given);
  const std::vector<LabelledRecording> rows = without_short_stretches(given, options.window, data.rate, data.remarks);
  const std::vector<std::string> labels = labels_of(rows);
  require(labels.size() >= 2, "training needs at least 2 classes, but its data has 1: \"", labels.front(), "\", in ",
          rows.size(), " rows");
  require_class_count(labels);
  data.origins = detail::origins_of(rows, options.threads);
  data.fingerprints = detail::fingerprints_of(rows, options.threads);
  const Recordings clean = data.clean =
      at_rate(with_copies_marked(rows, data.remarks, options.threads), data.rate, data.remarks, options.threads);
  try {
    data.window = options.window > 0 ? options.window : default_window(clean, options, {options.model.name});
    require_window_fits(clean, data.window);
    data.split = split_recordings(clean, data.window, options.split, options.seed);
  } catch (Error& error) {  // The counts in the message are those after resampling.
    if (std::ranges::any_of(rows,
                            [&](const LabelledRecording& row) { return needs_resampling(*row.recording, data.rate); }))
      error.locate(concat(rate ? "at the model's rate, " : "at the lowest rate, ", *data.rate, " Hz"));
    throw;
  }
  if (const auto timed = std::ranges::count_if(rows, [](const LabelledRecording& row) { return row.rpm > 0; });
      timed > 0 && timed < std::ssize(rows))
    data.remarks.push_back({concat("only ", timed, " of the ", rows.size(), " rows have an rpm, so none is used")});
  if (const auto known =
          std::ranges::count_if(rows, [](const LabelledRecording& row) { return row.orders.has_value(); });
      known > 0 && known < std::ssize(rows))
    data.remarks.push_back(
        {concat("only ", known, " of the ", rows.size(), " rows have fault orders, so none are used"), Remedy::orders});
  if (options.split.method == SplitMethod::group && data.split.test_rule == SplitRule::recording)
    data.remarks.push_back({"there are no groups, so whole recordings are held out", Remedy::group});
  if (options.split.method == SplitMethod::automatic && options.split.folds > 0 &&
      data.split.test_rule == SplitRule::time)
    data.remarks.push_back({"a class has fewer recordings than there are folds, so the folds are blocks of time"});
  for (const auto& [name, part] :
       {std::pair("validation", &data.split.validation), std::pair("test", &data.split.test)}) {
    std::vector<std::string> missing = labels;
    for (const Segment& segment : *part) std::erase(missing, clean[segment.row].label);
    if (!part->empty() && !missing.empty())
      data.remarks.push_back({concat("the ", name, " set has nothing of ", join(missing))});
  }
  data.rows = with_noise(clean, options.snr, options.seed);

  return data;
}

}  // namespace rkhsnet
