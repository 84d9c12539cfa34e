#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

enum class Interpolation { nearest, linear };

struct Upsample1dOptions {
  Index factor = 2;
  Interpolation mode = Interpolation::nearest;

  void fields(auto& field) {
    field("factor", factor);
    field("mode", mode, {"nearest", "linear"});
  }
};

/// Lengthens time by a whole factor, as PyTorch's Upsample does with `align_corners=False`:
///
///     y[t·factor + phase] = x[t] + share · (x[t ± 1] - x[t])         x repeats its ends
template <Real T>
class Upsample1d final : public Layer<T> {
 public:
  static constexpr std::string_view type = "upsample1d";
  using Options = Upsample1dOptions;

  Upsample1d(const Options& options, Builder<T>& /*builder*/) : options_(options) {
    require_count("factor", options.factor);
  }

  [[nodiscard]] Shape output_shape(Shape input) const override {
    return {input.channels, input.length * options_.factor};
  }

  /// How far a phase lies towards the next sample, or if negative towards the one before.
  [[nodiscard]] T offset(Index phase) const {
    return options_.mode == Interpolation::nearest
               ? 0
               : static_cast<T>(2 * phase + 1 - options_.factor) / static_cast<T>(2 * options_.factor);
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    for_each_output(x, context.threads(),
                    [from = x.data(), to = y.data()]<class P>(Index output, Index own, Index neighbour, T share) {
                      const P value = P::load(from + own);
                      (share == 0 ? value : multiply_add(P::all(share), P::load(from + neighbour) - value, value))
                          .store(to + output);
                    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    std::fill_n(dx.data(), dx.size(), T{0});
    for_each_output(x, context.threads(),
                    [from = dy.data(), to = dx.data()]<class P>(Index output, Index own, Index neighbour, T share) {
                      const P gradient = P::load(from + output);
                      multiply_add(P::all(1 - share), gradient, P::load(to + own)).store(to + own);
                      if (share != 0)
                        multiply_add(P::all(share), gradient, P::load(to + neighbour)).store(to + neighbour);
                    });
  }

 private:
  /// Calls work<Pack>(its place in y, its sample's and that one's neighbour's in x, the neighbour's share).
  template <class Work>
  void for_each_output(ConstBatch<T> x, Threads& threads, const Work& work) const {
    const Index batch = x.batch();
    const Index length = x.shape().length;
    for_channels(x, threads, [&, factor = options_.factor](Index first, Index count, Index /*thread*/) {
      for (Index channel = first; channel < first + count; ++channel) {
        for (Index phase = 0; phase < factor; ++phase) {
          for_each_pack<T>(batch, [=, shift = offset(phase)]<class P>(Index lane) {
            for (Index t = 0, start = channel * length; t < length; ++t) {
              const Index neighbour = std::clamp<Index>(shift < 0 ? t - 1 : t + 1, 0, length - 1);
              work.template operator()<P>(((start + t) * factor + phase) * batch + lane, (start + t) * batch + lane,
                                          (start + neighbour) * batch + lane, std::abs(shift));
            }
          });
        }
      }
    });
  }

  Options options_;
};

}  // namespace rkhsnet
