#pragma once

// The layers that the deep belief network and the autoencoders share.

#include "rkhsnet/diagnosis/models/model.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/fft_magnitude.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/layers/statistics.hpp"

namespace rkhsnet::detail {

/// Raw windows are scaled before the network. Features are standardised inside it, value by value.
template <Real T>
void add_features(Sequential<T>& network, Input input) {
  if (input == Input::fft) network.template add<FftMagnitude>({.two_sided = true});  // As in Wang et al.
  if (input == Input::stats) network.template add<Statistics>();
  if (input != Input::raw) network.template add<Standardise>();
}

/// Sigmoid layers of the options' widths, or else of the usual ones, and then the logits.
template <Real T>
void add_dense_stack(Sequential<T>& network, const ModelOptions& options, const std::vector<Index>& usual,
                     Index classes) {
  for (const Index units : options.hidden.empty() ? usual : options.hidden)
    network.template add<Dense>({.units = units}).template add<Sigmoid>();
  network.template add<Dense>({.units = classes});
}

}  // namespace rkhsnet::detail
