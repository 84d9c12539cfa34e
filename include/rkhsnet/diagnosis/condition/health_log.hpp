#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/condition/monitor.hpp"

namespace rkhsnet {

/// One recording's place in a trend.
struct HealthEntry {
  std::string name{};
  std::uint64_t checksum = 0;  ///< Of its name and samples.
  std::optional<Moment> time{};
  double index = 0;
  HealthState state = HealthState::normal;
  std::string sensor{};                ///< What is wrong with one, if anything.
  std::vector<std::string> changes{};  ///< Its rises, in words.
};

/// All that has been seen of a machine so far.
struct HealthLog {
  StateTracker tracker{};
  std::vector<HealthEntry> entries{};
  std::vector<double> levels{};  ///< These two are of the latest entry that had any.
  std::vector<double> limits{};

  void add(HealthEntry entry, const Health& health) {
    entry.index = health.index;
    entry.state = health.state;
    entries.push_back(std::move(entry));
    if (health.levels.empty()) return;
    levels.assign(health.levels.begin(), health.levels.end());
    limits.assign(health.limits.begin(), health.limits.end());
  }
};

}  // namespace rkhsnet
