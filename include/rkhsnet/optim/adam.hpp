#pragma once

#include <cmath>
#include <vector>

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
  explicit Adam(const AdamOptions& options = {}) : Optimizer<T>(options.learning_rate), options_(options) {
    options.validate();
  }

 private:
  void begin_step(const Parameters<T>& parameters) override {
    mean_.resize(parameters.values().size());
    square_.resize(parameters.values().size());
    steps_.resize(parameters.ids().size());
  }

  void begin_parameter(const Parameter& parameter, ParameterId id, double rate) override {
    const double step = ++steps_[static_cast<std::size_t>(id)];
    const double root = std::sqrt(1 - std::pow(options_.beta2, step));
    size_ = static_cast<T>(rate * root / (1 - std::pow(options_.beta1, step)));
    keep_ = static_cast<T>(parameter.decays ? 1 - rate * options_.weight_decay : 1);
    epsilon_ = static_cast<T>(options_.epsilon * root);
  }

  bool update(const typename Optimizer<T>::Chunk& chunk) override {
    const auto beta1 = static_cast<T>(options_.beta1);
    const auto beta2 = static_cast<T>(options_.beta2);
    const auto gain1 = static_cast<T>(1 - options_.beta1);
    const auto gain2 = static_cast<T>(1 - options_.beta2);
    T* means = mean_.data() + chunk.offset;
    T* squares = square_.data() + chunk.offset;
    const bool finite = this->with_gradients(chunk, [=]<class P>(Index i, P g) {
      flushed(multiply_add(P::all(beta1), P::load(means + i), P::all(gain1) * g)).store(means + i);
      flushed(multiply_add(P::all(beta2), P::load(squares + i), P::all(gain2) * g * g)).store(squares + i);
    });
    // In one loop with the above, the wait for the root and the quotient would hold up the loads.
    for_each_pack<T>(
        chunk.size, [=, values = chunk.values, size = size_, keep = keep_, epsilon = epsilon_]<class P>(Index i) {
          const P move = P::all(size) * P::load(means + i) / (sqrt(P::load(squares + i)) + P::all(epsilon));
          (P::all(keep) * P::load(values + i) - move).store(values + i);
        });
    return finite;
  }

  AdamOptions options_;
  AlignedVector<T> mean_;
  AlignedVector<T> square_;
  std::vector<double> steps_;  // One for each parameter, since one may be thawed later than the rest.
  // For the parameter in hand, with the corrections for the moments' start at zero.
  T size_ = 0;
  T keep_ = 1;
  T epsilon_ = 0;
};

}  // namespace rkhsnet
