#pragma once

#include "rkhsnet/math/affine.hpp"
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

  [[gnu::cold]] Dense(const Options& options, Builder<T>& builder) : product_{options.units, builder.input().size()} {
    require_count("units", options.units);
    weight_ = builder.add_random(
        {.name = "weight", .dimensions = {options.units, product_.inputs}, .decays = true, .assigned = true},
        product_.inputs);
    bias_ = builder.add_random({.name = "bias", .dimensions = {options.units}}, product_.inputs);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {product_.outputs, 1}; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    product_.apply(context.values(weight_).data(), context.values(bias_).data(), x.data(), y.data(), x.batch(),
                   context.scratch());
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    if (context.needs_gradient(weight_)) {
      product_.outer(dy.data(), x.data(), context.gradients(weight_).data(), false, x.batch(), context.scratch());
    }
    T* bias_gradient = context.gradients(bias_).data();
    for (Index unit = 0; unit < product_.outputs; ++unit)
      bias_gradient[unit] += static_cast<T>(sum_of(&dy(0, unit), dy.batch()));
    if (context.needs_input_gradient()) {
      product_.apply_transposed(context.values(weight_).data(), dy.data(), dx.data(), x.batch(), context.scratch());
    }
  }

 private:
  detail::Affine product_;
  ParameterId weight_{};
  ParameterId bias_{};
};

}  // namespace rkhsnet
