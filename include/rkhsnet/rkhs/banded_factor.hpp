#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/double_double.hpp"
#include "rkhsnet/rkhs/hybrid_kernel.hpp"

namespace rkhsnet::detail {

/// K + λI = L D Lᵀ by Schur's algorithm, for a Toeplitz K that is banded to working precision.
///
/// The condition number reaches 4e12 at the floor of λ, so the recursion runs with twice the digits of W, and only its
/// results are rounded to W. The columns of L converge, and only those up to that point are computed and stored. So the
/// cost does not grow with the signal's length.
template <Real W>
class BandedFactor {
 public:
  /// The zeros after each column, and the most rows that a solver may read at once.
  static constexpr Index spare = 8;

  /// With d the pivot: residual = λ/d and smooth = 1 - λ/d. Each has a recurrence of its own, since subtracting one
  /// from 1 would lose the other at an extreme λ.
  struct Weights {
    W residual;
    W smooth;
  };

  /// The entries of L beside a diagonal one: that at distance j lies at first[(j - 1)·step].
  struct Line {
    const W* first;
    Index step;
  };

  /// `tolerance` is the relative error allowed in the smoother's output.
  void compute(const HybridKernel& kernel, double lambda, Index length, double tolerance) {
    const double epsilon = tolerance * std::min(lambda, 1.0);
    width_ = std::min(kernel.half_width(epsilon), length - 1);
    const std::size_t width = to_size(width_);
    Wide* const u = generators_.reserve(2 * width_ + 3);
    Wide* const v = u + width + 1;
    kernel.fill_lags(u, width_ + 1);
    for (std::size_t j = 0; j < width + 2; ++j) v[j] = j == 0 || j > width ? Wide{} : u[j];
    Wide pivot_less_lambda = u[0];
    u[0] = u[0] + Wide{lambda};

    const auto rounded = [](Wide value) { return static_cast<W>(static_cast<double>(value)); };
    for (last_ = 0;; ++last_) {
      const Wide inverse = Wide{1} / u[0];
      weights_.reserve(last_ + 1)[last_] = {rounded(Wide{lambda} * inverse), rounded(pivot_less_lambda * inverse)};
      W* column = columns_.reserve((last_ + 2) * stride()) + (last_ + 1) * stride();
      double remainder = 0;
      for (std::size_t j = 1; j <= width; ++j) {
        column[j - 1] = rounded(u[j] * inverse);
        remainder += std::abs(static_cast<double>(v[j]));
      }
      std::fill_n(column + width, spare, W{0});
      if (last_ == length - 1 || remainder * remainder * static_cast<double>(inverse) <= epsilon) break;

      const Wide reflection = v[1] * inverse;
      pivot_less_lambda = pivot_less_lambda - reflection * v[1];
      for (std::size_t j = 0; j <= width; ++j) {
        const Wide before = u[j];
        u[j] = before - reflection * v[j + 1];
        v[j] = v[j + 1] - reflection * before;
      }
    }

    // Rows that still meet an unsettled column are read across the columns, so the settled one is repeated for them.
    const Index columns = std::min(settled(), length) + spare;
    W* table = columns_.reserve((columns + 1) * stride()) + stride();
    for (Index i = last_ + 1; i < columns; ++i) std::copy_n(table + last_ * stride(), stride(), table + i * stride());
  }

  /// The half-width of the band.
  [[nodiscard]] Index width() const { return width_; }

  /// The row of L that all later ones equal.
  [[nodiscard]] Index settled() const { return last_ + width_; }

  /// L[i + j][i]
  [[nodiscard]] Line below(Index i) const { return {column(std::clamp<Index>(i, 0, last_)), 1}; }

  /// L[i][i - j], for j <= i. `in_settled_rows` may be true only from the settled row on, and must be soon after.
  [[nodiscard]] Line before(Index i, bool in_settled_rows) const {
    return in_settled_rows ? below(last_) : Line{column(i - 1), 1 - stride()};
  }

  [[nodiscard]] Weights weights(Index i) const { return weights_.data()[std::min(i, last_)]; }

 private:
  using Wide = std::conditional_t<std::is_same_v<W, float>, double, DoubleDouble>;

  [[nodiscard]] Index stride() const { return width_ + spare; }
  [[nodiscard]] const W* column(Index i) const { return columns_.data() + (i + 1) * stride(); }

  Index width_ = 0;
  Index last_ = 0;
  Buffer<W> columns_;
  Buffer<Weights> weights_;
  Buffer<Wide> generators_;
};

}  // namespace rkhsnet::detail
