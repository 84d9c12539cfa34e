#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/core/threads.hpp"

namespace rkhsnet {

/// What all optimizers share: each parameter's rate multiplier, decay flag, bounds and freezing.
/// An optimizer keeps state for one network.
template <Real T>
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Moves every trainable parameter by its gradient.
  void step(Parameters<T>& parameters) {
    Threads alone;
    step(parameters, alone);
  }

  /// The same, with large parameters shared among threads, such as a workspace's.
  void step(Parameters<T>& parameters, Threads& threads) {
    begin_step(parameters);
    for (const ParameterId id : parameters.ids()) {
      Parameter& parameter = parameters[id];
      parameter.awaits_data = false;  // Training has begun from the stand-in, so calibration must not undo it.
      if (!parameter.trainable()) continue;
      const std::span<T> values = parameters.values(id);
      T lower = static_cast<T>(parameter.lower);
      const T upper = static_cast<T>(parameter.upper);
      if (parameter.floor_rule == FloorRule::push_back) {
        const std::span<T> gradients = parameters.gradients(id);
        for (std::size_t i = 0; i < values.size(); ++i) {
          if (values[i] < lower) gradients[i] = -1;
        }
        lower = -std::numeric_limits<T>::infinity();
      }
      update(parameters, id, learning_rate_ * parameter.rate_multiplier, threads);
      if (std::isfinite(lower) || std::isfinite(upper)) {
        for (T& value : values) value = std::clamp(value, lower, upper);
      }
    }
  }

  [[nodiscard]] double learning_rate() const { return learning_rate_; }

  /// May be called between steps, to follow a schedule.
  void set_learning_rate(double rate) {
    require(rate > 0 && std::isfinite(rate), "the learning rate must be above 0, not ", rate);
    learning_rate_ = rate;
  }

 protected:
  explicit Optimizer(double learning_rate) { set_learning_rate(learning_rate); }
  Optimizer(const Optimizer&) = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(const Optimizer&) = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  virtual void begin_step(const Parameters<T>& parameters) = 0;
  virtual void update(Parameters<T>& parameters, ParameterId id, double rate, Threads& threads) = 0;

 private:
  double learning_rate_ = 0;
};

}  // namespace rkhsnet
