#pragma once

#include "rkhsnet/layers/pool_options.hpp"
#include "rkhsnet/math/pooling.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The largest value of each pool. On a tie the gradient goes to the first, as in PyTorch.
template <Real T>
class MaxPool1d : public Layer<T> {
 public:
  static constexpr std::string_view type = "max_pool1d";
  using Options = PoolOptions;

  MaxPool1d(const Options& options, Builder<T>& builder) : pooling_(builder.input(), options.size, options.stride) {}

  [[nodiscard]] Shape output_shape(Shape /*input*/) const final { return pooling_.output(); }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const final {
    pooling_.maximum(x.data(), y.data(), context.template state<Buffer<T>>().reserve(y.size()), x.batch());
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const final {
    pooling_.maximum_gradient(dy.data(), context.template state<Buffer<T>>().data(), dx.data(), dy.batch());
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
