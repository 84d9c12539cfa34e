#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <type_traits>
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
    chunk_.resize(to_size((2 * lanes + 1) * segment / 2));
    powers_.resize(to_size(segment * lanes));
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
    const auto origin = static_cast<double>(*signal);
    const Index room = std::ssize(chunk_);
    double sum = 0;
    for (Index start = 0; start < length; start += room)
      sum += sum_of(chunk_.data(), load(signal + start * stride, length - start, stride, origin));
    const double mean = origin + sum / static_cast<double>(length);

    double energy = 0;
    Index added = 0;
    std::ranges::fill(powers_, 0);
    for (Index start = 0, step = lanes * segment; start < length; start += step) {
      const Index count = load(signal + start * stride, length - start, stride, mean);
      energy += sum_over<double>(std::min(count, step),
                                 [x = chunk_.data()]<class P>(Index i) { return P::load(x + i) * P::load(x + i); });
      const Index whole = std::max<Index>(2 * count / segment - 1, 0);
      if (whole > 0) add_powers(whole);
      added += whole;
    }
    if (!std::isfinite(energy) || energy == 0) return;
    segments_ += added;
    const double taper_energy = 0.375 * static_cast<double>(segment);
    const double scale = static_cast<double>(length) / (energy * taper_energy);
    for (Index k = 0; k < segment; ++k)
      sum_[to_size(std::min(k, segment - k))] +=
          (k == 0 || 2 * k == segment ? 1 : 0.5) * scale * sum_of(&powers_[to_size(k * lanes)], lanes);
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

  /// Fills the chunk from as many of `count` samples as it holds, and returns how many.
  template <Real T>
  Index load(const T* signal, Index count, Index stride, double offset) {
    count = std::min(count, std::ssize(chunk_));
    if constexpr (std::is_same_v<T, double>) {
      if (stride == 1) {
        for_each_pack<double>(
            count, [=, to = chunk_.data()]<class P>(Index i) { (P::load(signal + i) - P::all(offset)).store(to + i); });
        return count;
      }
    }
    for (Index i = 0; i < count; ++i) chunk_[to_size(i)] = static_cast<double>(signal[i * stride]) - offset;
    return count;
  }

  /// Of the chunk's first segments. Two of them share a complex transform, and their powers add up to the mean of its
  /// power at k and at -k.
  void add_powers(Index count) {
    const Index segment = std::ssize(taper_);
    if (count < 2 * lanes) fft_.clear(0, segment);
    for (Index first = 0; first < count; first += lanes) {
      double* to = first == 0 ? fft_.real() : fft_.imaginary();
      detail::transpose(chunk_.data() + first * segment / 2, segment / 2, std::min(count - first, lanes), segment, to,
                        lanes);
      for_each_pack<double>(lanes, [=, taper = taper_.data()]<class P>(Index lane) {
        for (Index i = 0; i < segment; ++i)
          (P::load(to + i * lanes + lane) * P::all(taper[i])).store(to + i * lanes + lane);
      });
    }
    fft_.forward();
    for_each_pack<double>(
        segment * lanes, [re = fft_.real(), im = fft_.imaginary(), to = powers_.data()]<class P>(Index i) {
          (P::load(to + i) + P::load(re + i) * P::load(re + i) + P::load(im + i) * P::load(im + i)).store(to + i);
        });
  }

  std::vector<double> chunk_;   // Of the signal: as many segments as one transform takes.
  std::vector<double> powers_;  // Of one signal, as [bin][lane].
  std::vector<double> taper_;
  std::vector<double> sum_;
  Index segments_ = 0;
  LaneFft<double> fft_;
};

}  // namespace rkhsnet
