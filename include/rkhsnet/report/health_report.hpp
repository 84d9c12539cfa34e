#pragma once

// A machine's health as text, and as a page.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/condition/health_log.hpp"
#include "rkhsnet/diagnosis/condition/rises.hpp"
#include "rkhsnet/report/chart.hpp"
#include "rkhsnet/report/common_sections.hpp"

namespace rkhsnet {

namespace detail {

template <Real T>
std::string channel_suffix(const Baseline<T>& baseline, Index channel) {
  if (baseline.channels() == 1) return {};
  return " in channel " +
         (channel < std::ssize(baseline.sensors) ? baseline.sensors[to_size(channel)] : concat(channel + 1));
}

}  // namespace detail

/// "4320 to 4896 Hz up 6.3 dB"
template <Real T>
std::string rise_text(const Baseline<T>& baseline, const Rise& rise) {
  const std::string place = detail::channel_suffix(baseline, rise.channel);
  if (const auto& lines = rise.lines) {
    constexpr std::array parts{"outer race", "inner race", "ball", "cage"};
    return concat(parts.at(static_cast<std::size_t>(lines->part.value_or(BearingPart::outer))), " frequency at ",
                  rounded(lines->hertz), " Hz", place);
  }
  return concat(rise.kind == Rise::Kind::band    ? bands_text({rise.band}, baseline.rate)
                : rise.kind == Rise::Kind::shaft ? "1x amplitude"
                                                 : "impulsiveness",
                place, " up ", std::fixed, std::setprecision(1), rise.decibels, " dB");
}

/// "the signal is clipped", or nothing.
template <Real T>
std::string sensor_text(const Baseline<T>& baseline, const Health& health) {
  return health.sensor == Doubt::none
             ? ""
             : concat("the signal", detail::channel_suffix(baseline, health.channel), ' ', text_of(health.sensor));
}

/// Any fault of a sensor, and the first three changes.
inline std::string findings_text(const HealthEntry& entry) {
  std::vector<std::string> parts(entry.changes.begin(),
                                 entry.changes.begin() + std::min<Index>(std::ssize(entry.changes), 3));
  if (!entry.sensor.empty()) parts.insert(parts.begin(), entry.sensor);
  return join(parts, "; ");
}

/// The first entry, and each at which the state or a sensor's fault changed.
inline TextTable state_changes(const HealthLog& log) {
  TextTable rows{{"from", "state", "index", "what changed"}};
  const HealthEntry* since = nullptr;
  for (const HealthEntry& entry : log.entries) {
    if (since && entry.state == since->state && entry.sensor == since->sensor) continue;
    since = &entry;
    rows.push_back({entry.time ? concat(entry.name, " (", entry.time->text(), ')') : entry.name,
                    std::string(name_of(entry.state, health_state_names)),
                    concat(std::fixed, std::setprecision(2), entry.index), findings_text(entry)});
  }
  return rows;
}

namespace detail {

/// The index against time, or against the order where some entry has no time or the times do not rise.
inline Chart trend_chart(const std::vector<HealthEntry>& entries, double alarm) {
  const Moment first = entries.front().time.value_or(Moment());
  const auto seconds = [&](const HealthEntry& entry) { return entry.time.value_or(first).seconds - first.seconds; };
  const bool timed = seconds(entries.back()) > 0 && std::ranges::is_sorted(entries, {}, seconds) &&
                     std::ranges::all_of(entries, [&](const HealthEntry& entry) {
                       return entry.time && entry.time->dated == first.dated;
                     });
  const double span = seconds(entries.back());
  const auto [unit, name] = span > 4e5    ? std::pair(86400.0, "days")
                            : span > 1000 ? std::pair(3600.0, "hours")
                                          : std::pair(1.0, "seconds");
  Chart chart{.title = "Health indicator",
              .x = {.label = !timed        ? "recording"
                             : first.dated ? concat(name, " from ", first.text())
                                           : name,
                    .whole = !timed},
              .y = {.label = "index", .logarithmic = true, .low = 0.1},
              .marks = Marks::points,
              .series = {{.name = "normal", .style = 0},
                         {.name = "warning", .style = 12},
                         {.name = "alarm", .style = 1},
                         {.name = "sensor at fault", .style = 4}},
              .width = 960,
              .height = 280};
  std::vector<double> places;
  for (const HealthEntry& entry : entries) {
    places.push_back(timed ? (seconds(entry) + (first.dated ? 0 : first.seconds)) / unit
                           : static_cast<double>(places.size() + 1));
    Series& series = chart.series[entry.sensor.empty() ? static_cast<std::size_t>(entry.state) : 3];
    series.x.push_back(places.back());
    series.y.push_back(std::max(entry.index, 0.1));
  }
  chart.thresholds = {{1, "warning"}, {alarm, "alarm"}};
  return chart;
}

template <Real T>
Chart levels_chart(const Baseline<T>& baseline, const HealthLog& log, Index channel) {
  Chart chart{.title = "Latest spectrum" + channel_suffix(baseline, channel),
              .x = {.label = baseline.rate ? "frequency, Hz" : "cycles a sample"},
              .y = {.label = "band level, dB"},
              .series = {{"latest"}, {"baseline, highest"}, {.name = "baseline, median", .muted = true}},
              .width = baseline.channels() == 1 ? 960.0 : 440.0,
              .height = 230};
  const double gain = 20 * std::log10(baseline.gains[to_size(channel)]);
  const std::array sources{&log.levels, &log.limits, &baseline.medians};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (Index band = 0; band < baseline.bands; ++band) {
      chart.series[i].x.push_back((baseline.edge(band) + baseline.edge(band + 1)) / 2 * baseline.rate.value_or(1));
      chart.series[i].y.push_back((*sources[i])[to_size(channel * baseline.levels_per_channel() + band)] - gain);
    }
  }
  return chart;
}

}  // namespace detail

/// The latest state, the trend that led to it, and the latest spectrum over the baseline's.
template <Real T>
std::string health_report(const Baseline<T>& baseline, const HealthLog& log, const Remarks& remarks = {},
                          const ReportOptions& report = {}) {
  require(!log.entries.empty(), "there is no recording to report on");
  const TextTable turns = state_changes(log);
  const HealthEntry& last = log.entries.back();
  constexpr std::array headlines{"Normal", "Warning: the vibration has risen",
                                 "Alarm: the vibration is far above its baseline"};
  constexpr std::array actions{"No action is needed.", "Measure more often, and plan an inspection.",
                               "Inspect the machine soon."};
  const bool sensor_alone = !last.sensor.empty() && last.state != HealthState::alarm;
  std::vector<std::string> lines{concat("Since ", turns.back().front(), ". The latest index is ", rounded(last.index),
                                        ", where a warning begins at 1 and an alarm at ", rounded(baseline.alarm),
                                        '.')};
  if (!findings_text(last).empty()) lines.push_back(concat("In the latest recording: ", findings_text(last), '.'));
  lines.emplace_back(
      sensor_alone ? "Check the sensor and its cable. Until then the machine is not watched."
      : last.state == HealthState::normal && last.index > 1
          ? "The latest recording lies above the baseline, but one cannot tell a fault from a knock. Measure again now."
          : actions.at(static_cast<std::size_t>(last.state)));

  Page page("Machine health");
  detail::add_verdict(page,
                      sensor_alone ? "Warning: a sensor is at fault"
                      : last.state == HealthState::normal && last.index > 1
                          ? "Normal so far, with a rise that is not yet confirmed"
                          : headlines.at(static_cast<std::size_t>(last.state)),
                      lines, remarks, report);
  page.heading("Trend");
  page.figure({draw(detail::trend_chart(log.entries, baseline.alarm))},
              "Each point is a recording. A state rises after three in a row above its threshold, or many that come "
              "and go, and falls after "
              "eight well below it. An index under 0.1 is drawn there.");
  page.table(turns, false);
  if (!log.levels.empty()) {
    page.heading("Spectrum");
    std::vector<Drawing> drawings;
    for (Index c = 0; c < baseline.channels(); ++c) drawings.push_back(draw(detail::levels_chart(baseline, log, c)));
    page.figure(drawings,
                "0 dB is an RMS of 1 in the recording's unit. Only what lies above the baseline's highest level raises "
                "the index.");
  }
  return detail::with_settings(page,
                               {{"setting", "value"},
                                {"sample rate", rate_text(baseline.rate)},
                                {"window", counted(baseline.window(), "sample")},
                                {"recordings", concat(log.entries.size())}},
                               report);
}

}  // namespace rkhsnet
