#pragma once

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/optim/optimizer.hpp"

namespace rkhsnet {

struct SgdOptions {
  double learning_rate = 1e-2;
  double momentum = 0;
  double weight_decay = 0;

  void validate() const {
    require(momentum >= 0 && momentum < 1, "the momentum must lie in [0, 1), not ", momentum);
    require(weight_decay >= 0, "the weight decay must not be negative");
  }
};

/// Gradient descent with momentum, as PyTorch's SGD:   v = momentum·v + g + decay·w      w = w - rate·v
template <Real T>
class Sgd final : public Optimizer<T> {
 public:
  explicit Sgd(const SgdOptions& options = {}) : Optimizer<T>(options.learning_rate, 1), options_(options) {
    options.validate();
  }

 private:
  void update(Update<T>& part) const override {
    const auto rate = static_cast<T>(part.rate);
    const auto momentum = static_cast<T>(options_.momentum);
    const auto decay = static_cast<T>(part.decays ? options_.weight_decay : 0);
    T* values = part.values.data();
    T* velocities = part.moment(0).data();
    for_each_pack<T>(part.values.size(), [=, gradients = part.gradients.data()]<class P>(Index i) {
      const P value = P::load(values + i);
      const P velocity =
          flushed(P::all(momentum) * P::load(velocities + i) + P::load(gradients + i) + P::all(decay) * value);
      velocity.store(velocities + i);
      (value - P::all(rate) * velocity).store(values + i);
    });
  }

  SgdOptions options_;
};

}  // namespace rkhsnet
