#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/rkhs/hybrid_kernel.hpp"

namespace rkhsnet::detail {

/// A hybrid kernel between any times, over its value at lag 0.
class TimeKernel {
 public:
  using P = Pack<double>;

  explicit TimeKernel(const HybridKernel& kernel) {
    for (const KernelTerm& term : kernel.terms()) variance_ += term.weight;
    for (const KernelTerm& term : kernel.terms()) {
      terms_.push_back({term.weight / variance_, -0.5 / term.sigma2, term.omega});
      reach_ = std::max(reach_, std::sqrt(2 * term.sigma2 * std::max(std::log(1e16 * term.weight / variance_), 0.0)));
    }
    std::ranges::sort(terms_, {}, &Term::exponent);
    waves_ = std::ranges::any_of(terms_, [](const Term& term) { return term.omega != 0; }) ? 2 * std::ssize(terms_) : 0;
  }

  [[nodiscard]] double variance() const { return variance_; }

  /// The lag beyond which it is under the rounding of double.
  [[nodiscard]] double reach() const { return reach_; }

  /// How many values `describe` writes.
  [[nodiscard]] Index values() const { return 1 + waves_; }

  /// Writes a time, and each term's cos ωt and sin ωt, `stride` apart. The kernel is then products of those.
  void describe(double time, double* to, Index stride) const {
    *to = time;
    for (Index i = 0; i < waves_; i += 2) {
      const double omega = terms_[to_size(i / 2)].omega;
      const double angle = omega * time;
      const double rest = std::fma(omega, time, -angle);
      const double cosine = std::cos(angle);
      const double sine = std::sin(angle);
      to[(i + 1) * stride] = cosine - rest * sine;
      to[(i + 2) * stride] = sine + rest * cosine;
    }
  }

  /// Between each of `count` described times and a register of them. The values of a time lie a register apart.
  template <std::size_t count>
  [[nodiscard]] std::array<P, count> between(const double* some, const double* several) const {
    std::array<P, count> sums{};
    if (waves_ == 0 && terms_.size() == 1) return bell_curves<count>(some, several, terms_[0].exponent);
    std::array<P, count> bells{};
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i == 0 || terms_[i].exponent != terms_[i - 1].exponent)
        bells = bell_curves<count>(some, several, terms_[i].exponent);
      const std::size_t at = (2 * i + 1) * P::size;
#pragma GCC unroll 8
      for (std::size_t j = 0; j < count; ++j) {
        P factor = P::all(terms_[i].weight);
        if (waves_ > 0) {
          factor = factor * multiply_add(P::all(some[at + j]), P::load(several + at),
                                         P::all(some[at + j + P::size]) * P::load(several + at + P::size));
        }
        sums[j] = multiply_add(bells[j], factor, sums[j]);
      }
    }
    return sums;
  }

  [[nodiscard]] P between(const double* one, const double* several) const { return between<1>(one, several)[0]; }

 private:
  /// exp(exponent · lag²), to the rounding of 1, which is all that a kernel needs. It is three times as quick as the
  /// general one, and gives 0 in place of tiny numbers. From u = exp(x/256) - 1, each u(u + 2) doubles the exponent.
  /// The registers take each step together, since one alone would wait for its own results.
  template <std::size_t count>
  static std::array<P, count> bell_curves(const double* some, const double* several, double exponent) {
    std::array<P, count> y{};
    std::array<P, count> u{};
    const auto each = [](auto step) {
#pragma GCC unroll 8
      for (std::size_t j = 0; j < count; ++j) step(j);
    };
    each([&](std::size_t j) {
      const P lag = P::load(several) - P::all(some[j]);
      y[j] = max(lag * lag * P::all(exponent / 256), P::all(-0.25));
      u[j] = P::all(1.0 / 5040);
    });
    static constexpr std::array series{1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0};
#pragma GCC unroll 8
    for (const double coefficient : series)
      each([&](std::size_t j) { u[j] = multiply_add(u[j], y[j], P::all(coefficient)); });
    each([&](std::size_t j) { u[j] = u[j] * y[j]; });
#pragma GCC unroll 8
    for (int doubling = 0; doubling < 8; ++doubling)
      each([&](std::size_t j) { u[j] = multiply_add(u[j], u[j], u[j] + u[j]); });
    each([&](std::size_t j) { u[j] = u[j] + P::all(1); });
    return u;
  }

  struct Term {
    double weight;
    double exponent;
    double omega;
  };

  std::vector<Term> terms_;
  double variance_ = 0;
  double reach_ = 0;
  Index waves_ = 0;
};

/// K + λI = L Lᵀ at rising times, as a band of square tiles with a register for each column of a tile. It is computed
/// from the top, a column of tiles at a time, and those that the caller has finished with make room for the next.
class UnevenFactor {
 public:
  using P = Pack<double>;
  static constexpr Index side = P::size;
  static constexpr Index tile = side * side;

  /// The most samples that may lie within the kernel's reach of one.
  static constexpr Index most_band = 8192;

  /// `lambda` is over the kernel's variance.
  UnevenFactor(std::span<const double> times, const TimeKernel& kernel, double lambda)
      : times_(times),
        kernel_(&kernel),
        lambda_(lambda),
        blocks_(divide_up(std::ssize(times), side)),
        ends_(to_size(blocks_)) {
    for (Index block = 0, end = 1; block < blocks_; ++block) {
      const double last = times[to_size(std::min((block + 1) * side, std::ssize(times)) - 1)] + kernel.reach();
      while (end < blocks_ && times[to_size(end * side)] <= last) ++end;
      ends_[to_size(block)] = end;
      height_ = std::max(height_, end - block);
    }
    require(height_ * side <= most_band, "the kernel reaches over more than ", most_band, " samples; make it narrower");
    resize(2 * height_);
  }

  /// The times are cut into blocks of `side`.
  [[nodiscard]] Index blocks() const { return blocks_; }
  [[nodiscard]] Index height() const { return height_; }

  /// One past the last block that a column of tiles reaches.
  [[nodiscard]] Index end_of(Index column) const { return ends_[to_size(column)]; }

  /// The tile of L in these blocks, column after column. Its diagonal is inverted, and above that is no part of L.
  [[nodiscard]] const double* at(Index row, Index column) const { return slot(column) + (row - column) * tile; }

  /// A block's times, as `TimeKernel::describe` gives them. It must lie in a column that is held, or be reached by one.
  [[nodiscard]] const double* times_of(Index block) const { return slot(block) + height_ * tile; }

  /// Makes sure of all columns from `first` up to and including `last`. Neither may ever go back.
  void hold(Index first, Index last) {
    for (; computed_ <= last; ++computed_) {
      while (end_of(first_reaching_) <= computed_) ++first_reaching_;
      oldest_ = std::max(oldest_, std::min(first, first_reaching_));
      if (end_of(computed_) - oldest_ > slots_) resize(2 * (end_of(computed_) - oldest_));
      for (; described_ < end_of(computed_); ++described_) describe(described_);
      compute(computed_);
    }
  }

 private:
  using Tile = std::array<P, side>;

  [[nodiscard]] Index stride() const { return height_ * tile + kernel_->values() * side; }
  [[nodiscard]] const double* slot(Index block) const { return ring_.data() + (block & (slots_ - 1)) * stride(); }
  [[nodiscard]] double* slot(Index block) { return ring_.data() + (block & (slots_ - 1)) * stride(); }

  void resize(Index least) {
    const auto slots = static_cast<Index>(std::bit_ceil(to_size(least)));
    Buffer<double> larger;
    larger.reserve(slots * stride());
    for (Index block = oldest_; block < described_; ++block)
      std::copy_n(slot(block), stride(), larger.data() + (block & (slots - 1)) * stride());
    ring_ = std::move(larger);
    slots_ = slots;
  }

  /// The last block is filled up with times that are out of reach of all others.
  void describe(Index block) {
    if (kernel_->values() == 1 && (block + 1) * side <= std::ssize(times_))
      return P::load(&times_[to_size(block * side)]).store(slot(block) + height_ * tile);
    for (Index lane = 0; lane < side; ++lane) {
      const Index beyond = block * side + lane - (std::ssize(times_) - 1);
      const double time = beyond <= 0 ? times_[to_size(block * side + lane)]
                                      : times_.back() + 2 * kernel_->reach() * static_cast<double>(beyond);
      kernel_->describe(time, slot(block) + height_ * tile + lane, side);
    }
  }

  [[gnu::flatten]] void compute(Index column) {
    double* const diagonal = slot(column);
    const double* const own = times_of(column);
    for (Index row = column, first = first_reaching_; row < end_of(column); ++row) {
      double* const to = diagonal + (row - column) * tile;
      while (first < column && end_of(first) <= row) ++first;
      Tile sums = kernel_->between<side>(own, times_of(row));
      for (Index earlier = first; earlier < column; ++earlier) {
        const double* left = at(row, earlier);
        const double* right = left - (row - column) * tile;
#pragma GCC unroll 8
        for (Index k = 0; k < side; ++k) {
          const P entries = P::load(left + k * side);
#pragma GCC unroll 8
          for (std::size_t j = 0; j < side; ++j) sums[j] = sums[j] - entries * P::all(right[to_size(k * side) + j]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < side; ++j) sums[j].store(to + j * side);
    }
    factor_diagonal(diagonal);
    for (Index row = column + 1; row < end_of(column); ++row) solve_tile(diagonal, diagonal + (row - column) * tile);
  }

  void factor_diagonal(double* a) const {
    std::array<double, side> inverses{};
#pragma GCC unroll 8
    for (Index j = 0; j < side; ++j) {
      const double inverse = inverses[to_size(j)] = 1 / (a[j * side + j] + lambda_);
#pragma GCC unroll 8
      for (Index k = j + 1; k < side; ++k) {
        const double share = a[j * side + k] * inverse;
#pragma GCC unroll 8
        for (Index i = k; i < side; ++i) a[k * side + i] -= share * a[j * side + i];
      }
    }
#pragma GCC unroll 8
    for (Index j = 0; j < side; ++j) {
      const double root = a[j * side + j] = std::sqrt(inverses[to_size(j)]);
#pragma GCC unroll 8
      for (Index i = j + 1; i < side; ++i) a[j * side + i] *= root;
    }
  }

  /// a = a L⁻ᵀ. Entries that have died away become 0, before they reach the subnormal numbers.
  static void solve_tile(const double* diagonal, double* a) {
    Tile columns = P::hold<side>([&](std::size_t j) { return a + j * side; });
#pragma GCC unroll 8
    for (std::size_t j = 0; j < side; ++j) {
      const P solved = columns[j] * P::all(diagonal[j * side + j]);
      zero_if_less(abs(solved), P::all(1e-100), solved).store(a + j * side);
#pragma GCC unroll 8
      for (std::size_t k = j + 1; k < side; ++k) columns[k] = columns[k] - solved * P::all(diagonal[j * side + k]);
    }
  }

  std::span<const double> times_;
  const TimeKernel* kernel_;
  double lambda_;
  Index blocks_;
  std::vector<Index> ends_;
  Index height_ = 1;
  Buffer<double> ring_;
  Index slots_ = 1;
  Index oldest_ = 0;          // The first block that the ring must keep.
  Index first_reaching_ = 0;  // The first column that reaches the one to compute next.
  Index described_ = 0;
  Index computed_ = 0;
};

}  // namespace rkhsnet::detail
