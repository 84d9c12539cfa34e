#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/diagnosis/comparison.hpp"
#include "rkhsnet/diagnosis/data/folds.hpp"

namespace rkhsnet {

struct SearchOptions {
  /// Unset, the value that the training data suggests, times 1/4, 1/2, 1, 2 and 4.
  std::vector<double> grid{};
  Index folds = 3;
};

struct SearchResult {
  struct Point {
    double value = 0;
    Spread accuracy{};  ///< Over the folds.
    double loss = 0;    ///< The mean over the folds.
  };

  std::string_view setting{};  ///< "sigma2" or "kernel parameter".
  std::vector<Point> points{};
  SplitRule rule = SplitRule::none;  ///< What the folds were made of.

  /// The most accurate point. The lower loss settles a tie.
  [[nodiscard]] const Point& best() const {
    return *std::ranges::max_element(points, {},
                                     [](const Point& point) { return std::pair(point.accuracy.mean(), -point.loss); });
  }
};

/// The one setting of a model that a search can choose: its kernel's parameter, or its denoiser's σ².
inline std::optional<double>& searched_setting(ModelOptions& model) {
  std::optional<double>* setting =
      with_model(model.name, [&]<class Named>(Named /*model*/) { return Named::searched(model); });
  require(setting != nullptr, model.name, " has neither a kernel's parameter nor a denoiser's sigma2 to search for");
  return *setting;
}

/// Scores each value of that setting by k-fold cross-validation, within the training part of the data alone. Each fold
/// in turn is the validation set of a model that is trained on the others.
template <Real T = float>
SearchResult grid_search(const PreparedData& data, TrainingOptions options, const SearchOptions& search = {}) {
  searched_setting(options.model).reset();
  options.on_epoch = nullptr;
  options.on_stage = nullptr;
  if (options.window == 0) options.window = data.window;
  std::vector<double> grid = search.grid;
  if (grid.empty()) {
    const Sequential<T> network = detail::start_training<T>(data, options).classifier.network;
    const auto [suggested, most] =
        with_model(options.model.name, [&]<class Named>(Named /*model*/) { return Named::suggested(network); });
    for (const double factor : {0.25, 0.5, 1.0, 2.0, 4.0}) {
      if (factor * suggested <= most) grid.push_back(factor * suggested);
    }
  }

  const Folds folds =
      make_folds(data.rows, data.split.train, search.folds, options.window, options.split.method, options.seed);
  std::vector<Score> scores(grid.size() * folds.parts.size());
  parallel_for(std::ssize(scores), options.threads, [&](Index job) {
    const std::size_t fold = to_size(job % search.folds);
    TrainingOptions trial = options;
    trial.threads = threads_for_each(std::ssize(scores), options.threads);
    searched_setting(trial.model) = grid[to_size(job / search.folds)];
    PreparedData part = data;
    part.split = {.train = folds.without(fold, data.rows, options.window), .validation = folds.parts[fold]};
    scores[to_size(job)] = train_classifier<T>(part, trial).history.best().validation.value_or(Score{});
  });

  SearchResult result{.setting = options.model.kind().searched, .rule = folds.rule};
  for (std::size_t i = 0; i < grid.size(); ++i) {
    SearchResult::Point point{.value = grid[i]};
    for (const Score& score : std::span(scores).subspan(i * folds.parts.size(), folds.parts.size())) {
      point.accuracy.values.push_back(score.accuracy);
      point.loss += score.loss / static_cast<double>(search.folds);
    }
    result.points.push_back(std::move(point));
  }
  return result;
}

}  // namespace rkhsnet
