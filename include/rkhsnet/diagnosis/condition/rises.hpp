#pragma once

// What has changed since the baseline.

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "rkhsnet/diagnosis/condition/diagnose.hpp"
#include "rkhsnet/diagnosis/condition/monitor.hpp"
#include "rkhsnet/signal/bands.hpp"

namespace rkhsnet {

struct Rise {
  enum class Kind { band, shaft, impulsiveness, fault };
  static constexpr std::array<std::string_view, 4> kind_names{"band", "1x", "impulsiveness", "fault"};

  Kind kind = Kind::band;
  Index channel = 0;
  double decibels = 0;                ///< Over the highest level of the baseline. For a run of bands, the most.
  double weight = 0;                  ///< The index that this rise alone would give.
  Band band{};                        ///< Of a run of bands, in cycles a sample.
  std::optional<LineFamily> lines{};  ///< Of a fault.
};

namespace detail {

/// Nothing where the signal is too short or too slowly sampled for it.
template <Real T>
std::optional<Diagnosis> try_diagnosis(std::span<const double> samples, double rate, double rpm,
                                       const FaultOrders& orders) {
  try {
    return diagnose<T>(samples, rate, {.rpm = rpm, .orders = orders});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace detail

/// The levels behind an index above 1, weightiest first. Neighbouring bands are joined.
template <Real T>
std::vector<Rise> rises_of(const Baseline<T>& baseline, const Health& health) {
  std::vector<Rise> rises;
  if (health.index <= 1) return rises;
  std::vector<double> weights(health.levels.size());
  as_array(std::span(weights)) =
      (as_array(health.levels) - as_array(health.limits)) / as_array(std::span(baseline.tolerances));
  const double most = std::ranges::max(weights);
  const Index count = baseline.levels_per_channel();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Index level = static_cast<Index>(i) % count;
    const bool is_band = level < baseline.bands;
    // A severe fault lifts every band, and its own then lie among the highest.
    if (weights[i] < (is_band ? most / 2 : std::min(most / 2, 1.0))) continue;
    const Rise own{is_band              ? Rise::Kind::band
                   : level == count - 1 ? Rise::Kind::impulsiveness
                                        : Rise::Kind::shaft,
                   static_cast<Index>(i) / count, health.levels[i] - health.limits[i], weights[i],
                   is_band ? Band{baseline.edge(level), baseline.edge(level + 1)} : Band()};
    if (is_band && level > 0 && weights[i - 1] >= most / 2) {
      Rise& run = rises.back();
      run = {own.kind,
             own.channel,
             std::max(run.decibels, own.decibels),
             std::max(run.weight, own.weight),
             {run.band.low, own.band.high}};
    } else {
      rises.push_back(own);
    }
  }
  std::ranges::stable_sort(rises, {}, [](const Rise& rise) { return -rise.weight; });
  return rises;
}

/// The same, led by any fault frequency in the channel that rose most. Healthy bearings have faint lines too, so one
/// counts if it is plain, and twice as strong as in the baseline.
template <Real T>
std::vector<Rise> rises_of(const Baseline<T>& baseline, const Health& health, detail::Signals signals,
                           std::optional<double> rate, std::optional<double> rpm,
                           std::optional<FaultOrders> orders = {}) {
  std::vector<Rise> rises = rises_of(baseline, health);
  if (!orders) orders = baseline.orders;
  if (!rate) rate = baseline.rate;
  if (!rpm) rpm = baseline.rpm;
  if (rises.empty() || !orders || !rate || !rpm) return rises;
  const Index channel = rises.front().channel;
  const std::optional<Diagnosis> found = detail::try_diagnosis<T>(signals[to_size(channel)], *rate, *rpm, *orders);
  Index place = 0;
  for (const LineFamily& family : found ? found->findings : std::vector<LineFamily>()) {
    const double usual = baseline.fault_scores[static_cast<std::size_t>(family.part.value_or(BearingPart::outer))];
    if (family.score >= std::max(detail::clear_score, 2 * usual) && (place == 0 || family.strength == Strength::clear))
      rises.insert(rises.begin() + place++, {.kind = Rise::Kind::fault, .channel = channel, .lines = family});
  }
  return rises;
}

}  // namespace rkhsnet
