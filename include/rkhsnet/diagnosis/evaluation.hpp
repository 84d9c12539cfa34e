#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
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

/// How many recordings get the right label, from the mean of their windows' probabilities.
struct RecordingScore {
  Index count = 0;
  Index right = 0;
  Index repeats = 1;  ///< How often each recording is in those counts.

  [[nodiscard]] double accuracy() const {
    return count == 0 ? 0 : static_cast<double>(right) / static_cast<double>(count);
  }

  /// Wilson's 95% interval. It takes the recordings as independent, which those of one bearing are not.
  [[nodiscard]] std::array<double, 2> interval() const {
    if (count == 0) return {0, 1};
    const double weight = 1.959964 * 1.959964 * static_cast<double>(repeats) / static_cast<double>(count);
    const double share = accuracy();
    const double reach = std::sqrt(weight * share * (1 - share) + weight * weight / 4);
    return {std::max((share + weight / 2 - reach) / (1 + weight), 0.0),
            std::min((share + weight / 2 + reach) / (1 + weight), 1.0)};
  }
};

/// A classifier's score over windows, and over recordings.
struct Evaluation {
  std::vector<std::string> labels{};  ///< The model's, and then any that it never saw. Those count as wrong.
  ConfusionMatrix confusion{};
  SplitRule rule = SplitRule::none;  ///< These two are the trial's.
  SplitRule scope = SplitRule::none;
  std::vector<std::string> held_out{};  ///< The groups or recordings, where the rule takes whole ones.
  Spread folds{};                       ///< After cross-validation, each fold's accuracy. The confusion is their sum.
  Remarks remarks{};
  RecordingScore recordings{};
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
  result.confusion = ConfusionMatrix(std::ssize(result.labels));
  std::map<std::tuple<std::string_view, Index, int>, std::vector<double>> sums;
  Workspace<T> workspace(0, threads);
  MiniBatch<T> batch;
  for_each_batch(windows.indices(), windows_at_once(model.network.input_shape()), [&](std::span<const Index> indices) {
    windows.load(indices, batch);
    const Tensor<T>& logits = model.network.forward(batch.inputs, workspace, Mode::inference, batch.facts);
    if (!all_finite(logits.data(), logits.size()))
      fail("the result is not finite; that began in ",
           model.network.first_non_finite(workspace).value_or("the last layer"));
    const Tensor<T> shares = softmax(logits);
    for (Index i = 0; i < shares.batch(); ++i) {
      const auto [row, start, label] = windows.window(indices[to_size(i)]);
      result.confusion.add(label, best_class(logits.window(i)));
      const LabelledRecording& own = trial.rows[row];
      const Index stored =
          own.recording->channels.front().window > 0 ? own.start : 0;  // Each such window is a recording.
      std::vector<double>& sum = sums.try_emplace({own.source, stored, label}, model.labels.size()).first->second;
      as_array(std::span(sum)) += as_array(shares.window(i)).template cast<double>();
    }
  });
  result.recordings.count = std::ssize(sums);
  for (const auto& [recording, sum] : sums)
    result.recordings.right += best_class(sum) == std::get<2>(recording) ? 1 : 0;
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

/// The rows with every fact that the model reads, and with its spelling of their labels. Throws unless it can take
/// them.
template <Real T>
std::vector<LabelledRecording> suited_rows(const Classifier<T>& model, Recordings given, Remarks& remarks) {
  const auto any_lacks = [&](auto fact) {
    return std::ranges::any_of(given, [&](const LabelledRecording& row) { return !(row.*fact); });
  };
  if (model.rpm && any_lacks(&LabelledRecording::rpm))
    remarks.push_back(
        {concat("rows that give no speed are taken to have the model's usual ", std::round(*model.rpm), " rpm"),
         Remedy::row_rpm});
  if (model.orders && any_lacks(&LabelledRecording::orders))
    remarks.push_back(
        {"rows that give no geometry are taken to have the bearing of the model's training", Remedy::orders});
  std::vector<LabelledRecording> rows(given.begin(), given.end());
  std::map<std::string, std::string> spellings;
  for (const std::string& label : model.labels) spellings.emplace(with_plain_spaces(label), label);
  for (LabelledRecording& row : rows) {
    if (std::ranges::count(model.labels, row.label) == 0)
      row.label = spellings.emplace(with_plain_spaces(row.label), row.label).first->second;
    within(row.source, [&] { model.require_suited(*row.recording); });
    require(row.rpm || !model.rpm || !model.views.empty(), Remedy::row_rpm, row.source,
            " has no rpm, which the model was trained with");
    within(row.source, [&] {
      model.require_speed(row.rpm);
      row.orders = model.orders_for(row.orders);
    });
    if (model.rpm) row.rpm = row.rpm.value_or(0);
  }
  return rows;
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
  const std::vector<LabelledRecording> suited = detail::suited_rows(
      model, options.split ? with_copies_marked(given, trial.remarks, options.threads) : given, trial.remarks);
  const std::optional<double> rate = model.rate ? model.rate : lowest_rate(given);
  trial.rows = at_rate(without_short_stretches(suited, model.window(), rate, trial.remarks), rate, trial.remarks,
                       options.threads);
  for (const LabelledRecording& row : trial.rows) {
    const auto signal = row.recording->views(row.start, row.length());
    const auto label = to_size(std::ranges::find(model.labels, row.label) - model.labels.begin());
    if (const auto [cause, channel] = detail::level_doubt(model.scaling, signal, label);
        cause != Doubt::none && !options.snr)
      trial.remarks.push_back({concat(
          row.source, ' ', text_of(cause, model.level_details(level_of(signal[to_size(channel)]), channel, label)))});
    if (row.rpm > 0 && model.unusual_speed(row.rpm))
      trial.remarks.push_back({concat(row.source, ' ', text_of(Doubt::unusual_speed))});
  }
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
  trial.scope = detail::scope_of(model.provenance, given, rows, split.test, options.threads);
  return trial;
}

template <Real T>
Evaluation evaluate(const Classifier<T>& model, Recordings rows, const EvaluationOptions& options = {}) {
  return score(model, prepare_trial(model, rows, options), options.threads);
}

}  // namespace rkhsnet
