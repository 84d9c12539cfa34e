#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rkhsnet/math/batch_spectrum.hpp"
#include "rkhsnet/nn/recipe.hpp"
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
      : options_(options), size_(LaneFft<T>::size_for(builder.input().length)) {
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
    state.spectra.resize(to_size(x.shape().channels));
    const Index batch = x.batch();
    for (Index c = 0; c < x.shape().channels; ++c) {
      Spectrum& spectrum = state.spectra[to_size(c)];
      spectrum.compute(&x(0, c), x.shape().length, size_, batch, context.threads());
      if (options_.whiten) spectrum.whiten();
      if (options_.output == BandOutput::envelopes) {
        state.blocks.run(size_ / 2, batch, options_.bands, context.threads(),
                         [&](Fft& fft, Index b, Index first, Index lanes) {
                           analyse(state.bank[b], spectrum, first, lanes, batch, fft);
                           envelope(fft, lanes, &y(first, c * options_.bands + b), y.shape().length, batch);
                         });
        continue;
      }
      for (Index b = 0; b < options_.bands; ++b) {
        T* to = &y(0, c * options_.bands + b);
        for_each_pack<T>(batch, [&, band = state.bank[b]]<class P>(Index lane) {
          P sum = P::all(0);
          const T* power = spectrum.power() + band.first_bin * batch + lane;
          for (std::size_t k = 0; k < band.gains.size(); ++k, power += batch)
            sum = multiply_add(P::all(band.gains[k].value * band.gains[k].value), P::load(power), sum);
          multiply_add(sum, P::all(energy_scale(x)), P::all(least)).store(to + lane);
        });
      }
    }
    if (options_.output == BandOutput::energies) y.array() = y.array().log();
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    const Index batch = x.batch();
    for (Index c = 0; c < x.shape().channels; ++c) {
      Spectrum& spectrum = state.spectra[to_size(c)];
      Fft* by_spectrum = context.needs_input_gradient() ? &spectrum.start_gradient() : nullptr;
      for (Index b = 0; b < options_.bands; ++b) {
        const Index row = c * options_.bands + b;
        const auto band = state.bank[b];
        const bool energy = options_.output == BandOutput::energies;
        T* by_energy = state.by_energy.reserve(batch);
        for (Index i = 0; energy && i < batch; ++i)
          by_energy[i] = 2 * energy_scale(x) * dy(i, row) * std::exp(-y(i, row));
        if (!energy) {
          state.fft.prepare(size_ / 2, batch);
          analyse(band, spectrum, 0, batch, batch, state.fft);
          envelope_gradient(state.fft, &dy(0, row), y.shape().length, batch);
        }
        for (Index bin = band.first_bin; const auto& gain : band.gains) {
          if (!energy && bin == size_ / 2) break;
          const Index at = bin++ * batch;
          const auto by_gain = static_cast<T>(sum_over<T>(batch, [&]<class P>(Index i) {
            return energy ? P::all(gain.value) * P::load(by_energy + i) * P::load(spectrum.power() + at + i)
                          : P::load(state.fft.real() + at + i) * P::load(spectrum.real() + at + i) +
                                P::load(state.fft.imaginary() + at + i) * P::load(spectrum.imaginary() + at + i);
          }));
          for (std::size_t p = 0; p < 3; ++p) context.gradients(ids_[p])[b] += by_gain * gain.slopes[p];
          for (Index i = at; by_spectrum && i < at + batch; ++i) {
            const T factor = by_energy[i - at] * gain.value;
            by_spectrum->real()[i] += gain.value * (energy ? factor * spectrum.real()[i] : state.fft.real()[i]);
            by_spectrum->imaginary()[i] +=
                gain.value * (energy ? factor * spectrum.imaginary()[i] : state.fft.imaginary()[i]);
          }
        }
      }
      if (by_spectrum && options_.whiten) spectrum.unwhiten_gradient();
      if (by_spectrum) spectrum.finish_gradient(&dx(0, c));
    }
  }

  static constexpr T least = static_cast<T>(1e-12);  ///< Is added to each square, so that silence stays finite.

 private:
  using Spectrum = BatchSpectrum<T>;
  using Fft = LaneFft<T>;

  struct State {
    detail::BandBank<T> bank;
    std::vector<Spectrum> spectra;
    LaneBlocks<T> blocks;
    Fft fft;
    Buffer<T> by_energy;
  };

  [[nodiscard]] T energy_scale(ConstBatch<T> x) const {
    return 2 / (static_cast<T>(size_) * static_cast<T>(x.shape().length));
  }

  /// Leaves a band's analytic signal in the FFT, at half the rate. Its bins above zero are all that it has.
  void analyse(typename detail::BandBank<T>::Gains band, const Spectrum& spectrum, Index first, Index lanes,
               Index batch, Fft& fft) const {
    const Index end = std::min(band.first_bin + std::ssize(band.gains), size_ / 2);
    fft.clear(0, band.first_bin);
    fft.clear(end, size_ / 2);
    for_each_pack<T>(lanes, [=, re = spectrum.real() + first, im = spectrum.imaginary() + first, to_re = fft.real(),
                             to_im = fft.imaginary()]<class P>(Index i) {
      for (Index k = band.first_bin; k < end; ++k) {
        const P gain = P::all(band.gains[to_size(k - band.first_bin)].value);
        (gain * P::load(re + k * batch + i)).store(to_re + k * lanes + i);
        (gain * P::load(im + k * batch + i)).store(to_im + k * lanes + i);
      }
    });
    fft.inverse();
  }

  template <class P>
  static P magnitude(const T* re, const T* im, Index at) {
    return sqrt(P::load(re + at) * P::load(re + at) + P::load(im + at) * P::load(im + at) + P::all(least));
  }

  static void envelope(Fft& fft, Index lanes, T* to, Index length, Index batch) {
    for_each_pack<T>(lanes, [=, re = fft.real(), im = fft.imaginary()]<class P>(Index lane) {
      P sum = P::all(0);
      for (Index at = lane; at < length * lanes; at += lanes) {
        const P size = magnitude<P>(re, im, at);
        size.store(re + at);
        sum = sum + size;
      }
      const P scale = P::all(static_cast<T>(length)) / sum;
      for (Index t = 0; t < length; ++t) (P::load(re + t * lanes + lane) * scale).store(to + t * batch + lane);
    });
  }

  /// Turns the analytic signal into dJ/d(the band's bins).
  void envelope_gradient(Fft& fft, const T* dy, Index length, Index batch) const {
    T* re = fft.real();
    T* im = fft.imaginary();
    for_each_pack<T>(batch, [=]<class P>(Index lane) {
      P sum = P::all(0);
      P dot = P::all(0);
      for (Index at = lane; at < length * batch; at += batch) {
        sum = sum + magnitude<P>(re, im, at);
        dot = multiply_add(P::load(dy + at), magnitude<P>(re, im, at), dot);
      }
      for (Index at = lane; at < length * batch; at += batch) {
        const P factor =
            (P::load(dy + at) - dot / sum) * P::all(static_cast<T>(length)) / (sum * magnitude<P>(re, im, at));
        for (T* part : {re, im}) (P::load(part + at) * factor).store(part + at);
      }
    });
    fft.clear(length, size_ / 2);
    fft.forward();
  }

  Options options_;
  Index size_;
  std::array<ParameterId, 3> ids_{};
};

}  // namespace rkhsnet
