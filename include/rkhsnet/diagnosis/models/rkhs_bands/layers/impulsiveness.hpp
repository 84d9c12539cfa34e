#pragma once

#include <algorithm>
#include <utility>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"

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

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const auto measure = [&](const T* envelopes, T* to, Index /*window*/, Index /*thread*/) {
      *to = highest_variance(envelopes, x.shape()).first;
    };
    detail::SignalMap<T>(x, 1, context.scratch()).forward(y, measure);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    const Index length = x.shape().length;
    const auto propagate = [&](const T* envelopes, const T* by_variance, T* by_envelope, Index /*window*/) {
      const Index start = highest_variance(envelopes, x.shape()).second * length;
      std::fill_n(by_envelope, x.shape().size(), T{0});
      for (Index t = start; t < start + length; ++t)
        by_envelope[t] = *by_variance * 2 * (envelopes[t] - 1) / static_cast<T>(length);
    };
    detail::SignalMap<T>(x, 1, context.scratch()).backward(dy, dx, propagate);
  }

 private:
  /// With its channel.
  static std::pair<T, Index> highest_variance(const T* envelopes, Shape shape) {
    std::pair<T, Index> highest{};
    for (Index c = 0; c < shape.channels; ++c, envelopes += shape.length) {
      const double sum = sum_over<T>(shape.length, [envelopes]<class P>(Index t) {
        const P offset = P::load(envelopes + t) - P::all(1);
        return offset * offset;
      });
      highest = std::max(highest, {static_cast<T>(sum / static_cast<double>(shape.length)), c});
    }
    return highest;
  }
};

}  // namespace rkhsnet
