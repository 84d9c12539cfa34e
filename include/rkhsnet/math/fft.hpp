#pragma once

#include <algorithm>
#include <complex>
#include <span>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// The transform of real samples. After its first use at a size it allocates nothing.
template <Real W = double>
class RealFft {
 public:
  /// The least size from `count` that is four times a product of 2, 3 and 5. Eigen's FFT is quadratic in any other
  /// prime factor, so signals are padded with zeros to this.
  static Index size_for(Index count) {
    for (Index quarter = std::max<Index>(divide_up(count, 4), 1);; ++quarter) {
      Index rest = quarter;
      for (const Index prime : {2, 3, 5}) {
        while (rest % prime == 0) rest /= prime;
      }
      if (rest == 1) return 4 * quarter;
    }
  }

  /// size_for(count) zeros, to be filled with samples before `transform`.
  std::span<W> input(Index count) {
    samples_.assign(to_size(size_for(count)), 0);
    return samples_;
  }

  /// Bins 0 to n/2. Bin k lies at k/n cycles a sample.
  std::span<std::complex<W>> transform() {
    bins_.resize(samples_.size() / 2 + 1);
    fft_.SetFlag(Eigen::FFT<W>::HalfSpectrum);
    fft_.SetFlag(Eigen::FFT<W>::Unscaled);
    fft_.fwd(bins_.data(), samples_.data(), std::ssize(samples_));
    return bins_;
  }

  /// The transform of `count` samples that lie `stride` apart, less `offset`.
  template <Real T>
  std::span<std::complex<W>> transform(const T* signal, Index count, Index stride, W offset = 0) {
    const std::span<W> samples = input(count);
    for (Index i = 0; i < count; ++i) samples[to_size(i)] = static_cast<W>(signal[i * stride]) - offset;
    return transform();
  }

  /// Once the caller has overwritten each bin with dJ/d(real) + i·dJ/d(imaginary): dJ/d(sample).
  std::span<const W> gradient() {
    // The inverse of a real transform counts every inner bin twice.
    for (std::complex<W>& bin : bins_) bin /= 2;
    bins_.front() = 2 * bins_.front().real();
    bins_.back() = 2 * bins_.back().real();
    fft_.inv(samples_.data(), bins_.data(), std::ssize(samples_));
    return samples_;
  }

 private:
  Eigen::FFT<W> fft_;
  std::vector<W> samples_;
  std::vector<std::complex<W>> bins_;
};

}  // namespace rkhsnet
