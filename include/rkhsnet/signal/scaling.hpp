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

  void validate(Index channels) const {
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
    for (std::size_t i = 0; i < raw.size(); ++i)
      scaled[i] = static_cast<T>((static_cast<double>(raw[i]) - level.mean) * gain);
  }
};

}  // namespace rkhsnet
