#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/math/convolution.hpp"

namespace rkhsnet::detail {

/// The gradients of a convolution that max pooling follows. Of each pool, only the time of the maximum has a gradient,
/// and that time differs from window to window. So each channel is turned to [window][time], and the taps fill the
/// registers.
struct SparseGradient {
  Convolution convolution;
  Index pool = 1;

  template <Real T>
  struct Arrays {
    const T* weight;
    const T* x;
    const T* dy;         ///< Of the maxima.
    const T* argmax;     ///< As Pooling gives them.
    T* weight_gradient;  ///< Added to, unless null.
    T* dx;               ///< Written, unless null.
  };

  /// Whether this is quicker than the dense gradients, by their measured cycles for one maximum and one channel.
  template <Real T>
  [[nodiscard]] bool pays(Index batch) const {
    const auto real = [](Index count) { return static_cast<double>(count); };
    const double transposing = real(pool * convolution.stride) / real(convolution.output.channels * Pack<T>::size);
    const double sparse = real(registers<T>()) * (2.5 + 30 / real(batch)) + 8 * transposing;
    return pool > 1 &&
           sparse < real(pool) * (1.3 * real(convolution.taps) + 2 / real(convolution.input.channels)) / Pack<T>::size;
  }

  template <Real T>
  void run(const Arrays<T>& arrays, Index batch, Scratch<T>& scratch) const {
    const Convolution& c = convolution;
    const Index pools = c.output.length / pool;
    // A wide register that is mostly empty would only straddle cache lines.
    using Narrow = Pack<T, 4>;
    const Index width = (c.taps - 1) * c.dilation < Narrow::size ? Narrow::size : Pack<T>::size;
    const Index span = registers<T>() * width;
    const auto visit_all = width == Pack<T>::size ? (arrays.dx ? visit<true, Pack<T>> : visit<false, Pack<T>>)
                                                  : (arrays.dx ? visit<true, Narrow> : visit<false, Narrow>);
    const Index front = c.left + c.stride;  // A rectified maximum has the position -1, and the gradient 0.
    const Index pitch = spread_stride<T>(std::max(front + c.input.length, pools * pool * c.stride + span));
    const Index room = 2 * ((batch + 1) * pitch + c.output.channels * span);
    const Index cost = 8 * c.input.channels * c.output.channels * pools * batch * span;
    T* memory = scratch.input.reserve(room * scratch.threads.count_for(c.input.channels, cost));
    T* passed = scratch.output.reserve(c.output.channels * pools * batch);
    for_each_pack_overlapping<T>(c.output.channels * pools * batch,
                                 [passed, dy = arrays.dy, argmax = arrays.argmax]<class P>(Index i) {
                                   zero_if_less(P::load(argmax + i), P::all(0), P::load(dy + i)).store(passed + i);
                                 });

    scratch.threads.run(c.input.channels, cost, [&](Index channel, Index thread) {
      T* x = memory + thread * room;
      T* dx = x + (batch + 2) * pitch;  // Past the zeros that follow the last window.
      T* taps = dx + batch * pitch;
      T* sums = taps + c.output.channels * span;
      const auto for_each_tap = [&](auto work) {
        for (Index filter = 0; filter < c.output.channels; ++filter) {
          for (Index k = 0; k < c.taps; ++k)
            work(filter * span + k * c.dilation, (filter * c.input.channels + channel) * c.taps + k);
        }
      };
      std::fill(arrays.dx ? dx : taps, x + room, T{0});
      for_each_tap([&](Index own, Index real) { taps[own] = arrays.weight[real]; });
      std::fill_n(x, front, T{0});
      for (Index window = 0; window < batch; ++window) {
        // The zeros up to the next window's samples. Whole registers overshoot into what the transposition then fills.
        const T* next = x + (window + 1) * pitch + front;
        for (T* at = x + window * pitch + front + c.input.length; at < next; at += Pack<T>::size)
          Pack<T>::all(0).store(at);
      }
      transpose(arrays.x + channel * c.input.length * batch, batch, c.input.length, batch, x + front, pitch);

      for (Index p = 0; p < pools; ++p) {
        for (Index filter = 0; filter < c.output.channels; ++filter) {
          const Index maxima = (filter * pools + p) * batch;
          const Maxima<T> of{passed + maxima, arrays.argmax + maxima, batch, pitch, c.stride};
          for (Index lane = 0; lane < span; lane += width) {
            const Index time = (p * pool + 1) * c.stride + lane;
            const Index tap = filter * span + lane;
            visit_all(of, x + time, dx + time, taps + tap, sums + tap);
          }
        }
      }

      if (arrays.weight_gradient)
        for_each_tap([&](Index own, Index real) { arrays.weight_gradient[real] += sums[own]; });
      if (arrays.dx)
        transpose(dx + front, pitch, batch, c.input.length, arrays.dx + channel * c.input.length * batch, batch);
    });
  }

 private:
  /// One pool of one filter, in every window.
  template <Real T>
  struct Maxima {
    const T* gradients;
    const T* argmax;
    Index batch;
    Index pitch;
    Index stride;
  };

  template <Real T>
  [[nodiscard]] Index registers() const {
    return divide_up((convolution.taps - 1) * convolution.dilation + 1, Pack<T>::size);
  }

  /// One register of taps, laid at the position of each maximum.
  template <bool with_dx, class P, Real T = typename P::Scalar>
  [[gnu::flatten]] static void visit(const Maxima<T>& maxima, const T* x, T* dx, const T* taps, T* sum) {
    Maxima<T> of = maxima;
    const P weights = P::load(taps);
    std::array<P, 4> sums{P::load(sum), P::all(0), P::all(0), P::all(0)};
    const auto add = [&](Index window, P& to) {
      const Index at = static_cast<Index>(of.argmax[window]) * of.stride;
      const P gradient = P::all(of.gradients[window]);
      to = multiply_add(gradient, P::load(x + at), to);
      if constexpr (with_dx) multiply_add(gradient, weights, P::load(dx + at)).store(dx + at);
      x += of.pitch;
      dx += of.pitch;
    };
    Index window = 0;
    for (; window + 4 <= of.batch; window += 4) {
      add(window, sums[0]);
      add(window + 1, sums[1]);
      add(window + 2, sums[2]);
      add(window + 3, sums[3]);
    }
    while (window < of.batch) add(window++, sums[0]);
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store(sum);
  }
};

}  // namespace rkhsnet::detail
