#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/diagnosis/data/doubt.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

enum class Scale {
  dataset,  ///< One mean and deviation a channel, from the training set. A model can then use a recording's level.
  window,   ///< Each window's own. A model then cannot see the sensor's gain or offset.
  none      ///< The network gets the samples as they are.
};
inline constexpr std::array<std::string_view, 3> scale_names{"dataset", "window", "none"};

/// How raw samples become a network's input: (x - mean) / deviation, or 0 where the deviation is 0.
struct Scaling {
  Scale scale = Scale::none;
  std::vector<Level> levels{};  ///< One for each channel, with Scale::dataset.

  /// For each channel, the least and the greatest deviation of a training recording, with Scale::dataset.
  std::vector<std::array<double, 2>> deviations{};

  /// The same for each class, as [class][channel]. Without these, each class has the range of all.
  std::vector<std::array<double, 2>> class_deviations{};

  [[nodiscard]] std::array<double, 2> deviations_of(Index channel, std::size_t label) const {
    const std::size_t place = label * deviations.size() + to_size(channel);
    return place < class_deviations.size() ? class_deviations[place] : deviations[to_size(channel)];
  }

  /// Whether a channel's level is unlike those of a class in training.
  [[nodiscard]] Doubt doubt(Level own, Index channel, std::size_t label) const {
    if (channel >= std::ssize(deviations)) return Doubt::none;
    const Level& usual = levels[to_size(channel)];
    const auto [quietest, loudest] = deviations_of(channel, label);
    if (std::abs(own.mean - usual.mean) > 3 * std::max(usual.deviation, own.deviation)) return Doubt::other_mean;
    return own.deviation < quietest / 2 ? Doubt::quieter : own.deviation > 2 * loudest ? Doubt::louder : Doubt::none;
  }

  /// The figures behind that doubt, such as "its mean is 9.8, against 0.01". Empty if there is none.
  [[nodiscard]] std::string comparison(Level own, Index channel, std::size_t label) const {
    const Doubt found = doubt(own, channel, label);
    if (found == Doubt::none) return {};
    const auto [quietest, loudest] = deviations_of(channel, label);
    return found == Doubt::other_mean
               ? concat("its mean is ", own.mean, ", against ", levels[to_size(channel)].mean)
               : concat("its deviation is ", own.deviation, ", against ", quietest, " to ", loudest);
  }

  void validate(Index channels) const {
    require(deviations.size() <= levels.size(), "the scaling has deviations for channels that it lacks");
    if (scale != Scale::dataset) return;
    require(std::ssize(levels) == channels, "the scaling has ", levels.size(), " channels, not ", channels);
    for (const Level& level : levels) {
      require(std::isfinite(level.rms()) && level.deviation >= 0, "the scaling has an impossible level");
    }
  }

  /// The mean and deviation by which one channel of one window is scaled.
  template <Real Raw>
  [[nodiscard]] Level level_for(std::span<const Raw> raw, Index channel) const {
    return scale == Scale::dataset ? levels[to_size(channel)] : scale == Scale::window ? level_of(raw) : Level{0, 1};
  }

  /// Scales one channel of one window.
  template <Real Raw, Real T>
  void apply(std::span<const Raw> raw, Index channel, T* scaled) const {
    const Level level = level_for(raw, channel);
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
