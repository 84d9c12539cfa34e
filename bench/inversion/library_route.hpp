#pragma once

#include <rkhsnet/layers/rkhs_denoiser.hpp>
#include <rkhsnet/nn/sequential.hpp>

#include "route.hpp"

namespace rkhsnet::bench {

/// The layer as training runs it, with the network's transpositions at both ends.
template <Real T>
class LibraryRoute final : public Route<T> {
 public:
  explicit LibraryRoute(Problem problem) : sigma2_(problem.sigma2), network_({1, problem.length}) {
    network_.template add<RkhsDenoiser>({.sigma2 = sigma2_});
    gamma_ = network_.parameters().find("rkhs_denoiser_1.gamma");
  }

  /// The layer factors within the first forward pass after a change. The same work is done here, to time it apart.
  bool set_log_lambda(double log_lambda) override {
    network_.parameters().set(gamma_, static_cast<T>(log_lambda));
    nudge_ = 1e-9 - nudge_;  // Or the solver would keep its factor.
    solver_.with({GaussianKernel{sigma2_}, std::exp(log_lambda + nudge_), network_.input_shape().length},
                 [](auto& /*factored*/) {});
    return true;
  }

  const Tensor<T>& forward(const Tensor<T>& x) override { return network_.forward(x, workspace_, Mode::training); }

  double backward(const Tensor<T>& g, Tensor<T>& dx) override {
    network_.backward(g, workspace_, &dx);
    return network_.parameters().gradients(gamma_)[0];
  }

 private:
  double sigma2_;
  Sequential<T> network_;
  ParameterId gamma_{};
  Workspace<T> workspace_;
  detail::BandedSolver<T> solver_;
  double nudge_ = 0;
};

}  // namespace rkhsnet::bench
