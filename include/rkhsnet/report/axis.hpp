#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/core/error.hpp"

namespace rkhsnet {

struct Axis {
  std::string label{};  ///< With its unit.
  bool logarithmic = false;
  bool whole = false;           ///< Its ticks are whole numbers.
  std::optional<double> low{};  ///< It reaches at least this far.
  std::optional<double> high{};
};

namespace detail {

/// An axis fitted to its data, from one round number to another.
class AxisScale {
 public:
  /// Values that the axis cannot show are left out.
  AxisScale(const Axis& axis, std::vector<double> values) : logarithmic_(axis.logarithmic) {
    values.insert(values.end(), {axis.low.value_or(NAN), axis.high.value_or(NAN)});
    for (const double value : values) {
      if (!shows(value)) continue;
      low_ = std::min(low_, warp(value));
      high_ = std::max(high_, warp(value));
    }
    if (low_ > high_) low_ = high_ = 0;
    if (high_ - low_ <= 1e-4 * std::abs(high_)) {
      const double pad = high_ == 0 ? 1 : std::abs(high_) / 10;
      low_ -= pad;
      high_ += pad;
    }
    const double least_step = logarithmic_ || axis.whole ? std::max((high_ - low_) / 6, 1.0) : (high_ - low_) / 6;
    const double decade = std::pow(10, std::floor(std::log10(least_step)));
    for (const double multiple : {10.0, 5.0, 2.0, 1.0}) {
      if (multiple * decade >= least_step) step_ = multiple * decade;
    }
    low_ = std::floor(low_ / step_ + 1e-9) * step_;
    high_ = std::ceil(high_ / step_ - 1e-9) * step_;
  }

  [[nodiscard]] bool shows(double value) const { return std::isfinite(warp(value)); }

  /// From 0 at the low end to 1 at the high one.
  [[nodiscard]] double share(double value) const { return (warp(value) - low_) / (high_ - low_); }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto i = std::llround(low_ / step_); i <= std::llround(high_ / step_); ++i) {
      const double tick = static_cast<double>(i) * step_;
      values.push_back(logarithmic_ ? std::pow(10, tick) : tick);
    }
    return values;
  }

 private:
  [[nodiscard]] double warp(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
  double step_ = 1;
};

}  // namespace detail
}  // namespace rkhsnet
