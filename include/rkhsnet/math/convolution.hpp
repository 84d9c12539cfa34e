#pragma once

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "rkhsnet/math/correlate.hpp"
#include "rkhsnet/math/multiply.hpp"
#include "rkhsnet/math/sweep.hpp"

namespace rkhsnet::detail {

/// The loops of a 1-D convolution on [channel][time][batch] arrays, with weights [filter][channel][tap]:
///
///     y[f][t] = bias[f] + Σ_c Σ_k weight[f][c][k] · x[c][t·stride + k·dilation - left]       x = 0 outside
struct Convolution {
  Shape input{};
  Shape output{};
  Index taps = 1;
  Index stride = 1;
  Index dilation = 1;
  Index left = 0;

  /// The convolution that gives only `count` of these times, from `first`.
  [[nodiscard]] Convolution part(Index first, Index count) const {
    return {input, {output.channels, count}, taps, stride, dilation, left - first * stride};
  }

  template <Real T>
  void forward(const T* weight, const std::type_identity_t<T>* bias, const T* x, T* y, Index batch,
               Scratch<T>& scratch) const {
    run<T>(forward_sweep(), {weight, x, y, bias}, batch, scratch);
  }

  template <Real T>
  void add_weight_gradient(const T* dy, const T* x, T* weight_gradient, Index batch, Scratch<T>& scratch) const {
    forward_sweep().plan(x, batch, lanes_to_correlate<T>, scratch, [&](const T* source) {
      correlate(scratch.product, dy, source, weight_gradient, scratch.threads);
    });
  }

  /// Writes dx, or adds to it. Input times that are equal modulo the stride meet the same taps, so each such phase is
  /// a convolution of dy.
  template <Real T>
  void input_gradient(const T* weight, const T* dy, T* dx, bool add, Index batch, Scratch<T>& scratch) const {
    const Index reach = (output.length - 1) * stride + (taps - 1) * dilation + 1;
    const Index begin = add ? std::max<Index>(-left, 0) : 0;
    const Index end = add ? std::min(reach - left, input.length) : input.length;
    const Index tap_step = stride / std::gcd(stride, dilation);
    for (Index time = begin; time < std::min(begin + stride, end); ++time) {
      Index last_tap = taps - 1;
      while (last_tap >= 0 && (time + left - last_tap * dilation) % stride != 0) --last_tap;
      const Sweep sweep{.target = input,
                        .source = output,
                        .steps = divide_up(end - time, stride),
                        .target_start = time,
                        .target_step = stride,
                        .source_start = (time + left - last_tap * dilation) / stride,
                        .taps = last_tap < 0 ? 0 : last_tap / tap_step + 1,
                        .tap_spacing = tap_step * dilation / stride,
                        .weight_start = last_tap,
                        .weight_per_tap = -tap_step,
                        .weight_per_source = input.channels * taps,
                        .weight_per_target = taps};
      if (batch < Pack<T>::size && stride > 1) {
        run_and_interleave<T>(sweep, {weight, dy, dx, nullptr, add}, batch, scratch);
      } else {
        run<T>(sweep, {weight, dy, dx, nullptr, add}, batch, scratch);
      }
    }
  }

 private:
  [[nodiscard]] Sweep forward_sweep() const {
    return {.target = output,
            .source = input,
            .steps = output.length,
            .source_start = -left,
            .source_step = stride,
            .taps = taps,
            .tap_spacing = dilation,
            .weight_per_source = taps,
            .weight_per_target = input.channels * taps};
  }

  template <Real T>
  static void run(const Sweep& sweep, Operands<T> at, Index batch, Scratch<T>& scratch) {
    sweep.plan(at.input, batch, lanes_to_multiply<T>(sweep.source.channels * sweep.taps), scratch,
               [&](const T* source) {
                 at.input = source;
                 multiply(scratch.product, at, scratch.threads);
               });
  }

  /// For a few windows, a phase's times are computed side by side and then put in their places.
  template <Real T>
  static void run_and_interleave(const Sweep& sweep, const Operands<T>& at, Index batch, Scratch<T>& scratch) {
    Sweep dense = sweep;
    dense.target.length = sweep.steps;
    dense.target_start = 0;
    dense.target_step = 1;
    T* from = scratch.output.reserve(dense.target.size() * batch);
    run<T>(dense, {at.weight, at.input, from}, batch, scratch);
    for (Index channel = 0; channel < sweep.target.channels; ++channel) {
      for (Index step = 0; step < sweep.steps; ++step) {
        T* to = at.output + (channel * sweep.target.length + sweep.target_start + step * sweep.target_step) * batch;
        for (Index window = 0; window < batch; ++window) to[window] = *from++ + (at.add ? to[window] : 0);
      }
    }
  }
};

}  // namespace rkhsnet::detail
