#pragma once

#include <algorithm>
#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// y = x - share · mean(x), over all the values of a window, which should each be standardised.
///
/// Where the values mostly rise and fall together, that one direction swamps the gradient of the rest. A Gram row's do,
/// with the window's level. Calibration sets the share so that their mean keeps at most half the variance of all else.
template <Real T>
class RejectCommonMode final : public Layer<T> {
 public:
  static constexpr std::string_view type = "reject_common_mode";
  using Options = NoOptions;

  RejectCommonMode(const Options& /*options*/, Builder<T>& builder) : share_(builder.add(measured("share", {1}))) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }
  [[nodiscard]] bool fixed() const override { return true; }

  void calibrate(ConstBatch<T> x, Parameters<T>& parameters) const override {
    double common = 0;
    double all = 0;
    for (Index window = 0; window < x.batch(); ++window) {
      const auto values = x.matrix().col(window).array().template cast<double>();
      common += std::pow(values.mean(), 2);
      all += values.square().mean();
    }
    const double kept = common > 0 ? std::sqrt(std::max(all - common, 0.0) / common / 2) : 1;
    parameters.set(share_, static_cast<T>(x.shape().size() == 1 ? 0 : 1 - std::clamp(kept, 0.01, 1.0)));
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const Index count = x.shape().size();
    const T factor = context.values(share_)[0] / static_cast<T>(count);
    for_each_pack<T>(x.batch(), [=, from = x.data(), to = y.data(), batch = x.batch()]<class P>(Index window) {
      P sum = P::all(0);
      for (Index i = 0; i < count; ++i) sum = sum + P::load(from + i * batch + window);
      for (Index i = 0; i < count; ++i)
        (P::load(from + i * batch + window) - P::all(factor) * sum).store(to + i * batch + window);
    });
  }

  /// The map is linear and symmetric.
  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    forward(dy, dx, context);
  }

 private:
  ParameterId share_;
};

}  // namespace rkhsnet
