#pragma once

#include <rkhsnet/math/fft.hpp>
#include <unsupported/Eigen/FFT>

#include "other_routes.hpp"

namespace rkhsnet::bench {

/// A circulant matrix that has K in its corner, and so multiplies by the FFT.
template <Real T>
class Circulant {
 public:
  explicit Circulant(Problem problem) {
    const Eigen::VectorX<T> lags = kernel_lags<T>(problem, 1);
    padded_.setZero(RealFft<T>::size_for(problem.length + lags.size()));
    padded_.tail(lags.size() - 1) = lags.tail(lags.size() - 1).reverse();
    padded_.head(lags.size()) = lags;
    fft_.SetFlag(Eigen::FFT<T>::HalfSpectrum);
    bins_.resize(padded_.size() / 2 + 1);
    fft_.fwd(bins_.data(), padded_.data(), padded_.size());
    spectrum_ = bins_.real().max(0);
  }

  [[nodiscard]] const Eigen::ArrayX<T>& spectrum() const { return spectrum_; }

  /// The result lasts until the next call.
  auto filter(const Eigen::Ref<const Eigen::VectorX<T>>& x, const Eigen::ArrayX<T>& gains) {
    padded_.setZero().head(x.size()) = x;
    fft_.fwd(bins_.data(), padded_.data(), padded_.size());
    bins_ *= gains;
    fft_.inv(padded_.data(), bins_.data(), padded_.size());
    return padded_.head(x.size());
  }

 private:
  Eigen::FFT<T> fft_;
  Eigen::VectorX<T> padded_;
  Eigen::ArrayX<std::complex<T>> bins_;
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
        const auto eased = circulant_.filter(rest_, inverse_);
        const T now = rest_.dot(eased);
        direction_ = eased + now / before * direction_;
        const auto image = circulant_.filter(direction_, gains_);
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
