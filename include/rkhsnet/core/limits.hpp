#pragma once

// Sizes past which input is refused before any work is done on it. docs/data.md lists them.

#include <cstdint>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet::limits {

/// Of any file, and of its contents once they are decompressed.
inline constexpr std::uint64_t file_bytes = std::uint64_t{1} << 32U;
inline constexpr std::uint64_t model_header_bytes = std::uint64_t{1} << 24U;

inline constexpr Index layers = 1000;

/// In one layer's output for a window, and in all of a network's parameters. So it bounds every setting that counts.
inline constexpr Index values = Index{1} << 28;

}  // namespace rkhsnet::limits
