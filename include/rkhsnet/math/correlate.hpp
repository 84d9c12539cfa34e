#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/product.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// Vectors that each consist of runs, `step` apart.
template <Real T, std::size_t count>
struct Vectors {
  std::array<const T*, count> starts;
  Index step;
};

/// dots[i·few + j] = a[i] · b[j], for runs at least a register wide.
template <std::size_t many, std::size_t few, Real T>
EIGEN_DONT_INLINE void dot_tile(Vectors<T, many> a, Vectors<T, few> b, Index runs, Index width, T* dots) {
  using P = Pack<T>;
  std::array<P, many * few> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < sums.size(); ++cell) sums[cell] = P::all(0);
  const Index whole = width - width % P::size;
  for (Index run = 0; run < runs; ++run) {
    for (Index lane = 0; lane < whole; lane += P::size) {
      auto held = P::template hold<few>([&](std::size_t j) { return b.starts[j] + (run * b.step + lane); });
#pragma GCC unroll 8
      for (std::size_t i = 0; i < many; ++i) {
        const P value = P::template hold<1>([&](std::size_t) { return a.starts[i] + (run * a.step + lane); })[0];
#pragma GCC unroll 8
        for (std::size_t j = 0; j < few; ++j) sums[i * few + j] = multiply_add(value, held[j], sums[i * few + j]);
      }
    }
  }
  // The last register of a run reaches back over lanes that are counted already.
  for (Index run = 0; whole < width && run < runs; ++run) {
    const Index lane = width - P::size;
    auto held = P::template hold<few>([&](std::size_t j) { return b.starts[j] + (run * b.step + lane); });
#pragma GCC unroll 8
    for (std::size_t i = 0; i < many; ++i) {
      const P rest = P::load(a.starts[i] + (run * a.step + lane)).from_lane(whole - lane);
#pragma GCC unroll 8
      for (std::size_t j = 0; j < few; ++j) sums[i * few + j] = multiply_add(rest, held[j], sums[i * few + j]);
    }
  }
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < sums.size(); ++cell) dots[cell] = sums[cell].sum();
}

/// The dot products of `rows` rows of the gradient with all terms, `terms` at a time. A tile that has too few of either
/// repeats its last.
template <std::size_t rows, std::size_t terms, Real T>
void correlate_rows(const Product& product, const T* gradient, const T* input, T* weight, Index first_row) {
  const Product::Layout& layout = product.layout();
  const std::size_t row_count = std::min(rows, to_size(layout.rows - first_row));
  const auto row_of = [&](std::size_t i) { return first_row + static_cast<Index>(std::min(i, row_count - 1)); };
  for (const Product::Piece& piece : product.pieces()) {
    Vectors<T, rows> g{{}, layout.output_step};
    for (std::size_t i = 0; i < rows; ++i) g.starts[i] = gradient + (piece.output + row_of(i) * layout.output_stride);
    for (std::size_t first = 0; first < to_size(piece.terms); first += terms) {
      const Product::Term* term = product.terms(piece) + first;
      const std::size_t term_count = std::min(terms, to_size(piece.terms) - first);
      Vectors<T, terms> x{{}, layout.input_step};
      for (std::size_t j = 0; j < terms; ++j)
        x.starts[j] = input + (piece.input + term[std::min(j, term_count - 1)].input);
      std::array<T, rows * terms> dots;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
      if constexpr (rows > terms) {
        dot_tile(g, x, piece.runs, piece.width, dots.data());
      } else {
        dot_tile(x, g, piece.runs, piece.width, dots.data());
      }

#pragma GCC unroll 8
      for (std::size_t j = 0; j < terms; ++j) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < rows; ++i) {
          if (i >= row_count || j >= term_count) continue;
          weight[(first_row + static_cast<Index>(i)) * layout.weight_stride + term[j].weight] +=
              dots[rows > terms ? i * terms + j : j * rows + i];
        }
      }
    }
  }
}

/// How wide the pieces of a Product should be for `correlate`: short enough to stay in the cache, and long enough to
/// pay for the sums across lanes.
template <Real T>
inline constexpr Index lanes_to_correlate = 4096 / sizeof(T);

/// The product's derivative: weight[row][term] += Σ_run Σ_i gradient[row][run][i] · input[term][run][i].
template <Real T>
void correlate(const Product& product, const T* gradient, const T* input, T* weight, Threads& threads) {
  const Product::Layout& layout = product.layout();
  Index terms = 0;
  bool fills_register = true;
  for (const Product::Piece& piece : product.pieces()) {
    terms = std::max(terms, piece.terms);
    fills_register = fills_register && piece.width >= Pack<T>::size;
  }
  if (!fills_register) {
    for (const Product::Piece& piece : product.pieces()) {
      for (Index cell = 0; cell < layout.rows * piece.runs; ++cell) {
        const Index row = cell / piece.runs;
        const Index run = cell % piece.runs;
        const T* g = gradient + (piece.output + row * layout.output_stride + run * layout.output_step);
        for (const Product::Term& term : std::span(product.terms(piece), to_size(piece.terms))) {
          const T* x = input + (piece.input + term.input + run * layout.input_step);
          weight[row * layout.weight_stride + term.weight] += std::inner_product(g, g + piece.width, x, T{0});
        }
      }
    }
    return;
  }

  // The shape of tile that wastes the least, by their measured times. With 32 registers, two of them are larger.
  struct Tile {
    Index rows, terms, time;
    void (*work)(const Product&, const T*, const T*, T*, Index);
  };
  constexpr std::size_t more = Pack<T>::registers >= 32 ? 1 : 0;
  constexpr Index full = 4 + 3 * more;
  static constexpr std::array<Tile, 4> tiles{{{4 + more, 3 + 2 * more, full, correlate_rows<4 + more, 3 + 2 * more, T>},
                                              {3 + more, 4 + 2 * more, full, correlate_rows<3 + more, 4 + 2 * more, T>},
                                              {8, 1, 3, correlate_rows<8, 1, T>},
                                              {1, 8, 3, correlate_rows<1, 8, T>}}};
  const auto time = [&](const Tile& each) {
    return divide_up(layout.rows, each.rows) * divide_up(terms, each.terms) * each.time;
  };
  Tile tile = tiles[0];
  for (const Tile& each : tiles) tile = time(each) < time(tile) ? each : tile;
  threads.run(divide_up(layout.rows, tile.rows), product.cost(),
              [&](Index job, Index /*thread*/) { tile.work(product, gradient, input, weight, job * tile.rows); });
}

}  // namespace rkhsnet::detail
