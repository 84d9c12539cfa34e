#pragma once

#include <cmath>
#include <numbers>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// The stationary kernel k(n) = exp(-n² / 2σ²), with the lag n in samples. Frequencies are in cycles a sample.
struct GaussianKernel {
  double sigma2 = 10;

  /// Below the least, K is the identity to rounding. The factor's memory grows as σ², to about 150 MB at the most.
  static constexpr double least_sigma2 = 0.01;
  static constexpr double most_sigma2 = 65536;

  void validate() const {
    require(sigma2 >= least_sigma2 && sigma2 <= most_sigma2, "sigma2 must be from ", least_sigma2, " to ", most_sigma2,
            ", not ", sigma2);
  }

  /// The lag beyond which k < epsilon.
  [[nodiscard]] Index half_width(double epsilon) const {
    return static_cast<Index>(std::ceil(std::sqrt(-2 * sigma2 * std::log(epsilon))));
  }

  struct Spectrum {
    double value = 0;  ///< S(f) = Σ k(n) exp(-2πi f n)
    double slope = 0;  ///< dS / dσ²
    double tilt = 0;   ///< dS / df
  };

  /// Accurate relative to itself, however far down the tail.
  [[nodiscard]] Spectrum spectrum(double frequency) const {
    constexpr double turn = 2 * std::numbers::pi;
    frequency -= std::round(frequency);
    Spectrum sum;
    if (sigma2 * std::pow(turn * frequency, 2) > 600) return sum;
    for (int n = -4; n <= 4; ++n) {
      // The sum over lags converges at once for a narrow kernel, and its Poisson dual over aliases for a wide one.
      const bool narrow = sigma2 < 0.2;
      const double square = narrow ? n * n / sigma2 : sigma2 * std::pow(turn * (frequency - n), 2);
      if (square > 600) continue;
      const double bump = std::exp(-square / 2);
      const double term = bump * (narrow ? std::cos(turn * frequency * n) : std::sqrt(turn * sigma2));
      sum.value += term;
      sum.tilt -=
          narrow ? bump * turn * n * std::sin(turn * frequency * n) : term * sigma2 * turn * turn * (frequency - n);
      sum.slope += term * (narrow ? square : 1 - square) / (2 * sigma2);
    }
    return sum;
  }
};

}  // namespace rkhsnet
