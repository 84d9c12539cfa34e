#pragma once

#include "rkhsnet/layers/pool_options.hpp"

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The mean of each pool.
template <Real T>
class AvgPool1d : public Layer<T> {
 public:
  static constexpr std::string_view type = "avg_pool1d";
  using Options = PoolOptions;

  AvgPool1d(const Options& options, Builder<T>& builder)
      : pooling_(detail::checked_pooling(options, builder.input())) {}

  [[nodiscard]] Shape output_shape(Shape input) const final { return {input.channels, pooling_.pools}; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const final {
    for_channels(x, context.threads(), [&](Index c, Index count, Index /*thread*/) {
      pooling_.average(&x(0, c), &y(0, c), count, x.batch());
    });
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const final {
    for_channels(dx, context.threads(), [&](Index c, Index count, Index /*thread*/) {
      pooling_.average_gradient(&dy(0, c), &dx(0, c), count, dy.batch());
    });
  }

 private:
  detail::Pooling pooling_;
};

/// The mean of each channel, as [channels x 1].
template <Real T>
class GlobalAvgPool1d final : public AvgPool1d<T> {
 public:
  static constexpr std::string_view type = "global_avg_pool1d";
  using Options = NoOptions;

  GlobalAvgPool1d(const Options& /*options*/, Builder<T>& builder)
      : AvgPool1d<T>({.size = builder.input().length}, builder) {}
};

}  // namespace rkhsnet
