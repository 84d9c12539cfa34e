#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/splitter.hpp"
#include "rkhsnet/diagnosis/windows.hpp"
#include "rkhsnet/train/trainer.hpp"

namespace rkhsnet {

/// A classifier's score over windows.
struct Evaluation {
  std::vector<std::string> labels{};  ///< The model's, and then any that it never saw. Those count as wrong.
  ConfusionMatrix confusion{};
  SplitRule rule = SplitRule::none;  ///< How the scored part was chosen. With none, it is all the data.
  std::vector<std::string> remarks{};
};

template <Real T>
Evaluation evaluate_segments(const Classifier<T>& model, Recordings rows, const Segments& segments, Index hop,
                             Index threads = 1) {
  Evaluation result{.labels = model.labels};
  for (const Segment& segment : segments)
    result.labels = labels_of(rows.subspan(segment.row, 1), std::move(result.labels));
  for (std::size_t i = model.labels.size(); i < result.labels.size(); ++i) {
    result.remarks.push_back(
        concat("the model never saw the label \"", result.labels[i], "\", whose windows count as wrong"));
  }
  const WindowDataset<T> windows(rows, segments, result.labels, model.window(), hop, model.scaling);
  result.confusion = confusion_matrix(model.network, windows, std::ssize(result.labels), threads);
  return result;
}

struct EvaluationOptions {
  std::optional<Index> hop{};  ///< Unset, the model's window.
  std::optional<double> snr{};
  /// Score only the test set that training made with these options and this seed. Unset, all rows are scored, or
  /// those marked as test if there are any.
  std::optional<SplitOptions> split{};
  std::uint64_t seed = 0;
  Index threads = 1;
};

template <Real T>
Evaluation evaluate(const Classifier<T>& model, Recordings given, const EvaluationOptions& options = {}) {
  model.validate();
  std::vector<std::string> remarks = check_recordings(given);
  for (const LabelledRecording& row : given) within(row.source, [&] { model.require_suited(*row.recording); });
  const std::vector<LabelledRecording> rows = at_rate(given, model.rate ? model.rate : lowest_rate(given), remarks);
  if (model.rate && std::ranges::any_of(rows, [](const LabelledRecording& row) { return !row.recording->rate; })) {
    remarks.push_back(concat("recordings that give no sample rate are taken to have the model's ", *model.rate, " Hz"));
  }
  require_window_fits(rows, model.window());

  Split split{.test = whole_rows(rows)};
  const auto marked = [&](const Segment& segment) { return rows[segment.row].part == Part::test; };
  if (std::ranges::any_of(split.test, marked)) {
    std::erase_if(split.test, std::not_fn(marked));
    split.test_rule = SplitRule::manual;
  } else if (options.split) {
    split = split_recordings(rows, model.window(), *options.split, options.seed);
    require(!split.test.empty(), "a test fraction of 0 leaves nothing to score");
  }
  Evaluation result = evaluate_segments(model, with_noise(rows, options.snr, options.seed), split.test,
                                        options.hop.value_or(model.window()), options.threads);
  result.rule = split.test_rule;
  result.remarks.insert(result.remarks.begin(), remarks.begin(), remarks.end());
  return result;
}

}  // namespace rkhsnet
