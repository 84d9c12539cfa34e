#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "rkhsnet/rkhs/banded_solver.hpp"

namespace rkhsnet {

/// Kernel ridge regression on a signal's own time grid: z = K(K + λI)⁻¹x (Zhao et al., 2021). It is exact to the
/// signal's precision, edges included, in O(length) time. Frequencies are in cycles a sample.
class Smoother {
 public:
  /// λ lies within exp(±this). Further down, double-double could no longer hold the factor.
  static constexpr double most_log_lambda = 40;

  Smoother(GaussianKernel kernel, double lambda) : kernel_(kernel), lambda_(lambda) {
    kernel.validate();
    require(lambda >= std::exp(-most_log_lambda) && lambda <= std::exp(most_log_lambda), "lambda must be from ",
            std::exp(-most_log_lambda), " to ", std::exp(most_log_lambda), ", not ", lambda);
  }

  /// The smoother whose λ gives this gain at zero frequency.
  static Smoother with_gain(GaussianKernel kernel, double gain_at_zero) {
    require(gain_at_zero > 0 && gain_at_zero < 1, "the gain at zero must lie between 0 and 1, not ", gain_at_zero);
    return {kernel, kernel.spectrum(0).value * (1 - gain_at_zero) / gain_at_zero};
  }

  /// The smoother with this cut-off and this gain at zero. A gain nearer 1 gives a steeper edge.
  static Smoother with_cutoff(double cutoff, double gain_at_zero = 0.999) {
    const auto with_width = [&](double sigma2) { return with_gain({sigma2}, gain_at_zero); };
    const double lowest = with_width(GaussianKernel::most_sigma2).cutoff().value_or(0);
    require(cutoff >= lowest && cutoff < 0.5, "the cut-off must be at least ", lowest,
            " and under 0.5 of the sample rate, not ", cutoff);
    return with_width(bisect(GaussianKernel::least_sigma2, GaussianKernel::most_sigma2,
                             [&](double sigma2) { return with_width(sigma2).passes(cutoff); }));
  }

  [[nodiscard]] const GaussianKernel& kernel() const { return kernel_; }
  [[nodiscard]] double lambda() const { return lambda_; }

  /// The frequency response away from the edges, S / (S + λ). There is no phase shift.
  [[nodiscard]] double gain(double frequency) const {
    const double spectrum = kernel_.spectrum(frequency).value;
    return spectrum / (spectrum + lambda_);
  }

  /// Where the gain is 3 dB under the gain at zero. None if it never falls that far.
  [[nodiscard]] std::optional<double> cutoff() const {
    if (passes(0.5)) return std::nullopt;
    return bisect(0, 0.5, [&](double frequency) { return passes(frequency); });
  }

  /// Smooths one signal of any length, given as any contiguous range of float or double.
  template <std::ranges::contiguous_range Signal, Real T = std::ranges::range_value_t<Signal>>
  [[nodiscard]] std::vector<T> apply(const Signal& signal) const {
    const std::span<const T> x(signal);
    const auto bad = std::ranges::find_if(x, [](T sample) { return !std::isfinite(sample); });
    require(bad == x.end(), "sample ", bad - x.begin(), " of the signal is not finite");
    std::vector<T> z(x.size());
    if (!x.empty()) apply_in_chunks(x.data(), z.data(), std::ssize(x));
    return z;
  }

 private:
  [[nodiscard]] bool passes(double frequency) const { return gain(frequency) * std::numbers::sqrt2 > gain(0); }

  /// Where `holds` turns from true to false.
  template <class Predicate>
  static double bisect(double low, double high, Predicate holds) {
    for (int halving = 0; halving < 72; ++halving) {
      const double middle = (low + high) / 2;
      (holds(middle) ? low : high) = middle;
    }
    return low;
  }

  /// An edge is forgotten within twice the distance that the factor takes to settle. So overlapping chunks can be
  /// solved side by side in the SIMD lanes, each giving only its middle. The first and last keep the true edges.
  template <Real T>
  void apply_in_chunks(const T* x, T* z, Index length) const {
    using detail::BandedSolver;
    BandedSolver solver;
    solver.prepare<T>(kernel_, lambda_, length);
    const Index margin = 2 * (solver.factor().last() + solver.factor().width());
    const Index kept = std::max<Index>(8 * margin, 1024);
    const Index size = std::min(kept + 2 * margin, length);
    const Index chunks = size == length ? 1 : divide_up(length, kept);
    const auto start_of = [&](Index chunk) { return std::clamp<Index>(chunk * kept - margin, 0, length - size); };

    std::vector<T> gathered(to_size(size * std::min(chunks, BandedSolver::most_lanes)));
    for (Index first = 0; first < chunks; first += BandedSolver::most_lanes) {
      const Index lanes = std::min(chunks - first, BandedSolver::most_lanes);
      for (Index lane = 0; lane < lanes; ++lane) {
        const T* from = x + start_of(first + lane);
        for (Index i = 0; i < size; ++i) gathered[to_size(i * lanes + lane)] = from[i];
      }
      const BandedSolver::Block block = solver.solve(gathered.data(), lanes, lanes, size);
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index chunk = first + lane;
        const Index start = start_of(chunk);
        const Index end = chunk == chunks - 1 ? length : (chunk + 1) * kept;
        for (Index i = chunk * kept; i < end; ++i)
          z[i] = static_cast<T>(block.smooth[(i - start) * block.stride + lane]);
      }
    }
  }

  GaussianKernel kernel_;
  double lambda_;
};

}  // namespace rkhsnet
