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
  explicit Sgd(const SgdOptions& options = {}) : Optimizer<T>(options.learning_rate), options_(options) {
    options.validate();
  }

 private:
  void begin_step(const Parameters<T>& parameters) override { velocity_.resize(parameters.values().size()); }

  void begin_parameter(const Parameter& parameter, ParameterId /*id*/, double rate) override {
    rate_ = static_cast<T>(rate);
    decay_ = static_cast<T>(parameter.decays ? options_.weight_decay : 0);
  }

  bool update(const typename Optimizer<T>::Chunk& chunk) override {
    const auto momentum = static_cast<T>(options_.momentum);
    T* velocities = velocity_.data() + chunk.offset;
    return this->with_gradients(chunk, [=, rate = rate_, decay = decay_]<class P>(Index i, P g) {
      const P value = P::load(chunk.values + i);
      const P velocity = flushed(P::all(momentum) * P::load(velocities + i) + g + P::all(decay) * value);
      velocity.store(velocities + i);
      (value - P::all(rate) * velocity).store(chunk.values + i);
    });
  }

  SgdOptions options_;
  AlignedVector<T> velocity_;
  // For the parameter in hand.
  T rate_ = 0;
  T decay_ = 0;
};

}  // namespace rkhsnet
