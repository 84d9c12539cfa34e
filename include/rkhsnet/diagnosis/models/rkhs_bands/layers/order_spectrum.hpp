#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "rkhsnet/math/batch_spectrum.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct OrderSpectrumOptions {
  Index bins = 128;
  double highest = 0.5;  ///< The last bin's frequency, in cycles a sample, at the speed below.
  /// If set, the axis stretches with each window's fact "rpm", and so counts shaft orders. A fact of 0 stands for this.
  std::optional<double> rpm{};
  bool as_features = false;  ///< Gives [channels · bins x 1] magnitudes, in place of [channels x bins] powers.
  bool logarithm = false;    ///< Gives the powers' logarithms, in either shape.

  void fields(auto& field) {
    field("bins", bins);
    field("highest", highest);
    field("rpm", rpm);
    field("as_features", as_features);
    field("logarithm", logarithm);
  }
};

/// The spectrum of each channel, less its mean, on an axis that follows the shaft. A line that is tied to the shaft
/// then stays in its bin at any speed. Each bin is a triangular mean of the periodogram, which is mirrored at half the
/// rate.
template <Real T>
class OrderSpectrum final : public Layer<T> {
 public:
  static constexpr std::string_view type = "order_spectrum";
  using Options = OrderSpectrumOptions;

  OrderSpectrum(const Options& options, Builder<T>& builder)
      : options_(options), size_(2 * LaneFft<T>::size_for(builder.input().length)) {
    require(options.bins >= 1 && options.bins <= size_ + 128, "it can have from 1 to ", size_ + 128, " bins, not ",
            options.bins);
    require(options.highest > 0 && options.highest <= 0.5, "highest must lie in (0, 0.5], not ", options.highest);
    require(options.rpm.value_or(1) > 0, "rpm must be above 0");
  }

  [[nodiscard]] Shape output_shape(Shape input) const override {
    return options_.as_features ? Shape{input.channels * options_.bins, 1} : Shape{input.channels, options_.bins};
  }

  [[nodiscard]] bool fixed() const override { return true; }

  [[nodiscard]] Facts<T> facts() const override {
    if (!options_.rpm) return {};
    return {{"rpm", {static_cast<T>(*options_.rpm)}}};
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& state = context.template state<State>();
    const Index batch = x.batch();
    find_triangles(x, context, state);
    for (Index c = 0; c < x.shape().channels; ++c) {
      state.spectrum.compute(&x(0, c), x.shape().length, size_, batch, context.threads());
      constexpr Index chunk = 32;
      context.threads().run(
          divide_up(options_.bins, chunk), 8 * Threads::cost_of_value * options_.bins * batch,
          [&](Index job, Index /*thread*/) {
            const Index end = std::min((job + 1) * chunk, options_.bins);
            for_each_pack<T>(batch, [&]<class P>(Index window) {
              add_up<P>(state, window, batch, {job * chunk, end}, y.data() + c * options_.bins * batch);
            });
          });
    }
    if (options_.logarithm) {
      y.array() = (y.array() + least).log();
    } else if (options_.as_features) {
      y.array() = (y.array() + least).sqrt();
    }
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    for (Index c = 0; context.needs_input_gradient() && c < x.shape().channels; ++c) {
      state.spectrum.compute(&x(0, c), x.shape().length, size_, x.batch(), context.threads());
      LaneFft<T>& by = state.spectrum.start_gradient();
      for (Index row = c * options_.bins; row < (c + 1) * options_.bins; ++row) {
        for (Index window = 0; window < x.batch(); ++window) {
          const T value = y.matrix()(row, window);
          const T slope = dy.matrix()(row, window) * (options_.logarithm     ? 2 * std::exp(-value)
                                                      : options_.as_features ? 1 / value
                                                                             : 2);
          for_each_weight(state.triangles.data()[window], row % options_.bins, [&](Index k, T weight) {
            const Index at = k * x.batch() + window;
            by.real()[at] += slope * weight * state.spectrum.real()[at];
            by.imaginary()[at] += slope * weight * state.spectrum.imaginary()[at];
          });
        }
      }
      state.spectrum.finish_gradient(&dx(0, c));
    }
  }

  static constexpr T least = static_cast<T>(1e-12);  ///< Is added under the square root or the logarithm.

 private:
  /// One window's bins, in ordinates of the periodogram.
  struct Triangle {
    double spacing, reach;
    T slope, height;
  };

  struct State {
    BatchSpectrum<T> spectrum;
    Buffer<Triangle> triangles;
  };

  void find_triangles(ConstBatch<T> x, const Context<T>& context, State& state) const {
    const auto length = static_cast<double>(x.shape().length);
    const auto size = static_cast<double>(size_);
    for (Index window = 0; window < x.batch(); ++window) {
      const double rpm = options_.rpm ? static_cast<double>(context.fact("rpm")[to_size(window)]) : 0;
      const double speed = rpm == 0 ? 1 : rpm / *options_.rpm;
      require(speed >= 0.01 && speed <= 100, "the rpm must be within a factor of 100 of ", options_.rpm.value_or(0));
      const double spacing = speed * options_.highest * size / static_cast<double>(options_.bins);
      const double reach = std::max(spacing, size / length);
      state.triangles.reserve(x.batch())[window] = {spacing, reach, static_cast<T>(1 / reach),
                                                    static_cast<T>(1 / (reach * length))};
    }
  }

  /// Some bins of a register of windows. Windows at one speed share their weights.
  template <class P>
  void add_up(const State& state, Index window, Index batch, std::pair<Index, Index> bins, T* y) const {
    const Triangle* triangles = state.triangles.data() + window;
    if constexpr (P::size > 1) {
      if (std::any_of(triangles, triangles + P::size,
                      [&](Triangle each) { return each.spacing != triangles->spacing; })) {
        for (Index i = 0; i < P::size; ++i) add_up<Pack<T, 1>>(state, window + i, batch, bins, y);
        return;
      }
    }
    const T* power = state.spectrum.power() + window;
    for (Index bin = bins.first; bin < bins.second; ++bin) {
      P sum = P::all(0);
      for_each_weight(*triangles, bin,
                      [&](Index k, T weight) { sum = sum + P::all(weight) * P::load(power + k * batch); });
      sum.store(y + bin * batch + window);
    }
  }

  /// Calls work(ordinate, weight).
  template <class Work>
  void for_each_weight(Triangle triangle, Index bin, Work work) const {
    const double centre = static_cast<double>(bin + 1) * triangle.spacing;
    const Index first = static_cast<Index>(centre - triangle.reach + static_cast<double>(size_)) - size_ + 1;
    const auto last = static_cast<Index>(centre + triangle.reach);
    auto distance = static_cast<T>(static_cast<double>(first) - centre);
    for (Index k = first; k <= last; ++k, distance += 1) {
      const Index turn = k & (size_ - 1);
      work(std::min(turn, size_ - turn), triangle.height * std::abs(1 - triangle.slope * std::abs(distance)));
    }
  }

  Options options_;
  Index size_;
};

}  // namespace rkhsnet
