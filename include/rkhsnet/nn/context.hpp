#pragma once

#include <any>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/core/random.hpp"
#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/scratch.hpp"
#include "rkhsnet/nn/epilogue.hpp"

namespace rkhsnet {

enum class Mode { inference, training };

/// Something known about each window of a batch, such as "temperature".
template <Real T>
struct Fact {
  std::string name{};
  std::vector<T> values{};
};

template <Real T>
using Facts = std::vector<Fact<T>>;

namespace detail {

template <Real T>
class Chain;

/// What all the layers of one pass through a network share.
template <Real T>
struct Pass {
  const Parameters<T>* parameters = nullptr;
  Parameters<T>* writable = nullptr;  ///< The same object in backward and calibration, and otherwise null.
  Mode mode = Mode::inference;
  const Facts<T>* facts = nullptr;
  Random* random = nullptr;
  Scratch<T>* scratch = nullptr;
};

}  // namespace detail

/// All that a layer may use in one call besides its own constants.
template <Real T>
class Context {
 public:
  Context(const detail::Pass<T>& pass, std::any& state, const detail::Epilogue* epilogue)
      : pass_(pass), state_(&state), epilogue_(epilogue) {}

  [[nodiscard]] bool training() const { return pass_.mode == Mode::training; }
  [[nodiscard]] const Parameters<T>& parameters() const { return *pass_.parameters; }
  [[nodiscard]] ArrayView<const T> values(ParameterId id) const { return as_array(parameters().values(id)); }

  /// The workspace's generator.
  [[nodiscard]] Random& random() const { return *pass_.random; }

  /// Writes `count` values of draw(64 random bits), on several threads if they are many.
  template <class Draw>
  void fill_random(T* values, Index count, Draw draw) const {
    const Random source(random().bits());
    threads().split(count, [&](Index begin, Index end) {
      Random own = source.fork(static_cast<std::uint64_t>(begin));
      for (Index i = begin; i < end; ++i) values[i] = draw(own.bits());
    });
  }

  /// The workspace's threads.
  [[nodiscard]] Threads& threads() const { return scratch().threads; }

  /// For the library's own layers. The epilogue is null unless the layer is to apply one: see Layer::takes_epilogue.
  [[nodiscard]] detail::Scratch<T>& scratch() const { return *pass_.scratch; }
  [[nodiscard]] const detail::Epilogue* epilogue() const { return epilogue_; }

  /// One value for each window. Throws if the batch does not carry this fact.
  [[nodiscard]] std::span<const T> fact(std::string_view name) const {
    for (const Fact<T>& fact : *pass_.facts) {
      if (fact.name == name) return fact.values;
    }
    fail("the network needs the ", name, " of each window");
  }

  /// This layer's own memory in the workspace. It is made on first use, and lasts from forward to backward and from
  /// call to call, so buffers in it are allocated once. A layer uses one type of state.
  template <class State>
  [[nodiscard]] State& state() const {
    if (auto* existing = std::any_cast<State>(state_)) return *existing;
    return state_->emplace<State>();
  }

 protected:
  [[nodiscard]] Parameters<T>& writable() const { return *pass_.writable; }

 private:
  friend class detail::Chain<T>;

  detail::Pass<T> pass_;
  std::any* state_;
  const detail::Epilogue* epilogue_;
};

template <Real T>
class BackwardContext : public Context<T> {
 public:
  BackwardContext(const detail::Pass<T>& pass, std::any& state, const detail::Epilogue* epilogue,
                  bool needs_input_gradient)
      : Context<T>(pass, state, epilogue), needs_input_gradient_(needs_input_gradient) {}

  /// Add to these. The network sets them to zero before each backward pass, unless they are `assigned`.
  [[nodiscard]] ArrayView<T> gradients(ParameterId id) const { return as_array(this->writable().gradients(id)); }

  /// The values of a parameter that the layer measures itself, to be brought up to date.
  [[nodiscard]] ArrayView<T> statistic(ParameterId id) const { return as_array(this->writable().values(id)); }

  /// Where these are false, nothing reads the result, and a layer may skip the work.
  [[nodiscard]] bool needs_input_gradient() const { return needs_input_gradient_; }
  [[nodiscard]] bool needs_gradient(ParameterId id) const { return this->parameters()[id].trainable(); }

 private:
  bool needs_input_gradient_;
};

}  // namespace rkhsnet
