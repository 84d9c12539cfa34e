#pragma once

#include <functional>

#include "rkhsnet/diagnosis/comparison.hpp"

namespace rkhsnet {

/// Tests a model on each of `options.split.folds` folds in turn, and then trains one on all the data. The result's test
/// is that of the folds together, so every group has been in it once. `on_fold` is told how many are done.
template <Real T = float>
TrainingResult<T> cross_validate(Recordings rows, TrainingOptions options,
                                 const std::function<void(Index done, Index total)>& on_fold = {}) {
  require_count("the number of folds", options.split.folds, 2);
  Comparison<T> folds = compare<T>(rows, options, {{options.model.name}, {options.snr}, 1, on_fold});
  options.window = folds.cells.front().first.value().classifier.window();
  options.split.folds = 0;
  options.split.test_fraction = 0;
  TrainingResult<T> result = train_classifier<T>(rows, options);
  result.test = std::move(folds.cells.front().pooled);
  return result;
}

}  // namespace rkhsnet
