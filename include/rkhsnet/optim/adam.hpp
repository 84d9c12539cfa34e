#pragma once

#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/optim/optimizer.hpp"

namespace rkhsnet {

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;

  void validate() const {
    require(beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1, "Adam's betas must lie in [0, 1)");
    require(epsilon > 0, "Adam's epsilon must be above 0");
    require(weight_decay >= 0, "the weight decay must not be negative");
  }
};

/// Adam with decoupled weight decay, as PyTorch's AdamW. At step t:
///
///     m = β₁m + (1-β₁)g      v = β₂v + (1-β₂)g²      w = (1 - rate·decay)·w - rate · m/(1-β₁ᵗ) / (√(v/(1-β₂ᵗ)) + ε)
template <Real T>
class Adam final : public Optimizer<T> {
 public:
  explicit Adam(const AdamOptions& options = {}) : Optimizer<T>(options.learning_rate, 2), options_(options) {
    options.validate();
  }

 private:
  void update(Update<T>& part) const override {
    const auto beta1 = static_cast<T>(options_.beta1);
    const auto beta2 = static_cast<T>(options_.beta2);
    const auto gain1 = static_cast<T>(1 - options_.beta1);
    const auto gain2 = static_cast<T>(1 - options_.beta2);
    T* means = part.moment(0).data();
    T* squares = part.moment(1).data();
    for_each_pack<T>(part.values.size(), [=, gradients = part.gradients.data()]<class P>(Index i) {
      const P g = P::load(gradients + i);
      flushed(multiply_add(P::all(beta1), P::load(means + i), P::all(gain1) * g)).store(means + i);
      flushed(multiply_add(P::all(beta2), P::load(squares + i), P::all(gain2) * g * g)).store(squares + i);
    });
    // These have the corrections for the moments' start at zero.
    const double root = std::sqrt(1 - std::pow(options_.beta2, part.step));
    const auto size = static_cast<T>(part.rate * root / (1 - std::pow(options_.beta1, part.step)));
    const auto keep = static_cast<T>(part.decays ? 1 - part.rate * options_.weight_decay : 1);
    const auto epsilon = static_cast<T>(options_.epsilon * root);
    // In one loop with the above, the wait for the root and the quotient would hold up the loads.
    for_each_pack<T>(part.values.size(), [=, values = part.values.data()]<class P>(Index i) {
      const P move = P::all(size) * P::load(means + i) / (sqrt(P::load(squares + i)) + P::all(epsilon));
      (P::all(keep) * P::load(values + i) - move).store(values + i);
    });
  }

  AdamOptions options_;
};

}  // namespace rkhsnet
