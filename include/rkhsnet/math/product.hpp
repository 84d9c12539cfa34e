#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// One of the two nested sums of a Product, with how far each term moves in the input and in the weights.
struct Terms {
  Index count = 1;
  Index input_stride = 0;
  Index weight_stride = 0;
};

/// A matrix product whose operands are read in place through strides:
///
///     output[row][run][i] = Σ_a Σ_b weight[row][a][b] · input[a][b][run][i]       i < width, contiguous
///
/// With a over taps and b over channels it is a convolution that needs no unfolded copy of its input. With one sum it
/// is a dense layer. Eigen's own product could do neither without allocating.
struct Product {
  Index rows = 1;
  Index output_stride = 0;  ///< between rows
  Index weight_stride = 0;  ///< between rows
  Terms outer{};
  Terms inner{};
  Index width = 1;
  Index runs = 1;
  Index output_step = 0;  ///< between runs
  Index input_step = 0;   ///< between runs
};

template <Real T>
struct Operands {
  const T* weight = nullptr;
  const T* input = nullptr;
  T* output = nullptr;
  const T* bias = nullptr;  ///< one for each row, or null
  bool add = false;         ///< add to the output, and ignore the bias
};

/// `rows` by `packs` registers of the output, held in registers through both sums.
template <class P, std::size_t rows, std::size_t packs, Real T>
EIGEN_ALWAYS_INLINE void multiply_tile(const Product& product, const Operands<T>& at, Index first_row, Index lane) {
  std::array<P, rows * packs> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
  const auto row_of = [&](std::size_t cell) { return first_row + static_cast<Index>(cell / packs); };
  const auto lane_of = [&](std::size_t cell) { return lane + static_cast<Index>(cell % packs) * P::size; };
#pragma GCC unroll 16
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    sums[cell] = at.add ? P::load(at.output + row_of(cell) * product.output_stride + lane_of(cell))
                        : P::all(at.bias ? at.bias[row_of(cell)] : T{0});
  }
  for (Index a = 0; a < product.outer.count; ++a) {
    Index input = a * product.outer.input_stride;
    Index weight = a * product.outer.weight_stride;
    for (Index b = 0; b < product.inner.count; ++b) {
#pragma GCC unroll 16
      for (std::size_t cell = 0; cell < sums.size(); ++cell) {
        sums[cell] = multiply_add(P::all(at.weight[weight + row_of(cell) * product.weight_stride]),
                                  P::load(at.input + (input + lane_of(cell))), sums[cell]);
      }
      input += product.inner.input_stride;
      weight += product.inner.weight_stride;
    }
  }
#pragma GCC unroll 16
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    sums[cell].store(at.output + row_of(cell) * product.output_stride + lane_of(cell));
  }
}

/// The arguments are copies, because a SIMD store may alias anything that is behind a reference.
template <std::size_t rows, std::size_t packs, Real T>
void multiply_rows(Product product, Operands<T> at, Index first_row, Index lane, Index end) {
  constexpr Index size = Pack<T>::size;
  constexpr Index tile = Index{packs} * size;
  for (; lane + tile <= end; lane += tile) multiply_tile<Pack<T>, rows, packs>(product, at, first_row, lane);
  for (; lane + size <= end; lane += size) multiply_tile<Pack<T>, rows, 1>(product, at, first_row, lane);
  for (; lane < end; ++lane) multiply_tile<Pack<T, false>, rows, 1>(product, at, first_row, lane);
}

template <Real T>
void multiply(Product product, const Operands<T>& operands) {
  if (product.inner.count < product.outer.count) std::swap(product.inner, product.outer);
  // Every block of rows reads the same stretch of the input, which should stay in the first-level cache.
  const Index terms = std::max<Index>(product.outer.count * product.inner.count, 1);
  const Index stretch = std::max<Index>(Index{16384 / sizeof(T)} / terms / 64, 1) * 64;
  for (Index run = 0; run < product.runs; ++run) {
    Operands<T> at = operands;
    at.input += run * product.input_step;
    at.output += run * product.output_step;
    for (Index lane = 0; lane < product.width; lane += stretch) {
      const Index end = std::min(lane + stretch, product.width);
      Index row = 0;
      for (; row + 6 <= product.rows; row += 6) multiply_rows<6, 2>(product, at, row, lane, end);
      for (; row + 4 <= product.rows; row += 4) multiply_rows<4, 2>(product, at, row, lane, end);
      for (; row + 2 <= product.rows; row += 2) multiply_rows<2, 4>(product, at, row, lane, end);
      for (; row < product.rows; ++row) multiply_rows<1, 8>(product, at, row, lane, end);
    }
  }
}

/// The dot products of `rows` rows of the output's gradient with the inputs of `terms` terms.
template <std::size_t rows, std::size_t terms, Real T>
void correlate_tile(const Product& product, const T* gradient, const T* input, T* weight, Index first_term) {
  using P = Pack<T>;
  std::array<const T*, terms> inputs{};
  std::array<T*, terms> weights{};
  for (std::size_t term = 0; term < terms; ++term) {
    const Index a = (first_term + static_cast<Index>(term)) / product.inner.count;
    const Index b = (first_term + static_cast<Index>(term)) % product.inner.count;
    inputs[term] = input + (a * product.outer.input_stride + b * product.inner.input_stride);
    weights[term] = weight + (a * product.outer.weight_stride + b * product.inner.weight_stride);
  }
  const auto row_of = [](std::size_t cell) { return static_cast<Index>(cell % rows); };
  const auto sum_lanes = [&]<class Lanes>(Lanes zero, Index begin, Index end) {
    std::array<Lanes, rows * terms> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < sums.size(); ++cell) sums[cell] = zero;
    for (Index run = 0; run < product.runs; ++run) {
      for (Index lane = begin; lane < end; lane += Lanes::size) {
#pragma GCC unroll 16
        for (std::size_t cell = 0; cell < sums.size(); ++cell) {
          sums[cell] = multiply_add(
              Lanes::load(gradient + row_of(cell) * product.output_stride + run * product.output_step + lane),
              Lanes::load(inputs[cell / rows] + run * product.input_step + lane), sums[cell]);
        }
      }
    }
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
      weights[cell / rows][row_of(cell) * product.weight_stride] += sums[cell].sum();
    }
  };
  const Index whole = product.width - product.width % P::size;
  if (whole > 0) sum_lanes(P::all(0), 0, whole);
  if (whole < product.width) sum_lanes(Pack<T, false>::all(0), whole, product.width);
}

template <std::size_t rows, Real T>
void correlate_rows(const Product& product, const T* gradient, const T* input, T* weight, Index row) {
  gradient += row * product.output_stride;
  weight += row * product.weight_stride;
  const Index terms = product.outer.count * product.inner.count;
  Index term = 0;
  for (; term + 4 <= terms; term += 4) correlate_tile<rows, 4>(product, gradient, input, weight, term);
  for (; term < terms; ++term) correlate_tile<rows, 1>(product, gradient, input, weight, term);
}

/// The product's derivative: weight[row][a][b] += Σ_run Σ_i gradient[row][run][i] · input[a][b][run][i].
template <Real T>
void correlate(const Product& product, const T* gradient, const T* input, T* weight) {
  // Short enough to stay in the cache, and long enough to pay for the sums across lanes.
  constexpr Index stretch = 4096 / sizeof(T);
  const Index runs_at_once = std::max<Index>(stretch / product.width, 1);
  for (Index run = 0; run < product.runs; run += runs_at_once) {
    for (Index lane = 0; lane < product.width; lane += stretch) {
      Product part = product;
      part.runs = std::min(runs_at_once, product.runs - run);
      part.width = std::min(stretch, product.width - lane);
      const T* part_gradient = gradient + run * product.output_step + lane;
      const T* part_input = input + run * product.input_step + lane;
      Index row = 0;
      for (; row + 3 <= part.rows; row += 3) correlate_rows<3>(part, part_gradient, part_input, weight, row);
      for (; row < part.rows; ++row) correlate_rows<1>(part, part_gradient, part_input, weight, row);
    }
  }
}

}  // namespace rkhsnet::detail
