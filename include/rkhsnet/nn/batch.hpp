#pragma once

#include <algorithm>
#include <cassert>
#include <span>
#include <type_traits>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/array.hpp"

namespace rkhsnet {

/// A batch as a layer sees it: a view of memory that the workspace owns.
///
/// It is stored as [channel][time][window]. With the windows innermost, every layer's loop has them in the SIMD lanes,
/// whatever its channel count, filter length or pool size. A batch of one is plain [channel][time].
template <class Value>
class BatchView {
 public:
  using Scalar = std::remove_const_t<Value>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using MatrixView = Eigen::Map<std::conditional_t<std::is_const_v<Value>, const Matrix, Matrix>>;

  BatchView() = default;
  BatchView(Value* data, Shape shape, Index batch) : data_(data), shape_(shape), batch_(batch) {}

  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts to a pointer to const
  operator BatchView<const Value>() const { return {data_, shape_, batch_}; }

  [[nodiscard]] Value* data() const { return data_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Index batch() const { return batch_; }
  [[nodiscard]] Index size() const { return shape_.size() * batch_; }

  /// Indexed as a Tensor is.
  Value& operator()(Index window, Index channel, Index time = 0) const {
    assert(window >= 0 && window < batch_ && channel >= 0 && channel < shape_.channels);
    assert(time >= 0 && time < shape_.length);
    return data_[(channel * shape_.length + time) * batch_ + window];
  }

  /// All values, for work that treats each alike.
  [[nodiscard]] ArrayView<Value> array() const { return {data_, size()}; }

  /// All values of one channel.
  [[nodiscard]] ArrayView<Value> channel(Index index) const { return {&(*this)(0, index), shape_.length * batch_}; }

  /// One row for each value of a window, and one column for each window.
  [[nodiscard]] MatrixView matrix() const { return {data_, shape_.size(), batch_}; }

 private:
  Value* data_ = nullptr;
  Shape shape_;
  Index batch_ = 0;
};

template <Real T>
using Batch = BatchView<T>;

template <Real T>
using ConstBatch = BatchView<const T>;

/// How many channels for_channels takes at once: enough to repay a call, and few enough for the first-level cache.
template <class Value>
Index channels_at_once(BatchView<Value> x) {
  return std::clamp<Index>(2048 / (x.shape().length * x.batch()), 1, x.shape().channels);
}

/// Covers the channels with calls of work(first, count, thread), on several threads if the batch is large.
template <class Value, class Work>
void for_channels(BatchView<Value> x, Threads& threads, const Work& work) {
  const Index count = channels_at_once(x);
  threads.run(divide_up(x.shape().channels, count), x.size() * Threads::cost_of_value, [&](Index job, Index thread) {
    work(job * count, std::min(count, x.shape().channels - job * count), thread);
  });
}

/// Calls work(window, channel) for each signal of a batch. Its samples start at &x(window, channel), x.batch() apart.
template <class Value, class Work>
void for_each_signal(BatchView<Value> x, Work work) {
  for (Index channel = 0; channel < x.shape().channels; ++channel) {
    for (Index window = 0; window < x.batch(); ++window) work(window, channel);
  }
}

}  // namespace rkhsnet
