#pragma once

#include <algorithm>

#include "rkhsnet/math/multiply.hpp"
#include "rkhsnet/math/scratch.hpp"
#include "rkhsnet/math/transpose.hpp"

namespace rkhsnet::detail {

/// A contiguous matrix, by rows or by columns.
template <Real T>
struct Matrix {
  const T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  bool by_rows = true;

  [[nodiscard]] Matrix transposed() const { return {data, columns, rows, !by_rows}; }
  [[nodiscard]] Index row_stride() const { return by_rows ? columns : 1; }
  [[nodiscard]] Index column_stride() const { return by_rows ? 1 : rows; }
};

/// c = ab + a bias for each row (which may be null), or c += ab. c is stored by rows.
///
/// b is copied in panels that each fit the first-level cache, and a block of a's rows, which fits the second, passes by
/// one panel after another.
template <Real T>
void multiply_matrices(Matrix<T> a, Matrix<T> b, T* c, const T* bias, bool add, Scratch<T>& scratch) {
  constexpr Index tile = 2 * Pack<T>::size;
  constexpr Index room = 24576 / sizeof(T);
  constexpr Index pages = 48;
  // Read by columns, a long row of a has a page to itself, and the processor keeps track of few pages.
  const Index most_depth = std::clamp<Index>(Index{pages * 4096 / sizeof(T)} / a.column_stride(), pages, room / tile);
  const Index depth = divide_up(b.rows, divide_up(b.rows, most_depth));
  const Index panel = std::min(room / depth / tile, divide_up(b.columns, tile)) * tile;
  const Index panels = divide_up(b.columns, panel);
  T* packed = scratch.input.reserve(panels * b.rows * panel);
  scratch.threads.run(panels, b.rows * b.columns * Threads::cost_of_value, [&](Index job, Index /*thread*/) {
    const T* from = b.data + job * panel * b.column_stride();
    T* to = packed + job * b.rows * panel;
    const Index width = std::min(panel, b.columns - job * panel);
    if (!b.by_rows) return transpose(from, b.rows, width, b.rows, to, panel);
    for (const T* end = to + b.rows * panel; to != end; from += b.columns, to += panel) {
      for_each_pack_overlapping<T>(width, [=]<class P>(Index i) { P::load(from + i).store(to + i); });
    }
  });

  Product& product = scratch.product;
  for (Index first = 0; first < b.rows; first += depth) {
    product.start(
        {.rows = a.rows, .output_stride = b.columns, .weight_stride = a.row_stride(), .slack = true, .most_rows = 48});
    product.new_terms(std::min(depth, b.rows - first), {panel, a.column_stride()});
    for (Index column = 0; column < b.columns; column += panel) {
      product.add(
          {.input = column * b.rows + first * panel, .output = column, .width = std::min(panel, b.columns - column)},
          panel);
    }
    multiply<T>(product, {a.data + first * a.column_stride(), packed, c, first == 0 ? bias : nullptr, add || first > 0},
                scratch.threads);
  }
}

}  // namespace rkhsnet::detail
