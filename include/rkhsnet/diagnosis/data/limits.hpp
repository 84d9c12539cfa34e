#pragma once

// The application's sizes past which input is refused before any work is done on it. docs/data.md lists them.

#include "rkhsnet/core/limits.hpp"

namespace rkhsnet::limits {

inline constexpr std::uint64_t manifest_bytes = std::uint64_t{1} << 26U;

/// Of one array or sound file, over all its channels.
inline constexpr std::uint64_t samples = std::uint64_t{1} << 29U;

/// From this size on, a value is no sample. Instruments write 9.9e37, or the largest float, for an overload.
inline constexpr double overload = 1e37;

inline constexpr Index window = Index{1} << 22;
inline constexpr Index classes = 1000;

/// How far the shaft speed may lie from that of training, either way.
inline constexpr double speed_factor = 50;

/// Past this factor beyond the slowest or the fastest of training, a speed is doubted. It may be in rad/s.
inline constexpr double usual_speed_factor = 4;

}  // namespace rkhsnet::limits
