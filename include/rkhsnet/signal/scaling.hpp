#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

enum class Scale {
  dataset,  ///< One mean and deviation a channel, from the training set. A model can then use a recording's level.
  window    ///< Each window's own. A model then cannot see the sensor's gain or offset.
};
inline constexpr std::array<std::string_view, 2> scale_names{"dataset", "window"};

/// How raw samples become a network's input: (x - mean) / deviation, or 0 where the deviation is 0.
struct Scaling {
  Scale scale = Scale::window;
  std::vector<Level> levels{};  ///< One for each channel, with Scale::dataset.

  /// For each channel, the least and the greatest deviation of a training recording, with Scale::dataset.
  std::vector<std::array<double, 2>> deviations{};

  /// Whether a channel's mean, and whether its deviation, is unlike those of training.
  [[nodiscard]] bool other_mean(Level own, Index c) const {
    return c < std::ssize(deviations) &&
           std::abs(own.mean - levels[to_size(c)].mean) > 3 * levels[to_size(c)].deviation;
  }
  [[nodiscard]] bool other_deviation(Level own, Index c) const {
    return c < std::ssize(deviations) &&
           (own.deviation < deviations[to_size(c)][0] / 2 || own.deviation > 2 * deviations[to_size(c)][1]);
  }

  /// Why a recording's level is unlike those of training, as after a change of unit, gain or offset. Else empty.
  template <class Samples>
  [[nodiscard]] std::string mismatch(Index channels, Samples samples_of) const {
    for (Index c = 0; c < std::min(channels, std::ssize(deviations)); ++c) {
      const Level own = level_of<double>(samples_of(c));
      const Level& usual = levels[to_size(c)];
      const auto [quietest, loudest] = deviations[to_size(c)];
      if (other_mean(own, c))
        return concat("has a mean of ", own.mean, in_channel(c, channels), ", but the training data had ", usual.mean);
      if (other_deviation(own, c))
        return concat("has a deviation of ", own.deviation, in_channel(c, channels), ", but the training data had ",
                      quietest, " to ", loudest);
    }
    return {};
  }

  void validate(Index channels) const {
    require(deviations.size() <= levels.size(), "the scaling has deviations for channels that it lacks");
    if (scale == Scale::window) return;
    require(std::ssize(levels) == channels, "the scaling has ", levels.size(), " channels, not ", channels);
    for (const Level& level : levels) {
      require(std::isfinite(level.rms()) && level.deviation >= 0, "the scaling has an impossible level");
    }
  }

  /// Scales one channel of one window.
  template <Real Raw, Real T>
  void apply(std::span<const Raw> raw, Index channel, T* scaled) const {
    const Level level = scale == Scale::window ? level_of(raw) : levels[to_size(channel)];
    const double gain = level.deviation == 0 ? 0 : 1 / level.deviation;
    const auto scaled_value = [&](Raw value) {
      return static_cast<T>((static_cast<double>(value) - level.mean) * gain);
    };
    std::size_t i = 0;
    for (; i + 8 <= raw.size(); i += 8) {  // At -O2, GCC vectorises only a loop of a fixed count.
      for (std::size_t j = 0; j < 8; ++j) scaled[i + j] = scaled_value(raw[i + j]);
    }
    for (; i < raw.size(); ++i) scaled[i] = scaled_value(raw[i]);
  }
};

}  // namespace rkhsnet
