#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "rkhsnet/io/time_steps.hpp"
#include "rkhsnet/rkhs/interpolate.hpp"

namespace rkhsnet {

/// Takes out jitter and fills in dropped samples, with a remark that says so. Long gaps are left out, and are listed.
inline Recording on_even_grid(Recording recording) {
  const std::shared_ptr<const SampleTimes> times = recording.channels.front().times;
  for (Channel& channel : recording.channels) {
    const auto own = std::exchange(channel.times, nullptr);
    const auto even = [](const auto& some) { return !some || (some->even && some->gaps.empty()); };
    require(own == times || (even(own) && even(times)) || (own && times && own->values == times->values),
            "its channels have different, uneven times; choose those of one clock");
  }
  if (!times || (times->even && times->gaps.empty())) return recording;

  const double step =
      !times->even && recording.rate && times->holds_at(*recording.rate) ? 1 / *recording.rate : times->step;
  std::vector<std::vector<double>> gridded(recording.channels.size());
  for (std::size_t part = 0; part <= times->gaps.size(); ++part) {
    const std::size_t first = part == 0 ? 0 : times->gaps[part - 1];
    std::vector<double> at((part < times->gaps.size() ? times->gaps[part] : times->values.size()) - first);
    const Index offset = std::ssize(gridded.front());
    for (std::size_t i = 0; i < at.size(); ++i) {
      at[i] = times->even ? static_cast<double>(i) : (times->values[first + i] - times->values[first]) / step;
      recording.places.push_back(offset + std::llround(at[i]));
    }
    if (part > 0)
      recording.gaps.push_back(
          {offset, (times->values[first] - times->values[0]) / step - static_cast<double>(offset)});
    std::vector<double> grid(to_size(std::llround(at.back()) + 1));
    std::iota(grid.begin(), grid.end(), 0.0);
    for (std::size_t c = 0; c < gridded.size(); ++c) {
      const auto values = interpolate(at, std::span(recording.channels[c].samples).subspan(first, at.size()), grid);
      gridded[c].insert(gridded[c].end(), values.begin(), values.end());
    }
  }
  for (std::size_t c = 0; c < gridded.size(); ++c) recording.channels[c].samples = std::move(gridded[c]);
  recording.places.push_back(recording.length());
  std::erase(recording.remarks, Remark{std::string(detail::uneven_times)});
  if (!times->even)
    recording.remarks.push_back({concat(detail::uneven_times, ", so its ", times->values.size(),
                                        " samples were put on an even grid of ", recording.length())});
  return recording;
}

}  // namespace rkhsnet
