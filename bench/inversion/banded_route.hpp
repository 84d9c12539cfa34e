#pragma once

#include "other_routes.hpp"

namespace rkhsnet::bench {

/// A symmetric band in LAPACK's lower storage, with the steps of its pbtf2 and tbsv, inlined and vectorised by Eigen.
template <Real T>
struct Band {
  Eigen::MatrixX<T> entries;  ///< Each column runs from the diagonal down.

  bool factor() {
    for (Index j = 0; j < entries.cols(); ++j) {
      if (!(entries(0, j) > 0)) return false;
      const Index count = below(j);
      entries(0, j) = std::sqrt(entries(0, j));
      entries.col(j).segment(1, count) *= 1 / entries(0, j);
      for (Index k = 1; k <= count; ++k)
        entries.col(j + k).head(count + 1 - k) -= entries(k, j) * entries.col(j).segment(k, count + 1 - k);
    }
    return true;
  }

  /// x = L⁻¹x, where x is 0 before `first`.
  void forward(Eigen::Ref<Eigen::VectorX<T>> x, Index first = 0) const {
    for (Index j = first; j < x.size(); ++j) {
      x[j] /= entries(0, j);
      x.segment(j + 1, below(j)) -= x[j] * entries.col(j).segment(1, below(j));
    }
  }

  void solve(Eigen::Ref<Eigen::VectorX<T>> x) const {
    forward(x);
    for (Index j = x.size() - 1; j >= 0; --j)
      x[j] = (x[j] - x.segment(j + 1, below(j)).dot(entries.col(j).segment(1, below(j)))) / entries(0, j);
  }

  [[nodiscard]] Index below(Index column) const { return std::min(entries.rows(), entries.cols() - column) - 1; }
};

template <Real T>
class BandedRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit BandedRoute(Problem problem) : lags_(kernel_lags<T>(problem, 1)), length_(problem.length) {}

  bool set_log_lambda(double log_lambda) override {
    lambda_ = static_cast<T>(std::exp(log_lambda));
    band_.entries = lags_.replicate(1, length_);
    band_.entries.row(0).array() += lambda_;
    return band_.factor();
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    r = lambda_ * x;
    for (Index signal = 0; signal < r.cols(); ++signal) band_.solve(r.col(signal));
  }

  Eigen::VectorX<T> lags_;
  Index length_;
  Band<T> band_;
  T lambda_ = 1;
};

}  // namespace rkhsnet::bench
