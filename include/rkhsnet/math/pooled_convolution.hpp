#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "rkhsnet/math/convolution.hpp"
#include "rkhsnet/math/running_maximum.hpp"

namespace rkhsnet::detail {

/// A convolution and the max pooling after it in one loop, whose sums never leave the registers. That pays where a sum
/// has so few terms that storing it and reading it again would take as long as computing it.
struct PooledConvolution {
  Convolution convolution;
  Index pool = 1;
  bool rectify = false;

  /// Writes the maxima and their positions, as Pooling does, for the pools that meet no padding. Returns that half-open
  /// range, which is empty where this loop does not pay, or would lose a NaN.
  template <Real T>
  std::pair<Index, Index> run(const Operands<T>& at, T* argmax, Index batch, Scratch<T>& scratch) const {
    const Convolution& c = convolution;
    const Index terms = c.input.channels * c.taps;
    const Index filters = c.output.channels;
    const Index pools = c.output.length / pool;
    const Index first = divide_up(c.left, c.stride * pool);
    const Index room = c.input.length + c.left - (c.taps - 1) * c.dilation;
    const Index end = std::min(divide_up(std::max<Index>(room, 0), c.stride) / pool, pools);
    constexpr Index lanes = Index{packs} * Pack<T>::size;
    if (terms > 8 || pool < 4 || filters < Index{rows} || batch < lanes || first >= end) return {};
    if (!all_finite(at.input, c.input.size() * batch) || !all_finite(at.weight, filters * terms) ||
        !all_finite(at.bias, filters))
      return {};

    scratch.product.start({});
    Product::Term* table = scratch.product.new_terms(terms);
    for (Index i = 0; i < terms; ++i) table[i] = {(i / c.taps * c.input.length + i % c.taps * c.dilation) * batch, i};
    scratch.threads.run(end - first, 2 * terms * c.output.size() * batch, [&](Index job, Index /*thread*/) {
      const T* input = at.input + ((first + job) * pool * c.stride - c.left) * batch;
      // The last tile of filters or of windows overlaps the one before it.
      for (Index next_filter = 0; next_filter < filters; next_filter += Index{rows}) {
        for (Index next_lane = 0; next_lane < batch; next_lane += lanes) {
          const Index filter = std::min(next_filter, filters - Index{rows});
          const Index lane = std::min(next_lane, batch - lanes);
          const Index to = (filter * pools + first + job) * batch + lane;
          tile<T>({{at.weight + filter * terms, input + lane, at.output + to, at.bias + filter},
                   table,
                   terms,
                   terms,
                   pools * batch},
                  c.stride * batch, argmax + to);
        }
      }
    });
    return {first, end};
  }

 private:
  static constexpr std::size_t rows = 2;
  static constexpr std::size_t packs = 2;

  template <Real T>
  EIGEN_ALWAYS_INLINE void tile(const Strip<T>& strip, Index step, T* argmax) const {
    const Tile<rows, packs, T> shaped(strip);
    const auto start = RunningMaximum<Pack<T>>::start(rectify);
    std::array maxima{start, start, start, start};
    for (const T *input = strip.at.input, *end = input + pool * step; input != end; input += step) {
      auto sums = shaped.sums(input);  // If it were const, GCC 12 would keep it in memory.
#pragma GCC unroll 4
      for (std::size_t cell = 0; cell < maxima.size(); ++cell) maxima[cell].add(sums[cell]);
    }
#pragma GCC unroll 4
    for (std::size_t cell = 0; cell < maxima.size(); ++cell) {
      maxima[cell].best.store(strip.at.output + shaped.offset(cell));
      maxima[cell].position(pool).store(argmax + shaped.offset(cell));
    }
  }
};

}  // namespace rkhsnet::detail
