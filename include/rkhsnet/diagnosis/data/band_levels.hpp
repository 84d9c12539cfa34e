#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "rkhsnet/math/fft.hpp"

namespace rkhsnet {

/// Above this frequency, a spectrum shows the edge of a logger's or a resampler's filter, and not the machine.
inline constexpr double usable_band = 0.45;

inline constexpr double least_band_energy = 1e-6;

/// Shares the value of one of the bins from 1 to `bins` between the nearest two of some evenly spaced bands.
inline void add_to_bands(Index bin, Index bins, double value, std::span<double> bands) {
  const auto count = static_cast<double>(bands.size());
  const double place =
      std::clamp((static_cast<double>(bin) - 0.5) / static_cast<double>(bins) * count - 0.5, 0.0, count - 1);
  const auto below = static_cast<std::size_t>(place);
  const double above = place - static_cast<double>(below);
  bands[below] += (1 - above) * value;
  if (above > 0) bands[below + 1] += above * value;
}

/// How many bins above zero a transform of this size has in the usable band.
inline Index usable_bins(Index size) { return static_cast<Index>(usable_band * static_cast<double>(size)); }

/// The logarithm of a signal's energy in each of some bands that divide the usable one evenly.
template <Real T>
void band_levels(std::span<const T> signal, RealFft<>& fft, std::span<double> levels) {
  const Index size = RealFft<>::size_for(std::ssize(signal));
  fft.prepare(size).transform_centred(signal.data(), std::ssize(signal));
  std::ranges::fill(levels, least_band_energy);
  const Index used = usable_bins(size);
  for (Index k = 1; k <= used; ++k) add_to_bands(k, used, fft.power()[k], levels);
  for (double& level : levels) level = std::log(level);
}

}  // namespace rkhsnet
