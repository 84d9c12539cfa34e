#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"
#include "rkhsnet/rkhs/band_bank.hpp"

namespace rkhsnet {

enum class BandOutput {
  energies,  ///< [channels · bands x 1]: the logarithm of each band's mean square.
  envelopes  ///< [channels · bands x ⌈length / 2⌉]: each band's envelope at every second sample, over its own mean.
};

struct RkhsBandsOptions {
  Index bands = 128;  ///< They start evenly spread from zero to `highest`.
  BandOutput output = BandOutput::energies;
  double lambda = 1;  ///< The start of each band's λ, against a peak of 1. Less gives a flatter top.
  bool trainable = true;
  double highest = 0.5;  ///< In cycles a sample. No centre goes above it.
  /// For envelopes: first gives every frequency the same magnitude. Impacts survive that, and the beats of tones do
  /// not.
  bool whiten = false;

  void fields(auto& field) {
    field("bands", bands);
    field("output", output, {"energies", "envelopes"});
    field("lambda", lambda);
    field("trainable", trainable);
    field("highest", highest);
    field("whiten", whiten);
  }
};

/// A bank of band-pass smoothers, each with a centre, a width and a λ that train. The window loses its mean, is padded
/// to a power of two, and counts as periodic. So one FFT serves any number of bands.
template <Real T>
class RkhsBands final : public Layer<T> {
 public:
  static constexpr std::string_view type = "rkhs_bands";
  using Options = RkhsBandsOptions;

  RkhsBands(const Options& options, Builder<T>& builder)
      : options_(options), length_(builder.input().length), size_(LaneFft<T>::size_for(length_)) {
    require(options.bands >= 1 && options.bands <= size_ / 2, "it can have from 1 to ", size_ / 2, " bands, not ",
            options.bands);
    require(std::abs(std::log(options.lambda)) <= 5, "lambda must be from exp(-5) to exp(5), not ", options.lambda);
    require(options.highest >= 0.001 && options.highest <= 0.5, "highest must be from 0.001 to 0.5, not ",
            options.highest);
    require(!options.whiten || options.output == BandOutput::envelopes, "only envelopes can be whitened");
    const double spacing = options.highest / static_cast<double>(options.bands);
    const double log_width = std::log(0.6 * spacing / std::sqrt(std::max(-std::log(options.lambda), 1.0)));
    const auto add = [&](const char* name, double lower, double upper, double rate, double start) {
      return builder.add({.name = name,
                          .dimensions = {options.bands},
                          .lower = lower,
                          .upper = upper,
                          .rate_multiplier = rate,
                          .frozen = !options.trainable},
                         start);
    };
    ids_ = {add("centre", 0, options.highest, spacing, 0),
            add("log_width", log_width - 0.5, log_width + 1, 1, log_width),
            add("log_lambda", -5, 5, 1, std::log(options.lambda))};
    for (Index b = 0; b < options.bands; ++b)
      builder.values(ids_[0])[to_size(b)] = static_cast<T>((static_cast<double>(b) + 0.5) * spacing);
  }

  [[nodiscard]] Shape output_shape(Shape input) const override {
    return {input.channels * options_.bands, options_.output == BandOutput::energies ? 1 : divide_up(input.length, 2)};
  }

  [[nodiscard]] bool fixed() const override { return !options_.trainable; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& state = context.template state<State>();
    const Parameters<T>& parameters = context.parameters();
    state.bank.update(parameters.values(ids_[0]), parameters.values(ids_[1]), parameters.values(ids_[2]), size_);
    const detail::SignalMap<T> signals(x, x.shape().channels, context.scratch(), 128);
    prepare_each(state.ffts, signals.threads(), size_);
    signals.forward(y, [&](const T* signal, T* to, Index /*window*/, Index thread) {
      RealFft<T>& fft = state.ffts[to_size(thread)];
      transform(signal, fft);
      for (Index b = 0; b < options_.bands; ++b) {
        if (options_.output == BandOutput::energies) {
          to[b] = energy(state.bank, b, fft);
        } else {
          envelope(state.bank, b, fft, to + b * times());
        }
      }
    });
    if (options_.output == BandOutput::energies) y.array() = y.array().log();
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    RealFft<T>& fft = state.ffts.front();
    state.by_gain.reserve(state.bank.most_gains());
    state.by_gain.assign(state.bank.gain_count(), 0);
    const auto propagate = [&](const T* signal, const T* by_output, T* by_sample, Index /*window*/) {
      transform(signal, fft);
      state.by_real.setZero(fft.bins() + Pack<T>::size);
      state.by_imaginary.setZero(fft.bins() + Pack<T>::size);
      for (Index b = 0; b < options_.bands; ++b) {
        if (options_.output == BandOutput::energies) {
          energy_gradient(state, b, by_output[b]);
        } else {
          envelope_gradient(state, b, by_output + b * times());
        }
      }
      if (context.needs_input_gradient()) transform_gradient(state, by_sample);
    };
    detail::SignalMap<T>(x, x.shape().channels, context.scratch()).backward(dy, dx, propagate);
    for (Index b = 0; b < options_.bands; ++b) {
      const std::array<T, 3> gradient = state.bank.gradient(state.bank[b], state.by_gain.data());
      for (std::size_t p = 0; p < 3; ++p) context.gradients(ids_[p])[b] += gradient[p];
    }
  }

  static constexpr T least = static_cast<T>(1e-12);       ///< Is added to each square, so that silence stays finite.
  static constexpr T least_power = static_cast<T>(1e-8);  ///< Is added to each power before whitening divides by it.

 private:
  using Bank = detail::BandBank<T>;

  struct State {
    Bank bank;
    std::vector<RealFft<T>> ffts;
    AlignedVector<T> by_gain;  ///< Summed over the batch.
    Eigen::ArrayX<T> by_real, by_imaginary, envelope;
  };

  [[nodiscard]] Index times() const { return divide_up(length_, 2); }
  [[nodiscard]] T energy_scale() const { return 2 / (static_cast<T>(size_) * static_cast<T>(length_)); }

  /// Whitening leaves the powers as they were.
  void transform(const T* signal, RealFft<T>& fft) const {
    fft.transform_centred(signal, length_);
    if (!options_.whiten) return;
    for_each_pack<T>(fft.bins(), [re = fft.real().data(), im = fft.imaginary().data(),
                                  power = fft.power().data()]<class P>(Index k) {
      const P scale = P::all(1) / sqrt(P::load(power + k) + P::all(least_power));
      for (T* value : {re + k, im + k}) (P::load(value) * scale).store(value);
    });
    fft.real()[0] = 0;  // All that is left of the mean is rounding.
  }

  void transform_gradient(State& state, T* by_sample) const {
    RealFft<T>& fft = state.ffts.front();
    state.by_real[0] = 0;
    for_each_pack<T>(fft.bins(), [&]<class P>(Index k) {
      P re = P::load(&state.by_real[k]);
      P im = P::load(&state.by_imaginary[k]);
      if (options_.whiten) {
        const P along = re * P::load(&fft.real()[k]) + im * P::load(&fft.imaginary()[k]);
        const P scale = P::all(1) / sqrt(P::load(&fft.power()[k]) + P::all(least_power));
        re = scale * (re - along * P::load(&fft.real()[k]));
        im = scale * (im - along * P::load(&fft.imaginary()[k]));
      }
      re.store(&fft.real()[k]);
      im.store(&fft.imaginary()[k]);
    });
    fft.gradient_centred(by_sample, length_);
  }

  [[nodiscard]] T energy(const Bank& bank, Index b, RealFft<T>& fft) const {
    const auto passed = [gains = bank.gains(bank[b]), power = fft.power().data() + bank[b].first_bin]<class P>(
                            Index k) { return P::load(gains + k) * P::load(gains + k) * P::load(power + k); };
    return static_cast<T>(sum_over<T>(bank[b].padded(), passed)) * energy_scale() + least;
  }

  void energy_gradient(State& state, Index b, T by_logarithm) const {
    RealFft<T>& fft = state.ffts.front();
    const T factor = 2 * energy_scale() * by_logarithm / energy(state.bank, b, fft);
    pass_back(state, b, state.bank[b].padded(), [factor]<class P>(Index /*bin*/, P passed_re, P passed_im) {
      return std::pair(P::all(factor) * passed_re, P::all(factor) * passed_im);
    });
  }

  /// Adds to the gradients of some of a band's gains and bins. by(bin, what the band passes) is the gradient of that.
  template <class By>
  static void pass_back(State& state, Index b, Index bins, By by) {
    RealFft<T>& fft = state.ffts.front();
    const auto& band = state.bank[b];
    for_each_pack<T>(
        bins, [by, first = band.first_bin, gains = state.bank.gains(band),
               by_gain = &state.by_gain[to_size(band.start)], re = fft.real().data(), im = fft.imaginary().data(),
               by_re = state.by_real.data(), by_im = state.by_imaginary.data()]<class P>(Index i) {
          const Index k = first + i;
          const P gain = P::load(gains + i);
          const auto [a, c] = by(k, gain * P::load(re + k), gain * P::load(im + k));
          (P::load(by_gain + i) + a * P::load(re + k) + c * P::load(im + k)).store(by_gain + i);
          multiply_add(gain, a, P::load(by_re + k)).store(by_re + k);
          multiply_add(gain, c, P::load(by_im + k)).store(by_im + k);
        });
  }

  /// Those under half the rate.
  [[nodiscard]] Index analytic_bins(const typename Bank::Band& band) const {
    return std::min(band.bins, size_ / 2 - band.first_bin);
  }

  /// Leaves a band's analytic signal, at half the rate, in `fft.half()`. Returns the mean of its magnitude.
  T envelope(const Bank& bank, Index b, RealFft<T>& fft, T* to) const {
    LaneFft<T>& analytic = fft.half();
    const Index first = bank[b].first_bin;
    const Index bins = analytic_bins(bank[b]);
    analytic.clear(0, first);
    analytic.clear(first + bins, size_ / 2);
    const ArrayView<const T> gains(bank.gains(bank[b]), bins);
    ArrayView<T>(analytic.real() + first, bins) = gains * fft.real().segment(first, bins);
    ArrayView<T>(analytic.imaginary() + first, bins) = gains * fft.imaginary().segment(first, bins);
    analytic.inverse();
    const double sum = sum_over<T>(times(), [to, re = analytic.real(), im = analytic.imaginary()]<class P>(Index t) {
      const P size = sqrt(P::load(re + t) * P::load(re + t) + P::load(im + t) * P::load(im + t) + P::all(least));
      size.store(to + t);
      return size;
    });
    const auto mean = static_cast<T>(sum / static_cast<double>(times()));
    ArrayView<T>(to, times()) *= 1 / mean;
    return mean;
  }

  void envelope_gradient(State& state, Index b, const T* dy) const {
    LaneFft<T>& analytic = state.ffts.front().half();
    state.envelope.resize(times());
    const T* y = state.envelope.data();
    const T mean = envelope(state.bank, b, state.ffts.front(), state.envelope.data());
    const double dot = sum_over<T>(times(), [=]<class P>(Index t) { return P::load(dy + t) * P::load(y + t); });
    for_each_pack<T>(times(), [=, along = static_cast<T>(dot / static_cast<double>(times())), re = analytic.real(),
                               im = analytic.imaginary()]<class P>(Index t) {
      const P factor = (P::load(dy + t) - P::all(along)) / (P::all(mean * mean) * P::load(y + t));
      for (T* part : {re, im}) (P::load(part + t) * factor).store(part + t);
    });
    analytic.clear(times(), size_ / 2);
    analytic.forward();
    pass_back(state, b, analytic_bins(state.bank[b]),
              [re = analytic.real(), im = analytic.imaginary()]<class P>(Index bin, P /*passed_re*/, P /*passed_im*/) {
                return std::pair(P::load(re + bin), P::load(im + bin));
              });
  }

  Options options_;
  Index length_;
  Index size_;
  std::array<ParameterId, 3> ids_{};
};

}  // namespace rkhsnet
