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

  [[nodiscard]] bool only_rectifies() const { return rectify && pool == 1; }

  /// Room for what backward needs, shaped like y: the position of each maximum in its pool, or after a lone ReLU y
  /// itself.
  template <Real T>
  [[nodiscard]] Batch<T> argmax_for(Batch<T> y, Buffer<T>& memory) const {
    return only_rectifies() ? y : Batch<T>(memory.reserve(y.size()), y.shape(), y.batch());
  }

  /// What forward has left there.
  template <Real T>
  [[nodiscard]] ConstBatch<T> argmax_of(ConstBatch<T> y, const Buffer<T>& memory) const {
    return only_rectifies() ? y : ConstBatch<T>(memory.data(), y.shape(), y.batch());
  }

  /// `part` is what `on` gives for the times of x.
  template <Real T>
  void forward(const Pooling& part, const T* x, T* y, T* argmax, Index channels, Index batch) const {
    only_rectifies() ? part.rectify_only(x, y, channels, batch) : part.maximum(x, y, argmax, channels, batch);
  }

  template <Real T>
  void backward(const Pooling& part, const T* dy, const T* argmax, T* dx, Index channels, Index batch) const {
    only_rectifies() ? part.rectify_only_gradient(dy, argmax, dx, channels, batch)
                     : part.maximum_gradient(dy, argmax, dx, channels, batch);
  }
};

}  // namespace rkhsnet::detail
