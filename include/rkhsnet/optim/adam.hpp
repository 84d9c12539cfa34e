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

  /// One pass over the values, gradients and moments.
  void update(Parameters<T>& parameters, ParameterId id, double rate, Threads& threads) override {
    const double step = ++steps_[static_cast<std::size_t>(id)];
    const double root = std::sqrt(1 - std::pow(options_.beta2, step));
    const auto size = static_cast<T>(rate * root / (1 - std::pow(options_.beta1, step)));
    const auto keep = static_cast<T>(parameters[id].decays ? 1 - rate * options_.weight_decay : 1);
    const auto epsilon = static_cast<T>(options_.epsilon * root);
    const auto beta1 = static_cast<T>(options_.beta1);
    const auto beta2 = static_cast<T>(options_.beta2);
    const auto gain1 = static_cast<T>(1 - options_.beta1);
    const auto gain2 = static_cast<T>(1 - options_.beta2);
    threads.split(std::ssize(parameters.values(id)), [&](Index begin, Index end) {
      T* values = parameters.values(id).data() + begin;
      const T* gradients = parameters.gradients(id).data() + begin;
      T* means = parameters.slice(std::span<T>(mean_), id).data() + begin;
      T* squares = parameters.slice(std::span<T>(square_), id).data() + begin;
      for_each_pack<T>(end - begin, [=]<class P>(Index i) {
        const P g = P::load(gradients + i);
        const P mean = flushed(multiply_add(P::all(beta1), P::load(means + i), P::all(gain1) * g));
        const P square = flushed(multiply_add(P::all(beta2), P::load(squares + i), P::all(gain2) * g * g));
        mean.store(means + i);
        square.store(squares + i);
        (P::all(keep) * P::load(values + i) - P::all(size) * mean / (sqrt(square) + P::all(epsilon))).store(values + i);
      });
    });
  }

  AdamOptions options_;
  AlignedVector<T> mean_;
  AlignedVector<T> square_;
  std::vector<double> steps_;  // One for each parameter, since one may be thawed later than the rest.
};

}  // namespace rkhsnet
