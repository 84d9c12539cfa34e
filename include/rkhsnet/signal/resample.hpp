#pragma once

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace rkhsnet {

/// The share of the lower rate up to which resampling keeps a signal as it is.
inline constexpr double resampled_band = 0.46;

namespace detail {

/// A sinc under a Kaiser window, as a function of time in samples of the lower rate. It is flat to 92% of that rate's
/// Nyquist frequency, and 80 dB down from 100% on.
class AntiAliasFilter {
 public:
  static constexpr double reach = 66;

  AntiAliasFilter() : table_(to_size(static_cast<Index>(reach) * steps + 2)) {
    constexpr double beta = 8.2;
    constexpr double edge = 0.96 * std::numbers::pi;
    table_[0] = bessel0(beta);
    for (std::size_t i = 1; i + 2 < table_.size(); ++i) {
      const double time = static_cast<double>(i) / steps;
      table_[i] = std::sin(edge * time) / (edge * time) * bessel0(beta * std::sqrt(1 - time * time / (reach * reach)));
    }
  }

  /// For |time| <= reach, up to a constant factor.
  double operator()(double time) const {
    const double place = std::abs(time) * steps;
    const auto index = static_cast<Index>(place);
    const double below = table_[to_size(index)];
    return below + (place - static_cast<double>(index)) * (table_[to_size(index + 1)] - below);
  }

 private:
  static constexpr Index steps = 512;

  /// I₀ by its series. Not every standard library has std::cyl_bessel_i.
  static double bessel0(double x) {
    double term = 1;
    double sum = 1;
    for (int k = 1; k < 30; ++k) sum += term *= x * x / (4.0 * k * k);
    return sum;
  }

  std::vector<double> table_;
};

}  // namespace detail

/// The signal at another rate, in any ratio, with no delay and without aliasing. It is mirrored at both ends.
inline std::vector<double> resample(std::span<const double> signal, double from_rate, double to_rate) {
  const double step = from_rate / to_rate;
  require(from_rate > 0 && step >= 1e-3 && step <= 1e4, "cannot resample from ", from_rate, " Hz to ", to_rate, " Hz");
  if (step == 1 || signal.size() < 2) return {signal.begin(), signal.end()};
  const detail::AntiAliasFilter filter;
  const Index last = std::ssize(signal) - 1;
  const auto mirrored = [&](Index i) {
    return i >= 0 && i <= last ? i : last - std::abs(std::abs(i) % (2 * last) - last);
  };
  const double decimation = std::max(step, 1.0);
  const double reach = detail::AntiAliasFilter::reach * decimation;

  std::vector<double> result(static_cast<std::size_t>(std::ceil(static_cast<double>(signal.size()) / step - 1e-9)));
  for (std::size_t n = 0; n < result.size(); ++n) {
    const double centre = static_cast<double>(n) * step;
    double sum = 0;
    double weights = 0;
    for (auto i = static_cast<Index>(std::ceil(centre - reach)); static_cast<double>(i) <= centre + reach; ++i) {
      const double weight = filter((static_cast<double>(i) - centre) * (1 / decimation));
      sum += weight * (signal[to_size(mirrored(i))] - signal.front());  // So that a flat signal stays exactly flat.
      weights += weight;
    }
    result[n] = signal.front() + sum / weights;
  }
  return result;
}

}  // namespace rkhsnet
