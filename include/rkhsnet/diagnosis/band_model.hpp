#pragma once

#include <algorithm>

#include <optional>

#include "rkhsnet/layers/avg_pool1d.hpp"
#include "rkhsnet/layers/batch_norm1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/dropout.hpp"
#include "rkhsnet/layers/gate.hpp"
#include "rkhsnet/layers/order_spectrum.hpp"
#include "rkhsnet/layers/prominence.hpp"
#include "rkhsnet/layers/relu.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/layers/tanh.hpp"
#include "rkhsnet/layers/vote.hpp"
#include "rkhsnet/nn/branches.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/signal/bands.hpp"

namespace rkhsnet::detail {

/// A shaft that is not known is taken to turn at 1,800 rpm, or once in 400 samples.
inline double turns_a_sample(std::optional<double> rate, std::optional<double> rpm) {
  return rate ? rpm.value_or(1800) / 60 / *rate : 1.0 / 400;
}

/// The plain spectral baseline is these bands, standardised, and one Dense.
inline RkhsBandsOptions plain_bands(Index length) {
  return {.bands = std::min<Index>(length / 2, 128), .trainable = false, .highest = trusted_band};
}

template <Real T>
void add_plain_bands(Sequential<T>& network) {
  network.template add<RkhsBands>(plain_bands(network.input_shape().length)).template add<Standardise>();
}

/// The network of rkhs-bands: four members that see a window in four ways, and their vote. docs/bands.md has the
/// reasons.
template <Real T>
void add_band_members(Sequential<T>& network, Index classes, std::optional<double> rate, std::optional<double> rpm) {
  const Index length = network.input_shape().length;
  const auto add_head = [classes](Branch<T>& branch, double input_dropout, Index units, double dropout) {
    branch.template add<BatchNorm1d>()
        .template add<Dropout>({input_dropout})
        .template add<Dense>({units})
        .template add<Relu>()
        .template add<Dropout>({dropout})
        .template add<Dense>({classes});
  };

  // The quiet bands tell much, until noise drowns them. So this member is the plain baseline, which learns without
  // added noise, behind a gate that learns when to believe it. It comes first, so that its layers have the baseline's
  // names.
  Branch<T> quiet;
  quiet.template add<RkhsBands>(plain_bands(length))
      .template add<Branches>(
          {{Branch<T>().template add<Standardise>().template add<Dense>({classes}),
            Branch<T>().template add<BatchNorm1d>().template add<Dense>({1}).template add<Sigmoid>()}})
      .template add<Gate>();

  // Resonances stay at their frequencies, whatever the speed.
  Branch<T> resonances;
  resonances.template add<RkhsBands>({.bands = std::min<Index>(length / 2, 128), .highest = trusted_band});
  add_head(resonances, 0.1, 128, 0.2);

  // Lines stay at their shaft orders, and stand out of heavy noise.
  Branch<T> lines;
  lines.template add<OrderSpectrum>(
      {.bins = std::min<Index>(length / 2, 1024), .highest = trusted_band, .rpm = rpm, .as_features = true});
  add_head(lines, 0.7, 64, 0.0);

  // The rhythm of a fault's blows follows from the geometry, and so carries over to another bearing. It lies within
  // twelve orders. The Tanh makes a weak line look like a strong one.
  const double highest = std::min(12 * turns_a_sample(rate, rpm), 0.25);
  const auto pool = static_cast<Index>(std::clamp(0.125 / highest, 1.0, static_cast<double>(length) / 16));
  Branch<T> rhythms;
  rhythms.template add<RkhsBands>({.bands = 4, .output = BandOutput::envelopes, .lambda = 0.05, .trainable = false})
      .template add<AvgPool1d>({.size = pool})
      .template add<OrderSpectrum>({.bins = 128, .highest = 2 * highest * static_cast<double>(pool), .rpm = rpm})
      .template add<Prominence>()
      .template add<Tanh>()
      .template add<Dropout>({0.8})
      .template add<Dense>({classes});

  network.template add<Branches>({{quiet, resonances, lines, rhythms}}).template add<Vote>({4});
}

}  // namespace rkhsnet::detail
