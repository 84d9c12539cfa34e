#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/math/lane_fft.hpp"

namespace rkhsnet {

/// Welch's estimate of a spectrum's shape, over any number of signals: Hann segments that overlap by half. Each signal
/// loses its mean and counts with unit power, so that a quiet signal weighs as much as a loud one. Only its
/// constructor and `power` allocate.
class MeanSpectrum {
 public:
  /// `segment` is a power of two, at least 4.
  explicit MeanSpectrum(Index segment) {
    require(segment >= 4 && std::has_single_bit(to_size(segment)), "a segment must be a power of two from 4, not ",
            segment);
    sum_.resize(to_size(segment / 2 + 1));
    taper_.resize(to_size(segment));
    fft_.prepare(segment, lanes);
    for (Index i = 0; i < segment; ++i) {
      taper_[to_size(i)] =
          std::pow(std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(segment)), 2);
    }
  }

  /// Adds a signal whose samples lie `stride` apart. A flat one, or one shorter than a segment, adds nothing.
  template <Real T>
  void add(const T* signal, Index length, Index stride = 1) {
    const Index segment = std::ssize(taper_);
    if (length < segment) return;
    const auto from_first = [&](Index i) {
      return static_cast<double>(signal[i * stride]) - static_cast<double>(*signal);
    };
    double mean = 0;
    double power = 0;
    for (Index i = 0; i < length; ++i) mean += from_first(i);
    mean /= static_cast<double>(length);
    for (Index i = 0; i < length; ++i) power += (from_first(i) - mean) * (from_first(i) - mean);
    if (!std::isfinite(power) || power == 0) return;
    const double taper_energy = 0.375 * static_cast<double>(segment);
    const double scale = static_cast<double>(length) / (power * taper_energy);

    // Two segments share a complex transform. Their powers add up to the mean of its power at k and at -k.
    for (Index start = 0; start + segment <= length;) {
      fft_.clear(0, segment);
      for (Index slot = 0; slot < 2 * lanes && start + segment <= length; ++slot, start += segment / 2, ++segments_) {
        double* to = (slot < lanes ? fft_.real() : fft_.imaginary()) + slot % lanes;
        for (Index i = 0; i < segment; ++i) to[i * lanes] = (from_first(start + i) - mean) * taper_[to_size(i)];
      }
      fft_.forward();
      for (Index k = 0; k < segment; ++k) {
        double sum = 0;
        for (Index i = k * lanes; i < (k + 1) * lanes; ++i)
          sum += fft_.real()[i] * fft_.real()[i] + fft_.imaginary()[i] * fft_.imaginary()[i];
        sum_[to_size(std::min(k, segment - k))] += (k == 0 || 2 * k == segment ? 1 : 0.5) * scale * sum;
      }
    }
  }

  void clear() {
    for (double& bin : sum_) bin = 0;
    segments_ = 0;
  }

  /// Whether it is as even as that of white noise, which fails this less than once in a million. It takes 8 segments.
  [[nodiscard]] bool white() const {
    const auto count = static_cast<double>(segments_);
    double squares = 0;
    for (const double bin : sum_) squares += (bin / count - 1) * (bin / count - 1);
    return segments_ >= 8 && squares / static_cast<double>(sum_.size()) * count < 3;  // For noise, 1.1 ± 0.25.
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
  static constexpr Index lanes = 8;

  std::vector<double> taper_;
  std::vector<double> sum_;
  Index segments_ = 0;
  LaneFft<double> fft_;
};

}  // namespace rkhsnet
