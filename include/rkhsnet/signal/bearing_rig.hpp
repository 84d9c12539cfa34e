#pragma once

#include <array>
#include <memory>
#include <vector>

#include "rkhsnet/signal/bearing.hpp"
#include "rkhsnet/signal/recording.hpp"

namespace rkhsnet {

struct BearingRigOptions {
  Index bearings = 6;  ///< Of each condition.
  double seconds = 2;
  double noise = 0.25;  ///< The sensor's, against blows of amplitude near 1.
  std::uint64_t seed = 0;
};

/// Simulated recordings at 48 kHz of type 6205 bearings: healthy, or with a defect on a race or a ball. Each bearing is
/// a group, with a speed, severity and resonance of its own. The three defects reach the sensor by different paths, and
/// so ring near different frequencies.
inline std::vector<LabelledRecording> simulate_bearing_rig(const BearingRigOptions& options = {}) {
  struct Condition {
    const char* label;
    BearingFault fault;
    double resonance;
  };
  constexpr double rate = 48000;
  constexpr std::array<Condition, 4> conditions{{{"healthy", BearingFault::none, 3000},
                                                 {"inner-race", BearingFault::inner_race, 3600},
                                                 {"outer-race", BearingFault::outer_race, 2600},
                                                 {"ball", BearingFault::element, 1600}}};
  Random random(options.seed);
  std::vector<LabelledRecording> rows;
  for (const Condition& condition : conditions) {
    for (Index bearing = 1; bearing <= options.bearings; ++bearing) {
      const BearingSimulation setup{.fault = condition.fault,
                                    .rpm = std::round(random.uniform(1730, 1800)),
                                    .rate = rate,
                                    .samples = static_cast<Index>(options.seconds * rate),
                                    .resonance = {.frequency = condition.resonance * random.uniform(0.95, 1.05)},
                                    .severity = random.uniform(0.85, 1.15),
                                    .noise = options.noise};
      const std::string name = concat(condition.label, '-', bearing);
      Recording recording{.channels = {{.name = "acceleration", .samples = simulate_bearing(setup, random)}},
                          .rate = rate};
      rows.push_back({.source = name,
                      .recording = std::make_shared<const Recording>(std::move(recording)),
                      .label = condition.label,
                      .group = name,
                      .rpm = setup.rpm});
    }
  }
  return rows;
}

}  // namespace rkhsnet
