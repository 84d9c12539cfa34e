#pragma once

#include "rkhsnet/layers/pool_options.hpp"

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The largest value of each pool. On a tie the gradient goes to the first, as in PyTorch.
template <Real T>
class MaxPool1d : public Layer<T> {
 public:
  static constexpr std::string_view type = "max_pool1d";
  using Options = PoolOptions;

  MaxPool1d(const Options& options, Builder<T>& builder)
      : pooling_(detail::checked_pooling(options, builder.input())) {}

  [[nodiscard]] Shape output_shape(Shape input) const final { return {input.channels, pooling_.pools}; }

  [[nodiscard]] std::optional<detail::Epilogue> as_epilogue() const final {
    return pooling_.stride == pooling_.size ? std::optional(detail::Epilogue{.pool = pooling_.size}) : std::nullopt;
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const final {
    const Batch<T> argmax{context.template state<Buffer<T>>().reserve(y.size()), y.shape(), y.batch()};
    for_channels(x, context.threads(), [&](Index c, Index count, Index /*thread*/) {
      pooling_.maximum(&x(0, c), &y(0, c), &argmax(0, c), count, x.batch());
    });
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const final {
    const Batch<T> argmax{context.template state<Buffer<T>>().reserve(y.size()), y.shape(), y.batch()};
    for_channels(dx, context.threads(), [&](Index c, Index count, Index /*thread*/) {
      pooling_.maximum_gradient(&dy(0, c), &argmax(0, c), &dx(0, c), count, dy.batch());
    });
  }

 private:
  detail::Pooling pooling_;
};

/// The largest value of each channel, as [channels x 1].
template <Real T>
class GlobalMaxPool1d final : public MaxPool1d<T> {
 public:
  static constexpr std::string_view type = "global_max_pool1d";
  using Options = NoOptions;

  GlobalMaxPool1d(const Options& /*options*/, Builder<T>& builder)
      : MaxPool1d<T>({.size = builder.input().length}, builder) {}
};

}  // namespace rkhsnet
