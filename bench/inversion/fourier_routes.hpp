#pragma once

#include <rkhsnet/math/fft.hpp>

#include "other_routes.hpp"

namespace rkhsnet::bench {

/// A circulant matrix that has K in its corner, and so multiplies by the FFT.
template <Real T>
class Circulant {
 public:
  explicit Circulant(Problem problem) {
    const Eigen::VectorX<T> lags = kernel_lags<T>(problem, 1);
    const Index size = RealFft<T>::size_for(problem.length + lags.size());
    Eigen::VectorX<T> column = Eigen::VectorX<T>::Zero(size);
    column.tail(lags.size() - 1) = lags.tail(lags.size() - 1).reverse();
    column.head(lags.size()) = lags;
    fft_.prepare(size).transform(column.data(), size);
    spectrum_ = fft_.real().max(0);
  }

  [[nodiscard]] const Eigen::ArrayX<T>& spectrum() const { return spectrum_; }

  /// The result lasts until the next call.
  const Eigen::VectorX<T>& filter(const Eigen::Ref<const Eigen::VectorX<T>>& x, const Eigen::ArrayX<T>& gains) {
    fft_.transform(x.data(), x.size());
    result_.resize(x.size());
    fft_.filter(gains, result_.data(), x.size());
    return result_;
  }

 private:
  RealFft<T> fft_;
  Eigen::VectorX<T> result_;
  Eigen::ArrayX<T> spectrum_;
};

/// Multiplies each bin by λ / (S + λ). That takes the signal to be 0 beyond its ends, and so is wrong near them.
template <Real T>
class FilterRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit FilterRoute(Problem problem) : circulant_(problem) {}

  bool set_log_lambda(double log_lambda) override {
    const auto lambda = static_cast<T>(std::exp(log_lambda));
    gains_ = lambda / (circulant_.spectrum() + lambda);
    return true;
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    r.resize(x.rows(), x.cols());
    for (Index signal = 0; signal < x.cols(); ++signal) r.col(signal) = circulant_.filter(x.col(signal), gains_);
  }

  Circulant<T> circulant_;
  Eigen::ArrayX<T> gains_;
};

/// Conjugate gradients, with that filter as the preconditioner, until the residual is rounding or for 50 steps.
template <Real T>
class ConjugateGradientRoute final : public ResidualRoute<T> {
 public:
  using Matrix = Eigen::MatrixX<T>;

  explicit ConjugateGradientRoute(Problem problem) : circulant_(problem) {}

  bool set_log_lambda(double log_lambda) override {
    lambda_ = static_cast<T>(std::exp(log_lambda));
    gains_ = circulant_.spectrum() + lambda_;
    inverse_ = gains_.inverse();
    return true;
  }

 private:
  void apply_residual(const Eigen::Map<const Matrix>& x, Matrix& r) override {
    r.setZero(x.rows(), x.cols());
    for (Index signal = 0; signal < x.cols(); ++signal) {
      rest_ = x.col(signal);
      const T least = 4 * std::numeric_limits<T>::epsilon() * rest_.norm();
      direction_.setZero(x.rows());
      T before = 1;
      for (int step = 0; step < 50 && rest_.norm() > least; ++step) {
        const auto& eased = circulant_.filter(rest_, inverse_);
        const T now = rest_.dot(eased);
        direction_ = eased + now / before * direction_;
        const auto& image = circulant_.filter(direction_, gains_);
        const T length = now / direction_.dot(image);
        r.col(signal) += lambda_ * length * direction_;
        rest_ -= length * image;
        before = now;
      }
    }
  }

  Circulant<T> circulant_;
  Eigen::ArrayX<T> gains_;
  Eigen::ArrayX<T> inverse_;
  Eigen::VectorX<T> rest_;
  Eigen::VectorX<T> direction_;
  T lambda_ = 1;
};

}  // namespace rkhsnet::bench
