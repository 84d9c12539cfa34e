#pragma once

#include <algorithm>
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
  // Chunks that stay in the cache for their second pass are pooled by Chan's rule.
  constexpr std::size_t chunk = 4096;
  double mean = 0;
  double squares = 0;
  for (std::size_t done = 0; done < samples.size(); done += chunk) {
    const auto shifted =
        as_array(samples.subspan(done, std::min(chunk, samples.size() - done))).template cast<double>() - origin;
    const double own = shifted.mean();
    const double share = static_cast<double>(shifted.size()) / static_cast<double>(done + to_size(shifted.size()));
    squares += (shifted - own).square().sum() + (own - mean) * (own - mean) * share * static_cast<double>(done);
    mean += (own - mean) * share;
  }
  return {origin + mean, std::sqrt(squares / static_cast<double>(samples.size()))};
}

}  // namespace rkhsnet
