#pragma once

#include <filesystem>
#include <optional>
#include <rkhsnet/core/threads.hpp>
#include <rkhsnet/diagnosis/data/geometry.hpp>
#include <rkhsnet/diagnosis/data/split.hpp>
#include <rkhsnet/io/manifest.hpp>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace rkhsnet::cli {

/// One for each member of ReadOptions.
void add_read_options(Command& command, ReadOptions& options);

/// --geometry or --orders.
struct BearingOptions {
  std::vector<double> geometry{};
  std::vector<double> stated_orders{};

  void add_to(Command& command);

  /// Throws a UsageError if the two are not those of a bearing.
  [[nodiscard]] std::optional<FaultOrders> orders() const;
};

/// Which rows of a manifest to read, and how.
struct SelectionOptions {
  ReadOptions reading{};
  std::string label = "label";
  std::string group{};
  std::vector<std::string> where{};
  std::optional<double> rpm{};
  BearingOptions bearing{};

  void add_to(Command& command);
  /// All but --label and --group.
  void add_unlabelled_to(Command& command);

  [[nodiscard]] DataSelection selection() const;

  /// `outputs` is as for read_data.
  [[nodiscard]] std::vector<LabelledRecording> load(const std::string& path,
                                                    const std::vector<std::filesystem::path>& outputs,
                                                    Index threads) const;
};

/// DATA, and the options that say how to read, cut and split it.
struct DataOptions {
  std::string path{};
  SelectionOptions selection{};
  SplitOptions split{};
  std::optional<Index> hop{};
  std::uint64_t seed = 0;
  Index threads = Threads::of_machine();

  void add_to(Command& command);

  [[nodiscard]] std::vector<LabelledRecording> load(const std::vector<std::filesystem::path>& outputs) const {
    return selection.load(path, outputs, threads);
  }
};

}  // namespace rkhsnet::cli
