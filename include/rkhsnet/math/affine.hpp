#pragma once

#include <type_traits>

#include "rkhsnet/math/correlate.hpp"
#include "rkhsnet/math/multiply.hpp"
#include "rkhsnet/math/scratch.hpp"
#include "rkhsnet/math/transpose.hpp"

namespace rkhsnet::detail {

/// A matrix that is read through strides.
template <Real T>
struct Strided {
  const T* data;
  Index row_stride;
  Index column_stride;
};

/// c[rows][width] = a[rows][depth] · b[depth][width]. `at` holds b and c, and says what else is added. The rows of b
/// lie `b_stride` apart.
template <Real T>
void multiply_matrices(Strided<T> a, Index rows, Index depth, Index width, Index b_stride, Operands<T> at,
                       Scratch<T>& scratch) {
  // A block of b should stay in the second-level cache while the rows of a pass by.
  const Index terms = divide_up(depth, divide_up(depth, 256));
  Product& product = scratch.product;
  for (Index first = 0; first < depth; first += terms) {
    product.start({.rows = rows, .output_stride = width, .weight_stride = a.row_stride});
    product.new_terms(std::min(terms, depth - first), {b_stride, a.column_stride});
    product.add({.input = first * b_stride, .width = width}, lanes_to_multiply<T>(terms / 2));
    at.weight = a.data + first * a.column_stride;
    multiply(product, at, scratch.threads);
    at.bias = nullptr;
    at.add = true;
  }
}

/// The three products of a matrix W[outputs][inputs] with batches that are stored as [value][window]. A bias may be
/// null. Where the windows would leave most of a register empty, the inputs fill it instead.
struct Affine {
  Index outputs = 1;
  Index inputs = 1;

  /// y = Wx + bias
  template <Real T>
  void apply(const T* weight, const std::type_identity_t<T>* bias, const T* x, T* y, Index batch,
             Scratch<T>& scratch) const {
    if (batch >= Pack<T>::size) {
      return multiply_matrices<T>({weight, inputs, 1}, outputs, inputs, batch, batch,
                                  {.input = x, .output = y, .bias = bias}, scratch);
    }
    transpose(x, inputs, batch, scratch.input.reserve(inputs * batch), scratch.threads);
    for (Index row = 0; row < outputs; ++row) {
      for (Index window = 0; window < batch; ++window) y[row * batch + window] = bias ? bias[row] : 0;
    }
    Product& product = scratch.product;
    product.start({.rows = outputs, .output_stride = inputs, .weight_stride = batch});
    product.new_terms(batch, {inputs, 1});
    product.add({.width = inputs}, lanes_to_correlate<T>);
    correlate(product, weight, scratch.input.data(), y, scratch.threads);
  }

  /// x = Wᵀy
  template <Real T>
  void apply_transposed(const T* weight, const T* y, T* x, Index batch, Scratch<T>& scratch) const {
    if (batch >= Pack<T>::size) {
      return multiply_matrices<T>({weight, 1, inputs}, inputs, outputs, batch, batch, {.input = y, .output = x},
                                  scratch);
    }
    T* by_window = scratch.output.reserve(batch * inputs);
    multiply_matrices<T>({y, 1, batch}, batch, outputs, inputs, inputs, {.input = weight, .output = by_window},
                         scratch);
    transpose(by_window, batch, inputs, x, scratch.threads);
  }

  /// sum += y xᵀ
  template <Real T>
  void add_outer(const T* y, const T* x, T* sum, Index batch, Scratch<T>& scratch) const {
    const Index stride = spread_stride<T>(inputs);
    transpose(x, batch, inputs, batch, scratch.input.reserve(stride * batch), stride);
    multiply_matrices<T>({y, batch, 1}, outputs, batch, inputs, stride,
                         {.input = scratch.input.data(), .output = sum, .add = true}, scratch);
  }
};

}  // namespace rkhsnet::detail
