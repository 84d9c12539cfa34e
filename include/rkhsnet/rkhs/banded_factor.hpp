#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/rkhs/gaussian_kernel.hpp"

namespace rkhsnet::detail {

/// K + λI = L D Lᵀ by Schur's algorithm, for a Toeplitz K that is banded to working precision.
///
/// The condition number reaches 4e12 at the floor of λ, so the recursion runs in double-double, and only its results
/// are rounded to double. The columns of L converge, and only those before that point are computed and stored. So the
/// cost does not grow with the signal's length.
class BandedFactor {
 public:
  /// With d the pivot: residual = λ/d and smooth = 1 - λ/d. Each has a recurrence of its own, since subtracting one
  /// from 1 would lose the other at an extreme λ.
  struct Shares {
    double residual;
    double smooth;
  };

  /// `tolerance` is the relative error allowed in the smoother's output.
  void compute(const GaussianKernel& kernel, double lambda, Index length, double tolerance) {
    const double epsilon = tolerance * std::min(lambda, 1.0);
    width_ = std::min(kernel.half_width(epsilon), length - 1);
    const std::size_t width = to_size(width_);
    u_.resize(width + 1);
    kernel.fill_lags(u_);
    v_.assign(width + 2, {});
    std::copy(u_.begin() + 1, u_.end(), v_.begin() + 1);
    DoubleDouble pivot_less_lambda = u_[0];
    u_[0] = u_[0] + DoubleDouble{lambda};

    for (last_ = 0;; ++last_) {
      const DoubleDouble inverse = DoubleDouble{1} / u_[0];
      shares_.reserve(last_ + 1)[last_] = {(DoubleDouble{lambda} * inverse).high, (pivot_less_lambda * inverse).high};
      double* column = columns_.reserve((last_ + 1) * stride()) + last_ * stride();
      double remainder = 0;
      for (std::size_t j = 1; j <= width; ++j) {
        column[j - 1] = (u_[j] * inverse).high;
        remainder += std::abs(v_[j].high);
      }
      column[width] = 0;
      if (last_ == length - 1 || remainder * remainder * inverse.high <= epsilon) break;

      const DoubleDouble reflection = v_[1] * inverse;
      pivot_less_lambda = pivot_less_lambda - reflection * v_[1];
      for (std::size_t j = 0; j <= width; ++j) {
        const DoubleDouble u = u_[j];
        const DoubleDouble v = v_[j + 1];
        u_[j] = u - reflection * v;
        v_[j] = v - reflection * u;
      }
    }
  }

  /// The half-width of the band.
  [[nodiscard]] Index width() const { return width_; }

  /// The column that all later ones equal.
  [[nodiscard]] Index last() const { return last_; }

  /// column(i)[j - 1] = L[i + j][i] for j = 1 to width + 1, the last being 0.
  [[nodiscard]] const double* column(Index i) const {
    return columns_.data() + std::clamp<Index>(i, 0, last_) * stride();
  }

  [[nodiscard]] Shares shares(Index i) const { return shares_.data()[std::min(i, last_)]; }

 private:
  [[nodiscard]] Index stride() const { return width_ + 1; }

  Index width_ = 0;
  Index last_ = 0;
  Buffer<double> columns_;
  Buffer<Shares> shares_;
  std::vector<DoubleDouble> u_;
  std::vector<DoubleDouble> v_;
};

}  // namespace rkhsnet::detail
