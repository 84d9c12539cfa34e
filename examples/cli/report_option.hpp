#pragma once

#include <filesystem>
#include <functional>
#include <rkhsnet/report/reports.hpp>
#include <string>

#include "arguments.hpp"

namespace rkhsnet::cli {

/// --report, for the commands that have it.
class ReportOption {
 public:
  void add_to(Command& command, const Program& program);

  /// Empty if no report was asked for. Throws a UsageError if the name does not suit one.
  [[nodiscard]] std::filesystem::path path() const;

  /// Calls `make` only if a report was asked for.
  void write(Index threads, const std::function<std::string(const ReportOptions&)>& make) const;

 private:
  std::string path_;
  const Program* program_ = nullptr;
};

}  // namespace rkhsnet::cli
