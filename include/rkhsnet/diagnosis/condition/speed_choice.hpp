#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "rkhsnet/diagnosis/condition/family_finder.hpp"

namespace rkhsnet::detail {

/// The speed under which the shaft's lines and the best family's are together likeliest. A fault's lines taken for the
/// shaft's, or the reverse, explain less than the truth does. Speeds are in turns a sample.
template <Real T>
std::pair<ShaftSpeed, SpeedSource> choose_speed(const FamilyFinder<T>& finder, const SpectrumLines& lines,
                                                double stated) {
  const SpeedScan scan(finder.table(), lines, stated);
  const std::optional<FaultOrders>& orders = finder.orders();
  std::vector<ShaftSpeed> candidates = scan.peaks(orders ? 3 : 1);
  for (std::size_t part = 0; orders && part < 3; ++part) {
    const double order = orders_by_part(*orders)[part];
    const FamilyMatch match = finder.table().find({.low = order * stated * SpeedScan::lowest,
                                                   .high = order * stated * SpeedScan::highest,
                                                   .least_line = likely_line});
    if (match.score > 0) candidates.push_back(scan.around(match.frequency / order));
  }
  candidates.push_back(scan.around(stated));
  std::ranges::stable_sort(candidates, {}, &ShaftSpeed::speed);
  candidates.erase(std::ranges::unique(candidates, {}, &ShaftSpeed::speed).begin(), candidates.end());
  std::vector<double> scores(candidates.size());
  for (std::size_t i = 0; orders && i < candidates.size(); ++i) {
    FamilyFinder<T> trial = finder;
    trial.explain_harmonics(candidates[i].speed, candidates[i].spread);
    scores[i] = trial.fault_score(candidates[i].speed);
  }
  // Knocks or vanes make a family of shaft harmonics, which a speed that is a little off would credit to a fault. So
  // such a family counts too, as far as to cancel that.
  std::vector<double> totals;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    double own = 0;
    if (orders && candidates[i].evidence >= clear_score) {
      for (const FamilyMatch& match : finder.synchronous_families(candidates[i].speed))
        own = std::max(own, match.score);
    }
    totals.push_back(candidates[i].evidence + candidates[i].prior +
                     std::clamp(own, scores[i], std::ranges::max(scores)));
  }
  const auto chosen = to_size(std::ranges::max_element(totals) - totals.begin());
  const ShaftSpeed best = candidates[chosen];
  if (best.evidence >= clear_score) return {best, SpeedSource::shaft_harmonics};
  if (scores[chosen] >= faint_score && std::abs(best.speed / stated - 1) > most_slip / 2)
    return {{best.speed}, SpeedSource::fault_lines};
  return {{stated}, SpeedSource::stated};
}

}  // namespace rkhsnet::detail
