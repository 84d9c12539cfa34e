#pragma once

#include <algorithm>
#include <optional>

#include "rkhsnet/diagnosis/models/rkhs_bands/layers/gate.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/order_spectrum.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/prominence.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/vote.hpp"
#include "rkhsnet/diagnosis/models/spectrum.hpp"
#include "rkhsnet/layers/avg_pool1d.hpp"
#include "rkhsnet/layers/batch_norm1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/dropout.hpp"
#include "rkhsnet/layers/relu.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/layers/tanh.hpp"
#include "rkhsnet/nn/branches.hpp"
#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet::detail::rkhs_bands {

/// A shaft that is not known is taken to turn at 1,800 rpm, or once in 400 samples.
inline double turns_a_sample(std::optional<double> rate, std::optional<double> rpm) {
  return rate ? rpm.value_or(1800) / 60 / *rate : 1.0 / 400;
}

/// The network of rkhs-bands: four members that see a window in four ways, and their vote. docs/bands.md has the
/// reasons.
template <Real T>
void add_members(Sequential<T>& network, Index classes, std::optional<double> rate, std::optional<double> rpm) {
  const Index length = network.input_shape().length;
  const auto add_head = [classes](Branch<T>& branch, double input_dropout, Index units, double dropout) {
    branch.template add<BatchNorm1d>()
        .template add<Dropout>({input_dropout})
        .template add<Dense>({units})
        .template add<Relu>()
        .template add<Dropout>({dropout})
        .template add<Dense>({classes});
  };

  // Bands of low energy tell much, until noise drowns them. So this member is the `spectrum` model, which learns
  // without added noise, behind a gate that learns when to believe it.
  Branch<T> energies;
  energies.template add<RkhsBands>(SpectrumModel::bands(length))
      .template add<Branches>(
          {{Branch<T>().template add<Standardise>().template add<Dense>({classes}),
            Branch<T>().template add<BatchNorm1d>().template add<Dense>({1}).template add<Sigmoid>()}})
      .template add<Gate>();

  // Resonances stay at their frequencies, whatever the speed.
  Branch<T> resonances;
  resonances.template add<RkhsBands>({.bands = std::min<Index>(length / 2, 128), .highest = usable_band});
  add_head(resonances, 0.1, 128, 0.2);

  // Lines stay at their shaft orders, and stand out of heavy noise.
  Branch<T> lines;
  lines.template add<OrderSpectrum>(
      {.bins = std::min<Index>(length / 2, 1024), .highest = usable_band, .rpm = rpm, .as_features = true});
  add_head(lines, 0.7, 64, 0.0);

  // Fault frequencies follow from the geometry, so the envelope spectrum carries over to another bearing. They lie
  // within twelve orders. The Tanh makes a weak line look like a strong one.
  const double highest = std::min(12 * turns_a_sample(rate, rpm), 0.25);
  const auto pool = static_cast<Index>(std::clamp(0.125 / highest, 1.0, static_cast<double>(length) / 16));
  Branch<T> envelopes;
  envelopes.template add<RkhsBands>({.bands = 4, .output = BandOutput::envelopes, .lambda = 0.05, .trainable = false})
      .template add<AvgPool1d>({.size = pool})
      .template add<OrderSpectrum>({.bins = 128, .highest = 2 * highest * static_cast<double>(pool), .rpm = rpm})
      .template add<Prominence>()
      .template add<Tanh>()
      .template add<Dropout>({0.8})
      .template add<Dense>({classes});

  network.template add<Branches>({{energies, resonances, lines, envelopes}}).template add<Vote>({4});
}

}  // namespace rkhsnet::detail::rkhs_bands
