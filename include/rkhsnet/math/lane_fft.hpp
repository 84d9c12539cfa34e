#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// Transforms a whole batch at once, on [time][window] arrays whose length is a power of two. With the windows in the
/// SIMD lanes it is several times as fast as Eigen's FFT on each. It is Stockham's form, which needs no reordering.
template <Real T>
class LaneFft {
 public:
  static Index size_for(Index count) { return static_cast<Index>(std::bit_ceil(to_size(std::max<Index>(count, 4)))); }

  /// Makes room, but leaves the values undefined. Both parts move with each transform.
  [[gnu::noinline]] void prepare(Index size, Index batch) {
    batch_ = batch;
    if (size != size_) {
      size_ = size;
      T* twiddles = twiddles_.reserve(4 * size);
      // In a long table of floats, most are turned on from an earlier one. In double that loses no digit of a float.
      constexpr Index most = 256;
      const Index run = sizeof(T) == 4 && size > 8192 ? most : 1;
      const double step = -std::numbers::pi / static_cast<double>(size);
      double turns[2][2 * most];
      for (Index i = 0; i < run; ++i) {
        turns[0][2 * i] = turns[1][2 * i + 1] = std::cos(step * static_cast<double>(i));
        turns[0][2 * i + 1] = std::sin(step * static_cast<double>(i));
        turns[1][2 * i] = -turns[0][2 * i + 1];
      }
      for (Index k = 0; k < 2 * size; k += run) {
        const double cosine = std::cos(step * static_cast<double>(k));
        const double sine = std::sin(step * static_cast<double>(k));
        for (Index i = 0; i < 2 * run; ++i)
          twiddles[2 * k + i] = static_cast<T>(cosine * turns[0][i] + sine * turns[1][i]);
      }
    }
    part_ = spread_stride<T>(size * batch);
    values_.reserve(4 * part_);
  }

  /// Sets the rows from `first` up to `end` to zero.
  void clear(Index first, Index end) {
    for (T* part : {real(), imaginary()}) std::fill(part + first * batch_, part + end * batch_, T{0});
  }

  /// The two parts of exp(-iπk / size).
  [[nodiscard]] const T* half_turn(Index k) const { return twiddles_.data() + 2 * k; }

  [[nodiscard]] T* real() { return values_.data() + side_ * 2 * part_; }
  [[nodiscard]] T* imaginary() { return real() + part_; }

  void forward() { transform(0, part_); }

  /// Without the division by the size, which makes it the adjoint of `forward`.
  void inverse() { transform(part_, 0); }

 private:
  /// The first passes of a few signals have runs that are too short for the widest registers.
  template <class Body>
  [[gnu::flatten]] static void for_each_in_run(Index run, const Body& body) {
    if constexpr (Pack<T>::size > 4 && sizeof(T) == 4) {
      if (run < Pack<T>::size && run % 4 == 0) {
        for (Index i = 0; i < run; i += Pack<T, 4>::size) body.template operator()<Pack<T, 4>>(i);
        return;
      }
    }
    for_each_pack<T>(run, body);
  }

  /// Swapping the two parts gives the inverse.
  [[gnu::noinline]] void transform(Index re, Index im) {
    for (Index n = size_, run = batch_; n > 1; side_ = 1 - side_) {
      const T* x = real();
      T* y = values_.data() + (1 - side_) * 2 * part_;
      const Index radix = n == 2 ? 2 : 4;
      const Index gap = n / radix * run;
      for (Index p = 0; p < n / radix; ++p, x += run, y += radix * run) {
        const T* twiddles = twiddles_.data();
        const Index step = 4 * p * (size_ / n);
        for_each_in_run(run, [=]<class P>(Index i) {
          const auto load = [&](Index k) {
            return std::pair(P::load(x + re + k * gap + i), P::load(x + im + k * gap + i));
          };
          const auto store = [&](Index k, P a, P b) {
            const P c = P::all(twiddles[k * step]);
            const P s = P::all(twiddles[k * step + 1]);
            (k == 0 ? a : a * c - b * s).store(y + re + k * run + i);
            (k == 0 ? b : a * s + b * c).store(y + im + k * run + i);
          };
          const auto [ar, ai] = load(0);
          const auto [br, bi] = load(1);
          if (radix == 2) {
            store(0, ar + br, ai + bi);
            return store(1, ar - br, ai - bi);
          }
          const auto [cr, ci] = load(2);
          const auto [dr, di] = load(3);
          store(0, (ar + cr) + (br + dr), (ai + ci) + (bi + di));
          store(1, (ar - cr) + (bi - di), (ai - ci) - (br - dr));
          store(2, (ar + cr) - (br + dr), (ai + ci) - (bi + di));
          store(3, (ar - cr) - (bi - di), (ai - ci) + (br - dr));
        });
      }
      n /= radix;
      run *= radix;
    }
  }

  Index size_ = 0;
  Index batch_ = 0;
  Index part_ = 0;
  Index side_ = 0;
  Buffer<T> values_;
  Buffer<T> twiddles_;
};

/// Transforms of a few windows at a time, so that they stay in the cache, shared among threads.
template <Real T>
class LaneBlocks {
 public:
  /// Calls work(a prepared LaneFft, turn, first window, windows) `turns` times for each block of a batch.
  template <class Work>
  void run(Index size, Index batch, Index turns, Threads& threads, const Work& work) {
    constexpr Index lanes = 64 / sizeof(T);
    const Index jobs = divide_up(batch, lanes) * turns;
    const Index cost = 8 * Threads::cost_of_value * size * batch * turns;
    ffts_.resize(std::max(ffts_.size(), to_size(threads.count_for(jobs, cost))));
    for (LaneFft<T>& fft : ffts_) fft.prepare(size, std::min(lanes, batch));
    threads.run(jobs, cost, [&](Index job, Index thread) {
      const Index first = job / turns * lanes;
      ffts_[to_size(thread)].prepare(size, std::min(lanes, batch - first));
      work(ffts_[to_size(thread)], job % turns, first, std::min(lanes, batch - first));
    });
  }

 private:
  std::vector<LaneFft<T>> ffts_;
};

}  // namespace rkhsnet
