#pragma once

#include <optional>
#include <rkhsnet/diagnosis/training_options.hpp>
#include <string>
#include <vector>

#include "data_options.hpp"

namespace rkhsnet::cli {

/// The options that train and compare share.
struct TrainingArguments {
  DataOptions data;

  void add_to(Command& command);

  /// For the first of these models. Throws a UsageError if an option is wrong, or applies to none of them.
  [[nodiscard]] TrainingOptions resolve(const std::vector<std::string>& models) const;

 private:
  enum class Switch { off, on };
  static constexpr std::array<std::string_view, 2> switch_names{"off", "on"};

  TrainingOptions options_;
  std::optional<Switch> augment_;
  bool ignore_rpm_ = false;
  std::optional<double> lambda_;
  std::vector<std::optional<double>> test_snr_;
  std::optional<Index> window_;
  std::optional<Index> folds_;
  std::optional<Command> command_;
};

}  // namespace rkhsnet::cli
