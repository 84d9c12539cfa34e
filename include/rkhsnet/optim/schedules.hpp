#pragma once

// A schedule is any function from the share of training that is done, 0 to 1, to a factor on the learning rate.

#include <cmath>
#include <numbers>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

namespace detail {

inline void require_share(double warm_up) {
  require(warm_up >= 0 && warm_up < 1, "the warm-up is a share of training, from 0 to under 1, and not ", warm_up);
}

}  // namespace detail

/// Half a cosine, from 1 down to `last`.
struct CosineSchedule {
  double warm_up = 0;  ///< The share of training before it, in which the factor rises from 0.
  double last = 0;

  double operator()(double done) const {
    detail::require_share(warm_up);
    if (done < warm_up) return done / warm_up;
    return last + (1 - last) * (1 + std::cos(std::numbers::pi * (done - warm_up) / (1 - warm_up))) / 2;
  }
};

/// A straight line, likewise.
struct LinearSchedule {
  double warm_up = 0;
  double last = 0;

  double operator()(double done) const {
    detail::require_share(warm_up);
    return done < warm_up ? done / warm_up : 1 - (1 - last) * (done - warm_up) / (1 - warm_up);
  }
};

/// Stages of equal length, each at `factor` times the rate of the one before.
struct StepSchedule {
  Index stages = 3;
  double factor = 0.1;

  double operator()(double done) const {
    return std::pow(factor, std::floor(done * static_cast<double>(stages) + 1e-9));
  }
};

}  // namespace rkhsnet
