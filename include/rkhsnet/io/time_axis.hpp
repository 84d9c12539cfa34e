#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/delimited.hpp"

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

/// Whether the name says nothing else, unlike "time to failure". "T" alone is as likely a temperature.
inline bool named_only_as_time(std::string_view name) {
  return name != "T" && named_as_time(name) && std::ranges::all_of(words_of(name), [](const std::string& word) {
           return word.empty() || word == "stamp" || word == "elapsed" || named_as_time(word) || ticks_per_second(word);
         });
}

/// The value, if its name is that of a sample rate. Under 100 it could be in kHz, and is left alone.
inline std::optional<double> named_rate(std::string_view name, double value) {
  constexpr std::array<std::string_view, 5> names{"fs", "samplerate", "samplingrate", "samplefrequency",
                                                  "samplingfrequency"};
  const bool named = std::ranges::count(names, join(words_of(name), "")) > 0;
  return named && value >= 100 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

inline bool rises(const std::vector<double>& values) {
  const auto breaks = [](double before, double after) { return !(before <= after); };
  return values.size() >= 2 && values.back() > values.front() && std::isfinite(values.back() - values.front()) &&
         std::ranges::adjacent_find(values, breaks) == values.end();
}

/// The step of rising values that lie on a straight line, up to the rounding of their digits.
inline std::optional<double> even_step(const std::vector<double>& values) {
  double least_rise = HUGE_VAL;
  std::size_t count = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] == values[i - 1]) continue;
    least_rise = std::min(least_rise, values[i] - values[i - 1]);
    ++count;
  }
  // With too few digits to tell neighbours apart, only the moments at which the value changes are known well.
  const bool coarse = count < values.size() - 1;
  if (coarse && count < 3) return std::nullopt;
  const auto first = coarse ? std::ranges::upper_bound(values, values.front()) : values.begin();
  const auto last = std::ranges::lower_bound(values, values.back());
  const double step = (*last - *first) / static_cast<double>(last - first);
  const double slack = coarse ? least_rise + 2 * step : step;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i] - values.front() - step * static_cast<double>(i)) > slack) return std::nullopt;
  }
  return step;
}

/// For times with gaps or jitter: the mean of the steps that are not far above the median, with a remark.
inline double usual_step(const std::vector<double>& times, Remarks& remarks) {
  std::vector<double> steps(times.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = times[i + 1] - times[i];
  std::ranges::sort(steps);
  const auto gaps = std::ranges::lower_bound(steps, 2.5 * steps[steps.size() / 2]);
  if (gaps == steps.begin()) return 0;
  remarks.push_back({concat("its times are uneven, with steps from ", steps.front(), " to ", steps.back(),
                            ", but its samples are taken as evenly spaced")});
  return std::accumulate(steps.begin(), gaps, 0.0) / static_cast<double>(gaps - steps.begin());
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

/// From rising times, of which `ticks` make a second.
inline std::optional<double> rate_of_times(const std::vector<double>& times, double ticks, Remarks& remarks) {
  const std::optional<double> step = even_step(times);
  const double rate = ticks / (step ? *step : usual_step(times, remarks));
  return std::isnormal(rate) ? std::optional(tidy_rate(rate, times.size())) : std::nullopt;
}

/// Whether the two are one rate, or would be if the file's times were in milliseconds or microseconds.
inline bool rate_agrees(double own, double stated) {
  return same_rate(stated, own) || (own < 1000 && (same_rate(stated, 1e3 * own) || same_rate(stated, 1e6 * own)));
}

/// Where a file both has times and states a rate, they must agree.
inline void add_stated_rate(Recording& recording, std::optional<double> stated) {
  if (!stated) return;
  const double timed = recording.rate.value_or(*stated);
  recording.rate = stated;
  if (rate_agrees(timed, *stated)) return;
  recording.remarks.push_back(
      {concat("its times give ", timed, " Hz, but it states ", *stated, " Hz, so neither is used"), Remedy::rate});
  recording.rate.reset();
}

/// Gathers the times of day in cells such as "2024-03-01T10:15:02.125", as seconds that go on past midnight.
class ClockTimes {
 public:
  void add(std::string_view cell) {
    const std::size_t colon = cell.find(':');
    if (colon == 0 || colon == std::string_view::npos || colon + 6 > cell.size() || cell[colon + 3] != ':') return;
    const std::size_t digits = colon >= 2 && is_digit(cell[colon - 2]) ? 2 : 1;
    const std::string_view rest = cell.substr(colon + 4);
    const auto hours = parse_ungrouped(cell.substr(colon - digits, digits));
    const auto minutes = parse_ungrouped(cell.substr(colon + 1, 2));
    const auto seconds = parse_ungrouped(rest.substr(0, rest.find_first_not_of("0123456789.,")));
    if (!hours || !minutes || !seconds) return;
    const double time = 3600 * *hours + 60 * *minutes + *seconds;
    if (!seconds_.empty() && midnight_ + time < seconds_.back() - 86000) midnight_ += 86400;
    seconds_.push_back(midnight_ + time);
  }

  [[nodiscard]] const std::vector<double>& seconds() const { return seconds_; }

 private:
  std::vector<double> seconds_;
  double midnight_ = 0;
};

/// Removes the channels that count time or samples, and takes the rate from one that counts time. A channel
/// counts if it never falls, and either is named as time, or has at least `least` values on a straight line.
inline void take_time_axes(Recording& recording, Index least) {
  std::vector<Channel>& channels = recording.channels;
  for (auto channel = channels.begin(); channel != channels.end() && channels.size() > 1;) {
    const std::vector<double>& values = channel->samples;
    const bool plain = named_only_as_time(channel->name);
    const bool named = plain || (channel == channels.begin() && named_as_time(channel->name));
    const bool long_enough = std::ssize(values) >= least;
    require(!plain || std::ssize(values) < 16 || !std::ranges::is_sorted(values, std::greater()) ||
                !(values.front() > values.back()),
            "its times run backwards; sort it by ", channel->name);
    // Only a first column, or one with a unit of time, is an axis by its shape alone: a signal may be a ramp.
    const bool by_shape = (channel == channels.begin() && long_enough) || ticks_per_second(channel->name);
    if (!rises(values) || !(named || (by_shape && even_step(values)))) {
      ++channel;
      continue;
    }
    require(!lower_case(channel->name).starts_with("freq"), "its axis is ", channel->name,
            ", so it is a spectrum, and not a recording");
    // Whole numbers without a unit are an index, or ticks of an unknown clock.
    const bool whole = std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
    const std::optional<double> ticks = ticks_per_second(channel->name);
    const std::optional<double> rate = rate_of_times(values, ticks.value_or(1), recording.remarks);
    // Beyond 1 MHz, the times are rather a spreadsheet's days.
    if ((ticks || (!whole && rate < 1e6)) && !recording.rate) recording.rate = rate;
    channel = channels.erase(channel);
  }
}

}  // namespace rkhsnet::detail
