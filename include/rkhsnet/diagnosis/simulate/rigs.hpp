#pragma once

#include <array>
#include <memory>
#include <tuple>
#include <vector>

#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/diagnosis/simulate/planetary.hpp"

namespace rkhsnet {

namespace detail {

inline LabelledRecording simulated_row(const std::string& source, const std::string& label, std::vector<double> samples,
                                       double rate, double rpm) {
  Recording recording{.channels = {{.name = "acceleration", .samples = std::move(samples)}}, .rate = rate};
  return {.source = source,
          .recording = std::make_shared<const Recording>(std::move(recording)),
          .label = label,
          .rpm = rpm};
}

}  // namespace detail

struct BearingRigOptions {
  Index bearings = 6;  ///< Of each condition.
  double seconds = 2;
  double noise = 0.25;  ///< The sensor's, against impacts of amplitude near 1.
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
      rows.push_back(detail::simulated_row(name, condition.label, simulate_bearing(setup, random), rate, setup.rpm));
      rows.back().group = name;
    }
  }
  return rows;
}

struct BearingLifeOptions {
  Index days = 60;
  Index cracks_on = 36;  ///< The first day with a defect, from 1.
  std::uint64_t seed = 0;
};

/// A simulated second at 24 kHz from each day of a type 6205 bearing's life. Its outer race cracks, and the impacts
/// then grow by a tenth each day.
inline std::vector<LabelledRecording> simulate_bearing_life(const BearingLifeOptions& options = {}) {
  Random random(options.seed);
  std::vector<LabelledRecording> rows;
  for (Index day = 1; day <= options.days; ++day) {
    const bool cracked = day >= options.cracks_on;
    const BearingSimulation setup{.fault = cracked ? BearingFault::outer_race : BearingFault::none,
                                  .rpm = std::round(random.uniform(1760, 1790)),
                                  .samples = 24000,
                                  .severity = 0.04 * std::pow(1.1, day - options.cracks_on),
                                  .noise = 0.05 * random.uniform(0.97, 1.03)};
    rows.push_back(detail::simulated_row(concat("day-", day), cracked ? "outer-race" : "healthy",
                                         simulate_bearing(setup, random), setup.rate, setup.rpm));
    rows.back().orders = FaultOrders::of({});
  }
  return rows;
}

/// A simulated stand-in for the six CWRU recordings of Zhao et al.: three locations of a defect, each small and large,
/// at 48 kHz. A larger defect strikes harder and for longer, so that it rings a lower mode.
inline std::vector<LabelledRecording> simulate_six_bearing_faults(Index samples = 150000, std::uint64_t seed = 0) {
  Random random(seed);
  std::vector<LabelledRecording> rows;
  for (const auto& [name, fault, resonance] :
       {std::tuple("inner", BearingFault::inner_race, 3600.0), std::tuple("ball", BearingFault::element, 1600.0),
        std::tuple("outer", BearingFault::outer_race, 2600.0)}) {
    for (const bool large : {false, true}) {
      const BearingSimulation setup{.fault = fault,
                                    .rate = 48000,
                                    .samples = samples,
                                    .resonance = {.frequency = resonance * (large ? 0.85 : 1)},
                                    .severity = large ? 2.0 : 1.0};
      const std::string label = concat(name, large ? "-large" : "-small");
      rows.push_back(detail::simulated_row(label, label, simulate_bearing(setup, random), setup.rate, setup.rpm));
    }
  }
  return rows;
}

/// The five conditions of the planetary gearbox of Zhao et al., simulated at 10.24 kHz. Which gears are broken in each
/// is our choice.
inline std::vector<LabelledRecording> simulate_planetary_rig(Index samples = 500000, std::uint64_t seed = 0) {
  Random random(seed);
  std::vector<LabelledRecording> rows;
  const auto add = [&](const std::string& label, PlanetarySimulation setup) {
    setup.samples = samples;
    rows.push_back(detail::simulated_row(label, label, simulate_planetary(setup, random), setup.rate, setup.rpm));
  };
  add("healthy", {});
  add("ring", {.broken_ring = true});
  add("ring+sun", {.broken_ring = true, .broken_sun = true});
  add("ring+sun+planet", {.broken_ring = true, .broken_sun = true, .broken_planet = true});
  add("ring+outer-race", {.broken_ring = true, .outer_race = true});
  return rows;
}

/// The intershaft bearing of the simulated rig below.
inline constexpr BearingGeometry intershaft_bearing{.elements = 15, .element_diameter = 7.5, .pitch_diameter = 55};

/// The ten conditions of the intershaft bearing of Wang et al., simulated at 25.6 kHz: three defects, each with the
/// outer race turning at 20 Hz (HR), the inner (LR), or both against each other (HLR); and healthy with both. An
/// impact's strength follows the speed between the races. The sensor is far from the bearing, so the impacts are weak
/// against its noise.
inline std::vector<LabelledRecording> simulate_intershaft_rig(Index samples = 240000, std::uint64_t seed = 0) {
  Random random(seed);
  std::vector<LabelledRecording> rows;
  const auto add = [&](const std::string& label, BearingFault fault, double resonance, double inner_rpm,
                       double outer_rpm) {
    const double relative_rpm = inner_rpm - outer_rpm;
    const BearingSimulation setup{.fault = fault,
                                  .geometry = intershaft_bearing,
                                  .rpm = inner_rpm,
                                  .outer_rpm = outer_rpm,
                                  .rate = 25600,
                                  .samples = samples,
                                  .resonance = {.frequency = resonance},
                                  .severity = 0.5 * relative_rpm / 1200,
                                  .noise = 0.1};
    rows.push_back(detail::simulated_row(label, label, simulate_bearing(setup, random), setup.rate, relative_rpm));
  };
  add("healthy-HLR", BearingFault::none, 3000, 1200, -1200);
  for (const auto& [name, fault, resonance] :
       {std::tuple("inner", BearingFault::inner_race, 4200.0), std::tuple("outer", BearingFault::outer_race, 3000.0),
        std::tuple("roller", BearingFault::element, 5400.0)}) {
    add(concat(name, "-HR"), fault, resonance, 0, -1200);
    add(concat(name, "-LR"), fault, resonance, 1200, 0);
    add(concat(name, "-HLR"), fault, resonance, 1200, -1200);
  }
  return rows;
}

}  // namespace rkhsnet
