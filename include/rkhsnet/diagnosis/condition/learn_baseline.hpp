#pragma once

// Learns a baseline from healthy recordings. docs/monitor.md has the reasons.

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/condition/rises.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/order_spectrum.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/nn/branches.hpp"

namespace rkhsnet {

template <Real T>
struct BaselineResult {
  Baseline<T> baseline;
  Index recordings = 0;  ///< Those that were used.
  /// For each snapshot: its levels, and its index against the others but its neighbours.
  std::vector<Eigen::ArrayXd> levels{};
  std::vector<double> held_out{};
  Remarks remarks{};
};

namespace detail {

inline constexpr Index least_snapshots = 8;
inline constexpr Index least_snapshot = 1024;

inline double percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double place = percent / 100 * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<std::size_t>(place)], values[static_cast<std::size_t>(std::ceil(place))],
                   place - std::floor(place));
}

/// Of each level.
inline Eigen::ArrayXd percentiles(const std::vector<Eigen::ArrayXd>& snapshots, double percent) {
  Eigen::ArrayXd result(snapshots.front().size());
  std::vector<double> values(snapshots.size());
  for (Index level = 0; level < result.size(); ++level) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = snapshots[i][level];
    result[level] = percentile(values, percent);
  }
  return result;
}

/// With the first usable recording's rate, channels and length. Few recordings are cut into some two dozen snapshots.
template <Real T>
Baseline<T> blank_baseline(const LabelledRecording& first, Index count, bool use_rpm) {
  const std::optional<double> rate = first.recording->rate;
  const std::optional<double> rpm = rate && use_rpm ? first.rpm : std::nullopt;
  const Index pieces =
      count >= least_snapshots + 4 ? 1 : std::clamp<Index>(first.length() / least_snapshot, 1, divide_up(24, count));
  const Index piece = std::max(first.length() / pieces, least_snapshot);
  const double turn = rate ? rpm.value_or(1800) / 60 / *rate : 1.0 / 400;
  // Up to 32 turns, and less than the whole, so that a later recording may be a little shorter.
  const auto wanted = static_cast<Index>(std::clamp(32 / turn, 8192.0, 262144.0));
  const auto window = static_cast<Index>(std::bit_floor(to_size(std::clamp(piece * 9 / 10, least_snapshot, wanted))));
  std::vector<Branch<T>> views{
      Branch<T>().template add<RkhsBands>({.bands = Baseline<T>::bands, .trainable = false, .highest = usable_band})};
  if (rpm) {
    require(turn < 0.1, "a shaft at ", *rpm, " rpm is too fast for a rate of ", *rate, " Hz");
    views.push_back(Branch<T>().template add<OrderSpectrum>(
        {.bins = Baseline<T>::shaft_bins, .highest = turn, .rpm = rpm, .logarithm = true}));
  }
  Baseline<T> baseline{.network = Sequential<T>({first.channels(), window}),
                       .rate = rate,
                       .rpm = rpm,
                       .sensors = first.recording->names(),
                       .snapshot = std::min(piece, Baseline<T>::longest_snapshot(window)),
                       .orders = rpm ? first.orders : std::nullopt};
  baseline.network.template add<Branches>({views, Join::features});
  for (Index c = 0; c < first.channels(); ++c) baseline.gains.push_back(1 / level_of(first.samples(c)).deviation);
  return baseline;
}

struct SnapshotOrigin {
  std::string source{};
  double speed = 0;
  bool white = false;
};

/// Leaves out the snapshots that lie 20 dB under the louder ones at their speed. Those of a stopped machine would make
/// a dead sensor look normal.
template <Real T>
void drop_silent(BaselineResult<T>& result, std::vector<SnapshotOrigin>& origins, Remarks& remarks) {
  const Baseline<T>& baseline = result.baseline;
  const auto loudness = [&](std::size_t i, Index c) {
    return result.levels[i].segment(c * baseline.levels_per_channel(), baseline.bands).mean();
  };
  std::map<long, std::vector<std::size_t>> by_speed;
  for (std::size_t i = 0; i < origins.size(); ++i) by_speed[std::lround(5 * std::log1p(origins[i].speed))].push_back(i);
  std::vector<bool> silent(origins.size());
  for (const auto& [speed, places] : by_speed) {
    for (Index c = 0; c < baseline.channels(); ++c) {
      std::vector<double> all(places.size());
      std::ranges::transform(places, all.begin(), [&](std::size_t i) { return loudness(i, c); });
      const double least = percentile(all, 60) - 20;
      for (const std::size_t i : places) silent[i] = silent[i] || loudness(i, c) < least;
    }
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < origins.size(); ++i) {
    if (silent[i]) {
      const Remark remark{concat(origins[i].source, ' ', text_of(Doubt::silent), ", and is left out")};
      if (remarks.empty() || remarks.back() != remark) remarks.push_back(remark);
      continue;
    }
    origins[kept] = origins[i];
    result.levels[kept++] = result.levels[i];
  }
  origins.resize(kept);
  result.levels.resize(kept);
}

/// Sets the limits and the tolerances from the result's levels, which are at these speeds. Returns the snapshots that
/// would raise an alarm against the others, or in the second half against the first.
template <Real T>
std::vector<Index> set_limits(BaselineResult<T>& result, const std::vector<double>& speeds) {
  Baseline<T>& baseline = result.baseline;
  const std::vector<Eigen::ArrayXd>& levels = result.levels;
  const auto count = std::ssize(levels);
  // A knock in the baseline must not become the limit, so each snapshot is the median of three at its speed.
  std::vector<Eigen::ArrayXd> steady;
  std::vector<Eigen::ArrayXd> steps;
  for (Index i = 0; i < count; ++i) {
    std::vector<Index> nearby;
    for (Index reach = 0; reach <= 16; ++reach) {
      for (const Index j : {i - reach, i + reach + 1}) {
        if (nearby.size() < 3 && j >= 0 && j < count &&
            std::abs(speeds[to_size(j)] - speeds[to_size(i)]) <= 0.03 * speeds[to_size(i)])
          nearby.push_back(j);
      }
    }
    std::vector<Eigen::ArrayXd> run;
    run.reserve(nearby.size());
    for (const Index j : nearby) run.push_back(levels[to_size(j)]);
    steady.push_back(percentiles(run, 50));
    if (run.size() > 1) steps.emplace_back((run[0] - run[1]).abs());
  }

  // A snapshot's rises over the limits of some others. Nothing, if it is faster than all of those.
  const auto rise_over = [&](Index i, const auto& counts) -> std::optional<Eigen::ArrayXd> {
    std::vector<double> others;
    for (Index j = 0; j < count; ++j) {
      if (counts(j)) others.push_back(speeds[to_size(j)]);
    }
    std::ranges::sort(others);
    const double fastest = Baseline<T>::fastest_alike(others, speeds[to_size(i)]);
    if (fastest == HUGE_VAL) return std::nullopt;
    Eigen::ArrayXd limit = Eigen::ArrayXd::Constant(levels.front().size(), -HUGE_VAL);
    for (Index j = 0; j < count; ++j) {
      if (counts(j) && speeds[to_size(j)] <= fastest) limit = limit.max(steady[to_size(j)]);
    }
    return (levels[to_size(i)] - limit).max(0);
  };
  const auto held_out = [&](Index i) {
    return rise_over(i, [&](Index j) { return std::abs(j - i) > std::max<Index>(count / 10, 1); });
  };
  std::vector<Eigen::ArrayXd> rises;
  for (Index i = 0; i < count; i += divide_up(count, 500)) {
    if (const auto rise = held_out(i)) rises.push_back(*rise);
  }

  Eigen::ArrayXd scatter = percentiles(rises, 90);
  if (!steps.empty()) scatter = scatter.max(percentiles(steps, 50) / 2);
  scatter = (scatter.square() + 0.4 * 0.4).sqrt();  // No machine is steadier than that, in dB.
  for (const Eigen::ArrayXd& rise : rises)
    result.held_out.push_back(std::pow((rise / scatter).square().square().sum(), 0.25));
  const double threshold = std::max(1.5 * percentile(result.held_out, 75), 4.0);
  for (double& index : result.held_out) index /= threshold;

  const auto as_vector = [](const Eigen::ArrayXd& values) { return std::vector(values.begin(), values.end()); };
  baseline.tolerances = as_vector(threshold * scatter);
  baseline.alarm = std::max(2.5, 6 / percentile(baseline.tolerances, 50));  // An amplitude must at least double.
  baseline.medians = as_vector(percentiles(levels, 50));
  baseline.lowest = as_vector(percentiles(levels, 5));
  std::vector<std::size_t> order(levels.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return speeds[i]; });
  Eigen::ArrayXd limit = steady[order.front()];
  for (const std::size_t i : order) {
    if (baseline.speeds.empty() || speeds[i] > 1.01 * baseline.speeds.back()) baseline.speeds.push_back(speeds[i]);
    limit = limit.max(steady[i]);
    baseline.limits.resize(baseline.speeds.size() * baseline.level_count());
    as_array(std::span(baseline.limits).last(baseline.level_count())) = limit;
  }

  std::vector<Index> loud;
  for (Index i = 0; i < count; i += divide_up(count, 500)) {
    const auto rise = 2 * i < count ? held_out(i) : rise_over(i, [&](Index j) { return 2 * j < count; });
    if (rise && (*rise / scatter / threshold / baseline.alarm).square().square().sum() > 1) loud.push_back(i);
  }
  return loud;
}

}  // namespace detail

/// From `count` healthy recordings in the order of time, which `read` gives one by one. Those with a sensor's defect
/// are left out. With `use_rpm`, all must have a speed if the first has.
template <Real T = float>
BaselineResult<T> learn_baseline(Index count, const std::function<LabelledRecording(Index)>& read,
                                 bool use_rpm = true) {
  std::optional<BaselineResult<T>> result;
  std::optional<detail::LevelMeter<T>> meter;
  Remarks remarks;
  std::set<std::string> sources_noted;
  std::vector<detail::SnapshotOrigin> origins;
  for (Index i = 0; i < count; ++i) {
    LabelledRecording given = read(i);
    given.validate();
    given = given.longest_stretch();
    if (sources_noted.insert(given.source).second) {
      for (const auto& [text, remedy] : given.recording->remarks)
        remarks.push_back({concat(given.source, ": ", text), remedy});
    }
    Doubt defect = Doubt::none;
    for (Index c = 0; c < given.channels(); ++c) defect = std::max(defect, detail::sensor_defect(given.samples(c)));
    const Index least = result && !needs_resampling(*given.recording, result->baseline.rate) ? result->baseline.window()
                                                                                             : detail::least_snapshot;
    if (defect != Doubt::none || given.length() < least) {
      remarks.push_back(
          {concat(given.source, ' ',
                  defect == Doubt::none ? concat("has fewer than ", least, " samples") : std::string(text_of(defect)),
                  ", and is left out")});
      continue;
    }
    within(given.source, [&] {
      if (!result)
        meter.emplace(result.emplace(BaselineResult<T>{detail::blank_baseline<T>(given, count, use_rpm)}).baseline);
      Baseline<T>& baseline = result->baseline;
      require(given.rpm || !baseline.rpm, Remedy::row_rpm, "it has no shaft speed, but others have");
      const LabelledRecording row = detail::suited_to(baseline, given);
      const Index pieces = std::max<Index>(row.length() / baseline.snapshot, 1);
      for (Index piece = 0; piece < pieces; ++piece) {
        const auto signals = row.recording->views(row.start + piece * (row.length() / pieces), row.length() / pieces);
        result->levels.emplace_back(as_array((*meter)(signals, row.rpm)));
        origins.push_back(
            {given.source, baseline.rpm ? row.rpm.value_or(0) : 0,
             std::ranges::any_of(signals, [&](std::span<const double> signal) { return meter->white(signal); })});
      }
      for (Index c = 0; baseline.orders && i % divide_up(count, 16) == 0 && c < row.channels(); ++c) {
        const auto found =
            detail::try_diagnosis<T>(row.samples(c), baseline.rate.value_or(0), row.rpm.value_or(0), *baseline.orders);
        const std::array<double, 4> scores =
            found ? found->scores.value_or(baseline.fault_scores) : baseline.fault_scores;
        for (std::size_t part = 0; part < scores.size(); ++part)
          baseline.fault_scores[part] = std::max(baseline.fault_scores[part], scores[part]);
      }
    });
  }
  if (result) detail::drop_silent(*result, origins, remarks);
  std::vector<double> speeds;
  std::set<std::string> sources;
  for (const detail::SnapshotOrigin& origin : origins) {
    speeds.push_back(origin.speed);
    sources.insert(origin.source);
    result->baseline.white = result->baseline.white || origin.white;
  }
  require(result && std::ssize(speeds) >= detail::least_snapshots, "a baseline needs at least ",
          detail::least_snapshots, " healthy recordings of ", detail::least_snapshot,
          " samples each, or fewer that are as long together, but this data gives ", speeds.size(),
          remarks.empty() ? "" : ":\n  ", join(remarks, "\n  "));
  result->recordings = std::ssize(sources);
  std::set<std::string> loud;
  for (const Index i : detail::set_limits(*result, speeds)) loud.insert(origins[to_size(i)].source);
  if (!loud.empty()) {
    remarks.push_back({concat(
        "these would raise an alarm against the rest, and now count as normal; leave out any that were not healthy: ",
        join(std::vector(loud.begin(), std::next(loud.begin(), std::min<Index>(std::ssize(loud), 8)))),
        loud.size() > 8 ? concat(" and ", loud.size() - 8, " more") : "")});
  }
  if (speeds.size() < 20)
    remarks.push_back({concat("the thresholds rest on only ", speeds.size(),
                              " snapshots; 20 or more, from different days, are safer")});
  result->remarks = std::move(remarks);
  result->baseline.validate();
  return std::move(*result);
}

template <Real T = float>
BaselineResult<T> learn_baseline(Recordings rows) {
  const bool timed = std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.rpm > 0; });
  return learn_baseline<T>(
      std::ssize(rows), [&](Index i) { return rows[to_size(i)]; }, timed);
}

}  // namespace rkhsnet
