#pragma once

#include <algorithm>
#include <utility>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/math/scratch.hpp"
#include "rkhsnet/math/transpose.hpp"

namespace rkhsnet::detail {

/// A convolution in the general form that also covers its gradients, as a Product on [channel][time][batch] arrays.
/// Step m fills target time target_start + m·target_step from the source times source_start + m·source_step +
/// tap·tap_spacing. The source counts as 0 outside its length.
struct Sweep {
  Shape target;
  Shape source;
  Index steps = 0;
  Index target_start = 0;
  Index target_step = 1;
  Index source_start = 0;
  Index source_step = 1;
  Index taps = 0;
  Index tap_spacing = 1;
  Index weight_start = 0;
  Index weight_per_tap = 1;
  Index weight_per_source = 0;
  Index weight_per_target = 0;

  /// Sets up scratch.product, in parts of about `lanes`, and calls work(input), perhaps several times.
  template <Real T, class Work>
  void plan(const T* x, Index batch, Index lanes, Scratch<T>& scratch, const Work& work) const {
    if (steps == 0) return;
    // A stride or a dilation beyond the signal's own length would make a copy that is nearly all padding.
    const bool compact = steps * source_step + (taps - 1) * tap_spacing <= 4 * (source.length + steps + taps);
    if (batch < Pack<T>::size && target_step == 1 && taps > 0 && compact)
      return work(plan_on_copy(x, batch, lanes, scratch));
    for (Index step = 0; step < steps;) {
      step = plan_in_place(step, batch, lanes, scratch.product);
      work(x);
    }
  }

 private:
  /// Cuts the sweep into pieces in which the same taps fall inside the source, so that padding is never stored. At
  /// stride 1 a piece's times and windows are one contiguous run. Returns the first step that it left for later.
  Index plan_in_place(Index step, Index batch, Index lanes, Product& product) const {
    constexpr Index most_terms = 1 << 16;  // A long filter has as many pieces at an edge as it has taps.
    const bool contiguous = target_step == 1 && source_step == 1;
    product.start(
        {target.channels, target.length * batch, weight_per_target, target_step * batch, source_step * batch});
    while (step < steps && product.term_count() < most_terms) {
      const Index time = source_start + step * source_step;
      const auto taps_before = [&](Index bound) {
        return std::min(divide_up(std::max<Index>(bound - time, 0), tap_spacing), taps);
      };
      const Index first_tap = taps_before(0);
      const Index end_tap = taps_before(source.length);
      Index count = 1;
      if (taps > 0 && end_tap - first_tap == taps) {
        count = std::min((source.length - 1 - time - (taps - 1) * tap_spacing) / source_step + 1, steps - step);
      }
      Product::Term* term = product.new_terms(source.channels * (end_tap - first_tap));
      for (Index channel = 0; channel < source.channels; ++channel) {
        for (Index tap = first_tap; tap < end_tap; ++tap) {
          *term++ = {(channel * source.length + time + tap * tap_spacing) * batch, weight_of(channel, tap)};
        }
      }
      product.add({.output = (target_start + step * target_step) * batch,
                   .width = contiguous ? count * batch : batch,
                   .runs = contiguous ? 1 : count},
                  lanes);
      step += count;
    }
    return step;
  }

  /// A few windows cannot fill a register, so time has to. The source is copied with its padding, and sorted by time
  /// modulo the stride into [channel][phase][time][batch]. The whole sweep is then one contiguous run.
  template <Real T>
  const T* plan_on_copy(const T* x, Index batch, Index lanes, Scratch<T>& scratch) const {
    const Index times = steps + (taps - 1) * tap_spacing / source_step;
    const Index span = times * source_step;
    const Index size = source.channels * span * batch;
    T* copy = scratch.input.reserve(2 * size + Pack<T>::size);
    T* padded = source_step == 1 ? copy : copy + size;
    const Index first = std::clamp<Index>(-source_start, 0, span);
    const Index end = std::clamp(source.length - source_start, first, span);
    std::fill_n(padded, size + Pack<T>::size, T{0});
    for (Index channel = 0; first < end && channel < source.channels; ++channel) {
      T* own = padded + channel * span * batch;
      std::copy_n(x + (channel * source.length + source_start + first) * batch, (end - first) * batch,
                  own + first * batch);
      if (source_step > 1) sort_by_phase(own, times, batch, own - size);
    }
    if (first == end) std::fill_n(copy, size, T{0});

    Product& product = scratch.product;
    product.start({.rows = target.channels,
                   .output_stride = target.length * batch,
                   .weight_stride = weight_per_target,
                   .slack = true});
    Product::Term* terms = product.new_terms(source.channels * taps);
    for (Index tap = 0, phase = 0, time = 0; tap < taps; ++tap, phase += tap_spacing) {
      for (; phase >= source_step; phase -= source_step) ++time;
      terms[tap] = {(phase * times + time) * batch, weight_of(0, tap)};
    }
    for (Index tap = 0, count = taps, channels = source.channels, weight_step = weight_per_source; tap < count; ++tap) {
      Product::Term term = terms[tap];
      for (Index c = 1; c < channels; ++c)
        terms[c * count + tap] = term = {term.input + span * batch, term.weight + weight_step};
    }
    product.add({.output = target_start * batch, .width = steps * batch}, lanes);
    return copy;
  }

  template <Real T>
  void sort_by_phase(const T* from, Index times, Index batch, T* to) const {
    if (batch == 1) return transpose(from, source_step, times, source_step, to, times);
    for (Index phase = 0; phase < source_step; ++phase) {
      for (Index window = 0; window < batch; ++window) {
        for (Index time = 0; time < times; ++time) {
          to[(phase * times + time) * batch + window] = from[(time * source_step + phase) * batch + window];
        }
      }
    }
  }

  [[nodiscard]] Index weight_of(Index channel, Index tap) const {
    return weight_start + channel * weight_per_source + tap * weight_per_tap;
  }
};

}  // namespace rkhsnet::detail
