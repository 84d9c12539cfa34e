#pragma once

// Which channels of a file count time or samples, and the rate that they give.

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/time_names.hpp"
#include "rkhsnet/io/time_steps.hpp"

namespace rkhsnet::detail {

/// The unit of a channel that holds times of day, in seconds.
inline constexpr std::string_view clock_unit = "time of day";

/// Lets times of day go on past midnight, and a counter of 16 or 32 bits past its end.
inline void unwrap(std::vector<double>& times, bool clock) {
  double added = 0;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double fall = times[i - 1] - added - times[i];
    const double period = clock ? 86400 : fall > 65536 ? 0x1p32 : 65536;
    if (fall > 0.9 * period && fall < period) added += period;
    times[i] += added;
  }
}

/// The name that pandas reads for the column of its own index, which it writes without one.
inline constexpr std::string_view row_names = "Unnamed: 0";

/// The struct, group or matrix that holds a variable. Empty at the top of a file.
inline std::string parent_of(const std::string& path) {
  const std::size_t end = path.find_last_of("./:{");
  return path.substr(0, end == nowhere ? 0 : end);
}

inline bool lies_within(std::string path, const std::string& scope) {
  while (path.size() > scope.size()) path = parent_of(path);
  return path == scope;
}

/// A column of times, and what follows from it.
struct TimeAxis {
  std::string name{};
  std::string scope{};  ///< It is for the signals within this struct or group.
  Index number = 0;
  std::size_t length = 0;
  std::string unit = "unknown";
  std::optional<double> rate{};
  bool guessed = false;
  std::optional<Moment> start{};
  Remarks remarks{};
  std::shared_ptr<SampleTimes> sampling{};

  /// `bare` says that the name has no word that could be a unit.
  TimeAxis(Channel channel, std::optional<TimeUnit> known, bool bare)
      : name(channel.name), scope(parent_of(channel.path)), number(channel.number), length(channel.samples.size()) {
    std::vector<double>& times = channel.samples;
    const bool clock = channel.unit == clock_unit;
    const bool whole = std::ranges::all_of(times, is_whole);
    if (clock || whole) unwrap(times, clock);
    const std::optional<double> even = even_step(times);
    double step = even ? *even : usual_step(times);
    if (!std::isfinite(step) || step <= 0) return;
    const double first = times.front();
    if (std::optional<SampleTimes> found = sample_times(std::move(times), step)) {
      sampling = std::make_shared<SampleTimes>(std::move(*found));
      sampling->name = name;
      step = sampling->step;
    }
    const bool plain = sampling && sampling->even && sampling->gaps.empty();
    if (!sampling) {
      remarks.push_back(
          {"its times are uneven, and go back, repeat, are missing or come in bursts, so its samples are taken as "
           "evenly spaced"});
    } else if (!plain) {
      remarks.push_back({std::string(uneven_times)});
      if (const std::size_t count = sampling->gaps.size(); count > 0)
        remarks.push_back({concat("it has ", count, count == 1 ? " long gap" : " long gaps", ", and at most ",
                                  sampling->longest_stretch()[1], " samples without one")});
    }
    std::optional<TimeUnit> taken = clock ? TimeUnit::s : known;
    for (const TimeUnit candidate : {TimeUnit::s, TimeUnit::ms, TimeUnit::us, TimeUnit::ns}) {
      const double seconds = first / per_second(candidate);  // Unix time shows its unit by its size.
      if (seconds < 1e9 || seconds > 3e9 || (taken ? taken != candidate : step >= per_second(candidate))) continue;
      taken = candidate;
      start = Moment{seconds, true};
    }
    if (!taken && bare && !whole && step <= 1.001 / least_rate_without_unit && step >= 1e-6) taken = TimeUnit::s;
    if (!taken && bare && whole && lower_case(name) == "timestamp" && step >= 2 && step <= 100) {
      taken = TimeUnit::ms;  // As embedded loggers write it.
      remarks.push_back(
          {concat("its column ", name, " has no unit, and is taken to count milliseconds"), Remedy::time_unit});
    }
    if (!taken) {
      remarks.push_back(
          {concat("the unit of its time column ", name, " is not known, so that gives no rate"), Remedy::time_unit});
      return;
    }
    guessed = !plain || (!known && !clock);
    unit = clock ? std::string(clock_unit) : concat(name_of(*taken, time_unit_names), known ? "" : ", assumed");
    if (std::isnormal(per_second(*taken) / step)) rate = tidy_rate(per_second(*taken) / step, length);
    if (!sampling) return;
    for (double& time : sampling->values) time /= per_second(*taken);
    sampling->step /= per_second(*taken);
    sampling->name = "time_s";
  }
};

/// The last part of a path such as `run.time`, `run/time` or `run.X(2).Data`.
inline std::string_view short_name(const Channel& channel) {
  std::string_view name = channel.name;
  if (channel.path != name) return name;
  if (name.ends_with(".Data")) name.remove_suffix(5);
  name.remove_prefix(name.find_last_of("./") + 1);
  return name.substr(0, name.find('('));
}

enum class Role { signal, time, index };

/// A column is an axis only if its name and its values both say so. One without a name must be the first.
inline Role role_of(const Channel& channel, bool first, std::size_t least, Remarks& remarks) {
  const std::vector<double>& values = channel.samples;
  const std::string_view name = short_name(channel);
  const TimeName time(name, channel.unit);
  const bool clock = channel.unit == clock_unit;
  if (time.time || clock) {
    const auto steps = [&](auto compare) {
      return std::transform_reduce(values.begin() + 1, values.end(), values.begin(), std::size_t{0}, std::plus(),
                                   compare);
    };
    const std::size_t falls = steps(std::less());
    const std::size_t rises = steps(std::greater());
    require((time.other_words && !clock) || falls < 15 || rises > 1, Remedy::time_column,
            "its times run backwards; sort it by ", name);
    if (clock || (time.only_time() ? 4 * falls <= rises : falls == 0 && rises > 0)) return Role::time;
  }
  if (name == row_names && std::ranges::all_of(values, is_whole) && values[0] < 1e9) return Role::index;
  const std::optional<double> step = values.size() >= least ? even_step(values) : std::nullopt;
  if (!step) return Role::signal;
  const bool nameless =
      (first && (is_column_number(name) || name == row_names || name == "T" || lower_case(name) == "x")) ||
      name.ends_with(":1") || (name == "X" && !channel.path.empty());
  const bool counts = is_among(join(words_of(name), ""),
                               " n i k no nr id idx index sample samples sampleno samplenumber sampleindex "
                               "record row count counter seq sequence point points ");
  if (step == 1 && !time.unit && is_whole(values[0]) &&
      (nameless || counts || (first && std::abs(values[0] - 0.5) < 1)))
    return Role::index;
  if (nameless || (first && time.unit >= TimeUnit::s && time.unit <= TimeUnit::ns)) return Role::time;
  if (!first) return Role::signal;
  require(!lower_case(name).starts_with("freq"), Remedy::time_column, "its axis is ", name,
          ", so it is a spectrum, and not a recording");
  remarks.push_back(
      {concat("its column ", name, " rises in even steps, but is taken for a signal"), Remedy::time_column});
  return Role::signal;
}

/// A channel's rate, from its times and from what the file states, which is in `channel.rate`.
inline void settle_channel_rate(Channel& channel, const TimeAxis& axis, Recording& recording) {
  const auto remark = [&](const Remark& text) {
    if (std::ranges::count(recording.remarks, text) == 0) recording.remarks.push_back(text);
  };
  for (const Remark& text : axis.remarks) {
    if (!channel.rate || text.remedy != Remedy::time_unit) remark(text);
  }
  if (recording.layout.time_column.empty()) {
    recording.layout.time_column = axis.name;
    recording.layout.time_unit = axis.unit;
  }
  if (axis.start) recording.time = axis.start;
  channel.times = axis.sampling;
  if (!axis.rate) return;
  const double apart = std::abs(channel.rate.value_or(0) / *axis.rate - 1);
  if (channel.rate && apart < std::max(1e-3, 0.1 / static_cast<double>(axis.length))) return;
  const bool doubtful = channel.rate && apart > 0.05 && axis.unit.ends_with("assumed");
  if (channel.rate)
    remark({concat("its times give ", *axis.rate, " Hz, but it states ", *channel.rate, " Hz, so ",
                   doubtful ? "neither is used" : "the times are used"),
            Remedy::rate});
  recording.rate_guessed = recording.rate_guessed || axis.guessed || channel.rate;
  channel.rate = doubtful ? std::nullopt : axis.rate;
}

/// Removes the channels that count time or samples, and gives each of the others the rate of the times beside it. By
/// its shape alone, an axis needs `least` values.
inline void take_time_axes(Recording& recording, const ReadOptions& options, std::size_t least) {
  std::vector<Channel> all = std::exchange(recording.channels, {});
  const std::string& wanted = options.time_column;
  const bool alone = all.size() == 1 && recording.layout.left_out.empty() && !TimeName(all[0].name).only_time();
  std::vector<TimeAxis> axes;
  for (Channel& channel : all) {
    const bool chosen = !wanted.empty() && (channel.name == wanted || std::to_string(channel.number) == wanted);
    const bool free = wanted != "none" && !alone && channel.window == 0 && !channel.samples.empty();
    Remarks hints;
    Role role = channel.unit == clock_unit ? Role::time : Role::signal;
    if (chosen || free) role = chosen ? Role::time : role_of(channel, &channel == all.data(), least, hints);
    if (wanted.empty()) recording.remarks.insert(recording.remarks.end(), hints.begin(), hints.end());
    if (role == Role::index && options.time_unit && wanted.empty() && is_column_number(channel.name)) role = Role::time;
    if (role == Role::signal) {
      recording.channels.push_back(std::move(channel));
    } else if (role == Role::index || (!wanted.empty() && !chosen)) {
      recording.layout.left_out.push_back(
          concat("column ", channel.name, ", which counts ", role == Role::index ? "samples" : "time"));
    } else {
      const TimeName name(short_name(channel), channel.unit);
      const bool bare = !name.other_unit && (!name.other_words || (!name.time && !chosen));
      axes.emplace_back(std::move(channel), options.time_unit ? options.time_unit : name.unit, bare);
    }
  }
  require(wanted.empty() || wanted == "none" || !axes.empty(), "it has no column of times \"", wanted, "\", only ",
          join(recording.names()));
  require(!recording.channels.empty(), Remedy::time_column,
          "its columns of plain numbers only count time or samples; save the signal without units or other text");
  for (TimeAxis& axis : axes) {  // Times with no signal beside them are for those further out.
    const auto inside = [&](const Channel& channel) { return lies_within(channel.path, axis.scope); };
    while (std::ranges::none_of(recording.channels, inside)) axis.scope = parent_of(axis.scope);
  }
  for (Channel& channel : recording.channels) {
    const auto suits = [&](const TimeAxis& axis) {
      return axis.length == channel.samples.size() &&
             (channel.rate ? parent_of(channel.path) == axis.scope : lies_within(channel.path, axis.scope));
    };
    const auto best = std::ranges::max_element(axes, {}, [&](const TimeAxis& axis) {
      return std::tuple(suits(axis), axis.scope.size(), axis.rate.has_value(), !axis.guessed, axis.unit != clock_unit,
                        axis.number < channel.number ? axis.number : -axis.number);
    });
    if (best != axes.end() && suits(*best)) settle_channel_rate(channel, *best, recording);
  }
  for (const TimeAxis& axis : axes) {
    if (axis.name != recording.layout.time_column)
      recording.layout.left_out.push_back(concat("column ", axis.name, ", which counts time"));
  }
  recording.rate = common_rate(recording.channels);
}

}  // namespace rkhsnet::detail
