#pragma once

#include "rkhsnet/math/convolution.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The zeros around a convolution's input: `Padding::valid`, `Padding::same`, or `Padding{left, right}`.
struct Padding {
  Index left = 0;
  Index right = 0;
  bool keeps_length = false;

  /// None.
  static const Padding valid;
  /// As many as give ⌈length / stride⌉ outputs. An odd one goes on the right, as in PyTorch.
  static const Padding same;
};

inline constexpr Padding Padding::valid{};
inline constexpr Padding Padding::same{.keeps_length = true};

struct Conv1dOptions {
  Index filters = 0;
  Index kernel = 0;  ///< The number of taps.
  Index stride = 1;
  Index dilation = 1;
  Padding padding = Padding::valid;

  void validate() const {
    require_count("filters", filters);
    require_count("kernel", kernel);
    require_count("stride", stride);
    require_count("dilation", dilation);
    require_count("the left padding", padding.left, 0);
    require_count("the right padding", padding.right, 0);
  }

  void fields(auto& field) {
    field("filters", filters);
    field("kernel", kernel);
    field("stride", stride);
    field("dilation", dilation);
    field("same", padding.keeps_length);
    field("left", padding.left);
    field("right", padding.right);
  }
};

/// A 1-D convolution, without flipping the taps, as in PyTorch. The weights are [filter][channel][tap].
template <Real T>
class Conv1d final : public Layer<T> {
 public:
  static constexpr std::string_view type = "conv1d";
  using Options = Conv1dOptions;

  Conv1d(const Options& options, Builder<T>& builder) {
    options.validate();
    const Shape input = builder.input();
    const Index span = (options.kernel - 1) * options.dilation + 1;
    Index left = options.padding.left;
    Index padding = left + options.padding.right;
    if (options.padding.keeps_length) {
      padding =
          std::max<Index>((divide_up(input.length, options.stride) - 1) * options.stride + span - input.length, 0);
      left = padding / 2;
    }
    require(input.length + padding >= span, "it needs an input of at least ", Shape{input.channels, span - padding});
    convolution_ = {.input = input,
                    .output = {options.filters, (input.length + padding - span) / options.stride + 1},
                    .taps = options.kernel,
                    .stride = options.stride,
                    .dilation = options.dilation,
                    .left = left};
    const Index fan_in = input.channels * options.kernel;
    weight_ = builder.add_random(
        {.name = "weight", .dimensions = {options.filters, input.channels, options.kernel}, .decays = true}, fan_in);
    bias_ = builder.add_random({.name = "bias", .dimensions = {options.filters}}, fan_in);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return convolution_.output; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    convolution_.forward(context.values(weight_).data(), context.values(bias_).data(), x.data(), y.data(), x.batch());
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    if (context.needs_gradient(weight_)) {
      convolution_.add_weight_gradient(dy.data(), x.data(), context.gradients(weight_).data(), x.batch());
    }
    for (Index filter = 0; filter < dy.shape().channels; ++filter) {
      context.gradients(bias_)[filter] += dy.channel(filter).sum();
    }
    if (context.needs_input_gradient()) {
      convolution_.input_gradient(context.values(weight_).data(), dy.data(), dx.data(), x.batch());
    }
  }

 private:
  detail::Convolution convolution_;
  ParameterId weight_{};
  ParameterId bias_{};
};

}  // namespace rkhsnet
