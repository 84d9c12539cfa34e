#pragma once

// The network of rkhs-bands. docs/bands.md has the reasons.

#include <algorithm>
#include <optional>
#include <utility>

#include "rkhsnet/deploy/model_layers.hpp"
#include "rkhsnet/diagnosis/models/model.hpp"

namespace rkhsnet::detail::rkhs_bands {

/// A shaft that is not known is taken to turn at 1,800 rpm, or once in 400 samples.
inline double turns_a_sample(std::optional<double> rate, std::optional<double> rpm) {
  return rate ? rpm.value_or(1800) / 60 / *rate : 1.0 / 400;
}

inline constexpr Index envelope_bands = 4;
inline constexpr Index modulation_bins = 8;

/// Where each kind of feature lies in the output of the first Branches.
struct Layout {
  Index bands = 0;  ///< These three are for each channel.
  Index fine_bands = 0;
  Index bins = 0;
  SliceOptions band_levels, band_shapes, levels, line_shapes, line_levels, modulation, impulsiveness, fault_lines;

  /// The fault lines take what is left of `size` features.
  explicit Layout(Shape window, Index size = 0)
      : bands(std::min<Index>(window.length / 2, 64)),
        fine_bands(std::min<Index>(window.length / 2, 128)),
        bins(std::min({window.length / 2, Index{1024}, std::max<Index>(4096 / window.channels, 64)})) {
    Index start = 0;
    const auto next = [&](Index count) { return SliceOptions{std::exchange(start, start + count), count}; };
    band_levels = next(window.channels * bands);
    band_shapes = next(window.channels * fine_bands);
    levels = next(window.channels);
    line_shapes = next(window.channels * bins);
    line_levels = next(window.channels);
    modulation = next(window.channels * envelope_bands * modulation_bins);
    impulsiveness = next(1);
    fault_lines = next(size - start);
  }

  /// All that the spectrum's head sees.
  [[nodiscard]] SliceOptions spectrum() const { return {band_shapes.start, impulsiveness.start - band_shapes.start}; }
};

/// The layer that turns a window into features. Nothing in it learns.
template <Real T>
void add_features(Sequential<T>& network, const ModelOptions& options) {
  const Shape window = network.input_shape();
  const Layout layout(window);
  const std::optional<double> rpm = options.rpm;

  // Resonances stay at their frequencies, whatever the speed.
  const auto bands = [](Index count) {
    return Branch<T>().template add<RkhsBands>({.bands = count, .trainable = false, .highest = usable_band});
  };

  // Lines stay at their shaft orders, and stand out of heavy noise.
  Branch<T> lines;
  lines.template add<OrderSpectrum>({.bins = layout.bins, .highest = usable_band, .rpm = rpm, .logarithm = true})
      .template add<SpectralShape>({window.channels});

  // The envelope spectra reach the third harmonic of any usual fault frequency, as far as the rate allows.
  const double turn = std::min(turns_a_sample(options.rate, rpm), 0.05);
  const double top = std::min(3 * std::max(13.0, options.orders ? 1.2 * options.orders->bpfi : 0), 0.25 / turn);
  const auto pool = static_cast<Index>(std::clamp(0.125 / (top * turn), 1.0, static_cast<double>(window.length) / 16));
  const auto envelopes = [](bool whiten) {
    return Branch<T>().template add<RkhsBands>(
        {envelope_bands, BandOutput::envelopes, 0.05, false, usable_band, whiten});
  };
  const auto with_spectra = [&](Branch<T> branch, Index bins, bool logarithm) {
    if (pool > 1) branch.template add<AvgPool1d>({.size = pool});
    const double highest = std::min(2 * top * turn * static_cast<double>(pool), 0.5);
    return branch.template add<OrderSpectrum>({.bins = bins, .highest = highest, .rpm = rpm, .logarithm = logarithm});
  };
  const Branch<T> modulation = envelopes(false).template add<Branches>(
      {{with_spectra({}, modulation_bins, true), Branch<T>().template add<Impulsiveness>()}, Join::features});
  const double turns = turn * static_cast<double>(window.length);
  const double bins = std::ceil(top * std::clamp(1.5 * turns, std::min(2.0, 120 / top), 32.0));
  // A machine whose speed is not known may turn at a third of what is assumed.
  FaultLinesOptions faults{envelope_bands, bins / top, std::min(rpm ? 2.3 : 0.8, top / 4)};
  if (options.orders) {
    faults.bpfo = options.orders->bpfo;
    faults.bpfi = options.orders->bpfi;
    faults.bsf = options.orders->bsf;
  }
  network.template add<Branches>(
      {{bands(layout.bands), bands(layout.fine_bands).template add<SpectralShape>({window.channels}), lines, modulation,
        with_spectra(envelopes(true), static_cast<Index>(bins), false).template add<FaultLines>(faults)},
       Join::features});
}

/// The numbers of centres, in the order of the layers.
struct HeadSizes {
  Index spectrum = 16;
  Index envelope = 16;
  Index clean = 16;
  Index noisy = 16;
  Index lines = 16;
};

/// The layers from the features to the logits.
template <Real T>
void add_heads(Sequential<T>& network, Index classes, const HeadSizes& sizes, const WeighViewsOptions& weighing) {
  const Layout layout(network.input_shape(), network.output_shape().size());
  const auto on = [](SliceOptions features) { return Branch<T>().template add<Slice>(features); };
  const auto with_head = [&](Branch<T> branch, Index centres) {
    return branch.template add<GramRow>({.centres = centres}).template add<Dense>({classes});
  };
  // The last Nearest has its one centre at zero, and so gives the strength of the lines.
  network
      .template add<Branches>({{with_head(on(layout.spectrum()).template add<Standardise>(), sizes.spectrum),
                                with_head(on(layout.fault_lines), sizes.envelope),
                                on(layout.band_levels).template add<Nearest>({sizes.clean}),
                                on(layout.band_levels).template add<Nearest>({sizes.noisy}),
                                on(layout.fault_lines).template add<Nearest>({sizes.lines}),
                                on(layout.fault_lines).template add<Nearest>({1}), on(layout.impulsiveness)},
                               Join::features})
      .template add<WeighViews>(weighing)
      .template add<Slice>({0, classes});
}

}  // namespace rkhsnet::detail::rkhs_bands
