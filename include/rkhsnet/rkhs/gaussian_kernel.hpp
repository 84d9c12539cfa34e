#pragma once

#include <cmath>
#include <numbers>
#include <span>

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

  /// k(n) = q^(n²). Rounding q only changes σ in its last digit, and K stays positive definite. Rounding each k(n) to
  /// double would instead cost 1e-4 of the result at the floor of λ.
  template <class Number>
  void fill_lags(std::span<Number> lags) const {
    const double exponent = -0.5 / sigma2;
    const Number q = sigma2 > 1 ? Number{1} + Number{std::expm1(exponent)} : Number{std::exp(exponent)};
    const Number q2 = q * q;
    Number power{1};
    Number ratio = q;
    for (Number& lag : lags) {
      lag = power;
      power = power * ratio;
      ratio = ratio * q2;
    }
  }

  struct Spectrum {
    double value = 0;  ///< S(f) = Σ k(n) exp(-2πi f n)
    double slope = 0;  ///< dS / dσ²
  };

  /// Accurate relative to itself, however far down the tail.
  [[nodiscard]] Spectrum spectrum(double frequency) const {
    constexpr double turn = 2 * std::numbers::pi;
    frequency -= std::round(frequency);
    Spectrum sum;
    for (int n = -4; n <= 4; ++n) {
      // The sum over lags converges at once for a narrow kernel, and its Poisson dual over aliases for a wide one.
      const bool narrow = sigma2 < 0.2;
      const double square = narrow ? n * n / sigma2 : sigma2 * std::pow(turn * (frequency - n), 2);
      if (square > 600) continue;
      const double term = std::exp(-square / 2) * (narrow ? std::cos(turn * frequency * n) : std::sqrt(turn * sigma2));
      sum.value += term;
      sum.slope += term * (narrow ? square : 1 - square) / (2 * sigma2);
    }
    return sum;
  }
};

}  // namespace rkhsnet
