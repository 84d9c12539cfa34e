#pragma once

#include <algorithm>
#include <string>

#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"

namespace rkhsnet::detail {

inline void require_sample_count(double count) {
  require(count <= static_cast<double>(limits::samples), "it has ", count, " samples, and the limit is ",
          limits::samples, "; split it");
}

/// Appends the signals of a stored matrix, whose value i is `value(i)`. Time runs along the longer side, or down the
/// rows of a square. A vector is named `name`, and the signals of a matrix `name:1`, `name:2` and so on.
template <class Value>
void add_matrix(Recording& recording, const std::string& name, std::size_t rows, std::size_t columns, bool row_major,
                Value value) {
  require_sample_count(static_cast<double>(rows) * static_cast<double>(columns));
  const std::size_t signals = std::min(rows, columns);
  const std::size_t length = std::max(rows, columns);
  const bool contiguous = (rows >= columns) != row_major;
  for (std::size_t signal = 0; signal < signals; ++signal) {
    Channel channel{.name = name.empty()   ? concat(signal + 1)
                            : signals == 1 ? name
                                           : concat(name, ':', signal + 1),
                    .samples = std::vector<double>(length),
                    .number = std::ssize(recording.channels) + 1};
    for (std::size_t i = 0; i < length; ++i) {
      channel.samples[i] = static_cast<double>(value(contiguous ? signal * length + i : i * signals + signal));
    }
    recording.channels.push_back(std::move(channel));
  }
}

}  // namespace rkhsnet::detail
