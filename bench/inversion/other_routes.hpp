#pragma once

// The dense routes and Levinson's, each in its quickest plain form, and wholly in T.

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <limits>

#include "route.hpp"

namespace rkhsnet::bench {

/// The kernel's lags, down to this power of T's rounding. Smaller ones would only breed subnormal numbers.
template <Real T>
Eigen::VectorX<T> kernel_lags(Problem problem, int power = 2) {
  const double least = std::pow(std::numeric_limits<T>::epsilon(), power);
  const auto count = std::min(problem.length, static_cast<Index>(std::sqrt(-2 * problem.sigma2 * std::log(least))) + 1);
  return Eigen::VectorX<T>::NullaryExpr(count, [&](Index lag) {
    return static_cast<T>(std::exp(static_cast<double>(-lag * lag) / (2 * problem.sigma2)));
  });
}

template <Real T>
Eigen::MatrixX<T> kernel_matrix(Problem problem) {
  const Eigen::VectorX<T> lags = kernel_lags<T>(problem);
  return Eigen::MatrixX<T>::NullaryExpr(problem.length, problem.length, [&](Index i, Index j) {
    return std::abs(i - j) < lags.size() ? lags[std::abs(i - j)] : T{0};
  });
}

/// A route that can apply R = λ(K + λI)⁻¹. Then z = x - Rx, which spares a product with K.
template <Real T>
class ResidualRoute : public Route<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  const Tensor<T>& forward(const Tensor<T>& x) final {
    subtract_residual(x, z_);
    return z_;
  }

  double backward(const Tensor<T>& g, Tensor<T>& dx) final {
    subtract_residual(g, dx);
    return -residual_.cwiseProduct(Matrix::Map(z_.data(), residual_.rows(), residual_.cols())).sum();
  }

 protected:
  /// The signals are the columns.
  virtual void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) = 0;

 private:
  void subtract_residual(const Tensor<T>& x, Tensor<T>& z) {
    const Eigen::Map<const Matrix> signals(x.data(), x.shape().length, x.batch());
    apply_residual(signals, residual_);
    z.resize(x.batch(), x.shape());
    Matrix::Map(z.data(), signals.rows(), signals.cols()) = signals - residual_;
  }

  Matrix residual_;
  Tensor<T> z_;
};

/// As the paper writes it.
template <Real T>
class InverseRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit InverseRoute(Problem problem) : kernel_(kernel_matrix<T>(problem)) {}

  bool set_log_lambda(double log_lambda) override {
    lambda_ = static_cast<T>(std::exp(log_lambda));
    inverse_ = lu_.compute(kernel_ + lambda_ * Matrix::Identity(kernel_.rows(), kernel_.cols())).inverse();
    return true;
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override { r.noalias() = lambda_ * inverse_ * x; }

  Matrix kernel_;
  Eigen::PartialPivLU<Matrix> lu_;
  Matrix inverse_;
  T lambda_ = 1;
};

template <Real T>
class CholeskyRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit CholeskyRoute(Problem problem) : kernel_(kernel_matrix<T>(problem)) {}

  bool set_log_lambda(double log_lambda) override {
    lambda_ = static_cast<T>(std::exp(log_lambda));
    return factor_.compute(kernel_ + lambda_ * Matrix::Identity(kernel_.rows(), kernel_.cols())).info() ==
           Eigen::Success;
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    r = lambda_ * x;
    factor_.solveInPlace(r);
  }

  Matrix kernel_;
  Eigen::LLT<Matrix> factor_;
  T lambda_ = 1;
};

/// K = V S Vᵀ is found once, in double, and then R = V λ/(S + λ) Vᵀ for any λ.
template <Real T>
class EigenvectorRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit EigenvectorRoute(Problem problem) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(kernel_matrix<double>(problem));
    vectors_ = solver.eigenvectors().cast<T>();
    values_ = solver.eigenvalues().array().max(0);
  }

  bool set_log_lambda(double log_lambda) override {
    shares_ = (std::exp(log_lambda) / (values_ + std::exp(log_lambda))).cast<T>();
    return true;
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    coordinates_.noalias() = vectors_.transpose() * x;
    coordinates_.array().colwise() *= shares_;
    r.noalias() = vectors_ * coordinates_;
  }

  Matrix vectors_;
  Eigen::ArrayXd values_;
  Eigen::ArrayX<T> shares_;
  Matrix coordinates_;
};

/// Levinson's recursion for Toeplitz systems: O(L²) time and O(L) memory. A new λ gives the reflection coefficients,
/// and each solve builds the predictors from them again.
template <Real T>
class LevinsonRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit LevinsonRoute(Problem problem)
      : lags_(kernel_lags<T>(problem).reverse()),
        reflections_(problem.length),
        errors_(problem.length),
        predictor_(problem.length),
        mirror_(problem.length) {}

  bool set_log_lambda(double log_lambda) override {
    lambda_ = static_cast<T>(std::exp(log_lambda));
    errors_[0] = 1 + lambda_;
    predictor_[0] = 1;
    for (Index k = 1; k < errors_.size(); ++k) {
      reflections_[k] = -predictor_.segment(k - reach(k), reach(k)).dot(lags_before(k)) / errors_[k - 1];
      errors_[k] = errors_[k - 1] * (1 - reflections_[k] * reflections_[k]);
      if (!(errors_[k] > 0)) return false;
      extend_predictor(k);
    }
    return true;
  }

 private:
  [[nodiscard]] Index reach(Index k) const { return std::min(k, lags_.size() - 1); }

  /// The entries of row k that lie before the diagonal and within the band.
  [[nodiscard]] auto lags_before(Index k) const { return lags_.segment(lags_.size() - 1 - reach(k), reach(k)); }

  /// Afterwards the first k + 1 rows and columns of K + λI take the predictor to (error, 0, ..., 0).
  void extend_predictor(Index k) {
    predictor_[k] = 0;
    mirror_.head(k + 1) = predictor_.head(k + 1).reverse();
    predictor_.head(k + 1) += reflections_[k] * mirror_.head(k + 1);
  }

  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    r.setZero(x.rows(), x.cols());
    predictor_[0] = 1;
    for (Index k = 0; k < x.rows(); ++k) {
      if (k > 0) extend_predictor(k);
      mirror_.head(k + 1) = predictor_.head(k + 1).reverse();
      for (Index signal = 0; signal < x.cols(); ++signal) {
        auto solution = r.col(signal);
        const T miss = lambda_ * x(k, signal) - solution.segment(k - reach(k), reach(k)).dot(lags_before(k));
        solution.head(k + 1) += miss / errors_[k] * mirror_.head(k + 1);
      }
    }
  }

  Eigen::VectorX<T> lags_;  // From the farthest to the diagonal.
  Eigen::VectorX<T> reflections_;
  Eigen::VectorX<T> errors_;
  Eigen::VectorX<T> predictor_;
  Eigen::VectorX<T> mirror_;
  T lambda_ = 1;
};

}  // namespace rkhsnet::bench
