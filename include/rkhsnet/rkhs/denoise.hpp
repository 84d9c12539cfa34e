#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/core/random.hpp"
#include "rkhsnet/rkhs/kernel_fit.hpp"

namespace rkhsnet {

template <Real T>
struct Denoised {
  std::vector<T> samples{};
  std::optional<Smoother> smoother{};  ///< None if nothing stands above white noise. The samples are then as they were.
  Index spikes = 0;                    ///< The samples that were kept as they were, since no noise is that large.
};

namespace detail {

/// A sharp impact is as white as the noise, and may be what the signal is about. So a sample stays as it was where
/// smoothing would move it further than the largest of so many Gaussian values is likely to be. Returns their count.
template <Real T>
Index keep_spikes(std::span<const T> signal, std::span<T> smoothed) {
  Random random;
  std::vector<double> moves(4096);
  for (double& move : moves) {
    const std::size_t at = to_size(random.below(std::ssize(signal)));
    move = std::abs(signal[at] - smoothed[at]);
  }
  std::ranges::sort(moves);
  const double deviation = moves[moves.size() / 2] / 0.6745;
  const double most = deviation * (1 + std::sqrt(2 * std::log(static_cast<double>(signal.size()))));
  Index spikes = 0;
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const bool spike = std::abs(signal[i] - smoothed[i]) > most;
    spikes += spike ? 1 : 0;
    smoothed[i] = spike ? signal[i] : smoothed[i];
  }
  return spikes;
}

}  // namespace detail

/// Keeps the signal's mean. Unless a smoother is given, it removes white noise with the one that fits, but for spikes.
template <Real T>
Denoised<T> denoise(std::vector<T> signal, const std::optional<Smoother>& given = {}) {
  Denoised<T> result{.smoother = given ? given : fit_smoother<T>(signal)};
  if (!result.smoother) return {std::move(signal)};
  const auto mean = static_cast<T>(level_of<T>(signal).mean);
  as_array(std::span(signal)) -= mean;
  result.samples = result.smoother->apply(signal);
  if (!given) result.spikes = detail::keep_spikes<T>(signal, result.samples);
  as_array(std::span(result.samples)) += mean;
  return result;
}

}  // namespace rkhsnet
