#pragma once

#include <cmath>
#include <span>

#include "rkhsnet/math/array.hpp"

namespace rkhsnet {

struct Level {
  double mean = 0;
  double deviation = 0;  ///< About the mean, dividing by the count. Exactly 0 for a flat signal.

  [[nodiscard]] double rms() const { return std::hypot(mean, deviation); }
};

template <Real T>
Level level_of(std::span<const T> samples) {
  if (samples.empty()) return {};
  // Measured from the first sample, so that a large offset costs no digits.
  const auto origin = static_cast<double>(samples.front());
  const auto shifted = as_array(samples).template cast<double>() - origin;
  const double mean = shifted.mean();
  return {origin + mean, std::sqrt((shifted - mean).square().mean())};
}

}  // namespace rkhsnet
