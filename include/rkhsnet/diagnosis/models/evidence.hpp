#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/data/band_levels.hpp"
#include "rkhsnet/diagnosis/data/split.hpp"

namespace rkhsnet {
namespace detail {

/// For each class, the mean band levels of each of its units, channel by channel.
using UnitLevels = std::vector<std::vector<Eigen::ArrayXd>>;

/// A unit is a group, a recording or a window: what `rule` holds out.
inline UnitLevels unit_levels(Recordings rows, const Segments& segments, SplitRule rule,
                              const std::vector<std::string>& labels, Index window, const Scaling& scaling,
                              Index bands) {
  std::map<std::pair<std::size_t, std::string>, std::pair<Eigen::ArrayXd, double>> sums;
  RealFft<> fft;
  const Index length = std::min<Index>(window, 4096);
  std::vector<double> scaled(to_size(length));
  Eigen::ArrayXd levels(rows.front().channels() * bands);
  for (const Segment& segment : segments) {
    const LabelledRecording& row = rows[segment.row];
    for (Index start = segment.start; start + length <= segment.stop; start += std::max(length, segment.length() / 8)) {
      for (Index c = 0; c < row.channels(); ++c) {
        scaling.apply(row.samples(c).subspan(to_size(start), to_size(length)), c, scaled.data());
        band_levels<double>(scaled, fft, {levels.data() + c * bands, to_size(bands)});
      }
      const std::string unit = rule == SplitRule::group       ? row.group
                               : rule == SplitRule::recording ? row.source
                                                              : concat(segment.row, ' ', start);
      const auto label = to_size(std::ranges::find(labels, row.label) - labels.begin());
      auto& [sum, count] = sums.try_emplace({label, unit}, Eigen::ArrayXd::Zero(levels.size()), 0).first->second;
      sum += levels;
      ++count;
    }
  }
  UnitLevels units(labels.size());
  for (const auto& [key, sum] : sums) units[key.first].emplace_back(sum.first / sum.second);
  return units;
}

inline Eigen::ArrayXd mean_levels(const std::vector<Eigen::ArrayXd>& units) {
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(units.front().size());
  for (const Eigen::ArrayXd& unit : units) sum += unit;
  return sum / static_cast<double>(units.size());
}

/// How far a class's mean lies above the mean of the others'.
inline Eigen::ArrayXd excess_of(const UnitLevels& units, std::size_t label) {
  Eigen::ArrayXd excess = mean_levels(units[label]);
  for (std::size_t other = 0; other < units.size(); ++other) {
    if (other != label) excess -= mean_levels(units[other]) / static_cast<double>(units.size() - 1);
  }
  return excess;
}

/// The excess that chance passes less than once in a thousand times, by Student's t on the pooled variance.
inline Eigen::ArrayXd chance_excess(const UnitLevels& units, std::size_t label) {
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(units.front().front().size());
  double freedom = 0;
  double weight = 0;
  for (std::size_t each = 0; each < units.size(); ++each) {
    const Eigen::ArrayXd mean = mean_levels(units[each]);
    for (const Eigen::ArrayXd& unit : units[each]) squares += (unit - mean).square();
    const auto count = static_cast<double>(units[each].size());
    freedom += count - 1;
    weight += (each == label ? 1 : std::pow(static_cast<double>(units.size() - 1), -2)) / count;
  }
  return (squares * weight * (std::pow(1000, 2 / freedom) - 1)).sqrt();  // P(T > t) < (1 + t²/ν)^(-ν/2)
}

/// The runs of bands with at least half of the highest weight that is beyond chance: the heaviest three, in that order.
/// A run needs a band that is beyond chance, and weighs what those do.
inline std::vector<ChannelBand> heaviest_runs(const Eigen::ArrayXd& weights, const Eigen::ArrayXd& chance,
                                              Index bands) {
  const Eigen::ArrayXd certain = (weights > chance).select(weights, 0);
  const double least = certain.maxCoeff() / 2;
  const double width = usable_band / static_cast<double>(bands);
  std::vector<std::pair<double, ChannelBand>> runs;
  for (Index b = 0; b < weights.size() && least > 0; ++b) {
    if (weights[b] < least) continue;
    const double low = static_cast<double>(b % bands) * width;
    if (b % bands == 0 || weights[b - 1] < least) runs.emplace_back(0, ChannelBand{{low}, b / bands});
    runs.back().first += certain[b];
    runs.back().second.high = low + width;
  }
  std::erase_if(runs, [](const auto& run) { return run.first == 0; });
  std::ranges::stable_sort(runs, {}, [](const auto& run) { return -run.first; });
  std::vector<ChannelBand> heaviest(std::min<std::size_t>(runs.size(), 3));
  for (std::size_t i = 0; i < heaviest.size(); ++i) heaviest[i] = runs[i].second;
  return heaviest;
}

}  // namespace detail

/// For each class, its discriminative bands, strongest first. In such a band the class lies at least 3 dB above the
/// mean of the others, in the training set and again in the validation set, and by more than chance explains. The
/// result is empty unless both sets have every class.
inline std::vector<std::vector<ChannelBand>> find_evidence(Recordings rows, const Split& split,
                                                           const std::vector<std::string>& labels, Index window,
                                                           const Scaling& scaling) {
  const Index bands = std::clamp<Index>(window / 8, 1, 64);
  const detail::UnitLevels train =
      detail::unit_levels(rows, split.train, split.validation_rule, labels, window, scaling, bands);
  const detail::UnitLevels held_out =
      detail::unit_levels(rows, split.validation, split.validation_rule, labels, window, scaling, bands);
  detail::UnitLevels both = train;
  for (std::size_t label = 0; label < labels.size(); ++label) {
    if (train[label].empty() || held_out[label].empty()) return {};
    both[label].insert(both[label].end(), held_out[label].begin(), held_out[label].end());
  }
  std::vector<std::vector<ChannelBand>> evidence;
  for (std::size_t label = 0; label < labels.size(); ++label) {
    const Eigen::ArrayXd excess = detail::excess_of(both, label);
    const Eigen::ArrayXd lesser = detail::excess_of(train, label).min(detail::excess_of(held_out, label));
    const Eigen::ArrayXd chance = detail::chance_excess(both, label);
    evidence.push_back(detail::heaviest_runs((lesser >= std::log(2.0)).select(excess, 0), chance, bands));
  }
  return evidence;
}

}  // namespace rkhsnet
