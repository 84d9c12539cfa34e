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

  /// Row after row. Several columns are copied to `all` for that.
  [[nodiscard]] std::span<const double> interleaved(std::vector<double>& all) const {
    if (columns.size() == 1) return columns.front().values;
    all.reserve(length() * columns.size());
    for (std::size_t i = 0; i < length(); ++i) {
      for (const Column& column : columns) all.push_back(column.values[i]);
    }
    return all;
  }
};

}  // namespace rkhsnet
