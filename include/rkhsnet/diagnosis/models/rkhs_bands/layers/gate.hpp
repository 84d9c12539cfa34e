#pragma once

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// Multiplies all values of a window but the last by the last, which a Sigmoid usually gives.
template <Real T>
class Gate final : public Layer<T> {
 public:
  static constexpr std::string_view type = "gate";
  using Options = NoOptions;

  Gate(const Options& /*options*/, Builder<T>& builder) : count_(builder.input().size() - 1) {
    require(count_ >= 1, "it needs at least 2 values");
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {count_, 1}; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    for (Index i = 0; i < count_; ++i) y.channel(i) = row(x, i) * row(x, count_);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    row(dx, count_).setZero();
    for (Index i = 0; i < count_; ++i) {
      row(dx, i) = dy.channel(i) * row(x, count_);
      row(dx, count_) += dy.channel(i) * row(x, i);
    }
  }

 private:
  template <class Value>
  static ArrayView<Value> row(BatchView<Value> values, Index i) {
    return {values.data() + i * values.batch(), values.batch()};
  }

  Index count_;
};

}  // namespace rkhsnet
