#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <string_view>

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

/// "flat", "clipped", "marred by a lone spike", "flat in part" (for 1,000 samples on end) or nothing. A signal counts
/// as clipped when over 1% of its samples sit at one extreme, and more than sit at the next three values together,
/// which a coarse converter alone does not cause.
inline std::string_view defect_of(std::span<const double> samples) {
  if (samples.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(samples);
  if (lowest == highest) return "flat";
  for (const double extreme : {lowest, highest}) {
    const Index at_extreme = std::ranges::count(samples, extreme);
    if (at_extreme < 8 || at_extreme * 100 <= std::ssize(samples)) continue;
    double step = highest - lowest;
    for (const double sample : samples) {
      if (sample != extreme) step = std::min(step, std::abs(sample - extreme));
    }
    const Index near = std::ranges::count_if(samples, [&](double x) { return std::abs(x - extreme) < 3.5 * step; });
    if (2 * at_extreme > near) return "clipped";
  }
  // No sensor can leap that far and back within a sample. It is a code such as -9999, or a heading that was a number.
  const Level level = level_of(samples);
  const auto size = [&](std::size_t i) { return i < samples.size() ? std::abs(samples[i] - level.mean) : 0; };
  const auto peak = to_size(std::ranges::find(samples, highest - level.mean > level.mean - lowest ? highest : lowest) -
                            samples.begin());
  if (size(peak) > 25 * level.deviation && 4 * std::max(size(peak - 1), size(peak + 1)) < size(peak))
    return "marred by a lone spike";
  Index run = 0;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    run = samples[i] == samples[i - 1] ? run + 1 : 0;
    if (run == 999) return "flat in part";
  }
  return {};
}

/// For the end of a remark on one of several channels.
inline std::string in_channel(Index channel, Index channels) {
  return channels == 1 ? "" : " in channel " + std::to_string(channel + 1) + " of " + std::to_string(channels);
}

}  // namespace rkhsnet
