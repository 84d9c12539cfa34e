#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/math/running_maximum.hpp"
#include "rkhsnet/math/transpose.hpp"

namespace rkhsnet::detail {

/// The loops of 1-D pooling on [channel][time][batch] arrays. Samples after the last whole pool are dropped.
struct Pooling {
  static constexpr Index most_size = Index{1} << 24;  ///< Positions are held as floats.

  Index length = 1;
  Index size = 1;
  Index stride = 1;
  bool rectify = false;  ///< A maximum is at least 0, as with a ReLU before or after.
  Index pools = (length - size) / stride + 1;
  Index output_length = pools;  ///< More, where these pools are a part of each channel of the output.

  /// `argmax`, shaped like y, receives where in its pool each maximum lay: the first on a tie, and -1 if rectified.
  template <Real T>
  void maximum(const T* x, T* y, T* argmax, Index channels, Index batch) const {
    using P = Pack<T>;
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      if (batch == 1 && size == 2 && stride == 2 && count >= 16)
        return pair_maxima(x + from, y + to, argmax + to, count);
      if (batch < P::size && size * stride <= P::size) return slide_maxima(x + from, y + to, argmax + to, count, batch);
      if (batch < P::size) return gather_maxima(x + from, y + to, argmax + to, count, batch);
      for (Index pool = 0; pool < count; ++pool, from += stride * batch, to += batch) {
        const auto tile = [&]<std::size_t packs>(Index first) {
          find_maxima<P, packs>(
              [at = x + from + first, batch](Index step, Index lane) { return P::load(at + step * batch + lane); },
              [y, argmax, at = to + first](Index lane, P best, P position) {
                best.store(y + at + lane);
                position.store(argmax + at + lane);
              });
        };
        // Each maximum waits for the one before it, so several registers go side by side.
        Index lane = 0;
        for (; lane + 4 * P::size <= batch; lane += 4 * P::size) tile.template operator()<4>(lane);
        for (; lane < batch; lane += P::size) tile.template operator()<1>(std::min(lane, batch - P::size));
      }
    });
  }

  template <Real T>
  void maximum_gradient(const T* dy, const T* argmax, T* dx, Index channels, Index batch) const {
    using P = Pack<T>;
    const bool by_lane = batch < P::size || stride != size;
    if (by_lane) std::fill_n(dx, channels * length * batch, T{0});
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      if (!by_lane) std::fill_n(dx + from + count * size * batch, (length - pools * size) * batch, T{0});
      for (Index pool = 0; pool < count; ++pool, from += stride * batch, to += batch) {
        for (Index lane = 0; by_lane && lane < batch; ++lane) {
          if (argmax[to + lane] >= 0) dx[from + static_cast<Index>(argmax[to + lane]) * batch + lane] += dy[to + lane];
        }
        if (by_lane) continue;
        Index lane = 0;
        for (; lane + 4 * P::size <= batch; lane += 4 * P::size)
          spread<4>(dy + to, argmax + to, dx + from, lane, batch);
        for (; lane < batch; lane += P::size)
          spread<1>(dy + to, argmax + to, dx + from, std::min(lane, batch - P::size), batch);
      }
    });
  }

  /// For rectified pools of one sample, which need no positions: y shows where the gradient passes.
  template <Real T>
  void rectify_only(const T* x, T* y, Index channels, Index batch) const {
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      for_each_pack_overlapping<T>(count * batch, [x = x + from, y = y + to]<class P>(Index i) {
        zero_if_less(P::load(x + i), P::all(0), P::load(x + i)).store(y + i);
      });
    });
  }

  template <Real T>
  void rectify_only_gradient(const T* dy, const T* y, T* dx, Index channels, Index batch) const {
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      for_each_pack_overlapping<T>(count * batch, [y = y + to, dy = dy + to, dx = dx + from]<class P>(Index i) {
        if_less(P::all(0), P::load(y + i), P::load(dy + i), P::all(0)).store(dx + i);
      });
    });
  }

  template <Real T>
  void average(const T* x, T* y, Index channels, Index batch) const {
    const auto mean = [this]<class P>(P sum, auto load) {
      for (Index step = 0; step < size; ++step) sum = sum + load(step);
      return sum / P::all(static_cast<T>(size));
    };
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      for (Index window = 0; batch < Pack<T>::size && window < batch; ++window) {
        for_each_pack_overlapping<T>(count, [&]<class P>(Index pool) {
          ColumnWalk<P> column = columns<P>(x + from, count, pool, batch);
          const auto load = [&](Index step) { return column(step * batch + window); };
          mean(P::all(0), load).scatter(y + to + pool * batch + window, batch);
        });
      }
      for (Index pool = 0; batch >= Pack<T>::size && pool < count; ++pool) {
        for_each_pack_overlapping<T>(batch, [&]<class P>(Index lane) {
          const auto load = [&](Index step) { return P::load(x + from + (pool * stride + step) * batch + lane); };
          mean(P::all(0), load).store(y + to + pool * batch + lane);
        });
      }
    });
  }

  template <Real T>
  void average_gradient(const T* dy, T* dx, Index channels, Index batch) const {
    std::fill_n(dx, channels * length * batch, T{0});
    for_each_row(channels, batch, [&](Index count, Index from, Index to) {
      for (Index pool = 0; pool < count; ++pool, from += stride * batch, to += batch) {
        for_each_pack<T>(batch, [=, steps = size]<class P>(Index lane) {
          const P share = P::load(dy + to + lane) / P::all(static_cast<T>(steps));
          for (T* target = dx + from + lane; target < dx + from + steps * batch; target += batch) {
            (P::load(target) + share).store(target);
          }
        });
      }
    });
  }

 private:
  /// Calls work(pools, offset in the input, offset in the output) for each row of evenly spaced pools: one channel, or
  /// all of them if the pools leave no gap between.
  template <class Work>
  void for_each_row(Index channels, Index batch, const Work& work) const {
    const Index joined = stride == size && length == pools * size && output_length == pools ? channels : 1;
    for (Index c = 0; c < channels; c += joined) work(joined * pools, c * length * batch, c * output_length * batch);
  }

  /// Some of a row's `count` pools side by side, from `pool` on.
  template <class P, Real T>
  [[nodiscard]] ColumnWalk<P> columns(const T* row, Index count, Index pool, Index batch) const {
    return {{row, to_size(((count - 1) * stride + size) * batch)}, pool * stride * batch, stride * batch};
  }

  /// For the commonest pool of one window, sixteen at a time. The last of those overlap the ones before.
  template <Real T>
  void pair_maxima(const T* x, T* y, T* argmax, Index count) const {
    for (Index next = 0; next < count; next += 16) {
      const Index first = std::min(next, count - 16);
      std::array<std::array<T, 16>, 2> phases;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
      for (std::size_t i = 0; i < 16; ++i) {    // At -O2, GCC vectorises only a loop of a fixed count.
        phases[0][i] = (x + 2 * first)[2 * i];
        phases[1][i] = (x + 2 * first)[2 * i + 1];
      }
      for (Index lane = 0; lane < 16; lane += Pack<T>::size) {
        find_maxima<Pack<T>, 1>(
            [&](Index step, Index /*lane*/) { return Pack<T>::load(phases[to_size(step)].data() + lane); },
            [&](Index /*lane*/, Pack<T> best, Pack<T> position) {
              best.store(y + first + lane);
              position.store(argmax + first + lane);
            });
      }
    }
  }

  /// For short pools of too few windows to fill a register. It is quickest to pool at every time, and keep some.
  template <Real T>
  void slide_maxima(const T* x, T* y, T* argmax, Index count, Index batch) const {
    constexpr Index room = 2 * Pack<T>::size * Pack<T>::size;
    std::array<T, room> best;      // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    std::array<T, room> position;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    const Index pitch = stride * batch;
    for (Index first = 0, at_once = room / pitch; first < count; first += at_once) {
      const Index now = std::min(at_once, count - first);
      for_each_pack_overlapping<T>(
          (now - 1) * pitch + batch, [&, own = *this, from = x + first * pitch]<class P>(Index i) {
            own.find_maxima<P, 1>([=](Index step, Index /*lane*/) { return P::load(from + step * batch + i); },
                                  [&](Index /*lane*/, P value, P where) {
                                    value.store(best.data() + i);
                                    where.store(position.data() + i);
                                  });
          });
      for (Index window = 0; window < batch; ++window) {
#pragma GCC unroll 4
        for (Index pool = 0; pool < now; ++pool) {
          y[(first + pool) * batch + window] = best[to_size(pool * pitch + window)];
          argmax[(first + pool) * batch + window] = position[to_size(pool * pitch + window)];
        }
      }
    }
  }

  /// For longer pools of too few windows. The lanes then hold pools of one window.
  template <Real T>
  void gather_maxima(const T* x, T* y, T* argmax, Index count, Index batch) const {
    for (Index window = 0; window < batch; ++window) {
      for_each_pack_overlapping<T>(count, [=, own = *this]<class P>(Index pool) {
        ColumnWalk<P> columns = own.columns<P>(x, count, pool, batch);
        own.find_maxima<P, 1>([&](Index step, Index /*lane*/) { return columns(step * batch + window); },
                              [&](Index /*lane*/, P best, P position) {
                                best.scatter(y + pool * batch + window, batch);
                                position.scatter(argmax + pool * batch + window, batch);
                              });
      });
    }
  }

  template <class P, std::size_t packs, class Load, class Store>
  EIGEN_ALWAYS_INLINE void find_maxima(Load load, Store store) const {
    struct Running {
      RunningMaximum<P> maximum;
      P nan_carry;  // 0 · value keeps the NaN that the maximum would hide from the caller.
    };
    std::array<Running, packs> running;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    const auto lane_of = [](std::size_t pack) { return static_cast<Index>(pack) * P::size; };
#pragma GCC unroll 4
    for (std::size_t pack = 0; pack < packs; ++pack) running[pack] = {RunningMaximum<P>::start(rectify), P::all(0)};
    for (Index step = 0; step < size; ++step) {
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) {
        const P value = load(step, lane_of(pack));
        running[pack].maximum.add(value);
        running[pack].nan_carry = multiply_add(P::all(0), value, running[pack].nan_carry);
      }
    }
#pragma GCC unroll 4
    for (std::size_t pack = 0; pack < packs; ++pack) {
      const auto& [maximum, nan_carry] = running[pack];
      store(lane_of(pack), maximum.best + nan_carry, maximum.position(size));
    }
  }

  /// Writes one pool of dx, for some registers of windows.
  template <std::size_t packs, Real T>
  EIGEN_ALWAYS_INLINE void spread(const T* dy, const T* argmax, T* dx, Index lane, Index batch) const {
    using P = Pack<T>;
    const auto lane_of = [lane](std::size_t pack) { return lane + static_cast<Index>(pack) * P::size; };
    const auto gradient = P::template hold<packs>([&](std::size_t pack) { return dy + lane_of(pack); });
    const auto position = P::template hold<packs>([&](std::size_t pack) { return argmax + lane_of(pack); });
    P here = P::all(0);
    for (const T* end = dx + size * batch; dx != end; dx += batch, here = here + P::all(1)) {
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack)
        zero_unless_equal(position[pack], here, gradient[pack]).store(dx + lane_of(pack));
    }
  }
};

}  // namespace rkhsnet::detail
