#pragma once

#include <filesystem>
#include <optional>
#include <rkhsnet/core/threads.hpp>
#include <rkhsnet/diagnosis/split.hpp>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace rkhsnet::cli {

/// Which signal of a file to take.
struct SignalOptions {
  std::string channel{};
  std::optional<double> rate{};

  void add_to(Command& command);
  [[nodiscard]] Recording load(const std::string& path) const;
};

/// DATA, and the options that say how to read, cut and split it.
struct DataOptions {
  std::string path{};
  SignalOptions signal{};
  std::string label = "label";
  std::string group{};
  std::vector<std::string> where{};
  SplitOptions split{};
  std::optional<Index> hop{};
  std::uint64_t seed = 0;
  Index threads = Threads::of_machine();

  void add_to(Command& command);

  /// `output` is as for read_data.
  [[nodiscard]] std::vector<LabelledRecording> load(const std::string& output = {}) const;
};

}  // namespace rkhsnet::cli
