#pragma once

#include "rkhsnet/core/scalar.hpp"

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

}  // namespace rkhsnet
