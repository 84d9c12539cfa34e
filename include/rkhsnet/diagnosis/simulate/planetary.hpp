#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "rkhsnet/signal/bearing.hpp"

namespace rkhsnet {

/// A planetary stage with a fixed ring, evenly spaced planets, and the sun as its input.
struct PlanetaryGeometry {
  int sun_teeth = 28;
  int planet_teeth = 36;
  int ring_teeth = 100;
  int planets = 4;
};

/// In Hz.
struct PlanetaryFrequencies {
  double carrier = 0;
  double mesh = 0;
  double ring_fault = 0;    ///< Planets passing one tooth of the ring.
  double sun_fault = 0;     ///< Planets passing one tooth of the sun.
  double planet_fault = 0;  ///< Turns of a planet on its pin. In each, a tooth meets both the sun and the ring.
};

inline PlanetaryFrequencies planetary_frequencies(const PlanetaryGeometry& gears, double sun_speed) {
  require(gears.sun_teeth > 0 && gears.planet_teeth > 0 && gears.ring_teeth > 0 && gears.planets > 0,
          "a gearbox needs teeth and planets");
  const double carrier = sun_speed * gears.sun_teeth / (gears.sun_teeth + gears.ring_teeth);
  const double mesh = carrier * gears.ring_teeth;
  return {carrier, mesh, gears.planets * carrier, gears.planets * mesh / gears.sun_teeth, mesh / gears.planet_teeth};
}

struct PlanetarySimulation {
  bool broken_ring = false;
  bool broken_sun = false;
  bool broken_planet = false;
  bool outer_race = false;  ///< A pit in the type 6205 bearing of the sun's shaft.
  PlanetaryGeometry geometry{};
  double rpm = 1500;  ///< Of the sun.
  double rate = 10240;
  Index samples = 10240;
  double severity = 2;  ///< A broken tooth's impact, against a mesh amplitude near 1. The bearing's is half of it.
  double noise = 0.1;
};

/// The simulated acceleration of a planetary gearbox's housing.
///
/// Each planet adds mesh harmonics that fall as 1/h, and is loudest as the carrier takes it past the sensor. A broken
/// tooth adds impacts. Those of the sun and of a planet reach the sensor through lighter parts than the ring's, and so
/// ring higher, and by a path that changes as they turn.
inline std::vector<double> simulate_planetary(const PlanetarySimulation& setup, Random& random) {
  constexpr double turn = 2 * std::numbers::pi;
  const double sun = setup.rpm / 60;
  const PlanetaryGeometry& gears = setup.geometry;
  const PlanetaryFrequencies lines = planetary_frequencies(gears, sun);
  std::vector<double> signal =
      simulate_bearing({.fault = setup.outer_race ? BearingFault::outer_race : BearingFault::none,
                        .rpm = setup.rpm,
                        .rate = setup.rate,
                        .samples = setup.samples,
                        .resonance = {.frequency = 3500},
                        .severity = setup.severity / 2,
                        .noise = setup.noise},
                       random);

  const double start = random.uniform();
  for (std::size_t i = 0; i < signal.size(); ++i) {
    for (int planet = 0; planet < gears.planets; ++planet) {
      const double angle =
          turn * (start + lines.carrier * static_cast<double>(i) / setup.rate + 1.0 * planet / gears.planets);
      const double nearness = std::exp(3 * (std::cos(angle) - 1));
      for (int harmonic = 1; harmonic <= 4 && harmonic * lines.mesh < 0.45 * setup.rate; ++harmonic) {
        signal[i] += nearness * std::cos(harmonic * gears.ring_teeth * angle + harmonic) / harmonic;
      }
    }
  }

  const auto strike = [&](double frequency, double carried_at, double resonance, bool alternates) {
    add_impacts(signal, setup.rate,
                {.frequency = frequency,
                 .amplitude = setup.severity,
                 .slip = 0,  // Teeth cannot slip.
                 .modulation_frequency = carried_at,
                 .modulation_depth = carried_at == 0 ? 0 : 0.6,
                 .alternates = alternates,
                 .resonance = {.frequency = resonance}},
                random);
  };
  if (setup.broken_ring) strike(lines.ring_fault, 0, 900, false);
  if (setup.broken_sun) strike(lines.sun_fault, sun, 2000, false);
  if (setup.broken_planet) strike(2 * lines.planet_fault, lines.carrier, 1400, true);
  return signal;
}

}  // namespace rkhsnet
