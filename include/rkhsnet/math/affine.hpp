#pragma once

#include <type_traits>

#include "rkhsnet/math/correlate.hpp"
#include "rkhsnet/math/matrix_product.hpp"

namespace rkhsnet::detail {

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
      return multiply_matrices<T>({weight, outputs, inputs}, {x, inputs, batch}, y, bias, false, scratch);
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
    const Matrix<T> w{weight, outputs, inputs};
    const Matrix<T> windows{y, outputs, batch};
    if (batch >= Pack<T>::size) return multiply_matrices<T>(w.transposed(), windows, x, nullptr, false, scratch);
    T* by_window = scratch.output.reserve(batch * inputs);
    multiply_matrices<T>(windows.transposed(), w, by_window, nullptr, false, scratch);
    transpose(by_window, batch, inputs, x, scratch.threads);
  }

  /// Writes y xᵀ, or adds it.
  template <Real T>
  void outer(const T* y, const T* x, T* result, bool add, Index batch, Scratch<T>& scratch) const {
    multiply_matrices<T>({y, outputs, batch}, Matrix<T>{x, inputs, batch}.transposed(), result, nullptr, add, scratch);
  }
};

}  // namespace rkhsnet::detail
