#pragma once

#include <algorithm>
#include <vector>

#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/lane_fft.hpp"

namespace rkhsnet {

/// The transform of one real signal, and the way back for a gradient. Once prepared for a size, it allocates nothing.
///
/// The even and the odd samples are the two parts of a transform Z of half the size, so that
///
///     2X(k) = (Z(k) + Z*(-k)) - i exp(-2πik / size) (Z(k) - Z*(-k))
template <Real W = double>
class RealFft {
 public:
  /// The least size from `count` that is four times a product of 2, 3 and 5.
  static Index size_for(Index count) {
    for (Index quarter = std::max<Index>(divide_up(count, 4), 1);; ++quarter) {
      Index rest = quarter;
      for (const Index prime : {2, 3, 5}) {
        while (rest % prime == 0) rest /= prime;
      }
      if (rest == 1) return 4 * quarter;
    }
  }

  /// `size` is one that `size_for` gives.
  RealFft& prepare(Index size) {
    if (size == 2 * half_) return *this;
    half_ = size / 2;
    part_ = spread_stride<W>(half_ + Pack<W>::size);
    std::fill_n(parts_.reserve(4 * part_ + 2), 3 * part_, W{0});
    detail::fill_roots(1 / static_cast<double>(size), half_ / 2 + 1, cosines(), cosines() + half_ / 2 + 1);
    fft_.prepare(half_, 1);
    return *this;
  }

  /// Of `count` samples, padded with zeros.
  template <Real T>
  void transform(const T* signal, Index count) {
    transform_less(signal, count, 0, 0);
  }

  /// The same for the samples less their mean. A flat signal gives exactly 0.
  template <Real T>
  void transform_centred(const T* signal, Index count) {
    const double sum = sum_over<T>(count, [signal]<class P>(Index i) { return P::load(signal + i) - P::all(*signal); });
    transform_less(signal, count, static_cast<W>(*signal), static_cast<W>(sum / static_cast<double>(count)));
  }

  /// Bins 0 to size/2, each part followed by zeros for the rest of a register. Bin k lies at k/size cycles a sample.
  [[nodiscard]] Index bins() const { return half_ + 1; }
  [[nodiscard]] ArrayView<W> real() { return {parts_.data(), bins()}; }
  [[nodiscard]] ArrayView<W> imaginary() { return {parts_.data() + part_, bins()}; }
  [[nodiscard]] ArrayView<W> power() { return {parts_.data() + 2 * part_, bins()}; }

  /// Once the caller has overwritten the two parts with dJ/d(real) and dJ/d(imaginary): writes dJ/d(sample).
  template <Real T>
  void gradient(T* samples, Index count) {
    fft_.real()[0] = real()[0] + real()[half_];
    fft_.imaginary()[0] = real()[0] - real()[half_];
    combine(real().data(), imaginary().data(), fft_.real(), fft_.imaginary(), -1);
    fft_.inverse();
    const W* even = fft_.real();
    const W* odd = fft_.imaginary();
    for (Index i = 0; i < count / 2; ++i) {
      samples[2 * i] = static_cast<T>(even[i]);
      samples[2 * i + 1] = static_cast<T>(odd[i]);
    }
    if (count % 2 == 1) samples[count - 1] = static_cast<T>(even[count / 2]);
  }

  /// The same after `transform_centred`.
  void gradient_centred(W* samples, Index count) {
    gradient(samples, count);
    ArrayView<W>(samples, count) -= static_cast<W>(sum_of(samples, count) / static_cast<double>(count));
  }

  /// Multiplies each bin by its gain, and writes the first samples of the inverse transform.
  void filter(const Eigen::ArrayX<W>& gains, W* samples, Index count) {
    for (ArrayView<W> part : {real(), imaginary()}) part *= gains * (1 / static_cast<W>(half_));
    for (const Index end : {Index{0}, half_}) real()[end] /= 2;  // The inner bins count twice.
    gradient(samples, count);
  }

  /// The complex transform of half the size, which is free between calls.
  [[nodiscard]] LaneFft<W>& half() { return fft_; }

 private:
  [[nodiscard]] W* cosines() { return parts_.data() + 3 * part_; }

  template <Real T>
  void transform_less(const T* signal, Index count, W origin, W mean) {
    fft_.clear(count / 2, half_);
    deinterleave(signal, count, origin, mean, fft_.real(), fft_.imaginary());
    fft_.forward();
    real()[0] = fft_.real()[0] + fft_.imaginary()[0];
    real()[half_] = fft_.real()[0] - fft_.imaginary()[0];
    imaginary()[0] = imaginary()[half_] = 0;
    for (const Index k : {Index{0}, half_}) power()[k] = real()[k] * real()[k];
    combine(fft_.real(), fft_.imaginary(), real().data(), imaginary().data(), 1);
  }

  template <Real T>
  [[gnu::noinline]] static void deinterleave(const T* __restrict from, Index count, W origin, W mean,
                                             W* __restrict even, W* __restrict odd) {
    const auto at = [&](Index i) { return static_cast<W>(from[i]) - origin - mean; };
    Index i = 0;
    for (; 2 * (i + 16) <= count; i += 16) {  // At -O2, GCC vectorises only a loop of a fixed count.
      for (Index j = 0; j < 16; ++j) {
        even[i + j] = at(2 * (i + j));
        odd[i + j] = at(2 * (i + j) + 1);
      }
    }
    for (i *= 2; i < count; ++i) (i % 2 == 0 ? even : odd)[i / 2] = at(i);
  }

  /// The formula above for the inner bins, k and its mirror image together, with their powers. A `sign` of -1 gives its
  /// adjoint.
  void combine(const W* re, const W* im, W* to_re, W* to_im, W sign) {
    for_each_pack_overlapping<W>(half_ / 2,
                                 [=, roots = cosines(), powers = power().data(), half = half_]<class P>(Index i) {
                                   const Index k = i + 1;
                                   const Index mirror = half - k - (P::size - 1);
                                   const P mirror_re = P::load(re + mirror).reversed();
                                   const P mirror_im = P::load(im + mirror).reversed();
                                   const P sum_re = P::all(0.5) * (P::load(re + k) + mirror_re);
                                   const P sum_im = P::all(0.5) * (P::load(im + k) - mirror_im);
                                   const P gap_re = P::load(re + k) - mirror_re;
                                   const P gap_im = P::load(im + k) + mirror_im;
                                   const P c = P::all(sign / 2) * P::load(roots + k);
                                   const P s = P::all(0.5) * P::load(roots + half / 2 + 1 + k);
                                   const P turned_re = s * gap_re + c * gap_im;
                                   const P turned_im = s * gap_im - c * gap_re;
                                   const auto put = [=](Index bin, P a, P b) {
                                     a.store(to_re + bin);
                                     b.store(to_im + bin);
                                     (a * a + b * b).store(powers + bin);
                                   };
                                   put(k, sum_re + turned_re, sum_im + turned_im);
                                   put(mirror, (sum_re - turned_re).reversed(), (turned_im - sum_im).reversed());
                                 });
  }

  Index half_ = 0;
  Index part_ = 0;
  Buffer<W> parts_;  // The real parts, the imaginary ones, the powers, and the roots of unity.
  LaneFft<W> fft_;
};

/// Prepares one transform for each thread, so that none allocates when it first gets a job.
template <Real W>
void prepare_each(std::vector<RealFft<W>>& ffts, Index threads, Index size) {
  ffts.resize(std::max(ffts.size(), to_size(threads)));
  for (RealFft<W>& fft : ffts) fft.prepare(size);
}

}  // namespace rkhsnet
