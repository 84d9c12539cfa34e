#pragma once

#include <algorithm>
#include <numeric>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/math/product.hpp"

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

  template <Real T>
  void forward(const T* weight, const T* bias, const T* x, T* y, Index batch) const {
    for_each_piece(forward_sweep(), batch, [&](const Product& product, Offsets at) {
      multiply<T>(product,
                  {.weight = weight + at.weight, .input = x + at.source, .output = y + at.target, .bias = bias});
    });
  }

  template <Real T>
  void add_weight_gradient(const T* dy, const T* x, T* weight_gradient, Index batch) const {
    for_each_piece(forward_sweep(), batch, [&](const Product& product, Offsets at) {
      correlate(product, dy + at.target, x + at.source, weight_gradient + at.weight);
    });
  }

  /// Input times that are equal modulo the stride meet the same taps, so each such phase is a convolution of dy.
  template <Real T>
  void input_gradient(const T* weight, const T* dy, T* dx, Index batch) const {
    const Index tap_step = stride / std::gcd(stride, dilation);
    for (Index phase = 0; phase < std::min(stride, input.length); ++phase) {
      Index last_tap = taps - 1;
      while (last_tap >= 0 && (phase + left - last_tap * dilation) % stride != 0) --last_tap;
      const Sweep sweep{.target = input,
                        .source = output,
                        .target_start = phase,
                        .target_step = stride,
                        .source_start = (phase + left - last_tap * dilation) / stride,
                        .source_step = 1,
                        .taps = last_tap < 0 ? 0 : last_tap / tap_step + 1,
                        .tap_spacing = tap_step * dilation / stride,
                        .weight_start = last_tap,
                        .weight_per_tap = -tap_step,
                        .weight_per_source = input.channels * taps,
                        .weight_per_target = taps};
      for_each_piece(sweep, batch, [&](const Product& product, Offsets at) {
        multiply<T>(product, {.weight = weight + at.weight, .input = dy + at.source, .output = dx + at.target});
      });
    }
  }

 private:
  /// Step m fills target time target_start + m·target_step from source times source_start + m·source_step +
  /// tap·tap_spacing.
  struct Sweep {
    Shape target;
    Shape source;
    Index target_start = 0;
    Index target_step = 0;
    Index source_start = 0;
    Index source_step = 0;
    Index taps = 0;
    Index tap_spacing = 0;
    Index weight_start = 0;
    Index weight_per_tap = 0;
    Index weight_per_source = 0;
    Index weight_per_target = 0;
  };

  struct Offsets {
    Index weight;
    Index source;
    Index target;
  };

  [[nodiscard]] Sweep forward_sweep() const {
    return {.target = output,
            .source = input,
            .target_start = 0,
            .target_step = 1,
            .source_start = -left,
            .source_step = stride,
            .taps = taps,
            .tap_spacing = dilation,
            .weight_start = 0,
            .weight_per_tap = 1,
            .weight_per_source = taps,
            .weight_per_target = input.channels * taps};
  }

  /// Cuts a sweep into pieces in which the same taps fall inside the source, so that padding is never stored. At
  /// stride 1 a piece's times and windows are one contiguous run, which fills the SIMD lanes at any batch size.
  template <class Work>
  static void for_each_piece(const Sweep& sweep, Index batch, Work work) {
    const Index steps = divide_up(sweep.target.length - sweep.target_start, sweep.target_step);
    const bool contiguous = sweep.target_step == 1 && sweep.source_step == 1;
    for (Index step = 0; step < steps;) {
      const Index time = sweep.source_start + step * sweep.source_step;
      const auto taps_before = [&](Index bound) {
        return std::min(divide_up(std::max<Index>(bound - time, 0), sweep.tap_spacing), sweep.taps);
      };
      const Index first_tap = taps_before(0);
      const Index used = taps_before(sweep.source.length) - first_tap;
      Index count = 1;
      if (used > 0 && used == sweep.taps) {
        const Index room = sweep.source.length - 1 - time - (used - 1) * sweep.tap_spacing;
        count = std::min(room / sweep.source_step + 1, steps - step);
      }
      work(Product{.rows = sweep.target.channels,
                   .output_stride = sweep.target.length * batch,
                   .weight_stride = sweep.weight_per_target,
                   .outer = {sweep.source.channels, sweep.source.length * batch, sweep.weight_per_source},
                   .inner = {used, sweep.tap_spacing * batch, sweep.weight_per_tap},
                   .width = contiguous ? count * batch : batch,
                   .runs = contiguous ? 1 : count,
                   .output_step = sweep.target_step * batch,
                   .input_step = sweep.source_step * batch},
           Offsets{.weight = used > 0 ? sweep.weight_start + first_tap * sweep.weight_per_tap : 0,
                   .source = used > 0 ? (time + first_tap * sweep.tap_spacing) * batch : 0,
                   .target = (sweep.target_start + step * sweep.target_step) * batch});
      step += count;
    }
  }
};

}  // namespace rkhsnet::detail
