#pragma once

// Sizes past which input is refused before any work is done on it. docs/data.md lists them.

#include <cstdint>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet::limits {

/// Of any file, and of a MAT file's variables once they are decompressed.
inline constexpr std::uint64_t file_bytes = std::uint64_t{1} << 32U;
inline constexpr std::uint64_t manifest_bytes = std::uint64_t{1} << 26U;
inline constexpr std::uint64_t model_header_bytes = std::uint64_t{1} << 24U;

/// Of one array or sound file, over all its channels.
inline constexpr std::uint64_t samples = std::uint64_t{1} << 29U;

inline constexpr Index window = Index{1} << 22;
inline constexpr Index classes = 1000;
inline constexpr Index layers = 1000;

/// In one layer's output for a window, and in all of a network's parameters. So it bounds every setting that counts.
inline constexpr Index values = Index{1} << 28;

/// How far the shaft speed may lie from that of training, either way.
inline constexpr double speed_factor = 50;

}  // namespace rkhsnet::limits
