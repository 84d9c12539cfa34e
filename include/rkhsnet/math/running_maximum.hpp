#pragma once

#include <limits>

#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// The largest of the registers that it is given, lane by lane, and which one that was. It drops NaN.
template <class P>
struct RunningMaximum {
  using T = typename P::Scalar;

  P best;
  P age;  ///< The steps since the best, which cost less to keep than its position.

  /// Rectified, it starts from 0, at the position -1.
  static RunningMaximum start(bool rectify) {
    return {P::all(rectify ? 0 : std::numeric_limits<T>::lowest()), P::all(0)};
  }

  void add(P value) {
    age = zero_if_less(best, value, age + P::all(1));
    best = max(best, value);
  }

  /// The first, on a tie.
  [[nodiscard]] P position(Index steps) const { return P::all(static_cast<T>(steps - 1)) - age; }
};

}  // namespace rkhsnet::detail
