#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/random.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

/// The SNR at which nothing is added.
inline constexpr double no_noise = HUGE_VAL;

inline void require_snr(double snr) {
  require(std::abs(snr) <= 300 || snr == no_noise, "the SNR must be from -300 to 300 dB, not ", snr);
}

/// The signal plus white Gaussian noise, at exactly this ratio of powers in dB. The signal's power is taken about its
/// mean, so that an offset such as gravity does not count as signal.
inline std::vector<double> add_noise(std::span<const double> signal, double snr, Random& random) {
  require_snr(snr);
  std::vector<double> noisy(signal.size());
  for (double& sample : noisy) sample = random.normal();
  const double drawn = level_of<double>(noisy).rms();
  const double gain = level_of(signal).deviation * std::pow(10, -snr / 20) / drawn;
  for (std::size_t i = 0; i < signal.size(); ++i) noisy[i] = signal[i] + gain * noisy[i];
  return noisy;
}

}  // namespace rkhsnet
