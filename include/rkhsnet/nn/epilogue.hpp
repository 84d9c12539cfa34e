#pragma once

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/pooling.hpp"
#include "rkhsnet/nn/batch.hpp"

namespace rkhsnet::detail {

/// ReLUs and max pools without overlap, in any order, as the one operation that they amount to. A layer that applies
/// them to its own result, a chunk at a time, never writes that result to memory.
struct Epilogue {
  bool rectify = false;
  Index pool = 1;

  [[nodiscard]] Epilogue then(Epilogue next) const { return {rectify || next.rectify, pool * next.pool}; }
  [[nodiscard]] Pooling on(Index length) const { return {length, pool, pool, rectify}; }

  /// Room for the position of each maximum in its pool, shaped like the maxima. See Pooling::only_rectifies.
  template <Real T>
  [[nodiscard]] Batch<T> argmax_for(Batch<T> maxima, Buffer<T>& memory) const {
    return on(pool).only_rectifies() ? maxima : Batch<T>(memory.reserve(maxima.size()), maxima.shape(), maxima.batch());
  }

  /// What forward has left there.
  template <Real T>
  [[nodiscard]] ConstBatch<T> argmax_of(ConstBatch<T> maxima, const Buffer<T>& memory) const {
    return on(pool).only_rectifies() ? maxima : ConstBatch<T>(memory.data(), maxima.shape(), maxima.batch());
  }
};

}  // namespace rkhsnet::detail
