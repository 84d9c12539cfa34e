#pragma once

#include "rkhsnet/math/scratch.hpp"
#include "rkhsnet/math/transpose.hpp"
#include "rkhsnet/nn/batch.hpp"

namespace rkhsnet::detail {

/// For layers that work on one signal at a time, with its samples in the SIMD lanes. They cost the same for each window
/// of any batch. A window's input and its output each consist of `signals` equal parts, such as its channels, and the
/// layer gets each part as a contiguous array.
template <Real T>
class SignalMap {
 public:
  /// `cost` is the arithmetic for each input value. With 0, all the work stays on the caller's thread.
  SignalMap(ConstBatch<T> x, Index signals, Scratch<T>& scratch, Index cost = 0)
      : x_(x), signals_(signals), scratch_(&scratch), cost_(cost * x.size() / signals) {}

  [[nodiscard]] Index threads() const { return scratch_->threads.count_for(x_.batch(), cost_); }

  /// Calls work(x, y, window, thread).
  template <class Work>
  void forward(Batch<T> y, const Work& work) const {
    for (Index signal = 0; signal < signals_; ++signal) {
      const Rows<const T> from = read(x_, signal, scratch_->input);
      const Rows<T> to = room(y, signal, scratch_->output);
      scratch_->threads.run(x_.batch(), cost_,
                            [&](Index window, Index thread) { work(from[window], to[window], window, thread); });
      write(to, y, signal);
    }
  }

  /// Calls work(x, dy, dx, window), in order and on the caller's thread.
  template <class Work>
  void backward(ConstBatch<T> dy, Batch<T> dx, const Work& work) const {
    for (Index signal = 0; signal < signals_; ++signal) {
      const Rows<const T> from = read(x_, signal, scratch_->input);
      const Rows<const T> gradients = read(dy, signal, scratch_->unpooled);
      const Rows<T> to = room(dx, signal, scratch_->output);
      for (Index window = 0; window < x_.batch(); ++window) work(from[window], gradients[window], to[window], window);
      write(to, dx, signal);
    }
  }

 private:
  /// One signal of every window. That of a single window is the batch's own memory.
  template <class Value>
  struct Rows {
    Value* data = nullptr;
    Index length = 0;
    Index pitch = spread_stride<T>(length);

    Value* operator[](Index window) const { return data + window * pitch; }
  };

  template <class Value>
  [[nodiscard]] Value* start(BatchView<Value> batch, Index signal) const {
    return batch.data() + signal * (batch.size() / signals_);
  }

  template <class Value>
  [[nodiscard]] Rows<Value> room(BatchView<Value> batch, Index signal, Buffer<T>& memory) const {
    Rows<Value> rows{start(batch, signal), batch.shape().size() / signals_};
    if (batch.batch() > 1) rows.data = memory.reserve(rows.pitch * batch.batch());
    return rows;
  }

  [[nodiscard]] Rows<const T> read(ConstBatch<T> batch, Index signal, Buffer<T>& memory) const {
    const Rows<const T> rows = room(batch, signal, memory);
    if (batch.batch() > 1)
      transpose(start(batch, signal), batch.batch(), rows.length, batch.batch(), memory.data(), rows.pitch);
    return rows;
  }

  void write(Rows<T> rows, Batch<T> batch, Index signal) const {
    if (batch.batch() > 1)
      transpose(rows.data, rows.pitch, batch.batch(), rows.length, start(batch, signal), batch.batch());
  }

  ConstBatch<T> x_;
  Index signals_;
  Scratch<T>* scratch_;
  Index cost_;
};

}  // namespace rkhsnet::detail
