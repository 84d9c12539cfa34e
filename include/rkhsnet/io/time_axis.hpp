#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "rkhsnet/io/delimited.hpp"
#include "rkhsnet/signal/recording.hpp"

namespace rkhsnet::detail {

/// The lower-case words of a name: "Time [ms]" and "TimeMs" give "time" and "ms". Bytes beyond ASCII count as letters.
inline std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  const std::string lower = lower_case(name);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    const char c = lower[i];
    const bool letter = (c >= 'a' && c <= 'z') || is_digit(c) || static_cast<unsigned char>(c) >= 0x80;
    const bool capital_after_small = c != name[i] && i > 0 && lower[i - 1] == name[i - 1];
    if ((!letter || capital_after_small) && !words.back().empty()) words.emplace_back();
    if (letter) words.back() += c;
  }
  return words;
}

/// How many of the name's time unit make a second.
inline std::optional<double> ticks_per_second(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{{{" s sec secs seconds ", 1},
                                                                      {" ms msec millis milliseconds ", 1e3},
                                                                      {" us usec µs μs micros microseconds ", 1e6},
                                                                      {" ns nsec nanos nanoseconds ", 1e9},
                                                                      {" min minutes ", 1.0 / 60},
                                                                      {" h hours ", 1.0 / 3600}}};
  for (const std::string& word : words_of(name)) {
    for (const auto& [spellings, ticks] : units) {
      if (spellings.find(' ' + word + ' ') != std::string_view::npos) return ticks;
    }
  }
  return std::nullopt;
}

inline bool named_as_time(std::string_view name) {
  constexpr std::array<std::string_view, 9> names{"t",      "time", "timestamp", "seconds", "millis",
                                                  "micros", "zeit", "temps",     "tiempo"};
  return std::ranges::any_of(words_of(name),
                             [&](const std::string& word) { return std::ranges::count(names, word) > 0; });
}

/// The step of values that rise along a straight line, up to the rounding of their digits.
inline std::optional<double> even_step(const std::vector<double>& values) {
  const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  double least_rise = HUGE_VAL;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) least_rise = std::min(least_rise, values[i] - values[i - 1]);
  }
  const bool coarse = least_rise > 1.2 * step;  // Too few digits to tell neighbours apart.
  if (!(step > 0) || (coarse && values.back() - values.front() < 4 * least_rise)) return std::nullopt;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i] - values.front() - step * static_cast<double>(i)) > std::max(step, least_rise))
      return std::nullopt;
  }
  return step;
}

/// For times with gaps or jitter: the mean of the steps that are under twice the median. Adds a remark on the others.
inline double usual_step(const std::vector<double>& times, std::vector<std::string>& remarks) {
  std::vector<double> steps(times.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = times[i + 1] - times[i];
  std::ranges::sort(steps);
  const auto gaps = std::ranges::lower_bound(steps, 1.9 * steps[steps.size() / 2]);
  remarks.push_back(concat("its times are uneven, with steps from ", steps.front(), " to ", steps.back(),
                           ", but its samples are taken as evenly spaced"));
  return gaps == steps.begin() ? 0
                               : std::accumulate(steps.begin(), gaps, 0.0) / static_cast<double>(gaps - steps.begin());
}

/// Rounded times give 11999.97 Hz for 12000. This undoes that, where the change moves no sample by a whole step.
inline double tidy_rate(double rate, std::size_t samples) {
  if (std::abs(std::round(rate) - rate) <= 1e-9 * rate) return std::round(rate);
  for (const double grain : {100.0, 10.0, 1.0}) {
    const double round = std::round(rate / grain) * grain;
    if (std::abs(round - rate) <= rate * std::min(1e-3, 1 / static_cast<double>(samples))) return round;
  }
  return rate;
}

/// Removes the channels that count time or samples, and takes the rate from one that counts time. A channel
/// counts if it never falls, and either is named as time, or has at least `least` values on a straight line.
inline void take_time_axes(Recording& recording, Index least) {
  std::vector<Channel>& channels = recording.channels;
  for (auto channel = channels.begin(); channel != channels.end() && channels.size() > 1;) {
    const std::vector<double>& values = channel->samples;
    const bool rises = values.size() >= 2 && std::ranges::is_sorted(values) && values.back() > values.front();
    const std::optional<double> step = rises ? even_step(values) : std::nullopt;
    const bool named = named_as_time(channel->name);
    // Only a first column is an axis by its shape alone: a signal may be a ramp.
    const bool by_shape = step && channel == channels.begin() && std::ssize(values) >= least;
    if (!rises || (!named && !by_shape)) {
      ++channel;
      continue;
    }
    // Whole numbers without a unit are an index, or ticks of an unknown clock.
    const bool whole = std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
    const std::optional<double> ticks = ticks_per_second(channel->name);
    const double interval = step ? *step : usual_step(values, recording.remarks);
    if (interval > 0 && (ticks || !whole) && !recording.rate)
      recording.rate = tidy_rate(ticks.value_or(1) / interval, values.size());
    channel = channels.erase(channel);
  }
}

}  // namespace rkhsnet::detail
