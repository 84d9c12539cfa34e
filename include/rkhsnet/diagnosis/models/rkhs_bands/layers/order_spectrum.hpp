#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"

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
      : options_(options), length_(builder.input().length), size_(2 * LaneFft<T>::size_for(length_)) {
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
    for (Index window = 0; window < x.batch(); ++window)
      state.triangles.reserve(x.batch())[window] = triangles_of(window, context);
    const detail::SignalMap<T> signals(x, x.shape().channels, context.scratch(), 128);
    prepare_each(state.ffts, signals.threads(), size_);
    signals.forward(y, [&](const T* signal, T* to, Index window, Index thread) {
      RealFft<T>& fft = state.ffts[to_size(thread)];
      fft.transform_centred(signal, length_);
      const Triangles triangles = state.triangles.data()[window];
      if (2 * triangles.reach < 8) return add_up<Pack<T, 4>>(triangles, fft.power().data(), to);
      add_up<Pack<T>>(triangles, fft.power().data(), to);
    });
    if (options_.logarithm) {
      y.array() = (y.array() + least).log();
    } else if (options_.as_features) {
      y.array() = (y.array() + least).sqrt();
    }
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    if (!context.needs_input_gradient()) return;
    auto& state = context.template state<State>();
    const Batch<T> by_mean(state.by_mean.reserve(y.size()), y.shape(), y.batch());
    by_mean.array() = dy.array();
    if (options_.logarithm) {
      by_mean.array() *= (-y.array()).exp();
    } else if (options_.as_features) {
      by_mean.array() /= 2 * y.array();
    }
    const auto propagate = [&](const T* signal, const T* by_bin, T* by_sample, Index window) {
      RealFft<T>& fft = state.ffts.front();
      fft.transform_centred(signal, length_);
      ArrayView<T> by_power = fft.power();
      by_power.setZero();
      for (Index bin = 0; bin < options_.bins; ++bin)
        for_each_weight(state.triangles.data()[window], bin,
                        [&](Index k, T weight) { by_power[k] += weight * by_bin[bin]; });
      fft.real() *= 2 * by_power;
      fft.imaginary() *= 2 * by_power;
      fft.gradient_centred(by_sample, length_);
    };
    detail::SignalMap<T>(x, x.shape().channels, context.scratch()).backward(by_mean, dx, propagate);
  }

  static constexpr T least = static_cast<T>(1e-12);  ///< Is added under the square root or the logarithm.

 private:
  /// One window's bins, in ordinates of the periodogram.
  struct Triangles {
    double spacing, reach;
    T slope, height;

    [[nodiscard]] double centre(Index bin) const { return static_cast<double>(bin + 1) * spacing; }

    template <class P>
    [[nodiscard]] P weight(P distance) const {
      return max(P::all(height) - P::all(height * slope) * abs(distance), P::all(0));
    }
  };

  struct State {
    std::vector<RealFft<T>> ffts;
    Buffer<Triangles> triangles;
    Buffer<T> by_mean;
  };

  [[nodiscard]] Triangles triangles_of(Index window, const Context<T>& context) const {
    const auto length = static_cast<double>(length_);
    const auto size = static_cast<double>(size_);
    const double rpm = options_.rpm ? static_cast<double>(context.fact("rpm")[to_size(window)]) : 0;
    const double speed = rpm == 0 ? 1 : rpm / *options_.rpm;
    require(speed >= 0.01 && speed <= 100, "the rpm must be within a factor of 100 of ", options_.rpm.value_or(0));
    const double spacing = speed * options_.highest * size / static_cast<double>(options_.bins);
    const double reach = std::max(spacing, size / length);
    return {spacing, reach, static_cast<T>(1 / reach), static_cast<T>(1 / (reach * length))};
  }

  /// A triangle that is not mirrored takes whole registers of ordinates.
  template <class P>
  [[gnu::flatten]] void add_up(Triangles triangles, const T* power, T* y) const {
    const auto count = static_cast<Index>(std::ceil(2 * triangles.reach));
    for (Index bin = 0; bin < options_.bins; ++bin) {
      const double centre = triangles.centre(bin);
      const Index first = static_cast<Index>(centre - triangles.reach) + 1;
      if (centre < triangles.reach || first + count > size_ / 2) {
        y[bin] = 0;
        for_each_weight(triangles, bin, [&](Index k, T weight) { y[bin] += weight * power[k]; });
        continue;
      }
      P distance = P::counting(static_cast<T>(static_cast<double>(first) - centre));
      P sum = triangles.weight(distance) * P::load(power + first);
      for (Index i = P::size; i < count; i += P::size) {
        distance = distance + P::all(P::size);
        sum = multiply_add(triangles.weight(distance), P::load(power + first + i), sum);
      }
      y[bin] = sum.sum();
    }
  }

  /// Calls work(ordinate, weight).
  template <class Work>
  void for_each_weight(Triangles triangles, Index bin, Work work) const {
    const double centre = triangles.centre(bin);
    const Index first = static_cast<Index>(centre - triangles.reach + static_cast<double>(size_)) - size_ + 1;
    const auto last = static_cast<Index>(centre + triangles.reach);
    auto distance = static_cast<T>(static_cast<double>(first) - centre);
    for (Index k = first; k <= last; ++k, distance += 1) {
      const Index turn = k & (size_ - 1);
      work(std::min(turn, size_ - turn), triangles.weight(Pack<T, 1>{distance}).raw);
    }
  }

  Options options_;
  Index length_;
  Index size_;
};

}  // namespace rkhsnet
