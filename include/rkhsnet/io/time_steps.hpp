#pragma once

// Whether a column of times is even, only rounded, or has jitter and gaps.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rkhsnet/diagnosis/data/recording.hpp"

namespace rkhsnet::detail {

inline constexpr std::string_view uneven_times = "its times are uneven";

/// A step of more than this many usual ones is a long gap, which is not filled in.
inline constexpr double longest_filled = 8.5;

inline bool is_whole(double value) { return value == std::floor(value); }

/// The step of rising values that lie on a straight line, up to the rounding of their digits.
inline std::optional<double> even_step(std::span<const double> values) {
  double least_rise = HUGE_VAL;
  std::size_t count = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] == values[i - 1]) continue;
    if (!(values[i] > values[i - 1])) return std::nullopt;
    least_rise = std::min(least_rise, values[i] - values[i - 1]);
    ++count;
  }
  // With too few digits to tell neighbours apart, only the moments at which the value changes are known well.
  const bool coarse = count + 1 < values.size();
  if (count < (coarse ? 3 : 1)) return std::nullopt;
  const auto first = coarse ? std::ranges::upper_bound(values, values.front()) : values.begin();
  const auto last = std::ranges::lower_bound(values, values.back());
  const double step = (*last - *first) / static_cast<double>(last - first);
  const double slack = coarse ? least_rise + 2 * step : step;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i] - values.front() - step * static_cast<double>(i)) <= slack)) return std::nullopt;
  }
  return step;
}

/// For times with gaps or jitter: the mean of the steps that neither go back nor are far above the usual one.
inline double usual_step(const std::vector<double>& times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (std::isfinite(times[i] - times[i - 1])) steps.push_back(times[i] - times[i - 1]);
  }
  std::ranges::sort(steps);
  const auto rising = std::ranges::upper_bound(steps, 0.0);
  if (steps.end() - rising < 3) return 0;
  const double longest = 2.5 * rising[(steps.end() - rising) / 2];
  const auto first = std::ranges::lower_bound(steps, -longest);
  const auto gaps = std::ranges::lower_bound(steps, longest);
  return std::accumulate(first, gaps, 0.0) / static_cast<double>(gaps - first);
}

/// The last decimal place in which some times differ, down to a hundredth of their step. Else 0.
inline double last_digit(std::span<const double> times, double step) {
  for (int power = static_cast<int>(std::ceil(std::log10(step))); std::pow(10, power) > step / 100; --power) {
    const double digit = std::pow(10, power);
    const auto whole = [&](double time) {
      return std::abs(std::remainder(time - times.front(), digit)) < 1e-3 * digit + 5e-16 * std::abs(time);
    };
    if (std::ranges::all_of(times, whole)) return digit;
  }
  return 0;
}

/// Whether times stray from a straight line by no more than their digits, or float, explain.
inline bool only_rounded(std::span<const double> times) {
  if (times.size() < 3) return true;
  const std::optional<double> step = even_step(times);
  const std::size_t repeats = std::transform_reduce(times.begin() + 1, times.end(), times.begin(), std::size_t{0},
                                                    std::plus(), std::equal_to());
  if (!step || 100 * repeats > times.size()) return step.has_value();
  const auto count = static_cast<double>(times.size());
  const auto residual = [&](std::size_t i, double slope) {
    return times[i] - times[0] - slope * static_cast<double>(i);
  };
  double slope = *step;
  for (std::size_t i = 0; i < times.size(); ++i)
    slope += residual(i, *step) * (static_cast<double>(i) - (count - 1) / 2) * 12 / (count * (count * count - 1));
  double low = 0;
  double high = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    low = std::min(low, residual(i, slope));
    high = std::max(high, residual(i, slope));
  }
  const std::size_t some = std::min<std::size_t>(times.size(), 256);
  double digit = std::max(last_digit(times.first(some), *step), last_digit(times.last(some), *step));
  const double span = times.back() - times.front();
  if (repeats == 0 && span < digit * (count + 1.5))
    digit = 0;  // Steps of one digit, and one or two samples that were dropped.
  return high - low <= 1.25 * digit + 0.02 * *step + 2.4e-7 * span + 5e-16 * std::abs(times.back());
}

/// The step of an even clock under both jitter and dropped samples: the lowest strong line in the spectrum of the
/// times.
inline std::optional<double> clock_step(std::span<const double> times, double mean_step) {
  const auto strength = [&](double rate, std::size_t count) {
    std::complex<double> sum = 0;
    for (const double time : times.first(count))
      sum += std::polar(1.0, 2 * std::numbers::pi * rate * (time - times[0]));
    return std::abs(sum) / static_cast<double>(count);
  };
  std::size_t count = std::min<std::size_t>(times.size(), 512);
  double spacing = 0.25 / (times[count - 1] - times[0]);
  if (!(spacing * mean_step < 1)) return std::nullopt;
  std::vector<double> lines(static_cast<std::size_t>(0.75 / mean_step / spacing) + 1);
  const auto rate_at = [&](std::size_t i) { return 0.95 / mean_step + spacing * static_cast<double>(i); };
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = strength(rate_at(i), count);
  const double least = std::max(0.35 * std::ranges::max(lines), 3.5 / std::sqrt(static_cast<double>(count)));
  const auto first = std::ranges::find_if(lines, [&](double line) { return line > least; });
  if (first == lines.end()) return std::nullopt;
  double rate = rate_at(to_size(first - lines.begin()));
  for (int round = 0; round < 12; ++round, spacing /= 2) {
    const double middle = rate;
    double best = 0;
    for (int i = -4; i <= 4; ++i) {
      const double line = strength(middle + i * spacing, count);
      if (line > best) rate = middle + i * spacing;
      best = std::max(best, line);
    }
    count = std::min({2 * count, times.size(), std::size_t{16384}});
  }
  return 1 / rate;
}

/// None if the times cannot be when the samples were taken: they fall, are missing, or come in bursts as packets do.
inline std::optional<SampleTimes> sample_times(std::vector<double> times, double usual) {
  if (only_rounded(times)) return SampleTimes{.values = std::move(times), .step = usual};
  for (std::size_t i = 1, falls = 0; i < times.size(); ++i) {  // A rare, small fall is jitter.
    if (times[i] < times[i - 1] && times[i - 1] - times[i] < 2 * usual && 100 * ++falls < times.size())
      times[i] = times[i - 1];
  }
  std::vector<double> steps(times.size() - 1);
  std::transform(times.begin() + 1, times.end(), times.begin(), steps.begin(), std::minus());
  if (!std::ranges::all_of(steps, [](double step) { return step >= 0 && std::isfinite(step); })) return std::nullopt;
  SampleTimes result{.values = std::move(times)};
  const std::span<const double> all = result.values;
  for (std::size_t i = 0, start = 0; i < all.size(); ++i) {
    if (i < steps.size() && steps[i] <= longest_filled * usual) continue;
    result.even = result.even && only_rounded(all.subspan(start, i + 1 - start));
    start = i + 1;
    if (start < all.size()) result.gaps.push_back(start);
  }
  std::erase_if(steps, [&](double step) { return step > longest_filled * usual; });
  if (steps.empty() || (all.size() > 64 && 32 * result.gaps.size() > all.size())) return std::nullopt;
  const double total = std::accumulate(steps.begin(), steps.end(), 0.0);
  result.step = total / static_cast<double>(steps.size());
  if (result.even) return result.step > 0 ? std::optional(result) : std::nullopt;
  std::ranges::sort(steps);
  if (!(steps[steps.size() / 8] > result.step / 20)) return std::nullopt;
  // Where samples were dropped from an even clock, most steps are whole multiples of the median one.
  const double median = steps[steps.size() / 2];
  double ticks = 0;
  std::size_t whole = 0;
  for (const double step : steps) {
    ticks += std::max(std::round(step / median), 1.0);
    whole += std::abs(std::remainder(step / median, 1)) < 0.3 ? 1 : 0;
  }
  const std::array<std::size_t, 2> longest = result.longest_stretch();
  result.step = 100 * whole >= 99 * steps.size()
                    ? total / ticks
                    : clock_step(all.subspan(longest[0], longest[1]), result.step)
                          .value_or(10 * whole >= 9 * steps.size() ? total / ticks : result.step);
  return result;
}

}  // namespace rkhsnet::detail
