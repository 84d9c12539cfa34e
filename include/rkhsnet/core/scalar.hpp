#pragma once

#include <concepts>
#include <cstddef>

// Reassociation cancels the error terms of double-double arithmetic, and finite-math removes every check for NaN.
// Both would give wrong results without a sign of it.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "rkhsnet needs IEEE arithmetic: compile the files that include it without -ffast-math or -Ofast"
#endif

// The x87 unit keeps more digits in its registers than in memory, which spoils those error terms too.
#if (defined(__FLT_EVAL_METHOD__) && (__FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0)) || \
    (defined(_M_IX86_FP) && _M_IX86_FP < 2)
#error "rkhsnet needs IEEE arithmetic, and not the x87's: compile with -msse2 -mfpmath=sse"
#endif

namespace rkhsnet {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Sizes and positions are signed, as in Eigen.
using Index = std::ptrdiff_t;

/// An Index as the standard containers want it.
constexpr std::size_t to_size(Index index) { return static_cast<std::size_t>(index); }

/// For numerator >= 0 and denominator > 0.
constexpr Index divide_up(Index numerator, Index denominator) { return (numerator + denominator - 1) / denominator; }

}  // namespace rkhsnet
