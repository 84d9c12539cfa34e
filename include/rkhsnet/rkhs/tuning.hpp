#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "rkhsnet/rkhs/smoother.hpp"
#include "rkhsnet/signal/spectrum.hpp"

namespace rkhsnet {

/// The gain at zero of a smoother that training starts from. Its edge is soft, so λ has a gradient to follow.
inline constexpr double starting_gain = 0.95;

/// At that gain it has no cut-off: the safe choice for signals of which nothing is known.
inline constexpr GaussianKernel transparent_kernel{.sigma2 = 0.25};

/// A smoother that passes these bands, with one term for each. None if there is no band.
inline std::optional<Smoother> smoother_for(const std::vector<Band>& bands) {
  HybridKernel kernel;
  for (const Band& band : bands) {
    const double sigma =
        std::min(1.8 / (std::numbers::pi * (band.high - band.low)), 200.0);  // A gain of 0.8 at the edges.
    kernel.add({1 / sigma, sigma * sigma, std::numbers::pi * (band.low + band.high)});
  }
  return bands.empty() ? std::nullopt : std::optional(Smoother(kernel, 0.06));
}

/// The kernel that, at the starting gain, keeps what stands above the noise floor of a spectrum P.
///
/// The floor N is the spectrum's lowest decile. A bin that stands clear of it holds ln(P/N) of information, and the
/// cut-off goes where 99% of the total lies below. The logarithm stops a strong tone from outweighing a weak
/// resonance far above it, as it would in a count of energy.
[[gnu::cold]] inline GaussianKernel suggest_kernel(const MeanSpectrum& spectrum) {
  if (spectrum.segments() == 0) return transparent_kernel;
  std::vector<double> power = spectrum.power();
  double decile = HUGE_VAL;
  double peak = 0;
  for (const double bin : power) {  // There are few, and so no need to sort them.
    std::size_t not_above = 0;
    for (const double other : power) not_above += other <= bin ? 1 : 0;
    if (not_above > power.size() / 10) decile = std::min(decile, bin);
    peak = std::max(peak, bin);
  }
  const double floor = std::max(decile, 1e-12 * peak);
  // The decile lies 1.3 standard errors under the true floor, which leaves over 5 between that and this threshold.
  const double clear = floor * (1 + 7 / std::sqrt(static_cast<double>(spectrum.segments())));

  double information = 0;
  for (double& bin : power) bin = information += bin > clear ? std::log(bin / floor) : 0;
  std::size_t last_bin = 0;
  while (power[last_bin] < 0.99 * information) ++last_bin;
  const double cutoff = 0.5 * static_cast<double>(last_bin + 1) / static_cast<double>(power.size() - 1);
  if (information == 0 || cutoff >= 0.5) return transparent_kernel;
  return {Smoother::with_cutoff(std::max(cutoff, 0.005), starting_gain).sigma2()};
}

}  // namespace rkhsnet
