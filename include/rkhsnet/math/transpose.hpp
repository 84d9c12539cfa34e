#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// to[column · to_stride + row] = from[row · from_stride + column]
template <Real T, class P = Pack<T>>
void transpose(const T* from, Index from_stride, Index rows, Index columns, T* to, Index to_stride) {
  constexpr Index side = P::size;
  if (rows < side || columns < side) {
    if constexpr (sizeof(T) == 4 && side > 4)
      return transpose<T, Pack<T, 4>>(from, from_stride, rows, columns, to, to_stride);
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < columns; ++column)
        to[column * to_stride + row] = from[row * from_stride + column];
    }
    return;
  }
  // A band of columns is a cache line wide. The last square of a row or column overlaps the one before it.
  constexpr Index band = std::max<Index>(64 / sizeof(T), side);
  for (Index first = 0; first < columns; first += band) {
    for (Index row = 0; row < rows; row += side) {
      for (Index column = first; column < std::min(first + band, columns); column += side) {
        const Index r = std::min(row, rows - side);
        const Index c = std::min(column, columns - side);
        P::transpose(from + r * from_stride + c, from_stride, to + c * to_stride + r, to_stride);
      }
    }
  }
}

/// Reads a register's worth of rows column by column, from left to right. It transposes a square at a time, which takes
/// far less than gathering its columns would.
template <class P>
class ColumnWalk {
 public:
  using T = typename P::Scalar;

  /// The rows lie `stride` apart from `first` on. All of `memory` may be read.
  ColumnWalk(std::span<const T> memory, Index first, Index stride)  // NOLINT(*-member-init): filled before use
      : rows_(memory.data() + first), stride_(stride) {
    const Index room = std::ssize(memory) - (P::size - 1) * stride - P::size;
    if (P::size > 1 && room >= 0) last_ = room - first;
  }

  EIGEN_ALWAYS_INLINE P operator()(Index column) {
    if (!last_) return P::gather(rows_ + column, stride_);
    if (column >= end_) {
      end_ = std::min(column, *last_) + P::size;
      P::transpose(rows_ + (end_ - P::size), stride_, square_.data(), P::size);
    }
    return P::load(square_.data() + (column - end_ + P::size) * P::size);
  }

 private:
  alignas(64) std::array<T, P::size * P::size> square_;
  const T* rows_;
  Index stride_;
  std::optional<Index> last_;  // The last column at which a square can start.
  Index end_ = 0;
};

/// Transposes a whole matrix.
template <Real T>
void transpose(const T* from, Index rows, Index columns, T* to, Threads& threads) {
  if (rows == 1 || columns == 1) {
    std::copy_n(from, rows * columns, to);
    return;
  }
  constexpr Index chunk = 256;
  threads.run(divide_up(columns, chunk), rows * columns * Threads::cost_of_value, [&](Index job, Index /*thread*/) {
    const Index first = job * chunk;
    transpose(from + first, columns, rows, std::min(chunk, columns - first), to + first * rows, rows);
  });
}

}  // namespace rkhsnet::detail
