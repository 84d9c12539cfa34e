#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// The loops of 1-D pooling on [channel][time][batch] arrays. Samples after the last whole pool are dropped.
class Pooling {
 public:
  /// A stride of 0 means the pool's size.
  Pooling(Shape input, Index size, Index stride) : input_(input), size_(size), stride_(stride == 0 ? size : stride) {
    require_count("size", size);
    require_count("stride", stride, 0);
    require(size <= input.length, "it needs an input of at least ", Shape{input.channels, size});
    require(size <= Index{1} << 24, "a pool may span at most 2^24 samples");  // Places are held as floats.
  }

  [[nodiscard]] Shape output() const { return {input_.channels, (input_.length - size_) / stride_ + 1}; }

  /// `places`, shaped like y, receives where in its pool each maximum lay: the first, on a tie.
  template <Real T>
  void maximum(const T* x, T* y, T* places, Index batch) const {
    for_each_pool(batch, [&](Index from, Index to) {
      // Each maximum waits for the one before it, so several registers go side by side.
      constexpr Index wide = 4 * Pack<T>::size;
      const Index whole = batch - batch % wide;
      for (Index lane = 0; lane < whole; lane += wide) {
        maximum_tile<Pack<T>, 4>(x + from + lane, y + to + lane, places + to + lane, batch);
      }
      for_each_pack<T>(batch - whole, [&]<class P>(Index rest) {
        const Index lane = whole + rest;
        maximum_tile<P, 1>(x + from + lane, y + to + lane, places + to + lane, batch);
      });
    });
  }

  template <Real T>
  void maximum_gradient(const T* dy, const T* places, T* dx, Index batch) const {
    spread(dx, batch, [&](Index from, Index to) {
      for (Index lane = 0; lane < batch; ++lane) {
        dx[from + static_cast<Index>(places[to + lane]) * batch + lane] += dy[to + lane];
      }
    });
  }

  template <Real T>
  void average(const T* x, T* y, Index batch) const {
    for_each_pool(batch, [&](Index from, Index to) {
      for_each_pack<T>(batch, [&]<class P>(Index lane) {
        P sum = P::all(0);
        for (Index place = 0; place < size_; ++place) sum = sum + P::load(x + from + place * batch + lane);
        (sum / P::all(static_cast<T>(size_))).store(y + to + lane);
      });
    });
  }

  template <Real T>
  void average_gradient(const T* dy, T* dx, Index batch) const {
    spread(dx, batch, [&](Index from, Index to) {
      for_each_pack<T>(batch, [&]<class P>(Index lane) {
        const P share = P::load(dy + to + lane) / P::all(static_cast<T>(size_));
        for (Index place = 0; place < size_; ++place) {
          T* target = dx + from + place * batch + lane;
          (P::load(target) + share).store(target);
        }
      });
    });
  }

 private:
  template <class P, std::size_t packs, Real T>
  void maximum_tile(const T* x, T* y, T* places, Index batch) const {
    struct Running {
      P best, place, poison;
    };
    std::array<Running, packs> running;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    const auto lane_of = [](std::size_t pack) { return static_cast<Index>(pack) * P::size; };
    const P zero = P::all(0);
#pragma GCC unroll 4
    for (std::size_t pack = 0; pack < packs; ++pack) running[pack] = {P::load(x + lane_of(pack)), zero, zero};
    P place = zero;
    for (Index step = 1; step < size_; ++step) {
      place = place + P::all(1);
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) {
        const P value = P::load(x + step * batch + lane_of(pack));
        Running& state = running[pack];
        // A comparison would drop a NaN and hide it from the caller. 0 · value keeps it.
        state = {if_less(state.best, value, value, state.best), if_less(state.best, value, place, state.place),
                 multiply_add(zero, value, state.poison)};
      }
    }
#pragma GCC unroll 4
    for (std::size_t pack = 0; pack < packs; ++pack) {
      (running[pack].best + running[pack].poison).store(y + lane_of(pack));
      running[pack].place.store(places + lane_of(pack));
    }
  }

  /// Calls work(offset of the pool in the input, offset of its result in the output).
  template <class Work>
  void for_each_pool(Index batch, Work work) const {
    const Index pools = output().length;
    for (Index channel = 0; channel < input_.channels; ++channel) {
      for (Index pool = 0; pool < pools; ++pool) {
        work((channel * input_.length + pool * stride_) * batch, (channel * pools + pool) * batch);
      }
    }
  }

  /// As for_each_pool, with dx zeroed just ahead of the work that adds to it, while it is in the cache.
  template <Real T, class Work>
  void spread(T* dx, Index batch, Work work) const {
    T* zeroed = dx;
    for_each_pool(batch, [&](Index from, Index to) {
      T* end = dx + from + size_ * batch;
      std::fill(std::exchange(zeroed, end), end, T{0});
      work(from, to);
    });
    std::fill(zeroed, dx + input_.size() * batch, T{0});
  }

  Shape input_;
  Index size_;
  Index stride_;
};

}  // namespace rkhsnet::detail
