#pragma once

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

  void update(Parameters<T>& parameters, ParameterId id, double rate) override {
    const std::span<T> values = parameters.values(id);
    const std::span<const T> gradients = parameters.gradients(id);
    const std::span<T> velocity = parameters.slice(std::span<T>(velocity_), id);
    const auto momentum = static_cast<T>(options_.momentum);
    const auto decay = static_cast<T>(parameters[id].decays ? options_.weight_decay : 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
      velocity[i] = this->flush(momentum * velocity[i] + gradients[i] + decay * values[i]);
      values[i] -= static_cast<T>(rate) * velocity[i];
    }
  }

  SgdOptions options_;
  AlignedVector<T> velocity_;
};

}  // namespace rkhsnet
