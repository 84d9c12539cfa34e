#pragma once

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/pooling.hpp"
#include "rkhsnet/nn/batch.hpp"

namespace rkhsnet::detail {

/// ReLUs and max pools without overlap, in any order, as the one operation that they amount to. A layer that applies
/// them to its own result, a stretch at a time, never writes that result to memory.
struct Tail {
  bool rectify = false;
  Index pool = 1;

  [[nodiscard]] Tail then(Tail next) const { return {rectify || next.rectify, pool * next.pool}; }
  [[nodiscard]] Pooling on(Index length) const { return {length, pool, pool, rectify}; }
};

/// Where a layer keeps the places of its maxima, shaped like them.
template <Real T>
Batch<T> places_for(ConstBatch<T> maxima, Buffer<T>& memory) {
  return {memory.reserve(maxima.size()), maxima.shape(), maxima.batch()};
}

}  // namespace rkhsnet::detail
