#pragma once

#include <algorithm>

#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// to[column · to_stride + row] = from[row · from_stride + column]
template <Real T>
void transpose(const T* from, Index from_stride, Index rows, Index columns, T* to, Index to_stride) {
  constexpr Index side = Pack<T>::size;
  if (rows < side || columns < side) {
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
        Pack<T>::transpose(from + r * from_stride + c, from_stride, to + c * to_stride + r, to_stride);
      }
    }
  }
}

/// The same for a whole matrix.
template <Real T>
void transpose(const T* from, Index rows, Index columns, T* to, Threads& threads) {
  if (rows == 1 || columns == 1) {
    std::copy_n(from, rows * columns, to);
    return;
  }
  constexpr Index stretch = 256;
  threads.run(divide_up(columns, stretch), rows * columns * Threads::cost_of_value, [&](Index job, Index /*thread*/) {
    const Index first = job * stretch;
    transpose(from + first, columns, rows, std::min(stretch, columns - first), to + first * rows, rows);
  });
}

}  // namespace rkhsnet::detail
