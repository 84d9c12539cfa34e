#pragma once

#include <cmath>
#include <span>
#include <type_traits>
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
template <Real T = double>
std::vector<T> add_noise(std::span<const std::type_identity_t<T>> signal, double snr, Random& random) {
  require_snr(snr);
  std::vector<T> noisy(signal.size());
  for (T& sample : noisy) sample = static_cast<T>(random.normal());
  const double drawn = level_of<T>(noisy).rms();
  const double gain = level_of(signal).deviation * std::pow(10, -snr / 20) / drawn;
  for (std::size_t i = 0; i < signal.size(); ++i) noisy[i] = signal[i] + static_cast<T>(gain) * noisy[i];
  return noisy;
}

}  // namespace rkhsnet
