#pragma once

#include <cmath>
#include <cstdint>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct AddNoiseOptions {
  double share = 0.5;     ///< Of the signals that get any.
  double least_snr = -6;  ///< Each one's SNR is uniform between these, in dB.
  double most_snr = 20;
  /// Scales a noisy signal back to its own power, as window scaling would. Otherwise it goes a random part of that way.
  bool keep_power = true;

  void fields(auto& field) {
    field("share", share);
    field("least_snr", least_snr);
    field("most_snr", most_snr);
    field("keep_power", keep_power);
  }
};

/// In training, adds fresh white noise of random strength. In inference it does nothing.
///
///     y = x + (gain - 1)(x - mean) + gain · strength · deviation · noise
template <Real T>
class AddNoise final : public Layer<T> {
 public:
  static constexpr std::string_view type = "add_noise";
  using Options = AddNoiseOptions;

  AddNoise(const Options& options, Builder<T>& /*builder*/) : options_(options) {
    require(options.share >= 0 && options.share <= 1, "share must lie in [0, 1], not ", options.share);
    require(-100 <= options.least_snr && options.least_snr <= options.most_snr,
            "the SNRs must rise, from -100 dB at least");
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }
  [[nodiscard]] bool training_only() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    if (!context.training()) {
      y.array() = x.array();
      return;
    }
    const Draw draw(x, context);
    context.fill_random(draw.noise, x.size(), [](std::uint64_t bits) { return near_normal(bits); });
    Random& random = context.random();
    for (Index i = 0; i < x.shape().channels * x.batch(); ++i) {
      const double strength = random.uniform() < options_.share
                                  ? std::pow(10, -random.uniform(options_.least_snr, options_.most_snr) / 20)
                                  : 0;
      const double gain = std::pow(1 + strength * strength, options_.keep_power ? -0.5 : -0.5 * random.uniform());
      draw.gains[i] = static_cast<T>(gain);
      draw.strengths[i] = static_cast<T>(gain * strength);
    }

    for_each_lane(x, [&]<class P>(Index signal, Index first, Index end, P mean, P deviation) {
      const P shrink = P::load(draw.gains + signal) - P::all(1);
      const P size = P::load(draw.strengths + signal) * deviation;
      for (Index at = first; at < end; at += x.batch()) {
        const P value = P::load(x.data() + at);
        (value + shrink * (value - mean) + size * P::load(draw.noise + at)).store(y.data() + at);
      }
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    if (!context.needs_input_gradient()) return;
    dx.array() = dy.array();
    if (!context.training()) return;
    const Draw draw(x, context);
    for_each_lane(x, [&]<class P>(Index signal, Index first, Index end, P mean, P deviation) {
      P sum = P::all(0);
      P dot = P::all(0);
      for (Index at = first; at < end; at += x.batch()) {
        sum = sum + P::load(dy.data() + at);
        dot = dot + P::load(dy.data() + at) * P::load(draw.noise + at);
      }
      const P length = P::all(static_cast<T>(x.shape().length));
      const P gain = P::load(draw.gains + signal);
      const P spread = P::load(draw.strengths + signal) * dot / (length * deviation);
      for (Index at = first; at < end; at += x.batch())
        (gain * P::load(dy.data() + at) + (P::all(1) - gain) * sum / length + spread * (P::load(x.data() + at) - mean))
            .store(dx.data() + at);
    });
  }

 private:
  /// What forward drew, in the workspace.
  struct Draw {
    T* noise;
    T* gains;
    T* strengths;

    Draw(ConstBatch<T> x, const Context<T>& context)
        : noise(context.template state<Buffer<T>>().reserve(x.size() + 2 * x.shape().channels * x.batch())),
          gains(noise + x.size()),
          strengths(gains + x.shape().channels * x.batch()) {}
  };

  /// The sum of four uniform numbers: white, near enough to Gaussian, and a tenth of the time.
  static T near_normal(std::uint64_t bits) {
    const std::uint64_t pairs = (bits & 0x0000FFFF0000FFFFU) + (bits >> 16U & 0x0000FFFF0000FFFFU);
    return static_cast<T>(static_cast<std::int32_t>(pairs + (pairs >> 32U)) - 131070) * static_cast<T>(1 / 37837.2);
  }

  /// Calls work(first signal, its first place, the channel's end, mean, deviation) for each register of signals.
  template <class Work>
  static void for_each_lane(ConstBatch<T> x, Work work) {
    for (Index c = 0; c < x.shape().channels; ++c) {
      for_each_pack<T>(x.batch(), [&]<class P>(Index lane) {
        const Index first = c * x.shape().length * x.batch();
        const Index end = first + x.shape().length * x.batch();
        const P share = P::all(1 / static_cast<T>(x.shape().length));
        P mean = P::all(0);
        P variance = P::all(static_cast<T>(1e-30));
        for (Index at = first + lane; at < end; at += x.batch())
          mean = multiply_add(P::load(x.data() + at), share, mean);
        for (Index at = first + lane; at < end; at += x.batch()) {
          const P centred = P::load(x.data() + at) - mean;
          variance = multiply_add(centred * centred, share, variance);
        }
        work(c * x.batch() + lane, first + lane, end, mean, sqrt(variance));
      });
    }
  }

  Options options_;
};

}  // namespace rkhsnet
