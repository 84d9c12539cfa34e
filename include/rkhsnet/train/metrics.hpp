#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

/// The class with the highest score: the first, on a tie.
template <class Scores>
int best_class(const Scores& scores) {
  return static_cast<int>(std::max_element(std::data(scores), std::data(scores) + std::size(scores)) -
                          std::data(scores));
}

/// Counts of (true class, predicted class), and the scores that follow from them. A share of nothing is 0.
class ConfusionMatrix {
 public:
  explicit ConfusionMatrix(Index classes = 0) : rows_(to_size(classes), std::vector<Index>(to_size(classes))) {}

  void add(Index truth, Index predicted) {
    require(std::min(truth, predicted) >= 0 && std::max(truth, predicted) < classes(), "the pair (", truth, ", ",
            predicted, ") is outside the ", classes(), " classes");
    ++rows_[to_size(truth)][to_size(predicted)];
  }

  ConfusionMatrix& operator+=(const ConfusionMatrix& other) {
    require(other.classes() == classes(), "the matrices have ", classes(), " and ", other.classes(), " classes");
    for (Index truth = 0; truth < classes(); ++truth) {
      for (Index guess = 0; guess < classes(); ++guess) rows_[to_size(truth)][to_size(guess)] += other.at(truth, guess);
    }
    return *this;
  }

  [[nodiscard]] Index classes() const { return std::ssize(rows_); }

  /// One row for each true class.
  [[nodiscard]] const std::vector<std::vector<Index>>& rows() const { return rows_; }

  /// How many examples are of this class.
  [[nodiscard]] Index actual(Index truth) const {
    return sum_over_classes([&](Index c) { return at(truth, c); });
  }

  /// How many examples were given this class.
  [[nodiscard]] Index predicted(Index guess) const {
    return sum_over_classes([&](Index c) { return at(c, guess); });
  }

  [[nodiscard]] Index total() const {
    return sum_over_classes([&](Index c) { return actual(c); });
  }

  [[nodiscard]] double accuracy() const {
    return share(sum_over_classes([&](Index c) { return at(c, c); }), total());
  }

  [[nodiscard]] double precision(Index c) const { return share(at(c, c), predicted(c)); }
  [[nodiscard]] double recall(Index c) const { return share(at(c, c), actual(c)); }
  [[nodiscard]] double f1(Index c) const { return share(2 * at(c, c), actual(c) + predicted(c)); }

  /// The mean F1 of the classes that occur as a truth or as a prediction, as in scikit-learn.
  [[nodiscard]] double macro_f1() const {
    const Index occurring = sum_over_classes([&](Index c) { return std::min<Index>(actual(c) + predicted(c), 1); });
    double sum = 0;
    for (Index c = 0; c < classes(); ++c) sum += f1(c);
    return occurring == 0 ? 0 : sum / static_cast<double>(occurring);
  }

 private:
  template <class Count>
  [[nodiscard]] Index sum_over_classes(Count count) const {
    Index sum = 0;
    for (Index c = 0; c < classes(); ++c) sum += count(c);
    return sum;
  }

  [[nodiscard]] Index at(Index truth, Index guess) const { return rows_.at(to_size(truth)).at(to_size(guess)); }

  static double share(Index part, Index whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }

  std::vector<std::vector<Index>> rows_;
};

}  // namespace rkhsnet
