#pragma once

// Kernel regression at any times (Zhao et al., 2021, equations 1 to 6), read as a Gaussian process:
//
//     T = K + λI        c = T⁻¹(x - mean)        f(t) = mean + Σ cᵢ k(t - tᵢ)
//     s² = (x - mean)ᵀc / L                      var f(t) = s² (k(0) - k(t)ᵀ T⁻¹ k(t))

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "rkhsnet/core/random.hpp"
#include "rkhsnet/rkhs/uneven_factor.hpp"

namespace rkhsnet {

/// It takes O(L) time and memory. The kernel's σ and ω are in the unit of the times, so choose one near their step.
class KernelRegression {
 public:
  /// λ must lie from this to its inverse, times the kernel's value at lag 0. The relative error is about 1e-15 over
  /// that ratio, since K is rounded to double.
  static constexpr double least_lambda = 1e-8;

  /// The times must not fall. A value that is NaN is missing, and is left out. Unless the signal's `mean` is given,
  /// that of the values is taken.
  KernelRegression(std::span<const double> times, std::span<const double> values, const HybridKernel& kernel,
                   double lambda, std::optional<double> mean = {})
      : kernel_(kernel), between_(kernel), lambda_(lambda) {
    require(times.size() == values.size(), "there are ", times.size(), " times, but ", values.size(), " values");
    require(!kernel.terms().empty(), "the kernel has no term");
    require(ratio() >= 0.999999 * least_lambda && ratio() <= 1.000001 / least_lambda,
            "at any times, lambda must be from ", least_lambda * between_.variance(), " to ",
            between_.variance() / least_lambda, " for the result to be exact, not ", lambda);
    require_rising(times);
    times_.reserve(times.size());
    weights_.reserve(times.size() + side);
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (std::isnan(values[i])) continue;
      times_.push_back(times[i]);
      weights_.push_back(values[i]);
    }
    require(!times_.empty() && all_finite(weights_.data(), size()),
            times_.empty() ? "there is no sample" : "a value is infinite");
    const double first = weights_.front();
    mean_ = mean.value_or(first + sum_over<double>(size(), [&]<class Q>(Index i) {
                                    return Q::load(&weights_[to_size(i)]) - Q::all(first);
                                  }) / static_cast<double>(size()));
    for (double& value : weights_) value -= mean_;
    weights_.resize(to_size(divide_up(size(), side) * side));
    fitted_ = weights_;
    solve();
    for (std::size_t i = 0; i < fitted_.size(); ++i) fitted_[i] += mean_ - ratio() * weights_[i];
    fitted_.resize(times_.size());
  }

  [[nodiscard]] const HybridKernel& kernel() const { return kernel_; }
  [[nodiscard]] double lambda() const { return lambda_; }

  /// Of the samples that are not missing.
  [[nodiscard]] Index size() const { return std::ssize(times_); }
  [[nodiscard]] const std::vector<double>& times() const { return times_; }

  /// f at those times.
  [[nodiscard]] const std::vector<double>& fitted() const { return fitted_; }

  /// The deviation of the noise, s√λ.
  [[nodiscard]] double noise() const { return std::sqrt(scale_ * ratio()); }

  /// ln p(x), at the likeliest s².
  [[nodiscard]] double log_likelihood() const {
    return -static_cast<double>(size()) * (std::log(2 * std::numbers::pi * scale_) + 1) / 2 - half_log_determinant_;
  }

  /// f at any times that do not fall.
  [[nodiscard]] std::vector<double> values_at(std::span<const double> at) const {
    std::vector<double> result(at.size());
    const Index stride = between_.values() * side;
    std::vector<double> described;  // The blocks from `offset` on.
    Index offset = 0;
    for_each_group(at, [&](const Group& group) {
      if (group.first - offset > 2 * (group.end - group.first) + 64) {
        described.erase(described.begin(),
                        described.begin() + std::min((group.first - offset) * stride, std::ssize(described)));
        offset = group.first;
      }
      for (Index block = offset + std::ssize(described) / stride; block < group.end; ++block) {
        described.resize(described.size() + to_size(stride));
        for (Index i = block * side; i < std::min((block + 1) * side, size()); ++i)
          between_.describe(times_[to_size(i)], &described[to_size((block - offset) * stride + i % side)], side);
      }
      P sum = P::all(0);
      for (Index i = group.first * side; i < std::min(group.end * side, size()); ++i)
        sum = multiply_add(P::all(weights_[to_size(i)]),
                           between_.between(&described[to_size((i / side - offset) * stride + i % side)], group.times),
                           sum);
      group.store(sum + P::all(mean_), result);
    });
    return result;
  }

  /// The standard deviation of f, without the noise, at any times that do not fall. Each call factors T again, so give
  /// all the times at once.
  [[nodiscard]] std::vector<double> deviations_at(std::span<const double> at) const {
    std::vector<double> result(at.size());
    Factor factor(times_, between_, ratio());
    Buffer<double> solution;
    for_each_group(at, [&](const Group& group) {
      // k(t)ᵀ T⁻¹ k(t) = ‖L⁻¹k(t)‖², with a time in each lane. Past the kernel's reach, L⁻¹k(t) dies away.
      P explained = P::all(0);
      for (Index block = group.first, first = block, loud = group.end - 1;
           block < factor.blocks() && group.first < group.end && block < factor.end_of(loud); ++block) {
        factor.hold(group.first, block);
        while (factor.end_of(first) <= block) ++first;
        double* const all = solution.reserve((block - group.first + 1) * Factor::tile);
        double* const own = all + (block - group.first) * Factor::tile;
        for (Index j = 0; j < side; ++j)
          (block < group.end && block * side + j < size() ? between_.between(factor.times_of(block) + j, group.times)
                                                          : P::all(0))
              .store(own + j * side);
        const P energy = substitute(factor, first, block, all + (first - group.first) * Factor::tile, own);
        explained = explained + energy;
        if (energy.sum() > 1e-17) loud = std::max(loud, block);
      }
      group.store(sqrt(max(P::all(1) - explained, P::all(0)) * P::all(scale_)), result);
    });
    return result;
  }

 private:
  using P = Pack<double>;
  using Factor = detail::UnevenFactor;
  static constexpr Index side = Factor::side;

  /// Up to a register of times that lie close together, and the blocks of samples within their reach.
  struct Group {
    const double* times;
    Index start;
    Index count;
    Index first;
    Index end;

    void store(P values, std::vector<double>& result) const {
      std::array<double, side> lanes{};
      values.store(lanes.data());
      std::copy_n(lanes.begin(), count, result.begin() + start);
    }
  };

  [[nodiscard]] double ratio() const { return lambda_ / between_.variance(); }

  static void require_rising(std::span<const double> times) {
    require(all_finite(times.data(), std::ssize(times)), "a time is not finite");
    const auto fall = std::ranges::is_sorted_until(times);
    require(fall == times.end(), "time ", fall - times.begin(), " (from 0) is earlier than the one before it");
  }

  template <class Work>
  void for_each_group(std::span<const double> at, Work work) const {
    require_rising(at);
    std::vector<double> described(to_size(between_.values() * side));
    const double reach = between_.reach();
    for (Index start = 0, count = 0; start < std::ssize(at); start += count) {
      const auto time = [&](Index lane) { return at[to_size(start + lane)]; };
      for (count = 1; count < side && start + count < std::ssize(at) && time(count) <= time(0) + 2 * reach;) ++count;
      for (Index lane = 0; lane < side; ++lane)
        between_.describe(time(std::min(lane, count - 1)), &described[to_size(lane)], side);
      const auto first = std::ranges::lower_bound(times_, time(0) - reach);
      const auto end = std::upper_bound(first, times_.end(), time(count - 1) + reach);
      work(Group{described.data(), start, count, (first - times_.begin()) / side,
                 divide_up(end - times_.begin(), side)});
    }
  }

  /// One block of forward substitution, with a right-hand side in each lane. `earlier` has the solution from the block
  /// `first` on. Returns the sum of the block's squares.
  [[gnu::flatten]] static P substitute(const Factor& factor, Index first, Index block, const double* earlier,
                                       double* own) {
    auto rows = P::hold<side>([&](std::size_t j) { return own + j * side; });
    for (Index column = first; column < block; ++column) {
      const double* entries = factor.at(block, column);
      for (Index k = 0; k < side; ++k, earlier += side) {
        const P negative = P::all(0) - P::load(earlier);
#pragma GCC unroll 8
        for (std::size_t j = 0; j < side; ++j)
          rows[j] = multiply_add(negative, P::all(entries[to_size(k * side) + j]), rows[j]);
      }
    }
    const double* diagonal = factor.at(block, block);
    P energy = P::all(0);
#pragma GCC unroll 8
    for (std::size_t j = 0; j < side; ++j) {
      const P solved = rows[j] * P::all(diagonal[j * side + j]);
      solved.store(own + j * side);
      energy = multiply_add(solved, solved, energy);
#pragma GCC unroll 8
      for (std::size_t k = j + 1; k < side; ++k) rows[k] = rows[k] - solved * P::all(diagonal[j * side + k]);
    }
    return energy;
  }

  /// y = L⁻¹y for one block, and its share in the blocks below. `y` points to the block.
  static void forward(const Factor& factor, Index block, double* y) {
    const double* diagonal = factor.at(block, block);
#pragma GCC unroll 8
    for (Index j = 0; j < side; ++j) {
      y[j] *= diagonal[j * side + j];
#pragma GCC unroll 8
      for (Index k = j + 1; k < side; ++k) y[k] -= y[j] * diagonal[j * side + k];
    }
    for (Index below = 1; below < factor.end_of(block) - block; ++below) {
      P sum = P::all(0);
#pragma GCC unroll 8
      for (Index j = 0; j < side; ++j)
        sum = multiply_add(P::all(y[j]), P::load(diagonal + below * Factor::tile + j * side), sum);
      (P::load(y + below * side) - sum).store(y + below * side);
    }
  }

  /// c = L⁻ᵀc for one block, given the blocks below it, up to `end`.
  [[gnu::flatten]] static void backward(const Factor& factor, Index block, Index end, double* c) {
    const double* diagonal = factor.at(block, block);
    const Index height = std::min(factor.end_of(block), end) - block;
    std::array<P, side> products{};
    for (Index below = height - 1; below > 0; --below) {
#pragma GCC unroll 8
      for (std::size_t j = 0; j < side; ++j)
        products[j] =
            multiply_add(P::load(c + below * side), P::load(diagonal + below * Factor::tile + j * side), products[j]);
    }
    std::array<double, side> sums{};
#pragma GCC unroll 8
    for (std::size_t j = 0; j < side; ++j) sums[j] = c[j] - products[j].sum();
#pragma GCC unroll 8
    for (Index j = side - 1; j >= 0; --j) {
      c[j] = sums[to_size(j)] * diagonal[j * side + j];
#pragma GCC unroll 8
      for (Index k = 0; k < j; ++k) sums[to_size(k)] -= c[j] * diagonal[k * side + j];
    }
  }

  /// The block before which nothing from `end` on can change the solution. Any error at `end` is traced back until it
  /// has died away.
  static Index settled_before(const Factor& factor, Index first, Index end, Buffer<double>& memory) {
    const Index inside = (end - first) * side;
    double* const error = memory.reserve(inside + factor.height() * side);
    std::fill_n(error, inside, 0.0);
    Random random;
    for (Index i = 0; i < factor.height() * side; ++i) error[inside + i] = random.uniform(-1, 1);
    Index loud = end;
    for (Index block = end - 1; block >= first; --block) {
      if (factor.end_of(block) <= loud) return block + 1;
      backward(factor, block, factor.blocks(), error + (block - first) * side);
      if (abs(P::load(error + (block - first) * side)).sum() > 1e-17) loud = block;
    }
    return first;
  }

  /// The factor would outgrow the caches, so the backward sweep runs over a chunk at a time. It starts so far past the
  /// chunk that what lies further on has no effect.
  void solve() {
    Factor factor(times_, between_, ratio());
    Buffer<double> work;
    double squares = 0;
    double product = 1;
    Index chunk = std::max<Index>(32 * factor.height(), 1536 / side);
    for (Index block = 0, done = 0; block < factor.blocks(); ++block) {
      factor.hold(done, block);
      double* const y = &weights_[to_size(block * side)];
      forward(factor, block, y);
      for (Index j = 0; j < std::min(side, size() - block * side); ++j) {
        squares += y[j] * y[j];
        product *= factor.at(block, block)[j * side + j];
      }
      if (product > 1e100 || product < 1e-100) half_log_determinant_ -= std::log(std::exchange(product, 1));
      const Index end = block + 1;
      if (end - done < chunk && end < factor.blocks()) continue;
      const Index settled = end == factor.blocks() ? end : settled_before(factor, done, end, work);
      if (4 * (end - settled) > chunk) chunk *= 2;
      double* const c = work.reserve((end - done) * side);
      std::copy_n(&weights_[to_size(done * side)], (end - done) * side, c);
      for (Index each = end - 1; each >= done; --each) backward(factor, each, end, c + (each - done) * side);
      std::copy_n(c, (settled - done) * side, &weights_[to_size(done * side)]);
      done = settled;
    }
    half_log_determinant_ -= std::log(product);
    scale_ = squares / static_cast<double>(size());
    require(std::isfinite(scale_), "the kernel's matrix could not be factored; raise lambda");
  }

  HybridKernel kernel_;
  detail::TimeKernel between_;
  double lambda_;
  std::vector<double> times_;
  std::vector<double> weights_;  // c, for the kernel over its variance, and filled up to whole blocks.
  std::vector<double> fitted_;
  double mean_ = 0;
  double scale_ = 0;  // s², likewise.
  double half_log_determinant_ = 0;
};

}  // namespace rkhsnet
