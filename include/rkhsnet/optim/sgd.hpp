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

  void update(Parameters<T>& parameters, ParameterId id, double rate, Threads& threads) override {
    const auto momentum = static_cast<T>(options_.momentum);
    const auto decay = static_cast<T>(parameters[id].decays ? options_.weight_decay : 0);
    const auto size = static_cast<T>(rate);
    threads.split(std::ssize(parameters.values(id)), [&](Index begin, Index end) {
      T* values = parameters.values(id).data() + begin;
      const T* gradients = parameters.gradients(id).data() + begin;
      T* velocities = parameters.slice(std::span<T>(velocity_), id).data() + begin;
      for_each_pack<T>(end - begin, [=]<class P>(Index i) {
        const P value = P::load(values + i);
        const P velocity =
            flushed(P::all(momentum) * P::load(velocities + i) + P::load(gradients + i) + P::all(decay) * value);
        velocity.store(velocities + i);
        (value - P::all(size) * velocity).store(values + i);
      });
    });
  }

  SgdOptions options_;
  AlignedVector<T> velocity_;
};

}  // namespace rkhsnet
