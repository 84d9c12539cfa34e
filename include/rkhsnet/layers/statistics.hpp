#pragma once

#include "rkhsnet/nn/recipe.hpp"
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
    for_each_signal(x, [&](Index window, Index channel) {
      const auto values = statistics.measure(&x(window, channel), x.shape().length, x.batch());
      for (Index i = 0; i < std::ssize(values); ++i) y(window, channel, i) = static_cast<T>(values[to_size(i)]);
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& statistics = context.template state<SignalStatistics>();
    for_each_signal(x, [&](Index window, Index channel) {
      auto by_statistic = statistics.measure(&x(window, channel), x.shape().length, x.batch());
      for (Index i = 0; i < std::ssize(by_statistic); ++i)
        by_statistic[to_size(i)] = static_cast<double>(dy(window, channel, i));
      const auto gradient = statistics.gradient(by_statistic);
      for (Index t = 0; t < x.shape().length; ++t) dx(window, channel, t) = static_cast<T>(gradient[to_size(t)]);
    });
  }
};

}  // namespace rkhsnet
