#pragma once

#include <bit>
#include <complex>
#include <span>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet::detail {

/// The transform of real samples, padded with zeros to a power of two: Eigen's FFT is quadratic at prime lengths.
/// After its first use at a size it allocates nothing.
class RealFft {
 public:
  /// Zeros, at least `count` of them, to be filled with samples before `transform`.
  std::span<double> input(Index count) {
    samples_.assign(std::bit_ceil(to_size(std::max<Index>(count, 4))), 0.0);
    return samples_;
  }

  /// Bins 0 to n/2. Bin k lies at k/n cycles a sample.
  std::span<const std::complex<double>> transform() {
    bins_.resize(samples_.size() / 2 + 1);
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    fft_.fwd(bins_.data(), samples_.data(), std::ssize(samples_));
    return bins_;
  }

 private:
  Eigen::FFT<double> fft_;
  std::vector<double> samples_;
  std::vector<std::complex<double>> bins_;
};

}  // namespace rkhsnet::detail
