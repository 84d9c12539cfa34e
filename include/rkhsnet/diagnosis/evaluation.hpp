#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/data/splitter.hpp"
#include "rkhsnet/diagnosis/data/windows.hpp"
#include "rkhsnet/diagnosis/scope.hpp"
#include "rkhsnet/diagnosis/spread.hpp"
#include "rkhsnet/train/trainer.hpp"

namespace rkhsnet {

/// Some windows to score a model on.
struct Trial {
  std::vector<LabelledRecording> rows{};  ///< At the model's rate, without added noise.
  Segments segments{};
  Index hop = 1;
  std::optional<double> snr{};
  std::uint64_t seed = 0;
  Part part = Part::test;
  SplitRule rule = SplitRule::none;   ///< How the segments were chosen. With none, they are all the data.
  SplitRule scope = SplitRule::none;  ///< How new they are to the model.
  Remarks remarks{};

  /// The rows, with noise on those that the segments use.
  [[nodiscard]] std::vector<LabelledRecording> noisy_rows() const {
    std::vector<LabelledRecording> noisy = rows;
    for (const std::size_t row : rows_in(segments))
      noisy[row] = with_noise(Recordings(rows).subspan(row, 1), snr, seed)[0];
    return noisy;
  }
};

/// A classifier's score over windows.
struct Evaluation {
  std::vector<std::string> labels{};  ///< The model's, and then any that it never saw. Those count as wrong.
  ConfusionMatrix confusion{};
  SplitRule rule = SplitRule::none;  ///< These two are the trial's.
  SplitRule scope = SplitRule::none;
  std::vector<std::string> held_out{};  ///< The groups or recordings, where the rule takes whole ones.
  Spread folds{};                       ///< After cross-validation, each fold's accuracy. The confusion is their sum.
  Remarks remarks{};
};

template <Real T>
Evaluation score(const Classifier<T>& model, const Trial& trial, Index threads = 1) {
  Evaluation result{.labels = labels_in(trial.rows, trial.segments, model.labels),
                    .rule = trial.rule,
                    .scope = trial.scope,
                    .remarks = trial.remarks};
  for (std::size_t i = model.labels.size(); i < result.labels.size(); ++i) {
    result.remarks.push_back(
        {concat("the model never saw the label \"", result.labels[i], "\", whose windows count as wrong")});
  }
  require_class_count(result.labels);
  for (const std::size_t row : rows_in(trial.segments)) {
    const std::string& unit = trial.rows[row].*detail::unit_of(trial.rule);
    if (detail::takes_units(trial.rule) && std::ranges::count(result.held_out, unit) == 0)
      result.held_out.push_back(unit);
  }
  const WindowDataset<T> windows(trial.noisy_rows(), trial.segments, result.labels, model.window(), trial.hop,
                                 model.scaling);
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

namespace detail {

template <Real T>
void require_suited(const Classifier<T>& model, const LabelledRecording& row) {
  within(row.source, [&] { model.require_suited(*row.recording); });
  require(row.rpm || !model.rpm, Remedy::row_rpm, row.source, " has no rpm, which the model was trained with");
  within(row.source, [&] { model.require_speed(row.rpm); });
}

}  // namespace detail

/// Checks the recordings against the model, resamples them, and finds out how new they are to it.
template <Real T>
Trial prepare_trial(const Classifier<T>& model, Recordings given, const EvaluationOptions& options = {}) {
  model.validate();
  Trial trial{.hop = options.hop.value_or(model.window()),
              .snr = options.snr,
              .seed = options.seed,
              .remarks = check_recordings(given)};
  for (const LabelledRecording& row : given) {
    detail::require_suited(model, row);
    const auto signal = row.recording->views(row.start, row.length());
    if (const auto [cause, channel] = detail::level_doubt(model.scaling, signal); cause != Doubt::none && !options.snr)
      trial.remarks.push_back({concat(row.source, ' ', text_of(cause, model.level_details(signal, channel)))});
  }
  trial.rows = at_rate(given, model.rate ? model.rate : lowest_rate(given), trial.remarks);
  const Recordings rows = trial.rows;
  if (const auto names = given.front().recording->names(); other_sensors(names, model.sensors))
    trial.remarks.push_back(
        {concat("the data is from ", join(names, ","), ", but the model is for ", join(model.sensors, ","))});
  if (model.rate && std::ranges::any_of(rows, [](const LabelledRecording& row) { return !row.recording->rate; })) {
    trial.remarks.push_back(
        {concat("recordings that give no sample rate are taken to have the model's ", *model.rate, " Hz")});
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
  trial.segments = split.test;
  trial.rule = split.test_rule;
  trial.scope = detail::scope_of(model.provenance, detail::excerpts_of(detail::origins_of(given), rows, split.test));
  return trial;
}

template <Real T>
Evaluation evaluate(const Classifier<T>& model, Recordings rows, const EvaluationOptions& options = {}) {
  return score(model, prepare_trial(model, rows, options), options.threads);
}

}  // namespace rkhsnet
