#pragma once

#include <algorithm>
#include <utility>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// How strongly the most impulsive of some bands is modulated. It takes envelopes with a mean of 1, and gives the
/// highest of their variances, as [1 x 1]. That is 4/π - 1 = 0.27 for Gaussian noise, less for tones, and more for
/// impacts.
template <Real T>
class Impulsiveness final : public Layer<T> {
 public:
  static constexpr std::string_view type = "impulsiveness";
  using Options = NoOptions;

  Impulsiveness(const Options& /*options*/, Builder<T>& /*builder*/) {}

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {1, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    for_each_pack<T>(x.batch(), [&]<class P>(Index window) {
      P highest = P::all(0);
      for (Index c = 0; c < x.shape().channels; ++c) highest = max(highest, variance<P>(x, window, c));
      highest.store(&y(window, 0));
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    dx.array().setZero();
    for (Index window = 0; window < x.batch(); ++window) {
      std::pair<T, Index> highest{};
      for (Index c = 0; c < x.shape().channels; ++c)
        highest = std::max(highest, {variance<Pack<T, 1>>(x, window, c).raw, c});
      for (Index t = 0; t < x.shape().length; ++t)
        dx(window, highest.second, t) =
            dy(window, 0) * 2 * (x(window, highest.second, t) - 1) / static_cast<T>(x.shape().length);
    }
  }

 private:
  template <class P>
  static P variance(ConstBatch<T> x, Index window, Index channel) {
    P sum = P::all(0);
    for (Index t = 0; t < x.shape().length; ++t) {
      const P offset = P::load(&x(window, channel, t)) - P::all(1);
      sum = multiply_add(offset, offset, sum);
    }
    return sum / P::all(static_cast<T>(x.shape().length));
  }
};

}  // namespace rkhsnet
