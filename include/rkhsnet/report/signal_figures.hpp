#pragma once

// Charts of what a denoiser does to the signals. Frequencies are in Hz and times in ms where the rate is known.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/report/chart.hpp"
#include "rkhsnet/report/measurements.hpp"
#include "rkhsnet/rkhs/smoother.hpp"

namespace rkhsnet {

inline Axis frequency_axis(std::string_view name, std::optional<double> rate) {
  return {concat(name, rate ? ", Hz" : ", cycles a sample")};
}

/// λ and the cut-off against the epoch, where the first smoother is that before training. A cut-off is left out where
/// there is none.
inline std::vector<Chart> smoother_charts(const std::vector<Smoother>& smoothers, std::optional<double> rate) {
  Series lambda;
  Series cutoff;
  for (const Smoother& smoother : smoothers) {
    lambda.x.push_back(static_cast<double>(lambda.x.size()));
    lambda.y.push_back(smoother.lambda());
    cutoff.y.push_back(smoother.cutoff().value_or(NAN) * rate.value_or(1));
  }
  cutoff.x = lambda.x;
  const Axis epoch{.label = "epoch", .whole = true};
  const bool wide = std::ranges::max(lambda.y) > 30 * std::ranges::min(lambda.y);
  std::vector<Chart> charts{{.title = "λ by epoch", .x = epoch, .y = {"λ, no unit", wide}, .series = {lambda}}};
  if (std::ranges::any_of(smoothers, [](const Smoother& smoother) { return smoother.cutoff().has_value(); }))
    charts.push_back(
        {.title = "Cut-off by epoch", .x = epoch, .y = frequency_axis("cut-off", rate), .series = {cutoff}});
  return charts;
}

/// One class's spectrum in each channel, in dB under its peak, with the smoother's gain over it.
inline Chart spectrum_chart(Recordings rows, const Segments& segments, const std::string& label,
                            const std::optional<Smoother>& smoother, std::optional<double> rate) {
  Chart chart{.title = label,
              .x = frequency_axis("frequency", rate),
              .y = {.label = "level, dB", .low = -60, .high = 0},
              .width = 260,
              .height = 150};
  const auto add = [&](Series series, std::size_t bins, auto power) {
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const double frequency = 0.5 * static_cast<double>(bin) / static_cast<double>(bins - 1);
      series.x.push_back(frequency * rate.value_or(1));
      const double level = 10 * std::log10(power(bin, frequency));
      series.y.push_back(level < chart.y.low ? NAN : level);
    }
    chart.series.push_back(std::move(series));
  };
  const Index channels = rows.front().channels();
  for (Index c = 0; c < channels; ++c) {
    const std::vector<double> power = class_spectrum(rows, segments, label, c);
    const double peak = power.empty() ? 1 : std::ranges::max(power);
    add({channels == 1 ? "spectrum" : rows.front().recording->channels[to_size(c)].name}, power.size(),
        [&](std::size_t bin, double /*frequency*/) { return power[bin] / peak; });
  }
  if (smoother)
    add({"learned response"}, 257,
        [&](std::size_t /*bin*/, double frequency) { return std::pow(smoother->gain(frequency), 2); });
  return chart;
}

/// A window before and after the smoother, which sees it less `offset`. Of a long one, it shows the part around the
/// peak.
inline Chart denoising_chart(std::span<const double> window, double offset, const Smoother& smoother,
                             std::optional<double> rate) {
  std::vector<double> before(window.size());
  std::ranges::transform(window, before.begin(), [&](double sample) { return sample - offset; });
  const std::vector<double> after = smoother.apply(before);
  const Index shown = std::min<Index>(std::ssize(after), 400);
  const Index peak =
      std::ranges::max_element(after, {}, [](double sample) { return std::abs(sample); }) - after.begin();
  const Index first = std::clamp<Index>(peak - shown / 4, 0, std::ssize(after) - shown);
  Chart chart{.title = "A window before and after denoising",
              .x = {rate ? "time, ms" : "time, samples"},
              .y = {"signal, in the file's unit"},
              .series = {{.name = "before", .muted = true}, {"after"}},
              .width = 900};
  for (Index t = first; t < first + shown; ++t) {
    for (Series& series : chart.series) series.x.push_back(static_cast<double>(t - first) * (rate ? 1000 / *rate : 1));
    chart.series[0].y.push_back(window[to_size(t)]);
    chart.series[1].y.push_back(after[to_size(t)] + offset);
  }
  return chart;
}

}  // namespace rkhsnet
