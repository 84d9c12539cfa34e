#pragma once

#include <cmath>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"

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
      : length_(builder.input().length),
        size_(RealFft<>::size_for(length_)),
        scale_(1 / std::sqrt(static_cast<double>(length_))),
        two_sided_(options.two_sided) {}

  [[nodiscard]] Shape output_shape(Shape input) const override {
    return {input.channels, two_sided_ ? size_ : size_ / 2 + 1};
  }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& ffts = context.template state<std::vector<RealFft<>>>();
    const detail::SignalMap<T> signals(x, x.shape().channels, context.scratch(), 128);
    prepare_each(ffts, signals.threads(), size_);
    signals.forward(y, [&](const T* signal, T* to, Index /*window*/, Index thread) {
      RealFft<>& fft = ffts[to_size(thread)];
      take_magnitudes(signal, fft);
      ArrayView<T>(to, fft.bins()) = (scale_ * fft.power()).template cast<T>();
      if (two_sided_) std::reverse_copy(to + 1, to + size_ / 2, to + fft.bins());
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    RealFft<>& fft = context.template state<std::vector<RealFft<>>>().front();
    const auto propagate = [&](const T* signal, const T* by_bin, T* by_sample, Index /*window*/) {
      take_magnitudes(signal, fft);
      for (Index k = 0; k < fft.bins(); ++k) {
        const double slope = by_bin[k] + (two_sided_ && k > 0 && 2 * k < size_ ? by_bin[size_ - k] : 0);
        const double factor = fft.power()[k] > 0 ? scale_ * slope / fft.power()[k] : 0;
        fft.real()[k] *= factor;
        fft.imaginary()[k] *= factor;
      }
      fft.gradient(by_sample, length_);
    };
    detail::SignalMap<T>(x, x.shape().channels, context.scratch()).backward(dy, dx, propagate);
  }

 private:
  /// They take the place of the powers.
  void take_magnitudes(const T* signal, RealFft<>& fft) const {
    fft.transform(signal, length_);
    fft.power() = fft.power().sqrt();
  }

  Index length_;
  Index size_;
  double scale_;
  bool two_sided_;
};

}  // namespace rkhsnet
