#pragma once

#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/simulate/impacts.hpp"

namespace rkhsnet {

enum class BearingFault { none, inner_race, outer_race, element };

struct BearingSimulation {
  BearingFault fault = BearingFault::none;
  BearingGeometry geometry{};
  double rpm = 1800;     ///< Of the inner race.
  double outer_rpm = 0;  ///< Negative when it turns against the inner race.
  double rate = 24000;   ///< Hz
  Index samples = 48000;
  Resonance resonance{};
  double severity = 1;           ///< The amplitude of the strongest impact.
  double slip = 0.01;            ///< The deviation of each interval between impacts, as a share of it.
  double load_depth = 0.8;       ///< How much weaker an impact is opposite the load zone.
  double unbalance = 0.05;       ///< The amplitude at the inner race's speed. Its second harmonic has half.
  double outer_unbalance = 0.1;  ///< The same for an outer race that turns, whose rotor is the heavier.
  double noise = 0.05;           ///< The deviation of the white noise.
};

/// The simulated acceleration of a bearing's housing, under a load that is fixed in space. A defect that turns passes
/// through the load zone, which modulates its impacts at the speed of its race or of the cage.
inline std::vector<double> simulate_bearing(const BearingSimulation& setup, Random& random) {
  require_count("the number of samples", setup.samples);
  require(setup.rate > 0, "the rate must be above 0, not ", setup.rate);
  const double inner = setup.rpm / 60;
  const double outer = setup.outer_rpm / 60;
  const BearingFrequencies lines = bearing_frequencies(setup.geometry, inner, outer);

  std::vector<double> signal(to_size(setup.samples));
  for (double& sample : signal) sample = setup.noise * random.normal();
  for (const auto& [speed, unbalance] : {std::pair(inner, setup.unbalance), std::pair(outer, setup.outer_unbalance)}) {
    if (speed == 0) continue;
    add_tone(signal, setup.rate, speed, unbalance, random);
    add_tone(signal, setup.rate, 2 * speed, unbalance / 2, random);
  }
  const auto strike = [&](double frequency, double carried_at) {
    add_impacts(signal, setup.rate,
                {.frequency = frequency,
                 .amplitude = setup.severity,
                 .slip = setup.slip,
                 .modulation_frequency = carried_at,
                 .modulation_depth = carried_at == 0 ? 0 : setup.load_depth,
                 .alternates = setup.fault == BearingFault::element,
                 .resonance = setup.resonance},
                random);
  };
  switch (setup.fault) {
    case BearingFault::none: break;
    case BearingFault::inner_race: strike(lines.inner_race, inner); break;
    case BearingFault::outer_race: strike(lines.outer_race, outer); break;
    case BearingFault::element: strike(2 * lines.spin, lines.cage); break;
  }
  return signal;
}

}  // namespace rkhsnet
