#pragma once

#include <rkhsnet/core/random.hpp>
#include <vector>

namespace rkhsnet::bench {

/// White noise, at steps that are drawn evenly from 0.2 to 1.8.
struct UnevenSignal {
  std::vector<double> times;
  std::vector<double> values;

  explicit UnevenSignal(Index length) {
    Random random(1);
    for (Index i = 0; i < length; ++i) {
      times.push_back((i == 0 ? 0 : times.back()) + random.uniform(0.2, 1.8));
      values.push_back(random.normal());
    }
  }
};

}  // namespace rkhsnet::bench
