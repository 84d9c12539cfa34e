#pragma once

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
};

/// Without a `rate`, the lowest among the rows serves.
inline PreparedData prepare_data(Recordings rows, const TrainingOptions& options, std::optional<double> rate = {}) {
  options.validate();
  PreparedData data{.remarks = check_recordings(rows)};
  const std::vector<std::string> labels = labels_of(rows);
  require(labels.size() >= 2, "training needs at least 2 classes, but its data has 1: \"", labels.front(), "\", in ",
          rows.size(), " rows");
  require_class_count(labels);
  data.origins = detail::origins_of(rows);
  data.rate = rate ? rate : lowest_rate(rows);
  const Recordings clean = data.clean = at_rate(rows, data.rate, data.remarks);
  try {
    require_window_fits(clean, options.window);
    data.split = split_recordings(clean, options.window, options.split, options.seed);
  } catch (Error& error) {  // The counts in the message are those after resampling.
    if (std::ranges::any_of(rows,
                            [&](const LabelledRecording& row) { return needs_resampling(*row.recording, data.rate); }))
      error.locate(concat(rate ? "at the model's rate, " : "at the lowest rate, ", *data.rate, " Hz"));
    throw;
  }
  if (const auto timed = std::ranges::count_if(rows, [](const LabelledRecording& row) { return row.rpm > 0; });
      timed > 0 && timed < std::ssize(rows))
    data.remarks.push_back({concat("only ", timed, " of the ", rows.size(), " rows have an rpm, so none is used")});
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
