#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <string_view>

#include "rkhsnet/signal/envelope.hpp"

namespace rkhsnet {

/// Of an acceleration.
enum class Unit { g, metres_per_second2 };
inline constexpr std::array<std::string_view, 2> unit_names{"g", "m/s2"};

/// The usual measures of a vibration. All are about its mean, and levels are in its own unit.
struct Indicators {
  double rms = 0;
  double peak = 0;
  double crest_factor = 0;
  double kurtosis = 0;                      ///< 3 for Gaussian noise, and 1.5 for a tone.
  std::array<double, 3> shaft_harmonics{};  ///< The peak amplitudes at 1, 2 and 3 times the shaft speed.
  std::optional<double> velocity{};         ///< RMS from 10 to 1,000 Hz in mm/s, as in ISO 20816, if the unit is known.
};

namespace detail {

/// `speed` is in turns a sample, and may wander by the share `spread`.
template <Real T>
Indicators indicators_of(std::span<const double> samples, double rate, const EnvelopeSpectra<T>& spectra, double speed,
                         double spread, std::optional<Unit> unit) {
  const Level level = level_of(samples);
  Indicators result{.rms = level.deviation};
  for (const double sample : samples) {
    const double size = std::abs(sample - level.mean) / level.deviation;
    result.crest_factor = std::max(result.crest_factor, size);
    result.kurtosis += size * size * size * size;
  }
  result.peak = result.crest_factor * level.deviation;
  result.kurtosis /= static_cast<double>(samples.size());

  const double step = 2 * spectra.step;
  const double resolution = 1 / static_cast<double>(spectra.block);
  const auto sum_between = [&](double low, double high, auto weight) {
    double sum = 0;
    for (auto bin = static_cast<Index>(std::ceil(low / step));
         bin < spectra.spectrum.size() && static_cast<double>(bin) * step <= high; ++bin)
      sum += spectra.spectrum[bin] * weight(static_cast<double>(bin) * step * rate);
    return sum;
  };
  for (std::size_t h = 1; h <= result.shaft_harmonics.size(); ++h) {
    const double centre = static_cast<double>(h) * speed;
    const double reach = 2.5 * resolution + spread * centre;  // Hann's main lobe holds a tone's whole power.
    result.shaft_harmonics[h - 1] =
        std::sqrt(2 * sum_between(centre - reach, centre + reach, [](double /*hertz*/) { return 1; }));
  }
  if (unit) {
    // Wider by that lobe, so that a shaft at just 600 rpm counts in full.
    const double square = sum_between(std::max(10 / rate - 2 * resolution, 9 / rate), 1000 / rate,
                                      [](double hertz) { return std::pow(2 * std::numbers::pi * hertz, -2); });
    result.velocity = 1000 * (unit == Unit::g ? 9.80665 : 1) * std::sqrt(square);
  }
  return result;
}

}  // namespace detail
}  // namespace rkhsnet
