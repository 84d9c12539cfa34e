#pragma once

#include <algorithm>

#include "rkhsnet/math/lane_fft.hpp"

namespace rkhsnet {

/// Copies [time][window] values, each window less its mean, to wherever `to(time)` points.
template <Real T, class Target>
void remove_means(const T* values, Index length, Index batch, Index windows, Target to) {
  for_each_pack<T>(windows, [=]<class P>(Index lane) {
    const P origin = P::load(values + lane);  // So that a flat signal gives exactly 0.
    P sum = P::all(0);
    for (Index t = 0; t < length; ++t) sum = sum + (P::load(values + t * batch + lane) - origin);
    const P mean = sum / P::all(static_cast<T>(length));
    for (Index t = 0; t < length; ++t) (P::load(values + t * batch + lane) - origin - mean).store(to(t) + lane);
  });
}

template <Real T>
void remove_means(const T* values, Index length, Index batch, T* to) {
  remove_means(values, length, batch, batch, [=](Index t) { return to + t * batch; });
}

/// The transform of each signal of a batch, less its mean and padded with zeros, and the way back for a gradient.
template <Real T>
class BatchSpectrum {
 public:
  /// Bins 0 to size/2 of `length` samples, as [bin][window]. The even and the odd samples are the two parts of a
  /// transform Z of half the size, so that 2X(k) = (Z(k) + Z*(-k)) - i exp(-2πik / size) (Z(k) - Z*(-k)).
  void compute(const T* samples, Index length, Index size, Index batch, Threads& threads) {
    length_ = length;
    size_ = size;
    batch_ = batch;
    parts_.reserve(3 * part());
    const Index half = size / 2;
    blocks_.run(half, batch, 1, threads, [&](LaneFft<T>& fft, Index /*turn*/, Index first, Index lanes) {
      fft.clear(length / 2, half);
      remove_means(samples + first, length, batch, lanes, [=, re = fft.real(), im = fft.imaginary()](Index t) {
        return (t % 2 == 0 ? re : im) + t / 2 * lanes;
      });
      fft.forward();
      for_each_pack<T>(lanes, [=, &fft, re = fft.real(), im = fft.imaginary(), to = parts_.data() + first,
                               gap = part()]<class P>(Index i) {
        for (Index k = 0; k <= half; ++k) {
          const Index own = (k & (half - 1)) * lanes + i;
          const Index mirror = (-k & (half - 1)) * lanes + i;
          const P odd_re = P::load(im + own) + P::load(im + mirror);
          const P odd_im = P::load(re + mirror) - P::load(re + own);
          const P c = P::all(fft.half_turn(k)[0]);
          const P s = P::all(fft.half_turn(k)[1]);
          const P a = P::all(0.5) * (P::load(re + own) + P::load(re + mirror) + odd_re * c - odd_im * s);
          const P b = P::all(0.5) * (P::load(im + own) - P::load(im + mirror) + odd_re * s + odd_im * c);
          a.store(to + k * batch + i);
          b.store(to + gap + k * batch + i);
          (a * a + b * b).store(to + 2 * gap + k * batch + i);
        }
      });
    });
  }

  [[nodiscard]] Index values() const { return (size_ / 2 + 1) * batch_; }
  [[nodiscard]] const T* real() const { return parts_.data(); }
  [[nodiscard]] const T* imaginary() const { return real() + part(); }
  [[nodiscard]] const T* power() const { return real() + 2 * part(); }

  /// Divides each bin by its magnitude, so that only the phases are left. `power` stays as it was.
  void whiten() {
    for_each_pack<T>(values(), [re = parts_.data(), gap = part()]<class P>(Index i) {
      const P scale = P::all(1) / sqrt(P::load(re + 2 * gap + i) + P::all(least_power));
      for (T* value : {re + i, re + gap + i}) (P::load(value) * scale).store(value);
    });
    std::fill_n(parts_.data(), batch_, T{0});  // All that is left of the mean is rounding.
  }

  /// Takes the gradient back through `whiten`.
  void unwhiten_gradient() {
    T* re = gradient_.real();
    T* im = gradient_.imaginary();
    gradient_.clear(0, 1);
    for (Index i = batch_; i < values(); ++i) {
      const T along = re[i] * real()[i] + im[i] * imaginary()[i];
      const T scale = 1 / std::sqrt(power()[i] + least_power);
      re[i] = scale * (re[i] - along * real()[i]);
      im[i] = scale * (im[i] - along * imaginary()[i]);
    }
  }

  static constexpr T least_power = static_cast<T>(1e-8);  ///< Is added to each power before `whiten` divides.

  /// Zeros, to which the caller adds dJ/d(real) and dJ/d(imaginary).
  LaneFft<T>& start_gradient() {
    gradient_.prepare(size_, batch_);
    gradient_.clear(0, size_);
    return gradient_;
  }

  /// Writes dJ/d(samples).
  void finish_gradient(T* gradient) {
    gradient_.inverse();
    remove_means(gradient_.real(), length_, batch_, gradient);
  }

 private:
  [[nodiscard]] Index part() const { return spread_stride<T>(values()); }

  LaneBlocks<T> blocks_;
  LaneFft<T> gradient_;
  Buffer<T> parts_;
  Index length_ = 0;
  Index size_ = 0;
  Index batch_ = 0;
};

}  // namespace rkhsnet
