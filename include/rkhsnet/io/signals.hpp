#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rkhsnet {

/// What is to be written to a file: one or more columns of one length.
struct Signals {
  struct Column {
    std::string name{};
    std::span<const double> values{};
  };

  std::vector<Column> columns{};
  std::optional<double> rate{};
  Column times{};  ///< May be empty.

  [[nodiscard]] std::size_t length() const { return columns.front().values.size(); }

  /// The times, if there are any, and then the columns.
  [[nodiscard]] std::vector<Column> with_times() const {
    std::vector<Column> all = columns;
    if (!times.values.empty()) all.insert(all.begin(), times);
    return all;
  }

  [[nodiscard]] std::vector<double> interleaved() const {
    std::vector<double> all;
    all.reserve(length() * columns.size());
    for (std::size_t i = 0; i < length(); ++i) {
      for (const Column& column : columns) all.push_back(column.values[i]);
    }
    return all;
  }
};

}  // namespace rkhsnet
