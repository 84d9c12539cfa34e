#pragma once

#include <algorithm>

#include "rkhsnet/math/lane_fft.hpp"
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
    padded_ = LaneFft<double>::size_for(length + kernel.half_width(1e-20 * std::min(lambda, 1.0)));
    std::fill_n(cross_.reserve(padded_ / 2 + 1), padded_ / 2 + 1, 0.0);
  }

  /// Adds `count` pairs of residuals Rg and Rx, which lie side by side with their samples `stride` apart. Two signals
  /// share a complex transform, and what mixes them cancels between a frequency and its mirror image.
  template <Real W>
  void add(const W* residual_g, const double* residual_x, Index count, Index stride) {
    constexpr Index most = 16;
    for (Index first = 0; first < count; first += most) {
      const Index signals = std::min(most, count - first);
      transform(g_, residual_g + first, signals, stride);
      transform(x_, residual_x + first, signals, stride);
      const Index lanes = divide_up(signals, 2);
      for (Index k = 0; k < padded_; ++k) {
        double sum = 0;
        for (Index i = k * lanes; i < (k + 1) * lanes; ++i)
          sum += g_.real()[i] * x_.real()[i] + g_.imaginary()[i] * x_.imaginary()[i];
        cross_.data()[std::min(k, padded_ - k)] += sum;
      }
    }
  }

  /// By a term's ln(weight), σ² and ω.
  [[nodiscard]] KernelTerm::Spectrum total(const KernelTerm& term) const {
    const auto padded = static_cast<double>(padded_);
    KernelTerm::Spectrum sum;
    for (Index bin = 0; bin <= padded_ / 2; ++bin) {
      const double cross = cross_.data()[bin] / (padded * lambda_);
      const KernelTerm::Spectrum own = term.spectrum(static_cast<double>(bin) / padded);
      sum = {sum.value + cross * own.value, sum.by_sigma2 + cross * own.by_sigma2, sum.by_omega + cross * own.by_omega};
    }
    return sum;
  }

 private:
  template <Real W>
  [[gnu::noinline]] void transform(LaneFft<double>& fft, const W* signals, Index count, Index stride) const {
    const Index lanes = divide_up(count, 2);
    fft.prepare(padded_, lanes);
    fft.clear(length_, padded_);
    for (Index t = 0; t < length_; ++t) {
      for (Index lane = 0; lane < lanes; ++lane) {
        const W* pair = signals + t * stride + 2 * lane;
        fft.real()[t * lanes + lane] = static_cast<double>(pair[0]);
        fft.imaginary()[t * lanes + lane] = 2 * lane + 1 < count ? static_cast<double>(pair[1]) : 0;
      }
    }
    fft.forward();
  }

  double lambda_ = 1;
  Index length_ = 0;
  Index padded_ = 0;
  LaneFft<double> g_;
  LaneFft<double> x_;
  Buffer<double> cross_;
};

}  // namespace rkhsnet::detail
