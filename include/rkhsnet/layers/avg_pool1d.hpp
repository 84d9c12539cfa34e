#pragma once

#include "rkhsnet/layers/pool_options.hpp"
#include "rkhsnet/math/pooling.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The mean of each pool.
template <Real T>
class AvgPool1d : public Layer<T> {
 public:
  static constexpr std::string_view type = "avg_pool1d";
  using Options = PoolOptions;

  AvgPool1d(const Options& options, Builder<T>& builder) : pooling_(builder.input(), options.size, options.stride) {}

  [[nodiscard]] Shape output_shape(Shape /*input*/) const final { return pooling_.output(); }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const final {
    pooling_.average(x.data(), y.data(), x.batch());
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const final {
    pooling_.average_gradient(dy.data(), dx.data(), dy.batch());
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
