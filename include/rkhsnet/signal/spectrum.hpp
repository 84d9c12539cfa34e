#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/fft.hpp"

namespace rkhsnet {

/// Welch's estimate of a spectrum's shape, over any number of signals: Hann segments that overlap by half. Each signal
/// loses its mean and counts with unit power, so that a quiet signal weighs as much as a loud one.
class MeanSpectrum {
 public:
  /// `segment` is a power of two, at least 4.
  explicit MeanSpectrum(Index segment) {
    require(segment >= 4 && std::has_single_bit(to_size(segment)), "a segment must be a power of two from 4, not ",
            segment);
    sum_.resize(to_size(segment / 2 + 1));
    for (Index i = 0; i < segment; ++i) {
      taper_.push_back(std::pow(std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(segment)), 2));
    }
  }

  /// Adds a signal whose samples lie `stride` apart. A flat one, or one shorter than a segment, adds nothing.
  template <Real T>
  void add(const T* signal, Index length, Index stride = 1) {
    const Index segment = std::ssize(taper_);
    if (length < segment) return;
    const auto samples =
        Eigen::Map<const Eigen::ArrayX<T>, 0, Eigen::InnerStride<>>(signal, length, Eigen::InnerStride<>(stride))
            .template cast<double>();
    const double mean = samples.mean();
    const double power = (samples - mean).square().mean();
    if (!std::isfinite(power) || samples.minCoeff() == samples.maxCoeff()) return;
    const double taper_energy = 0.375 * static_cast<double>(segment);
    for (Index start = 0; start + segment <= length; start += segment / 2) {
      const std::span<double> input = fft_.input(segment);
      for (Index i = 0; i < segment; ++i) input[to_size(i)] = (samples[start + i] - mean) * taper_[to_size(i)];
      const auto bins = fft_.transform();
      for (std::size_t bin = 0; bin < sum_.size(); ++bin) sum_[bin] += std::norm(bins[bin]) / (power * taper_energy);
      ++segments_;
    }
  }

  void clear() {
    std::ranges::fill(sum_, 0);
    segments_ = 0;
  }

  /// Whether it is as even as that of white noise, which fails this less than once in a million. It takes 8 segments.
  [[nodiscard]] bool white() const {
    const auto count = static_cast<double>(segments_);
    return segments_ >= 8 &&
           (as_array(std::span(sum_)) / count - 1).square().mean() * count < 3;  // For noise, 1.1 ± 0.25.
  }

  /// How many segments have been averaged.
  [[nodiscard]] Index segments() const { return segments_; }

  /// Bin k lies at k/segment cycles a sample, up to 0.5. White noise gives 1 in every bin.
  [[nodiscard]] std::vector<double> power() const {
    std::vector<double> mean = sum_;
    for (double& bin : mean) bin /= static_cast<double>(std::max<Index>(segments_, 1));
    return mean;
  }

 private:
  std::vector<double> taper_;
  std::vector<double> sum_;
  Index segments_ = 0;
  RealFft fft_;
};

}  // namespace rkhsnet
