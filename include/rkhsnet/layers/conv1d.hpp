#pragma once

#include "rkhsnet/math/convolution.hpp"
#include "rkhsnet/math/pooled_convolution.hpp"
#include "rkhsnet/math/sparse_gradient.hpp"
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

  [[gnu::cold]] Conv1d(const Options& options, Builder<T>& builder) {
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

  [[nodiscard]] const detail::Convolution& convolution() const { return convolution_; }
  [[nodiscard]] bool takes_epilogue() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const auto convolve = [&](const detail::Convolution& part, T* to) {
      part.forward(context.values(weight_).data(), context.values(bias_).data(), x.data(), to, x.batch(),
                   context.scratch());
    };
    if (!context.epilogue()) return convolve(convolution_, y.data());
    const Batch<T> argmax = context.epilogue()->argmax_for(y, context.template state<Buffer<T>>());
    const auto [first, end] =
        detail::PooledConvolution{convolution_, context.epilogue()->pool, context.epilogue()->rectify}.run<T>(
            {context.values(weight_).data(), x.data(), y.data(), context.values(bias_).data()}, argmax.data(),
            x.batch(), context.scratch());
    const auto convolve_and_pool = [&](const Chunk& chunk) {
      convolve(chunk.convolution, chunk.unpooled.data());
      for_channels(chunk.unpooled, context.threads(), [&](Index filter, Index count, Index /*thread*/) {
        context.epilogue()->forward(chunk.pooling, &chunk.unpooled(0, filter), &y(0, filter, chunk.first_pool),
                                    &argmax(0, filter, chunk.first_pool), count, x.batch());
      });
    };
    for_each_chunk(0, first, pools_at_once(y, context), y, context, convolve_and_pool);
    for_each_chunk(end, y.shape().length, pools_at_once(y, context), y, context, convolve_and_pool);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    const auto propagate = [&](const detail::Convolution& part, const T* gradient, bool add) {
      if (context.needs_gradient(weight_)) {
        part.add_weight_gradient(gradient, x.data(), context.gradients(weight_).data(), x.batch(), context.scratch());
      }
      if (context.needs_input_gradient()) {
        part.input_gradient(context.values(weight_).data(), gradient, dx.data(), add, x.batch(), context.scratch());
      }
    };
    add_bias_gradient(y, dy, context);
    if (!context.epilogue()) return propagate(convolution_, dy.data(), false);
    const ConstBatch<T> argmax = context.epilogue()->argmax_of(y, context.template state<Buffer<T>>());
    if (const detail::SparseGradient sparse{convolution_, context.epilogue()->pool}; sparse.pays<T>(x.batch())) {
      return sparse.run<T>({context.values(weight_).data(), x.data(), dy.data(), argmax.data(),
                            context.needs_gradient(weight_) ? context.gradients(weight_).data() : nullptr,
                            context.needs_input_gradient() ? dx.data() : nullptr},
                           x.batch(), context.scratch());
    }
    // Chunks would have to add to dx, which costs more than they save where nothing is pooled.
    const bool whole = context.epilogue()->pool == 1 && context.needs_input_gradient();
    for_each_chunk(0, y.shape().length, whole ? y.shape().length : pools_at_once(y, context), y, context,
                   [&](const Chunk& chunk) {
                     for_channels(chunk.unpooled, context.threads(), [&](Index filter, Index count, Index /*thread*/) {
                       context.epilogue()->backward(chunk.pooling, &dy(0, filter, chunk.first_pool),
                                                    &argmax(0, filter, chunk.first_pool), &chunk.unpooled(0, filter),
                                                    count, x.batch());
                     });
                     const bool one_of_several = chunk.pooling.pools < y.shape().length;
                     if (one_of_several && chunk.first_pool == 0 && context.needs_input_gradient())
                       std::fill_n(dx.data(), dx.size(), T{0});
                     propagate(chunk.convolution, chunk.unpooled.data(), one_of_several);
                   });
  }

 private:
  /// Some whole pools of the epilogue, and the part of the convolution that they take in.
  struct Chunk {
    detail::Convolution convolution;
    detail::Pooling pooling;
    Index first_pool = 0;
    Batch<T> unpooled;
  };

  /// The less arithmetic each value takes, the nearer the cache that a chunk has to fit.
  [[nodiscard]] Index pools_at_once(ConstBatch<T> y, const Context<T>& context) const {
    const Index values = Index{8192 / sizeof(T)} * convolution_.input.channels * convolution_.taps;
    return std::max<Index>(values / (y.shape().channels * context.epilogue()->pool * y.batch()), 1);
  }

  /// Covers a range of pools, so many at a time.
  template <class Work>
  void for_each_chunk(Index begin, Index end, Index pools, ConstBatch<T> y, const Context<T>& context,
                      const Work& work) const {
    const detail::Epilogue epilogue = *context.epilogue();
    const Index filters = y.shape().channels;
    for (Index first = begin; first < end; first += pools) {
      const Index times = std::min(pools, end - first) * epilogue.pool;
      const Batch<T> unpooled(context.scratch().unpooled.reserve(filters * times * y.batch()), {filters, times},
                              y.batch());
      detail::Pooling pooling = epilogue.on(times);
      pooling.output_length = y.shape().length;
      work(Chunk{convolution_.part(first * epilogue.pool, times), pooling, first, unpooled});
    }
  }

  /// An epilogue passes each gradient on whole, unless its ReLU gave 0.
  void add_bias_gradient(ConstBatch<T> y, ConstBatch<T> dy, const BackwardContext<T>& context) const {
    const bool rectified = context.epilogue() && context.epilogue()->rectify;
    const Index values = dy.shape().length * dy.batch();
    for_channels(dy, context.threads(), [&](Index first, Index count, Index /*thread*/) {
      for (Index filter = first; filter < first + count; ++filter) {
        const auto passed = [value = &y(0, filter), gradient = &dy(0, filter)]<class P>(Index i) {
          return if_less(P::all(0), P::load(value + i), P::load(gradient + i), P::all(0));
        };
        context.gradients(bias_)[filter] +=
            static_cast<T>(rectified ? sum_over<T>(values, passed) : sum_of(&dy(0, filter), values));
      }
    });
  }

  detail::Convolution convolution_;
  ParameterId weight_{};
  ParameterId bias_{};
};

}  // namespace rkhsnet
