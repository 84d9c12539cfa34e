#pragma once

#include "rkhsnet/math/pooling.hpp"

namespace rkhsnet {

/// Samples after the last whole pool are dropped.
struct PoolOptions {
  Index size = 2;
  Index stride = 0;  ///< 0 means `size`.

  void fields(auto& field) {
    field("size", size);
    field("stride", stride);
  }
};

namespace detail {

inline Pooling checked_pooling(const PoolOptions& options, Shape input) {
  require_count("size", options.size);
  require_count("stride", options.stride, 0);
  require(options.size <= input.length, "it needs an input of at least ", Shape{input.channels, options.size});
  require(options.size <= Pooling::most_size, "a pool may span at most 2^24 samples");
  return {input.length, options.size, options.stride == 0 ? options.size : options.stride};
}

}  // namespace detail
}  // namespace rkhsnet
