#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <span>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// Part of one parameter, with all that an update rule needs to move it. The arrays are Eigen's, and of one length.
template <Real T>
struct Update {
  ArrayView<T> values;
  ArrayView<const T> gradients;  ///< All finite.
  double rate = 0;               ///< The learning rate, with the parameter's multiplier.
  double step = 1;               ///< How often the parameter has been updated, with this time.
  bool decays = false;           ///< Whether weight decay applies.
  T* moments = nullptr;
  Index moment_stride = 0;

  /// The rule's own memory for these values, which starts at zero.
  [[nodiscard]] ArrayView<T> moment(Index which) const { return {moments + which * moment_stride, values.size()}; }
};

/// What an optimizer has learned of one network.
template <Real T>
struct OptimizerState {
  AlignedVector<T> moments{};   ///< Each in turn, laid out like the network's values.
  std::vector<double> steps{};  ///< One for each parameter, since one may be thawed later than the rest.
};

/// An optimizer derives from this, and gives its rule as `update`. This sees to the rest: the state, threads, and each
/// parameter's rate multiplier, bounds and freezing.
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
    const Index count = std::ssize(parameters.values());
    if (std::ssize(state_.moments) != moments_ * count) state_ = {AlignedVector<T>(to_size(moments_ * count))};
    state_.steps.resize(parameters.ids().size());
    const Parameter* non_finite = nullptr;
    for (const ParameterId id : parameters.ids()) {
      Parameter& parameter = parameters[id];
      parameter.awaits_data = false;  // Training has begun from the stand-in, so calibration must not undo it.
      if (!parameter.trainable()) continue;
      const double steps = ++state_.steps[static_cast<std::size_t>(id)];
      const std::span<T> values = parameters.values(id);
      T* gradients = parameters.gradients(id).data();
      const Index offset = values.data() - parameters.values().data();
      std::atomic<bool> finite = true;
      threads.split(std::ssize(values), [&](Index begin, Index end) {
        Update<T> part{{values.data() + begin, end - begin},
                       {gradients + begin, end - begin},
                       learning_rate_ * parameter.rate_multiplier,
                       steps,
                       parameter.decays,
                       moments_ > 0 ? state_.moments.data() + offset + begin : nullptr,
                       count};
        if (!move(parameter, part, gradients + begin)) finite = false;
      });
      if (!finite) non_finite = &parameter;  // Backward runs from the last layer, so the last shows where it began.
    }
    if (non_finite) fail("the gradient of ", non_finite->name, " is not finite");
  }

  [[nodiscard]] double learning_rate() const { return learning_rate_; }

  /// May be called between steps, to follow a schedule down to 0.
  void set_learning_rate(double rate) {
    require(rate >= 0 && std::isfinite(rate), "the learning rate must be 0 or above, not ", rate);
    learning_rate_ = rate;
  }

  [[nodiscard]] Index moments() const { return moments_; }
  [[nodiscard]] OptimizerState<T>& state() { return state_; }
  [[nodiscard]] const OptimizerState<T>& state() const { return state_; }

 protected:
  /// `moments` is how many numbers the rule keeps for each value.
  explicit Optimizer(double learning_rate, Index moments = 0) : learning_rate_(learning_rate), moments_(moments) {
    require(learning_rate > 0 && std::isfinite(learning_rate), "the learning rate must be above 0, not ",
            learning_rate);
    require_count("the number of moments", moments, 0);
  }
  Optimizer(const Optimizer&) = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(const Optimizer&) = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Moves `part.values`. A large parameter comes in several parts, so the rule must work value by value.
  virtual void update(Update<T>& part) const = 0;

 private:
  /// Returns whether all gradients were finite.
  bool move(const Parameter& parameter, Update<T>& part, T* gradients) const {
    const Index size = part.values.size();
    const bool finite = all_finite(gradients, size);
    for (Index i = 0; !finite && i < size; ++i) gradients[i] = std::isfinite(gradients[i]) ? gradients[i] : 0;
    T lower = static_cast<T>(parameter.lower);
    const T upper = static_cast<T>(parameter.upper);
    if (parameter.floor_rule == FloorRule::push_back) {
      for (Index i = 0; i < size; ++i) {
        if (part.values.data()[i] < lower) gradients[i] = -1;
      }
      lower = -std::numeric_limits<T>::infinity();
    }
    update(part);
    if (std::isfinite(lower) || std::isfinite(upper)) {
      for (T& value : std::span(part.values.data(), to_size(size))) value = std::clamp(value, lower, upper);
    }
    return finite;
  }

  double learning_rate_;
  Index moments_;
  OptimizerState<T> state_;
};

}  // namespace rkhsnet
