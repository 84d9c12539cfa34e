#pragma once

#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// How far each bin of some power spectra stands out: the logarithm of their sum, less the mean of that over the bins.
/// It keeps where the lines lie, and drops how strong they all are and which channel they came from.
template <Real T>
class Prominence final : public Layer<T> {
 public:
  static constexpr std::string_view type = "prominence";
  using Options = NoOptions;

  Prominence(const Options& /*options*/, Builder<T>& /*builder*/) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return {1, input.length}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    sum_channels(x, y.array());
    y.array() = y.array().log();
    remove_means(y);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    ArrayView<T> centred(context.template state<Buffer<T>>().reserve(dy.size()), dy.size());
    centred = dy.array();
    remove_means({centred.data(), dy.shape(), dy.batch()});
    sum_channels(x, dx.channel(0));
    centred /= dx.channel(0);
    for (Index c = 0; c < x.shape().channels; ++c) dx.channel(c) = centred * x.channel(c).sign();
  }

  static constexpr T least = static_cast<T>(1e-6);  ///< Is added to each sum.

 private:
  static void remove_means(Batch<T> values) {
    for_each_pack<T>(values.batch(), [values]<class P>(Index window) {
      const Index length = values.shape().length;
      const P origin = P::load(&values(window, 0));  // So that a flat spectrum gives exactly 0.
      P sum = P::all(0);
      for (Index k = 0; k < length; ++k) sum = sum + (P::load(&values(window, 0, k)) - origin);
      const P mean = sum / P::all(static_cast<T>(length));
      for (Index k = 0; k < length; ++k) (P::load(&values(window, 0, k)) - origin - mean).store(&values(window, 0, k));
    });
  }

  static void sum_channels(ConstBatch<T> x, ArrayView<T> sum) {
    sum.setConstant(least);
    for (Index c = 0; c < x.shape().channels; ++c) sum += x.channel(c).abs();
  }
};

}  // namespace rkhsnet
