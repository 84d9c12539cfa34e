#pragma once

#include "rkhsnet/math/product.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct DenseOptions {
  Index units = 0;

  void fields(auto& field) { field("units", units); }
};

/// y = Wx + b, on a window flattened channel by channel. The output is [units x 1], and W is [units][inputs].
template <Real T>
class Dense final : public Layer<T> {
 public:
  static constexpr std::string_view type = "dense";
  using Options = DenseOptions;

  Dense(const Options& options, Builder<T>& builder) : inputs_(builder.input().size()), units_(options.units) {
    require_count("units", units_);
    weight_ = builder.add_random({.name = "weight", .dimensions = {units_, inputs_}, .decays = true}, inputs_);
    bias_ = builder.add_random({.name = "bias", .dimensions = {units_}}, inputs_);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {units_, 1}; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const Index batch = x.batch();
    detail::multiply<T>({.rows = units_,
                         .output_stride = batch,
                         .weight_stride = inputs_,
                         .inner = {inputs_, batch, 1},
                         .width = batch},
                        {.weight = context.values(weight_).data(),
                         .input = x.data(),
                         .output = y.data(),
                         .bias = context.values(bias_).data()});
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    const Index batch = x.batch();
    if (context.needs_gradient(weight_)) {  // dW += dy xᵀ
      T* by_window = context.template state<Buffer<T>>().reserve(x.size());
      transpose(x.data(), inputs_, batch, by_window);
      detail::multiply<T>(
          {.rows = units_,
           .output_stride = inputs_,
           .weight_stride = batch,
           .inner = {batch, inputs_, 1},
           .width = inputs_},
          {.weight = dy.data(), .input = by_window, .output = context.gradients(weight_).data(), .add = true});
    }
    context.gradients(bias_) += dy.matrix().rowwise().sum().array();
    if (context.needs_input_gradient()) {  // dx = Wᵀ dy
      detail::multiply<T>({.rows = inputs_,
                           .output_stride = batch,
                           .weight_stride = 1,
                           .inner = {units_, batch, inputs_},
                           .width = batch},
                          {.weight = context.values(weight_).data(), .input = dy.data(), .output = dx.data()});
    }
  }

 private:
  Index inputs_;
  Index units_;
  ParameterId weight_{};
  ParameterId bias_{};
};

}  // namespace rkhsnet
