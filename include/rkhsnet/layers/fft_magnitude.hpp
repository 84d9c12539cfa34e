#pragma once

#include <cmath>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct FftMagnitudeOptions {
  bool two_sided = false;  ///< All n bins, of which the upper half mirrors the lower.

  void fields(auto& field) { field("two_sided", two_sided); }
};

/// |FFT(x)| / √length of each channel, from zero to half the rate, with no taper. The input is padded with zeros to the
/// next size n that is four times a product of 2, 3 and 5, and the output has n/2 + 1 bins.
template <Real T>
class FftMagnitude final : public Layer<T> {
 public:
  static constexpr std::string_view type = "fft_magnitude";
  using Options = FftMagnitudeOptions;

  FftMagnitude(const Options& options, Builder<T>& builder)
      : scale_(1 / std::sqrt(static_cast<double>(builder.input().length))), two_sided_(options.two_sided) {}

  [[nodiscard]] Shape output_shape(Shape input) const override {
    const Index size = RealFft<>::size_for(input.length);
    return {input.channels, two_sided_ ? size : size / 2 + 1};
  }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& fft = context.template state<RealFft<>>();
    for_each_signal(x, [&](Index window, Index channel) {
      const auto bins = fft.transform(&x(window, channel), x.shape().length, x.batch());
      for (Index k = 0; k < std::ssize(bins); ++k)
        y(window, channel, k) = static_cast<T>(scale_ * std::sqrt(std::norm(bins[to_size(k)])));
      for (Index k = std::ssize(bins); k < y.shape().length; ++k)
        y(window, channel, k) = y(window, channel, y.shape().length - k);
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& fft = context.template state<RealFft<>>();
    for_each_signal(x, [&](Index window, Index channel) {
      const auto bins = fft.transform(&x(window, channel), x.shape().length, x.batch());
      for (Index k = 0; k < std::ssize(bins); ++k) {
        const double size = std::sqrt(std::norm(bins[to_size(k)]));
        const bool mirrored = two_sided_ && k > 0 && k + 1 < std::ssize(bins);
        const double slope = dy(window, channel, k) + (mirrored ? dy(window, channel, dy.shape().length - k) : 0);
        bins[to_size(k)] *= size > 0 ? scale_ * slope / size : 0;
      }
      const auto gradient = fft.gradient();
      for (Index t = 0; t < x.shape().length; ++t) dx(window, channel, t) = static_cast<T>(gradient[to_size(t)]);
    });
  }

 private:
  double scale_;
  bool two_sided_;
};

}  // namespace rkhsnet
