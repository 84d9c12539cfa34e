#pragma once

#include <cmath>
#include <functional>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/diagnosis/training.hpp"

namespace rkhsnet {

/// The scores of repeated runs.
struct Spread {
  std::vector<double> values{};

  [[nodiscard]] double mean() const {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }

  /// The sample standard deviation, or 0 for one run.
  [[nodiscard]] double deviation() const {
    const double centre = mean();
    double squares = 0;
    for (const double value : values) squares += (value - centre) * (value - centre);
    return values.size() < 2 ? 0 : std::sqrt(squares / static_cast<double>(values.size() - 1));
  }
};

struct ComparisonOptions {
  std::vector<std::string> models{"cnn", "rkhs-cnn"};
  std::vector<std::optional<double>> snrs{std::nullopt};  ///< dB. An unset one adds no noise.
  Index seeds = 3;                                        ///< Counting up from the training options' seed.
  std::function<void(Index done, Index total)> on_run{};  ///< Never called from two threads at once.

  void validate(TrainingOptions training) const {
    require_count("the number of seeds", seeds);
    require(!models.empty() && !snrs.empty(), "a comparison needs a model and a noise level");
    for (const std::string& model : models) {
      for (const std::optional<double> snr : snrs) {
        training.model.name = model;
        training.snr = snr;
        training.validate();
      }
    }
  }
};

/// One model at one noise level. Its lists have one entry for each seed.
struct ComparisonCell {
  std::string model{};
  std::optional<double> snr{};
  Spread accuracy{};
  Spread macro_f1{};
  std::vector<History> histories{};
};

struct Comparison {
  std::vector<ComparisonCell> cells{};  ///< Model by model, and within each by noise level.
  SplitRule rule = SplitRule::none;     ///< The least strict of any run.
  std::vector<std::string> remarks{};
};

/// Trains and tests every model at every noise level with every seed. For one seed, all models get the same split and
/// the same noise. The results do not depend on the number of threads.
template <Real T = float>
Comparison compare(Recordings rows, const TrainingOptions& training, const ComparisonOptions& options = {}) {
  options.validate(training);
  TrainingOptions clean = training;
  clean.model.name = options.models.front();
  const PreparedData first = prepare_data(rows, clean);
  require(!first.split.test.empty(), "a comparison needs a test set");
  Comparison result{.rule = first.split.test_rule, .remarks = first.remarks};
  const Spread blank{std::vector<double>(to_size(options.seeds))};
  for (const std::string& model : options.models) {
    for (const std::optional<double> snr : options.snrs)
      result.cells.push_back({model, snr, blank, blank, std::vector<History>(blank.values.size())});
  }

  const Index total = std::ssize(result.cells) * options.seeds;
  std::mutex progress;
  Index done = 0;
  parallel_for(total, training.threads, [&](Index job) {
    ComparisonCell& cell = result.cells[to_size(job / options.seeds)];
    const std::size_t run = to_size(job % options.seeds);
    TrainingOptions trial = training;
    trial.model.name = cell.model;
    trial.snr = cell.snr;
    trial.seed += run;
    trial.on_epoch = nullptr;
    trial.threads = threads_for_each(total, training.threads);
    TrainingResult<T> trained =
        within(concat(cell.model, ", seed ", trial.seed), [&] { return train_classifier<T>(rows, trial); });
    const ConfusionMatrix confusion = trained.test.value_or(Evaluation{}).confusion;
    cell.accuracy.values[run] = confusion.accuracy();
    cell.macro_f1.values[run] = confusion.macro_f1();
    cell.histories[run] = std::move(trained.history);
    const std::scoped_lock lock(progress);
    result.rule = std::max(result.rule, trained.split.test_rule);
    if (options.on_run) options.on_run(++done, total);
  });
  return result;
}

}  // namespace rkhsnet
