#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <span>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/random.hpp"

namespace rkhsnet {

/// A mode of the structure between a fault and the sensor.
struct Resonance {
  double frequency = 3000;  ///< Hz
  double damping = 0.04;    ///< The share of critical damping.
};

/// A local defect that is struck again and again. Each impact makes a resonance ring.
struct Impacts {
  double frequency = 100;           ///< Impacts a second.
  double amplitude = 1;             ///< That of the strongest impact's ringing.
  double slip = 0.01;               ///< The deviation of each interval, as a share of the mean interval.
  double modulation_frequency = 0;  ///< Hz. How often the defect passes through the load zone.
  double modulation_depth = 0;      ///< The weakest impact has 1 - depth of the amplitude.
  bool alternates = false;  ///< Every second impact has the other sign and is weaker, as when a ball strikes two races.
  Resonance resonance{};
};

/// Adds Σ aₖ exp(-ζωτ) sin(ωτ), with τ = t - tₖ >= 0, to a signal sampled at `rate` Hz. Impacts fall between samples.
inline void add_impacts(std::span<double> signal, double rate, const Impacts& impacts, Random& random) {
  constexpr double turn = 2 * std::numbers::pi;
  const Resonance mode = impacts.resonance;
  require(impacts.frequency > 0 && impacts.frequency < rate / 2, "the fault frequency of ", impacts.frequency,
          " Hz must lie between 0 and half the rate");
  require(mode.frequency > 0 && mode.frequency < rate / 2, "the resonance at ", mode.frequency,
          " Hz must lie between 0 and half the rate");
  require(mode.damping > 0 && mode.damping < 1, "the damping must lie between 0 and 1, not ", mode.damping);
  require(impacts.slip >= 0 && impacts.slip <= 0.1, "the slip must be from 0 to 0.1, not ", impacts.slip);

  const std::complex<double> pole = turn * mode.frequency * std::complex<double>(-mode.damping, 1);
  const std::complex<double> decay = std::exp(pole / rate);
  const double phase = random.uniform(0, turn);
  double next_impact = random.uniform() / impacts.frequency;
  bool second = false;
  std::complex<double> ringing = 0;
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const double time = static_cast<double>(i) / rate;
    ringing = std::norm(ringing) < 1e-200 ? 0 : ringing * decay;
    while (next_impact <= time) {
      const double unloaded = (1 - std::cos(turn * impacts.modulation_frequency * next_impact + phase)) / 2;
      const double strength = impacts.amplitude * (1 - impacts.modulation_depth * unloaded) * (second ? -0.6 : 1);
      ringing += strength * std::exp(pole * (time - next_impact));
      second = impacts.alternates && !second;
      next_impact += (1 + impacts.slip * random.normal()) / impacts.frequency;
    }
    signal[i] += ringing.imag();
  }
}

/// Adds amplitude · sin(2π frequency t + a random phase).
inline void add_tone(std::span<double> signal, double rate, double frequency, double amplitude, Random& random) {
  constexpr double turn = 2 * std::numbers::pi;
  const double phase = random.uniform(0, turn);
  for (std::size_t i = 0; i < signal.size(); ++i) {
    signal[i] += amplitude * std::sin(turn * frequency * static_cast<double>(i) / rate + phase);
  }
}

}  // namespace rkhsnet
