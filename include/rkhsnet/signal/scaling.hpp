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

  /// The least and the greatest deviation of a training recording's first channel, with Scale::dataset.
  double quietest = 0;
  double loudest = 0;

  /// Why a recording's level is unlike those of training, as after a change of unit, gain or offset. Else empty.
  [[nodiscard]] std::string mismatch(std::span<const double> first_channel) const {
    if (scale == Scale::window || loudest == 0) return {};
    const Level own = level_of(first_channel);
    if (std::abs(own.mean - levels[0].mean) > 3 * levels[0].deviation) {
      return concat("has a mean of ", own.mean, ", but the training data had ", levels[0].mean);
    }
    if (own.deviation >= quietest / 2 && own.deviation <= 2 * loudest) return {};
    return concat("has a deviation of ", own.deviation, ", but the training data had ", quietest, " to ", loudest);
  }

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
