#pragma once

#include "rkhsnet/layers/conv1d.hpp"

namespace rkhsnet {

/// `padding` is what is cut from the output. `Padding::same` leaves length · stride.
struct ConvTranspose1dOptions {
  Index filters = 0;
  Index kernel = 0;
  Index stride = 1;
  Index dilation = 1;
  Padding padding = Padding::valid;
  Index output_padding = 0;  ///< More outputs at the end.

  void fields(auto& field) {
    Conv1dOptions shared{filters, kernel, stride, dilation, padding};
    shared.fields(field);
    *this = {shared.filters, shared.kernel, shared.stride, shared.dilation, shared.padding, output_padding};
    field("output_padding", output_padding);
  }
};

/// The transpose of a convolution, which lengthens time, as in PyTorch. The weights are [channel][filter][tap].
///
///     y[f][t·stride + k·dilation - left] += weight[c][f][k] · x[c][t]
///
/// It runs the loops of the convolution that goes from y's shape to x's, with forward and backward exchanged.
template <Real T>
class ConvTranspose1d final : public Layer<T> {
 public:
  static constexpr std::string_view type = "conv_transpose1d";
  using Options = ConvTranspose1dOptions;

  [[gnu::cold]] ConvTranspose1d(const Options& options, Builder<T>& builder) {
    Conv1dOptions{options.filters, options.kernel, options.stride, options.dilation, options.padding}.validate();
    require(options.output_padding >= 0 && options.output_padding < std::max(options.stride, options.dilation),
            "the output padding must be from 0 to under the stride or the dilation");
    const Shape input = builder.input();
    const Index span = (options.kernel - 1) * options.dilation + 1;
    const bool same = options.padding.keeps_length;
    const Index left = same ? std::max<Index>(span - options.stride, 0) / 2 : options.padding.left;
    const Index length = same ? input.length * options.stride
                              : (input.length - 1) * options.stride + span - left - options.padding.right;
    convolution_ = {.input = {options.filters, length + options.output_padding},
                    .output = input,
                    .taps = options.kernel,
                    .stride = options.stride,
                    .dilation = options.dilation,
                    .left = left};
    const Index fan_in = options.filters * options.kernel;  // As PyTorch counts it.
    weight_ = builder.add_random(
        {.name = "weight", .dimensions = {input.channels, options.filters, options.kernel}, .decays = true}, fan_in);
    bias_ = builder.add_random({.name = "bias", .dimensions = {options.filters}}, fan_in);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return convolution_.input; }
  [[nodiscard]] const detail::Convolution& convolution() const { return convolution_; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    convolution_.input_gradient(context.values(weight_).data(), x.data(), y.data(), false, x.batch(),
                                context.scratch());
    for_channels(y, context.threads(), [&](Index first, Index count, Index /*thread*/) {
      for (Index filter = first; filter < first + count; ++filter) y.channel(filter) += context.values(bias_)[filter];
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    for (Index filter = 0; filter < dy.shape().channels; ++filter)
      context.gradients(bias_)[filter] += static_cast<T>(sum_of(&dy(0, filter), dy.shape().length * dy.batch()));
    if (context.needs_gradient(weight_))
      convolution_.add_weight_gradient(x.data(), dy.data(), context.gradients(weight_).data(), x.batch(),
                                       context.scratch());
    if (context.needs_input_gradient())
      convolution_.forward(context.values(weight_).data(), nullptr, dy.data(), dx.data(), x.batch(), context.scratch());
  }

 private:
  detail::Convolution convolution_;
  ParameterId weight_{};
  ParameterId bias_{};
};

}  // namespace rkhsnet
