#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <numbers>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Tukey's window is flat, but for a raised cosine over `share` of its length. A share of 1 gives Hann's. Returns the
/// sum of its squares.
template <Real T>
double apply_tukey_window(Eigen::Ref<Eigen::ArrayX<T>> values, double share) {
  const auto count = static_cast<Index>(share * static_cast<double>(values.size()) / 2);
  const auto step = static_cast<T>(std::numbers::pi / 2 / static_cast<double>(std::max<Index>(count, 1)));
  const Eigen::ArrayX<T> slope =
      ((Eigen::ArrayX<T>::LinSpaced(count, 1, static_cast<T>(count)) - T{0.5}) * step).sin().square();
  values.head(count) *= slope;
  values.tail(count) *= slope.reverse();
  return static_cast<double>(values.size() - 2 * count) + 2 * static_cast<double>(slope.square().sum());
}

}  // namespace rkhsnet
