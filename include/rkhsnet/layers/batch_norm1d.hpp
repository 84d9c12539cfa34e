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

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const bool from_batch = measures(context);
    require(!from_batch || x.channel(0).size() > 1, "training needs more than one value of each channel in a batch");
    Moments* moments = context.template state<Buffer<Moments>>().reserve(x.shape().channels);
    for (Index c = 0; c < x.shape().channels; ++c) {
      const auto in = x.channel(c);
      const T mean = from_batch ? mean_of(in) : context.values(mean_)[c];
      moments[c] = {mean, from_batch ? mean_of((in - mean).square()) : context.values(variance_)[c]};
      y.channel(c) = (in - mean) * (context.values(weight_)[c] / deviation(moments[c])) + context.values(bias_)[c];
    }
  }

  /// With u = (x - mean) / deviation:  dx = weight / deviation · (dy - mean(dy) - u · mean(dy·u)).
  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    const Moments* moments = context.template state<Buffer<Moments>>().data();
    const auto count = static_cast<T>(x.channel(0).size());
    const auto momentum = static_cast<T>(options_.momentum);
    for (Index c = 0; c < x.shape().channels; ++c) {
      const auto in = x.channel(c);
      const auto out = dy.channel(c);
      const T inverse = 1 / deviation(moments[c]);
      const T scale = context.values(weight_)[c] * inverse;
      const T mean_dy = mean_of(out);
      const T mean_dy_u = mean_of(out * (in - moments[c].mean)) * inverse;
      context.gradients(bias_)[c] += count * mean_dy;
      context.gradients(weight_)[c] += count * mean_dy_u;
      if (measures(context)) {
        dx.channel(c) = scale * (out - mean_dy - (in - moments[c].mean) * (inverse * mean_dy_u));
        T& mean = context.statistic(mean_)[c];
        T& variance = context.statistic(variance_)[c];
        mean += momentum * (moments[c].mean - mean);
        variance += momentum * (moments[c].variance * count / (count - 1) - variance);
      } else {
        dx.channel(c) = scale * out;
      }
    }
  }

 private:
  struct Moments {
    T mean;
    T variance;
  };

  /// Short stretches are summed in T and their totals in double, so that float keeps its digits on long channels.
  template <class Values>
  static T mean_of(const Values& values) {
    constexpr Index stretch = 1024;
    double sum = 0;
    for (Index start = 0; start < values.size(); start += stretch) {
      sum += static_cast<double>(values.segment(start, std::min(stretch, values.size() - start)).sum());
    }
    return static_cast<T>(sum / static_cast<double>(values.size()));
  }

  [[nodiscard]] bool measures(const Context<T>& context) const {
    return context.training() && !context.parameters()[mean_].frozen;
  }

  [[nodiscard]] T deviation(Moments moments) const {
    return std::sqrt(moments.variance + static_cast<T>(options_.epsilon));
  }

  Options options_;
  ParameterId weight_{};
  ParameterId bias_{};
  ParameterId mean_{};
  ParameterId variance_{};
};

}  // namespace rkhsnet
