#pragma once

#include "rkhsnet/nn/activation.hpp"

namespace rkhsnet {

/// y = max(x, 0). NaN stays NaN.
template <Real T>
class Relu final : public Activation<T, Relu<T>> {
 public:
  static constexpr std::string_view type = "relu";
  using Activation<T, Relu>::Activation;

  [[nodiscard]] std::optional<detail::Epilogue> as_epilogue() const override {
    return detail::Epilogue{.rectify = true};
  }

  template <class P>
  static P value(P x) {
    return zero_if_less(x, P::all(0), x);
  }

  template <class P>
  static P gradient(P y, P dy) {
    return if_less(P::all(0), y, dy, P::all(0));
  }
};

}  // namespace rkhsnet
