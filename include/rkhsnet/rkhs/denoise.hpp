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

/// Removes white noise with the smoother that fits the signal, and keeps its mean.
///
/// A sharp impact is as white as the noise, and may be what the signal is about. So a sample stays as it was where the
/// smoother would move it further than the largest of so many Gaussian values is likely to be.
template <Real T>
Denoised<T> denoise(std::vector<T> signal) {
  Denoised<T> result{.smoother = fit_smoother<T>(signal)};
  if (!result.smoother) return {std::move(signal)};
  const auto mean = static_cast<T>(level_of<T>(signal).mean);
  as_array(std::span(signal)) -= mean;
  result.samples = result.smoother->apply(signal);

  Random random;
  std::vector<double> moves(4096);
  for (double& move : moves) {
    const std::size_t at = to_size(random.below(std::ssize(signal)));
    move = std::abs(signal[at] - result.samples[at]);
  }
  std::ranges::sort(moves);
  const double deviation = moves[moves.size() / 2] / 0.6745;
  const double most = deviation * (1 + std::sqrt(2 * std::log(static_cast<double>(signal.size()))));
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const bool spike = std::abs(signal[i] - result.samples[i]) > most;
    result.spikes += spike ? 1 : 0;
    result.samples[i] = mean + (spike ? signal[i] : result.samples[i]);
  }
  return result;
}

}  // namespace rkhsnet
