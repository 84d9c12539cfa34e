#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <type_traits>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Values in memory, as an Eigen array. `Value` is float or double, const or not.
template <class Value>
using ArrayView = Eigen::Map<std::conditional_t<std::is_const_v<Value>, const Eigen::ArrayX<std::remove_const_t<Value>>,
                                                Eigen::ArrayX<std::remove_const_t<Value>>>>;

template <class Value>
ArrayView<Value> as_array(std::span<Value> values) {
  return {values.data(), std::ssize(values)};
}

/// to[column][row] = from[row][column]
template <Real T>
void transpose(const T* from, Index rows, Index columns, T* to) {
  // Eigen transposes a square of this size in SIMD registers.
  constexpr Index side = 16 / sizeof(T);
  using Square = Eigen::Matrix<T, side, side>;
  using Stride = Eigen::OuterStride<>;
  if (rows == 1 || columns == 1) {
    std::copy_n(from, rows * columns, to);
    return;
  }
  const Index whole_rows = rows - rows % side;
  const Index whole_columns = columns - columns % side;
  for (Index column = 0; column < whole_columns; column += side) {
    for (Index row = 0; row < whole_rows; row += side) {
      Square square = Eigen::Map<const Square, 0, Stride>(from + row * columns + column, Stride(columns));
      square.transposeInPlace();
      Eigen::Map<Square, 0, Stride>(to + column * rows + row, Stride(rows)) = square;
    }
  }
  for (Index row = 0; row < rows; ++row) {
    for (Index column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * rows + row] = from[row * columns + column];
    }
  }
}

}  // namespace rkhsnet
