#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// What all optimizers share: each parameter's rate multiplier, decay flag, bounds and freezing.
/// An optimizer keeps state for one network.
template <Real T>
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Moves every trainable parameter by its gradient. A gradient that is not finite counts as 0, so that nothing is
  /// corrupted, and the finished step then throws an Error.
  void step(Parameters<T>& parameters) {
    Threads alone;
    step(parameters, alone);
  }

  /// The same, with large parameters shared among threads, such as a workspace's.
  void step(Parameters<T>& parameters, Threads& threads) {
    begin_step(parameters);
    const Parameter* non_finite = nullptr;
    for (const ParameterId id : parameters.ids()) {
      parameters[id].awaits_data = false;  // Training has begun from the stand-in, so calibration must not undo it.
      if (!parameters[id].trainable()) continue;
      begin_parameter(parameters[id], id, learning_rate_ * parameters[id].rate_multiplier);
      const std::span<T> values = parameters.values(id);
      T* gradients = parameters.gradients(id).data();
      const Index offset = values.data() - parameters.values().data();
      std::atomic<bool> finite = true;
      threads.split(std::ssize(values), [&](Index begin, Index end) {
        if (!move(parameters[id], {values.data() + begin, gradients + begin, offset + begin, end - begin}))
          finite = false;
      });
      if (!finite)
        non_finite = &parameters[id];  // Backward runs from the last layer, so the last shows where it began.
    }
    if (non_finite) fail("the gradient of ", non_finite->name, " is not finite");
  }

  [[nodiscard]] double learning_rate() const { return learning_rate_; }

  /// May be called between steps, to follow a schedule.
  void set_learning_rate(double rate) {
    require(rate > 0 && std::isfinite(rate), "the learning rate must be above 0, not ", rate);
    learning_rate_ = rate;
  }

 protected:
  /// Part of one parameter, short enough to stay in the cache.
  struct Chunk {
    T* values;
    T* gradients;
    Index offset;  ///< Among all the network's values.
    Index size;
  };

  explicit Optimizer(double learning_rate) { set_learning_rate(learning_rate); }
  Optimizer(const Optimizer&) = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(const Optimizer&) = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  virtual void begin_step(const Parameters<T>& parameters) = 0;
  virtual void begin_parameter(const Parameter& parameter, ParameterId id, double rate) = 0;

  /// Several threads may call it at once, for chunks of the parameter that was begun last.
  /// Returns what `with_gradients` does.
  virtual bool update(const Chunk& chunk) = 0;

  /// Calls body(position, register of gradients) over the chunk. Returns whether all were finite.
  template <class Body>
  static bool with_gradients(const Chunk& chunk, Body body) {
    return 0 == sum_over<T>(chunk.size, [body, gradients = chunk.gradients]<class P>(Index i) {
             const P gradient = P::load(gradients + i);
             const P zero_if_finite = gradient * P::all(0);
             body(i, zero_unless_equal(zero_if_finite, P::all(0), gradient));
             return zero_if_finite;
           });
  }

 private:
  bool move(const Parameter& parameter, const Chunk& chunk) {
    T lower = static_cast<T>(parameter.lower);
    const T upper = static_cast<T>(parameter.upper);
    if (parameter.floor_rule == FloorRule::push_back) {
      for (Index i = 0; i < chunk.size; ++i) {
        if (chunk.values[i] < lower) chunk.gradients[i] = -1;
      }
      lower = -std::numeric_limits<T>::infinity();
    }
    const bool finite = update(chunk);
    if (std::isfinite(lower) || std::isfinite(upper)) {
      for (T& value : std::span(chunk.values, to_size(chunk.size))) value = std::clamp(value, lower, upper);
    }
    return finite;
  }

  double learning_rate_ = 0;
};

}  // namespace rkhsnet
