#pragma once

#include <cmath>

#include "rkhsnet/core/scalar.hpp"

// Clang can be told to reassociate without defining the macro that core/scalar.hpp looks for.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#pragma float_control(precise, on, push)
#endif

namespace rkhsnet::detail {

/// A number held as the unevaluated sum of two doubles, good to about 31 digits (Dekker's arithmetic).
struct DoubleDouble {
  double high = 0;
  double low = 0;

  explicit operator double() const { return high; }

  /// a + b, exactly.
  static DoubleDouble sum(double a, double b) {
    const double high = a + b;
    const double part_of_b = high - a;
    return {high, (a - (high - part_of_b)) + (b - part_of_b)};
  }

  /// a + b, exactly, for |a| >= |b|.
  static DoubleDouble ordered_sum(double a, double b) {
    const double high = a + b;
    return {high, b - (high - a)};
  }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble highs = sum(a.high, b.high);
    return ordered_sum(highs.high, highs.low + (a.low + b.low));
  }

  friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + DoubleDouble{-b.high, -b.low}; }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double product = a.high * b.high;
    return ordered_sum(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
  }

  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double first = a.high / b.high;
    return ordered_sum(first, (a - b * DoubleDouble{first}).high / b.high);
  }
};

}  // namespace rkhsnet::detail

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#pragma float_control(pop)
#endif
