#pragma once

// The smoother of one signal by the FFT, whose cost for a sample hardly grows with the kernel's width.
//
// Followed by a gap as wide as the kernel, and then repeated, the signal has a circulant K + λI that holds its own as a
// block. Its smoother is a plain filter. That gives the exact result at the edges too, once the gap is filled with the
// values that leave no residual there (Jain, 1978). They solve a Toeplitz system of the gap's size.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/rkhs/hybrid_kernel.hpp"

namespace rkhsnet::detail {

/// Solves a positive definite Toeplitz system, given by its first column, by Levinson's recursion.
template <Real W>
Eigen::ArrayX<W> solve_toeplitz(const Eigen::ArrayX<W>& column, const Eigen::ArrayX<W>& right) {
  const Index size = column.size();
  const Eigen::ArrayX<W> reversed = column.reverse();
  Eigen::ArrayX<W> solution = Eigen::ArrayX<W>::Zero(size);
  Eigen::ArrayX<W> forward = solution;   // The prediction error filter,
  Eigen::ArrayX<W> backward = solution;  // and its mirror image, which grows from the end.
  forward[0] = backward[size - 1] = 1;
  W error = column[0];
  solution[0] = right[0] / error;
  for (Index n = 1; n < size; ++n) {
    const auto dot = [n](const W* a, const W* b) {
      return sum_over<W>(n, [=]<class P>(Index i) { return P::load(a + i) * P::load(b + i); });
    };
    const W reflection = -dot(&backward[size - n], &column[1]) / error;
    error *= 1 - reflection * reflection;
    const W share = (right[n] - dot(solution.data(), &reversed[size - 1 - n])) / error;
    for_each_pack<W>(n + 1,
                     [=, a = forward.data(), b = &backward[size - 1 - n], x = solution.data()]<class P>(Index i) {
                       const P next = multiply_add(P::all(reflection), P::load(a + i), P::load(b + i));
                       multiply_add(P::all(reflection), P::load(b + i), P::load(a + i)).store(a + i);
                       next.store(b + i);
                       multiply_add(P::all(share), next, P::load(x + i)).store(x + i);
                     });
  }
  return solution;
}

template <Real W>
class CirculantSolver {
 public:
  /// Finds a block that holds the filter's response. False if there is none, or if K + λI is so ill-conditioned that
  /// the gap's system would lose more digits than the banded solver does.
  bool prepare(const HybridKernel& kernel, double lambda, double tolerance) {
    const double condition = kernel.condition(lambda);
    if (condition > 1e7) return false;
    gap_ = kernel.half_width(tolerance * std::min(lambda, 1.0));
    for (block_ = LaneFft<W>::size_for(4 * gap_); block_ <= most_block; block_ *= 2) {
      gains_ = spectrum_of(kernel);
      gains_ /= gains_ + lambda;
      samples_.setZero(block_);
      samples_[0] = 1;
      filter_block();
      const W allowed = std::pow(std::max(tolerance / condition, 2e-14), 2) * samples_.square().sum();
      reach_ = block_ / 2;
      for (W tail = 0; reach_ > 0 && (tail += samples_[reach_] * samples_[reach_]) <= allowed;) --reach_;
      response_ = samples_.head(reach_ + 1);
      if (8 * reach_ <= 3 * block_) return true;
    }
    return false;
  }

  template <Real T>
  void solve(std::span<const T> x, T* z) {
    const Index length = std::ssize(x);
    Array gap = Array::Zero(gap_);
    Array leak(gap_);
    filter(x, gap, length, gap_, leak.data());
    // The first column of I - H, whose response wraps around if the period is short.
    Array column = Array::Zero(gap_);
    for (Index lag = -reach_, period = length + gap_; lag <= reach_; ++lag) {
      if (const Index at = (lag % period + period) % period; at < gap_) column[at] -= response_[std::abs(lag)];
    }
    column[0] += 1;
    gap = solve_toeplitz(column, leak);
    filter(x, gap, 0, length, z);
  }

 private:
  using Array = Eigen::ArrayX<W>;
  static constexpr Index most_block = 1 << 20;

  /// On a block's bins. Each term is a Gaussian bump at ±ω, and again at every multiple of the rate.
  [[nodiscard]] Array spectrum_of(const HybridKernel& kernel) const {
    constexpr double turn = 2 * std::numbers::pi;
    const auto size = static_cast<double>(block_);
    Array sum = Array::Zero(block_ / 2 + 1);
    for (const KernelTerm& term : kernel.terms()) {
      const double width = size / (turn * std::sqrt(term.sigma2));
      const double height = term.weight / 2 * std::sqrt(turn * term.sigma2);
      const double reach = 11 * width;
      const auto add_bump = [&](double centre) {
        const auto first = static_cast<Index>(std::max(centre - reach, 0.0));
        const Index count = std::min(static_cast<Index>(centre + reach) + 1, sum.size()) - first;
        for_each_pack<W>(std::max<Index>(count, 0), [=, to = sum.data()]<class P>(Index i) {
          const P distance = (P::counting(static_cast<W>(first + i)) - P::all(centre)) * P::all(1 / width);
          multiply_add(P::all(height), safe_exp(distance * distance * P::all(-0.5)), P::load(to + first + i))
              .store(to + first + i);
        });
      };
      for (int most = static_cast<int>(reach / size) + 1, image = -most; image <= most; ++image) {
        for (const int sign : {1, -1}) add_bump(size * (image + sign * std::remainder(term.omega / turn, 1.0)));
      }
    }
    return sum;
  }

  void filter_block() {
    fft_.prepare(block_).transform(samples_.data(), block_);
    fft_.filter(gains_, samples_.data(), block_);
  }

  /// Writes `count` outputs from `first` on, for x and the gap in endless turns, by overlap and save.
  template <Real T, Real Output>
  void filter(std::span<const T> x, const Array& gap, Index first, Index count, Output* to) {
    const Index period = std::ssize(x) + gap_;
    const Index kept = block_ - 2 * reach_;
    for (Index done = 0; done < count; done += kept) {
      Index at = ((first + done - reach_) % period + period) % period;
      for (Index filled = 0, run = 0; filled < block_; filled += run, at = (at + run) % period) {
        run = std::min((at < std::ssize(x) ? std::ssize(x) : period) - at, block_ - filled);
        if (at >= std::ssize(x)) {
          samples_.segment(filled, run) = gap.segment(at - std::ssize(x), run);
        } else {
          samples_.segment(filled, run) = ArrayView<const T>(x.data() + at, run).template cast<W>();
        }
      }
      filter_block();
      const Index now = std::min(kept, count - done);
      ArrayView<Output>(to + done, now) = samples_.segment(reach_, now).template cast<Output>();
    }
  }

  Index gap_ = 0;
  Index block_ = 0;
  Index reach_ = 0;
  Array gains_;
  Array response_;
  Array samples_;
  RealFft<W> fft_;
};

}  // namespace rkhsnet::detail
