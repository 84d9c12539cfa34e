#pragma once

#include "rkhsnet/nn/activation.hpp"

namespace rkhsnet {

/// y = 1 / (1 + exp(-x)), in a form that cannot overflow.
template <Real T>
class Sigmoid final : public Activation<T, Sigmoid<T>> {
 public:
  static constexpr std::string_view type = "sigmoid";
  using Activation<T, Sigmoid>::Activation;

  template <class P>
  static P value(P x) {
    const P tail = safe_exp(P::all(0) - abs(x));
    return if_less(x, P::all(0), tail, P::all(1)) / (P::all(1) + tail);
  }

  template <class P>
  static P gradient(P y, P dy) {
    return dy * y * (P::all(1) - y);
  }
};

}  // namespace rkhsnet
