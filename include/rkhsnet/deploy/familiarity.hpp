#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "rkhsnet/core/tensor.hpp"
#include "rkhsnet/diagnosis/data/band_levels.hpp"

namespace rkhsnet {

/// What the training windows looked like: each class as a Gaussian over the levels of some broad bands, with one
/// covariance for all. It is apart from the network, which learns to ignore whatever does not tell its classes apart.
struct Familiarity {
  Index bands = 0;                 ///< In each channel. With 0, nothing is known.
  std::vector<float> whitening{};  ///< [level][level]
  std::vector<float>
      centres{};         ///< [centre][level], whitened. One for each class, and for each recording of further training.
  double threshold = 1;  ///< Of the distance.

  /// One caller's memory. After its first use, nothing here allocates.
  struct Scratch {
    RealFft<> fft;
    std::vector<double> levels;
    std::vector<double> sums;
  };

  void validate(Index channels) const {
    const std::size_t levels = to_size(bands * channels);
    require(whitening.size() == levels * levels && threshold > 0 &&
                (levels == 0 ? centres.empty() : !centres.empty() && centres.size() % levels == 0),
            "the familiarity does not fit the model");
    require(as_array(std::span(whitening)).allFinite() && as_array(std::span(centres)).allFinite() &&
                std::isfinite(threshold),
            "the familiarity is not finite");
  }

  /// Of one scaled window, channel by channel. They lie in the scratch memory.
  template <Real T>
  const std::vector<double>& levels(const Tensor<T>& windows, Index window, Scratch& scratch) const {
    scratch.levels.resize(to_size(windows.shape().channels * bands));
    for (Index c = 0; c < windows.shape().channels; ++c) {
      band_levels(std::span(&windows(window, c), to_size(windows.shape().length)), scratch.fft,
                  std::span(scratch.levels).subspan(to_size(c * bands), to_size(bands)));
    }
    return scratch.levels;
  }

  [[nodiscard]] double whitened(std::span<const double> levels, std::size_t i) const {
    return (as_array(std::span(whitening).subspan(i * levels.size(), levels.size())).cast<double>() * as_array(levels))
        .sum();
  }

  /// The squared Mahalanobis distance to the nearest centre, for each level. It is near 1 for a training window.
  double distance(std::span<const double> levels, Scratch& scratch) const {
    const std::size_t size = levels.size();
    scratch.sums.assign(centres.size() / size, 0);
    for (std::size_t i = 0; i < size; ++i) {
      const double own = whitened(levels, i);
      for (std::size_t c = 0; c < scratch.sums.size(); ++c)
        scratch.sums[c] += std::pow(own - double{centres[c * size + i]}, 2);
    }
    return std::ranges::min(scratch.sums) / static_cast<double>(size);
  }

  /// The distance of one scaled window over the threshold, if anything is known.
  template <Real T>
  std::optional<double> novelty(const Tensor<T>& windows, Index window, Scratch& scratch) const {
    if (bands == 0) return std::nullopt;
    return distance(levels(windows, window, scratch), scratch) / threshold;
  }
};

}  // namespace rkhsnet
