#pragma once

#include <complex>
#include <numbers>
#include <span>
#include <vector>

namespace rkhsnet::test {

/// The amplitude of one frequency, by a plain Fourier sum under a Hann taper.
inline double amplitude_at(std::span<const double> signal, double frequency, double rate) {
  constexpr double turn = 2 * std::numbers::pi;
  const auto count = static_cast<double>(signal.size());
  std::complex<double> sum;
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const auto n = static_cast<double>(i);
    sum += signal[i] * (1 - std::cos(turn * n / count)) * std::polar(1.0, -turn * frequency * n / rate);
  }
  return 2 * std::abs(sum) / count;
}

/// The strongest frequency from `low` to `high`, in steps of `step`.
inline double strongest(std::span<const double> signal, double rate, double low, double high, double step) {
  double best = low;
  double best_amplitude = 0;
  for (int i = 0; low + i * step <= high; ++i) {
    const double amplitude = amplitude_at(signal, low + i * step, rate);
    if (amplitude > best_amplitude) std::tie(best, best_amplitude) = std::pair(low + i * step, amplitude);
  }
  return best;
}

/// Squaring demodulates: the result has the lines of the signal's envelope.
inline std::vector<double> squared(std::vector<double> signal) {
  for (double& sample : signal) sample *= sample;
  return signal;
}

}  // namespace rkhsnet::test
