#pragma once

#include "rkhsnet/nn/activation.hpp"

namespace rkhsnet {

/// y = tanh x = ±(1 - e) / (1 + e) with e = exp(-2|x|). The error is a few units in the last place of 1.
template <Real T>
class Tanh final : public Activation<T, Tanh<T>> {
 public:
  static constexpr std::string_view type = "tanh";
  using Activation<T, Tanh>::Activation;

  template <class P>
  static P value(P x) {
    const P tail = safe_exp(P::all(-2) * abs(x));
    return if_less(x, P::all(0), tail - P::all(1), P::all(1) - tail) / (P::all(1) + tail);
  }

  template <class P>
  static P gradient(P y, P dy) {
    return dy * (P::all(1) - y * y);
  }
};

}  // namespace rkhsnet
