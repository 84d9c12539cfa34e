#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <string_view>

#include "rkhsnet/core/text.hpp"
#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

/// Why a result on a signal should not be trusted.
enum class Doubt {
  none,
  other_mean,  ///< These five compare the signal with a model's training data.
  quieter,
  louder,
  other_sensors,
  unusual_speed,
  undecided,
  changes,
  white_noise,
  silent,
  flat_in_part,
  spike,
  clipped,
  flat,
  not_finite,  ///< With these three there is no result at all.
  too_large,
  other_speed
};

/// What follows the signal's name in a sentence, such as "is clipped". Empty for `none`.
inline std::string_view text_of(Doubt doubt) {
  static constexpr auto texts = std::to_array<std::string_view>(
      {"", "has a mean unlike any level in training", "has a deviation below any level of its class in training",
       "has a deviation above any level of its class in training, so the machine may be failing",
       "is from other sensors than in training", "is at a speed far from any in training",
       "fits no class much better than another", "changes part of the way through", "is white noise",
       "is nearly silent, as if the sensor were disconnected or the machine stopped", "is flat in part",
       "is marred by a lone spike", "is clipped", "is flat", "is not finite", "is too large",
       "is at a speed that the model cannot take"});
  return name_of(doubt, texts);
}

/// Finds a signal that is flat, flat for 1,000 samples on end, clipped, or has a lone spike. It counts as clipped when
/// over 1% of its samples sit at one extreme, and more than sit at the next three values together, which a coarse
/// converter alone does not cause.
inline Doubt find_defect(std::span<const double> samples) {
  if (samples.empty()) return Doubt::none;
  const double lowest = as_array(samples).minCoeff();
  const double highest = as_array(samples).maxCoeff();
  if (lowest == highest) return Doubt::flat;
  for (const double extreme : {lowest, highest}) {
    const auto at_extreme = static_cast<Index>(sum_over<double>(std::ssize(samples), [=]<class P>(Index i) {
      return zero_unless_equal(P::load(samples.data() + i), P::all(extreme), P::all(1));
    }));
    if (at_extreme < 8 || at_extreme * 100 <= std::ssize(samples)) continue;
    double step = highest - lowest;
    for (const double sample : samples) {
      if (sample != extreme) step = std::min(step, std::abs(sample - extreme));
    }
    const Index nearby = std::ranges::count_if(samples, [&](double x) { return std::abs(x - extreme) < 3.5 * step; });
    if (2 * at_extreme > nearby) return Doubt::clipped;
  }
  // No sensor can leap that far and back within a sample. It is a code such as -9999, or a heading that was a number.
  // Ringing at a quarter of the rate has zeros beside its peak, so two samples on either side must be small.
  const Level level = level_of(samples);
  const auto size = [&](std::size_t i) { return i < samples.size() ? std::abs(samples[i] - level.mean) : 0; };
  const double farthest = highest - level.mean > level.mean - lowest ? highest : lowest;
  if (std::abs(farthest - level.mean) > 25 * level.deviation) {
    const auto peak = to_size(std::ranges::find(samples, farthest) - samples.begin());
    if (4 * std::max({size(peak - 2), size(peak - 1), size(peak + 1), size(peak + 2)}) < size(peak))
      return Doubt::spike;
  }
  constexpr std::size_t run = 1000;  // Any so long has a multiple of this in it.
  for (std::size_t i = 0; i < samples.size(); i += run) {
    std::size_t first = i;
    std::size_t end = i + 1;
    while (first > 0 && samples[first - 1] == samples[i]) --first;
    while (end < samples.size() && samples[end] == samples[i]) ++end;
    if (end - first >= run) return Doubt::flat_in_part;
  }
  return Doubt::none;
}

/// That defect as an adjective: "flat", "clipped", "marred by a lone spike", "flat in part" or nothing.
inline std::string_view defect_of(std::span<const double> samples) {
  const std::string_view text = text_of(find_defect(samples));
  return text.empty() ? text : text.substr(text.find(' ') + 1);
}

/// "in channel 2 of 3", or nothing where there is only one.
inline std::string channel_text(Index channel, Index channels) {
  return channels == 1 ? "" : concat("in channel ", channel + 1, " of ", channels);
}

/// A doubt's text, followed by any details.
inline std::string text_of(Doubt doubt, std::string_view details) {
  return details.empty() ? std::string(text_of(doubt)) : concat(text_of(doubt), " (", details, ')');
}

}  // namespace rkhsnet
