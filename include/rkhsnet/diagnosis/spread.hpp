#pragma once

#include <cmath>
#include <numeric>
#include <vector>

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

}  // namespace rkhsnet
