#pragma once

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/product.hpp"

namespace rkhsnet::detail {

/// The three products of a matrix W[outputs][inputs] with batches that are stored as [value][window].
/// A bias may be null.
struct Affine {
  Index outputs = 1;
  Index inputs = 1;

  /// y = Wx + bias
  template <Real T>
  void apply(const T* weight, const std::type_identity_t<T>* bias, const T* x, T* y, Index batch) const {
    multiply<T>(
        {.rows = outputs, .output_stride = batch, .weight_stride = inputs, .inner = {inputs, batch, 1}, .width = batch},
        {.weight = weight, .input = x, .output = y, .bias = bias});
  }

  /// x = Wᵀy + bias
  template <Real T>
  void apply_transposed(const T* weight, const std::type_identity_t<T>* bias, const T* y, T* x, Index batch) const {
    multiply<T>(
        {.rows = inputs, .output_stride = batch, .weight_stride = 1, .inner = {outputs, batch, inputs}, .width = batch},
        {.weight = weight, .input = y, .output = x, .bias = bias});
  }

  /// sum += y xᵀ
  template <Real T>
  void add_outer(const T* y, const T* x, T* sum, Index batch, Buffer<T>& scratch) const {
    transpose(x, inputs, batch, scratch.reserve(inputs * batch));
    multiply<T>({.rows = outputs,
                 .output_stride = inputs,
                 .weight_stride = batch,
                 .inner = {batch, inputs, 1},
                 .width = inputs},
                {.weight = y, .input = scratch.data(), .output = sum, .add = true});
  }
};

}  // namespace rkhsnet::detail
