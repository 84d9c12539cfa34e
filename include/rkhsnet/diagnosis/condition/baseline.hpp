#pragma once

// What a healthy machine is like, and how far a recording lies above that. docs/monitor.md has the method.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/band_levels.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/nearest.hpp"
#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

/// A machine's normal state. Its *levels* are in dB, and for each channel they are those of `bands` bands, that at the
/// shaft's speed if it has an `rpm`, and the kurtosis.
template <Real T>
struct Baseline {
  static constexpr Index bands = 32;
  static constexpr Index shaft_bins = 4;  ///< The network's bins up to the shaft's speed. Only the last is used.

  Sequential<T> network;         ///< From a window to the log powers of all channels' bands, and then of those bins.
  std::vector<double> gains{};   ///< Bring each channel to about 1.
  std::optional<double> rate{};  ///< Hz
  std::optional<double> rpm{};   ///< That at which the network's axis of orders is laid out.
  std::vector<std::string> sensors{};  ///< The channels' names.
  Index snapshot = 1;                  ///< How many samples of a stream are judged together.

  std::vector<double> speeds{};      ///< Rising, in rpm. Without an `rpm` there is one, of 0.
  std::vector<double> limits{};      ///< [speed][level]: the highest at that speed or below.
  std::vector<double> medians{};     ///< These three are for each level.
  std::vector<double> lowest{};      ///< The fifth percentile.
  std::vector<double> tolerances{};  ///< The rise over its limit that alone gives an index of 1.
  double alarm = 2.5;                ///< The index of an alarm. That of a warning is 1.
  bool white = false;                ///< Whether some of it could not be told from white noise.

  std::optional<FaultOrders> orders{};
  std::array<double, 4> fault_scores{};  ///< The highest that `diagnose` gave each part, with `orders`.

  [[nodiscard]] Index window() const { return network.input_shape().length; }
  [[nodiscard]] Index channels() const { return network.input_shape().channels; }
  [[nodiscard]] Index levels_per_channel() const { return bands + (rpm ? 2 : 1); }
  [[nodiscard]] std::size_t level_count() const { return to_size(channels() * levels_per_channel()); }

  /// A band's edges, in cycles a sample.
  [[nodiscard]] static double edge(Index band) { return usable_band * static_cast<double>(band) / bands; }

  void validate() const {
    const auto finite = [](const std::vector<double>& values) { return as_array(std::span(values)).allFinite(); };
    require(network.output_shape().size() == channels() * (bands + (rpm ? shaft_bins : 0)) &&
                std::ssize(gains) == channels() && !speeds.empty() && limits.size() == speeds.size() * level_count() &&
                medians.size() == level_count() && lowest.size() == level_count() && tolerances.size() == level_count(),
            "the parts of the baseline do not fit each other");
    require(finite(gains) && finite(limits) && finite(medians) && std::ranges::min(tolerances) > 0 && alarm > 1 &&
                rate.value_or(1) > 0 && rpm.value_or(1) > 0 && snapshot >= window() &&
                snapshot <= longest_snapshot(window()),
            "the baseline has an impossible value");
    if (orders) orders->validate();
  }

  static Index longest_snapshot(Index window) { return 64 * window; }

  /// Between two speeds of the baseline, the faster one's limits hold. Without a speed, those of all do.
  [[nodiscard]] std::span<const double> limits_at(std::optional<double> speed) const {
    const auto last = std::ranges::upper_bound(speeds, speed ? fastest_alike(speeds, *speed) : HUGE_VAL) - 1;
    return std::span(limits).subspan(to_size(last - speeds.begin()) * level_count(), level_count());
  }

  /// Of some rising speeds, those up to this one count for `speed`. A few percent make no difference.
  static double fastest_alike(std::span<const double> rising, double speed) {
    const auto next = std::ranges::lower_bound(rising, 0.97 * speed);
    return next == rising.end() ? HUGE_VAL : 1.06 * *next;
  }
};

namespace detail {

/// The health indicator: the 4-norm of the levels' rises, each over its tolerance. It is the distance by which a
/// classifier finds a window unfamiliar, but a fall counts for nothing. `scratch` has room for twice the levels.
inline double health_index(std::span<const double> levels, std::span<const double> limits,
                           std::span<const double> tolerances, std::span<double> scratch) {
  const std::size_t count = levels.size();
  for (std::size_t i = 0; i < count; ++i) {
    scratch[i] = std::max(levels[i], limits[i]) / tolerances[i];
    scratch[count + i] = limits[i] / tolerances[i];
  }
  return std::pow(fourth_power_distance(scratch.data(), scratch.data() + count, std::ssize(levels)), 0.25);
}

}  // namespace detail
}  // namespace rkhsnet
