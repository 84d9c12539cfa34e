#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/product.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

template <Real T>
struct Operands {
  const T* weight = nullptr;
  const T* input = nullptr;
  T* output = nullptr;
  const T* bias = nullptr;  ///< one for each row, or null
  bool add = false;         ///< add to the output; the bias is then null
};

/// A few rows of one run of a Product.
template <Real T>
struct Strip {
  Operands<T> at;
  const Product::Term* terms;
  Index term_count;
  Index weight_stride;
  Index output_stride;
};

/// `rows` by `packs` registers of a strip's output, held in registers through the whole sum.
template <std::size_t rows, std::size_t packs, Real T>
class Tile {
 public:
  using P = Pack<T>;
  static constexpr std::size_t cells = rows * packs;
  static constexpr Index lanes = Index{packs} * P::size;

  EIGEN_ALWAYS_INLINE explicit Tile(const Strip<T>& strip)
      : strip_(strip), bias_(strip.at.bias ? strip.at.bias : zeros.data()) {
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) {
      weights_[row] = opaque(strip.at.weight + static_cast<Index>(row) * strip.weight_stride);
    }
  }

  /// Where a cell lies in the output.
  [[nodiscard]] EIGEN_ALWAYS_INLINE Index offset(std::size_t cell) const {
    return static_cast<Index>(cell / packs) * strip_.output_stride + lane_of(cell);
  }

  [[nodiscard]] EIGEN_ALWAYS_INLINE std::array<P, cells> sums(const T* input) const {
    std::array<P, cells> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < cells; ++cell) sums[cell] = P::all(bias_[cell / packs]);
    for (const Product::Term* term = strip_.terms; term != strip_.terms + strip_.term_count; ++term) {
      const auto address = [&](std::size_t pack) { return input + term->input + lane_of(pack); };
      const auto inputs = P::template hold<(rows == 1 ? 0 : packs)>(address);
#pragma GCC unroll 32
      for (std::size_t cell = 0; cell < cells; ++cell) {
        const P value = rows == 1 ? P::load(address(cell)) : inputs[cell % packs];
        sums[cell] = multiply_add(P::all(weights_[cell / packs][term->weight]), value, sums[cell]);
      }
    }
    return sums;
  }

 private:
  static constexpr std::array<T, rows> zeros{};

  static constexpr Index lane_of(std::size_t cell) { return static_cast<Index>(cell % packs) * P::size; }

  Strip<T> strip_;  // A copy, because a SIMD store may alias anything that is behind a reference.
  const T* bias_;
  std::array<const T*, rows> weights_{};
};

/// Fills lanes from `lane` in whole tiles, and returns where it stopped.
template <std::size_t rows, std::size_t packs, Real T>
EIGEN_DONT_INLINE Index multiply_tiles(const Strip<T>& strip, Index lane, Index end) {
  using Shaped = Tile<rows, packs, T>;
  const Shaped tile(strip);
  const Operands<T> at = strip.at;
  for (; lane + Shaped::lanes <= end; lane += Shaped::lanes) {
    auto sums = tile.sums(at.input + lane);
    if (at.add) {  // At the end, where the next tile's work hides the wait for memory.
#pragma GCC unroll 32
      for (std::size_t cell = 0; cell < sums.size(); ++cell)
        sums[cell] = sums[cell] + Pack<T>::load(at.output + lane + tile.offset(cell));
    }
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < sums.size(); ++cell) sums[cell].store(at.output + lane + tile.offset(cell));
  }
  return lane;
}

/// Fills less than a register of lanes, from `lane` on, without writing to any other.
template <std::size_t rows, Real T>
void multiply_rest(Strip<T> strip, Index lane, Index width, bool slack) {
  constexpr Index size = Pack<T>::size;
  std::array<T, rows * size> spare{};
  const Index first = std::max<Index>(width - size, 0);
  T* output = strip.at.output;
  const Index output_stride = strip.output_stride;
  const auto for_each_remaining = [&](auto work) {
    for (Index i = lane; i < width; ++i) {
      for (Index row = 0; row < Index{rows}; ++row) {
        work(spare[to_size(row * size + i - first)], output[row * output_stride + i], row, i);
      }
    }
  };
  if (width < size && !slack) {
    for_each_remaining([&](T& /*spare*/, T& sum, Index row, Index i) {
      if (!strip.at.add) sum = strip.at.bias ? strip.at.bias[row] : 0;
      for (const Product::Term& term : std::span(strip.terms, to_size(strip.term_count))) {
        sum += strip.at.weight[row * strip.weight_stride + term.weight] * strip.at.input[term.input + i];
      }
    });
    return;
  }
  if (strip.at.add) for_each_remaining([](T& own, T& real, Index /*row*/, Index /*i*/) { own = real; });
  strip.at.input += first;
  strip.at.output = spare.data();
  strip.output_stride = size;
  multiply_tiles<rows, 1>(strip, 0, size);
  for_each_remaining([](T& own, T& real, Index /*row*/, Index /*i*/) { real = own; });
}

/// Fills the lanes from `lane` on. Those that remain after whole tiles go through the smallest tile that covers them,
/// which reaches back over finished ones if it can.
template <std::size_t rows, std::size_t packs, Real T>
void multiply_strip(const Strip<T>& whole, Index lane, Index width, bool slack) {
  constexpr Index lanes = Tile<rows, packs, T>::lanes;
  if (lane + lanes <= width) lane = multiply_tiles<rows, packs>(whole, lane, width);
  if (lane == width) return;
  const bool can_repeat = width >= lanes && !whole.at.add;
  if (can_repeat && (packs == 1 || 2 * (width - lane) > lanes)) {
    multiply_tiles<rows, packs>(whole, width - lanes, width);
  } else if constexpr (packs > 1) {
    multiply_strip<rows, packs / 2>(whole, lane, width, slack);
  } else {
    multiply_rest<rows>(whole, lane, width, slack);
  }
}

/// How wide the pieces of a Product should be for `multiply`: every block of rows reads the same chunk of the input,
/// which should stay in the first-level cache.
template <Real T>
constexpr Index lanes_to_multiply(Index terms) {
  return std::max<Index>(Index{32768 / sizeof(T)} / std::max<Index>(terms, 1) / 64, 1) * 64;
}

/// Computes the product. Each value is summed by one thread, term after term.
template <Real T>
void multiply(const Product& product, const Operands<T>& operands, Threads& threads) {
  const Product::Layout& layout = product.layout();
  // Threads share out the rows, which are channels or units. The layers around a product share out the same, so most
  // values stay with one core.
  const Index sharers = threads.count_for(layout.rows, product.cost());
  const Index rounds = divide_up(layout.rows, layout.most_rows * sharers);
  const Index group = std::max<Index>(2 * divide_up(layout.rows, 2 * rounds * sharers), 6);
  const Index pieces = std::ssize(product.pieces());
  threads.run(pieces * divide_up(layout.rows, group), product.cost(), [&](Index job, Index /*thread*/) {
    const Product::Piece& piece = product.pieces()[to_size(job % pieces)];
    const Index first = job / pieces * group;
    const Index end = std::min(first + group, layout.rows);
    for (Index run = 0; run < piece.runs; ++run) {
      for (Index row = first, rows = 0; row < end; row += rows) {
        // One row alone takes as long as three, so an odd rest takes in a finished row instead.
        if (const Index rest = end - row; rest % 2 == 1 && rest < 6 && row > first && !operands.add) --row;
        const Strip<T> strip{
            {operands.weight + row * layout.weight_stride, operands.input + (piece.input + run * layout.input_step),
             operands.output + (piece.output + run * layout.output_step + row * layout.output_stride),
             operands.bias ? operands.bias + row : nullptr, operands.add},
            product.terms(piece),
            piece.terms,
            layout.weight_stride,
            layout.output_stride};
        constexpr std::size_t packs = Pack<T>::registers >= 32 ? 4 : 2;
        const Index left = end - row;
        rows = left == 6 || left > 8 ? 6 : left >= 4 ? 4 : std::min<Index>(left, 2);
        if (rows == 6) multiply_strip<6, packs>(strip, 0, piece.width, layout.slack);
        if (rows == 4) multiply_strip<4, packs>(strip, 0, piece.width, layout.slack);
        if (rows == 2) multiply_strip<2, 4>(strip, 0, piece.width, layout.slack);
        if (rows == 1) multiply_strip<1, 8>(strip, 0, piece.width, layout.slack);
      }
    }
  });
}

}  // namespace rkhsnet::detail
