#pragma once

#include <complex>
#include <span>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/rkhs/hybrid_kernel.hpp"

namespace rkhsnet::detail {

/// dJ/dθ = (Rg)ᵀ (dK/dθ) (Rx) / λ, summed over pairs of signals. The sum runs over frequencies, where dK/dθ is
/// diagonal. A sum over lags would cancel, and lose accuracy as 1/λ.
class KernelGradient {
 public:
  void start(const HybridKernel& kernel, double lambda, Index length) {
    lambda_ = lambda;
    length_ = length;
    // Padded so that what wraps around is under the rounding error, even after the division by λ.
    padded_ = RealFft::size_for(length + kernel.half_width(1e-20 * std::min(lambda, 1.0)));
    cross_.assign(to_size(padded_ / 2 + 1), 0.0);
  }

  /// Adds one pair of residuals Rg and Rx, whose samples lie `stride` apart.
  template <Real W>
  void add(const W* residual_g, const double* residual_x, Index stride) {
    const auto g = transform(of_g_, residual_g, stride);
    const auto x = transform(of_x_, residual_x, stride);
    for (std::size_t bin = 0; bin < cross_.size(); ++bin) {
      cross_[bin] += g[bin].real() * x[bin].real() + g[bin].imag() * x[bin].imag();
    }
  }

  /// By a term's ln(weight), σ² and ω.
  [[nodiscard]] KernelTerm::Spectrum total(const KernelTerm& term) const {
    const auto padded = static_cast<double>(padded_);
    KernelTerm::Spectrum sum;
    for (std::size_t bin = 0; bin < cross_.size(); ++bin) {
      const double cross = (bin == 0 || bin + 1 == cross_.size() ? 1 : 2) * cross_[bin] / (padded * lambda_);
      const KernelTerm::Spectrum own = term.spectrum(static_cast<double>(bin) / padded);
      sum = {sum.value + cross * own.value, sum.by_sigma2 + cross * own.by_sigma2, sum.by_omega + cross * own.by_omega};
    }
    return sum;
  }

 private:
  template <Real W>
  std::span<const std::complex<double>> transform(RealFft& fft, const W* signal, Index stride) const {
    const std::span<double> samples = fft.input(padded_);
    for (Index i = 0; i < length_; ++i) samples[to_size(i)] = static_cast<double>(signal[i * stride]);
    return fft.transform();
  }

  double lambda_ = 1;
  Index length_ = 0;
  Index padded_ = 0;
  RealFft of_g_;
  RealFft of_x_;
  std::vector<double> cross_;
};

}  // namespace rkhsnet::detail
