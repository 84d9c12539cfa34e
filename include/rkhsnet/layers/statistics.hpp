#pragma once

#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"
#include "rkhsnet/signal/statistics.hpp"

namespace rkhsnet {

/// The 18 SignalStatistics of each channel, as [channels x 18].
template <Real T>
class Statistics final : public Layer<T> {
 public:
  static constexpr std::string_view type = "statistics";
  using Options = NoOptions;

  Statistics(const Options& /*options*/, Builder<T>& /*builder*/) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return {input.channels, SignalStatistics::count}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& statistics = context.template state<SignalStatistics>();
    const auto measure = [&](const T* signal, T* to, Index /*window*/, Index /*thread*/) {
      for (const double value : statistics.measure(signal, x.shape().length)) *to++ = static_cast<T>(value);
    };
    detail::SignalMap<T>(x, x.shape().channels, context.scratch()).forward(y, measure);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& statistics = context.template state<SignalStatistics>();
    const auto propagate = [&](const T* signal, const T* by_output, T* by_sample, Index /*window*/) {
      auto by_statistic = statistics.measure(signal, x.shape().length);
      for (double& value : by_statistic) value = static_cast<double>(*by_output++);
      ArrayView<T>(by_sample, x.shape().length) = as_array(statistics.gradient(by_statistic)).template cast<T>();
    };
    detail::SignalMap<T>(x, x.shape().channels, context.scratch()).backward(dy, dx, propagate);
  }
};

}  // namespace rkhsnet
