#pragma once

#include <cmath>
#include <vector>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct BatchNorm1dOptions {
  double momentum = 0.1;  ///< The weight of each new batch in the running statistics.
  double epsilon = 1e-5;

  void fields(auto& field) {
    field("momentum", momentum);
    field("epsilon", epsilon);
  }
};

/// y = weight · (x - mean) / √(variance + ε) + bias, for each channel.
///
/// In training the mean and variance are the batch's, over windows and time, and backward folds them into the running
/// ones. In inference, or where `running_mean` is frozen, the running ones serve.
template <Real T>
class BatchNorm1d final : public Layer<T> {
 public:
  static constexpr std::string_view type = "batch_norm1d";
  using Options = BatchNorm1dOptions;

  BatchNorm1d(const Options& options, Builder<T>& builder) : options_(options) {
    require(options.momentum > 0 && options.momentum <= 1, "momentum must lie in (0, 1], not ", options.momentum);
    require(options.epsilon > 0, "epsilon must be above 0, not ", options.epsilon);
    const std::vector<Index> channels{builder.input().channels};
    weight_ = builder.add({.name = "weight", .dimensions = channels}, 1);
    bias_ = builder.add({.name = "bias", .dimensions = channels});
    mean_ = builder.add({.name = "running_mean", .dimensions = channels, .statistic = true});
    variance_ = builder.add({.name = "running_var", .dimensions = channels, .statistic = true}, 1);
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }

  [[nodiscard]] bool takes_epilogue() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const bool from_batch = measures(context);
    const Index channels = x.shape().channels;
    const Index values = x.shape().length * x.batch();
    require(!from_batch || values > 1, "training needs more than one value of each channel in a batch");
    auto& state = context.template state<State>();
    T* means = state.means.reserve(channels);
    T* variances = state.variances.reserve(channels);
    T* scales = state.scales.reserve(channels);
    if (!from_batch) {
      std::copy_n(context.values(mean_).data(), channels, means);
      std::copy_n(context.values(variance_).data(), channels, variances);
    }
    const T* weights = context.values(weight_).data();
    const T* biases = context.values(bias_).data();
    const detail::Epilogue* epilogue = context.epilogue();
    const Batch<T> argmax = epilogue ? epilogue->argmax_for(y, state.argmax) : y;
    const Index room = epilogue ? values * channels_at_once(x) : 0;
    T* unpooled = context.scratch().unpooled.reserve(
        room * context.threads().count_for(channels, x.size() * Threads::cost_of_value));
    for_channels(x, context.threads(), [&](Index first, Index count, Index thread) {
      for (Index c = first; from_batch && c < first + count; ++c) measure(&x(0, c), values, means[c], variances[c]);
      for_each_pack_overlapping<T>(count, [&]<class P>(Index i) {
        const P deviation = sqrt(P::load(variances + first + i) + P::all(static_cast<T>(options_.epsilon)));
        (P::load(weights + first + i) / deviation).store(scales + first + i);
      });
      T* normalised = epilogue ? unpooled + thread * room : &y(0, first);
      normalise(&x(0, first), normalised, count, values, {means + first, scales + first, biases + first});
      if (epilogue)
        epilogue->forward(epilogue->on(x.shape().length), normalised, &y(0, first), &argmax(0, first), count,
                          x.batch());
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    const State& state = context.template state<State>();
    const detail::Epilogue* epilogue = context.epilogue();
    const ConstBatch<T> argmax = epilogue ? epilogue->argmax_of(y, state.argmax) : y;
    for_channels(x, context.threads(), [&](Index first, Index count, Index /*thread*/) {
      if (epilogue)
        epilogue->backward(epilogue->on(x.shape().length), &dy(0, first), &argmax(0, first), &dx(0, first), count,
                           x.batch());
      for (Index c = first; c < first + count; ++c) {
        propagate(c, &x(0, c), epilogue ? &dx(0, c) : &dy(0, c), &dx(0, c), x.shape().length * x.batch(), state,
                  context);
      }
    });
  }

 private:
  /// What forward used for each channel. A scale is weight / deviation.
  struct State {
    Buffer<T> means;
    Buffer<T> variances;
    Buffer<T> scales;
    Buffer<T> argmax;
  };

  struct Coefficients {
    const T* means;
    const T* scales;
    const T* biases;
  };

  static void measure(const T* x, Index count, T& mean, T& variance) {
    mean = static_cast<T>(sum_of(x, count) / static_cast<double>(count));
    const double squares = sum_over<T>(count, [x, centre = mean]<class P>(Index i) {
      const P centred = P::load(x + i) - P::all(centre);
      return centred * centred;
    });
    variance = static_cast<T>(squares / static_cast<double>(count));
  }

  [[gnu::flatten]] static void normalise(const T* x, T* y, Index channels, Index values, Coefficients of) {
    for (Index c = 0; c < channels; ++c, x += values, y += values) {
      for_each_pack_overlapping<T>(
          values, [x, y, mean = of.means[c], scale = of.scales[c], bias = of.biases[c]]<class P>(Index i) {
            multiply_add(P::load(x + i) - P::all(mean), P::all(scale), P::all(bias)).store(y + i);
          });
    }
  }

  /// One channel. With u = (x - mean) / deviation:  dx = scale · (dy - mean(dy) - u · mean(dy·u)). dx may be dy.
  void propagate(Index c, const T* x, const T* dy, T* dx, Index values, const State& state,
                 const BackwardContext<T>& context) const {
    const T mean = state.means.data()[c];
    const T variance = state.variances.data()[c];
    const T scale = state.scales.data()[c];
    const T inverse = 1 / std::sqrt(variance + static_cast<T>(options_.epsilon));
    const auto sum_dy = static_cast<T>(sum_of(dy, values));
    const T sum_dy_u = inverse * static_cast<T>(sum_over<T>(values, [=]<class P>(Index i) {
                         return P::load(dy + i) * (P::load(x + i) - P::all(mean));
                       }));
    context.gradients(bias_)[c] += sum_dy;
    context.gradients(weight_)[c] += sum_dy_u;

    const auto count = static_cast<T>(values);
    const T share = measures(context) ? -scale / count : 0;
    for_each_pack<T>(values, [=, slope = share * inverse * sum_dy_u, shift = share * sum_dy]<class P>(Index i) {
      const P from_moments = multiply_add(P::load(x + i) - P::all(mean), P::all(slope), P::all(shift));
      multiply_add(P::load(dy + i), P::all(scale), from_moments).store(dx + i);
    });
    if (!measures(context)) return;
    const auto momentum = static_cast<T>(options_.momentum);
    T& running_mean = context.statistic(mean_)[c];
    T& running_variance = context.statistic(variance_)[c];
    running_mean += momentum * (mean - running_mean);
    running_variance += momentum * (variance * count / (count - 1) - running_variance);
  }

  [[nodiscard]] bool measures(const Context<T>& context) const {
    return context.training() && !context.parameters()[mean_].frozen;
  }

  Options options_;
  ParameterId weight_{};
  ParameterId bias_{};
  ParameterId mean_{};
  ParameterId variance_{};
};

}  // namespace rkhsnet
