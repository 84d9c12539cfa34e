#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "rkhsnet/math/transpose.hpp"
#include "rkhsnet/rkhs/banded_solver.hpp"
#include "rkhsnet/rkhs/circulant_solver.hpp"
#include "rkhsnet/signal/bands.hpp"

namespace rkhsnet {

/// Kernel ridge regression on a signal's own time grid: z = K(K + λI)⁻¹x (Zhao et al., 2021). It is exact to the
/// signal's precision, edges included, in O(length) time. Frequencies are in cycles a sample.
class Smoother {
 public:
  /// λ lies within exp(±this). Further down, double-double could no longer hold the factor.
  static constexpr double most_log_lambda = 40;

  Smoother(GaussianKernel kernel, double lambda) : Smoother(HybridKernel(kernel), lambda) {}

  Smoother(const HybridKernel& kernel, double lambda) : kernel_(kernel), lambda_(lambda) {
    require(!kernel.terms().empty(), "the kernel has no term");
    require(lambda >= std::exp(-most_log_lambda) && lambda <= std::exp(most_log_lambda), "lambda must be from ",
            std::exp(-most_log_lambda), " to ", std::exp(most_log_lambda), ", not ", lambda);
  }

  /// The smoother whose λ gives this gain at zero frequency.
  [[gnu::noinline]] static Smoother with_gain(GaussianKernel kernel, double gain_at_zero) {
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
                             [&](double sigma2) { return with_width(sigma2).passes(cutoff, half_power); }));
  }

  [[nodiscard]] const HybridKernel& kernel() const { return kernel_; }
  /// Of the first term.
  [[nodiscard]] double sigma2() const { return kernel_.terms().front().sigma2; }
  [[nodiscard]] double lambda() const { return lambda_; }

  /// The frequency response away from the edges, S / (S + λ). There is no phase shift.
  [[nodiscard, gnu::noinline]] double gain(double frequency) const {
    const double spectrum = kernel_.spectrum(frequency);
    return spectrum / (spectrum + lambda_);
  }

  /// Where the gain is above this share of its highest, from low to high.
  [[nodiscard]] std::vector<Band> bands(double share = half_power) const {
    std::vector<Band> found;
    for_each_band(share, [&](Band band) { found.push_back(band); });
    return found;
  }

  /// Where the gain falls under this share of its highest for good. None if it never does.
  [[nodiscard, gnu::noinline]] std::optional<double> edge(double share) const {
    double last = 0.5;
    for_each_band(share, [&](Band band) { last = band.high; });
    return last == 0.5 ? std::nullopt : std::optional(last);
  }

  /// Where it is 3 dB down.
  [[nodiscard]] std::optional<double> cutoff() const { return edge(half_power); }

  /// Smooths one signal of any length, given as any contiguous range of float or double.
  template <class Signal, Real T = std::remove_cvref_t<decltype(*std::data(std::declval<const Signal&>()))>>
  [[nodiscard]] std::vector<T> apply(const Signal& signal) const {
    const std::span<const T> x(signal);
    if (!all_finite(x.data(), std::ssize(x))) {
      const auto bad = std::ranges::find_if(x, [](T sample) { return !std::isfinite(sample); });
      fail("sample ", bad - x.begin(), " of the signal is not finite");
    }
    std::vector<T> z(x.size());
    if (x.empty() || apply_by_fft(x, z.data())) return z;
    detail::BandedSolver<T>().with({kernel_, lambda_, std::ssize(x)},
                                   [&](auto& solver) { apply_in_chunks(solver, x.data(), z.data(), std::ssize(x)); });
    return z;
  }

 private:
  static constexpr double half_power = std::numbers::sqrt2 / 2;

  [[nodiscard]] bool passes(double frequency, double share) const { return gain(frequency) > share * gain(0); }

  template <class Work>
  void for_each_band(double share, const Work& work) const {
    const Index steps = kernel_.low_pass() ? 1 : 4096;  // The narrowest term is five steps wide.
    const auto frequency = [steps](Index step) { return 0.5 * static_cast<double>(step) / static_cast<double>(steps); };
    std::vector<double> gains(to_size(steps + 1));
    double least = 0;
    for (Index step = 0; step <= steps; ++step) {
      gains[to_size(step)] = gain(frequency(step));
      least = std::max(least, share * gains[to_size(step)]);
    }
    double low = 0;
    for (Index step = 0; step < steps; ++step) {
      const bool inside = gains[to_size(step)] > least;
      if (inside == (gains[to_size(step + 1)] > least)) continue;
      const double crossing =
          bisect(frequency(step), frequency(step + 1), [&](double at) { return (gain(at) > least) == inside; });
      if (inside) work(Band{low, crossing});
      low = crossing;
    }
    if (gains.back() > least) work(Band{low, 0.5});
  }

  /// Where `holds` turns from true to false.
  template <class Predicate>
  static double bisect(double low, double high, Predicate holds) {
    for (int halving = 0; halving < 72; ++halving) {
      const double middle = (low + high) / 2;
      (holds(middle) ? low : high) = middle;
    }
    return low;
  }

  /// Where the kernel is so wide that this is quicker than the banded solver. Returns whether it is.
  template <Real T>
  bool apply_by_fft(std::span<const T> x, T* z) const {
    constexpr double tolerance = detail::smoothing_tolerance<T>;
    detail::CirculantSolver<std::common_type_t<T, double>> solver;  // Depends on T, so that only its users compile it.
    if (std::min(kernel_.half_width(tolerance), std::ssize(x)) < 200 || !solver.prepare(kernel_, lambda_, tolerance))
      return false;
    solver.solve(x, z);
    return true;
  }

  /// Chunks that overlap by the reach of an edge are solved side by side in the SIMD lanes, and each gives only its
  /// middle. The first keeps the true start, and one more, which ends with the signal, gives the true end.
  template <class Solver, Real T>
  static void apply_in_chunks(Solver& solver, const T* x, T* z, Index length) {
    const Index margin = solver.reach();
    // With a long reach, the lanes together should still hold less than the signal does.
    const Index most = std::max(length / (8 * Solver::most_lanes), 2 * margin);
    const Index kept = spread_stride<T>(std::min(std::max<Index>(8 * margin, 1024), most));
    const Index size = kept + 2 * margin;
    const Index chunks = length < 2 * size ? 0 : (length - size) / kept + 1;
    Buffer<T> side_by_side;
    for (Index first = 0, lanes = 0; first < chunks; first += lanes) {
      lanes = Solver::lanes_for(chunks - first);
      T* block = side_by_side.reserve(size * lanes);
      detail::transpose(x + first * kept, kept, lanes, size, block, lanes);
      solver.template solve<T>({block, lanes}, {block, lanes}, lanes, size);
      detail::transpose(block + margin * lanes, lanes, kept, lanes, z + first * kept + margin, kept);
      for (Index i = 0; first == 0 && i < margin; ++i) z[i] = block[i * lanes];
    }
    const Index start = chunks * kept;
    const Index known = chunks == 0 ? 0 : margin;
    T* rest = side_by_side.reserve(length - start);
    solver.template solve<T>({x + start, 1}, {rest, 1}, 1, length - start);
    std::copy(rest + known, rest + length - start, z + start + known);
  }

  HybridKernel kernel_;
  double lambda_;
};

}  // namespace rkhsnet
