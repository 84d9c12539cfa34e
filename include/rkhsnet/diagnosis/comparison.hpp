#pragma once

#include <functional>
#include <mutex>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/diagnosis/training.hpp"

namespace rkhsnet {

struct ComparisonOptions {
  std::vector<std::string> models{"spectrum", "rkhs-cnn", "rkhs-bands"};
  std::vector<std::optional<double>> snrs{std::nullopt};  ///< dB. An unset one adds no noise.
  Index seeds = 3;                                        ///< Counting up from the training options' seed.
  std::function<void(Index done, Index total)> on_run{};  ///< Never called from two threads at once.

  void validate(TrainingOptions training) const {
    require_count("the number of seeds", seeds);
    require(!models.empty() && !snrs.empty(), "a comparison needs a model and a noise level");
    require(std::set(models.begin(), models.end()).size() == models.size(), "a model is named twice");
    for (const std::string& model : models) {
      for (const std::optional<double> snr : snrs) {
        training.model.name = model;
        training.snr = snr;
        training.validate();
      }
    }
  }
};

/// One model at one noise level. Its lists have one entry for each run: seed by seed, and within each by fold.
template <Real T>
struct ComparisonCell {
  std::string model{};
  std::optional<double> snr{};
  Spread accuracy{};
  Spread macro_f1{};
  std::vector<History> histories{};
  Evaluation pooled{};                       ///< The tests of all runs together.
  std::optional<TrainingResult<T>> first{};  ///< The first run, whole.
};

template <Real T>
struct Comparison {
  std::vector<ComparisonCell<T>> cells{};  ///< Model by model, and within each by noise level.
  Remarks remarks{};

  /// Every cell has the same splits. Where they differ from run to run, this names the least strict.
  [[nodiscard]] const Evaluation& split() const { return cells.front().pooled; }
};

namespace detail {

inline Evaluation pool(const std::vector<Evaluation>& runs, bool folds) {
  Evaluation sum{.labels = runs.front().labels,
                 .confusion = ConfusionMatrix(runs.front().confusion.classes()),
                 .remarks = runs.front().remarks};
  for (const Evaluation& run : runs) {
    sum.confusion += run.confusion;
    sum.recordings.count += run.recordings.count;
    sum.recordings.right += run.recordings.right;
    sum.rule = std::max(sum.rule, run.rule);
    sum.scope = std::max(sum.scope, run.scope);
    if (folds) sum.folds.values.push_back(run.confusion.accuracy());
  }
  // Blocks of time and further seeds test the same recordings again, which makes the score no surer.
  sum.recordings.repeats = folds && takes_units(sum.rule) ? 1 : std::ssize(runs);
  return sum;
}

}  // namespace detail

/// Trains and tests every model at every noise level with every seed, and on every fold if the split has folds. For one
/// seed, all models get the same window, scaling, split and noise. The results do not depend on the number of threads.
template <Real T = float>
Comparison<T> compare(Recordings rows, const TrainingOptions& training, const ComparisonOptions& options = {}) {
  options.validate(training);
  TrainingOptions clean = training;
  clean.model.name = options.models.front();
  clean.snr =
      *std::ranges::min_element(options.snrs, {}, [](std::optional<double> snr) { return snr.value_or(no_noise); });
  clean.scale = clean.scaling();
  clean.snr.reset();
  if (clean.window == 0) {
    Remarks ignored = check_recordings(rows);
    clean.window = default_window(at_rate(rows, lowest_rate(rows), ignored), clean, options.models);
  }
  const PreparedData checked = prepare_data(rows, clean);
  require(!checked.split.test.empty(), "a comparison needs a test set");
  Comparison<T> result{.remarks = checked.remarks};
  const Index folds = std::max<Index>(training.split.folds, 1);
  const Index runs = options.seeds * folds;
  for (const std::string& model : options.models) {
    for (const std::optional<double> snr : options.snrs)
      result.cells.push_back({.model = model, .snr = snr, .histories = std::vector<History>(to_size(runs))});
  }

  const Index total = std::ssize(result.cells) * runs;
  std::vector tests(result.cells.size(), std::vector<Evaluation>(to_size(runs)));
  std::mutex progress;
  Index done = 0;
  parallel_for(total, training.threads, [&](Index job) {
    ComparisonCell<T>& cell = result.cells[to_size(job / runs)];
    const Index run = job % runs;
    TrainingOptions trial = clean;
    trial.model.name = cell.model;
    trial.snr = cell.snr;
    trial.seed += to_size(run / folds);
    trial.split.fold = run % folds;
    trial.on_epoch = nullptr;
    trial.on_stage = nullptr;
    trial.threads = threads_for_each(total, training.threads);
    TrainingResult<T> trained =
        within(concat(cell.model, ", seed ", trial.seed), [&] { return train_classifier<T>(rows, trial); });
    tests[to_size(job / runs)][to_size(run)] = trained.test.value_or(Evaluation{});
    cell.histories[to_size(run)] = trained.history;
    if (run == 0) cell.first = std::move(trained);
    const std::scoped_lock lock(progress);
    if (options.on_run) options.on_run(++done, total);
  });
  for (std::size_t i = 0; i < tests.size(); ++i) {
    for (const Evaluation& test : tests[i]) {
      result.cells[i].accuracy.values.push_back(test.confusion.accuracy());
      result.cells[i].macro_f1.values.push_back(test.confusion.macro_f1());
    }
    result.cells[i].pooled = detail::pool(tests[i], folds > 1);
  }
  return result;
}

}  // namespace rkhsnet
