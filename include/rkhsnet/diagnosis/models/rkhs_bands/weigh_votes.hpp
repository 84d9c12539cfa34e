#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "rkhsnet/diagnosis/models/rkhs_bands/layers/vote.hpp"
#include "rkhsnet/nn/losses.hpp"
#include "rkhsnet/train/features.hpp"

namespace rkhsnet {

/// What a vote's weights are taken to be before any data. A weight that is off by its own size costs `strength` nats.
struct VotePrior {
  std::vector<double> weights{};
  double strength = 0.01;
};

/// Sets the weights of the Vote that ends a network, so that its cross-entropy on data that it did not train on is
/// least. A member that fails there loses its weight. Where the data does not decide, a weight stays near its usual
/// one.
template <Real T>
void weigh_votes(Sequential<T>& network, const Dataset<T>& held_out, const VotePrior& prior, Index threads = 1) {
  const std::span<const double> usual = prior.weights;
  const auto* vote = dynamic_cast<const Vote<T>*>(network.layer(network.depth() - 1).layer.get());
  require(vote != nullptr, "the network does not end in a vote");
  const std::span<T> weights = network.parameters().values(vote->weights());
  require(usual.size() == weights.size(), "the vote has ", weights.size(), " members, not ", usual.size());
  as_array(weights) = as_array(usual).template cast<T>();
  if (held_out.size() == 0) return;

  const TensorDataset<T> member_logits = features(network, held_out, network.depth() - 1, threads);
  MiniBatch<T> sample;
  member_logits.load(balanced_sample(member_logits, 2000), sample);
  Workspace<T> workspace;
  Tensor<T> gradient;
  const auto cost = [&] {
    const Tensor<T>& logits =
        network.forward(sample.inputs, workspace, Mode::inference, {}, {.first = network.depth() - 1});
    return softmax_cross_entropy(logits, sample.labels, gradient) +
           prior.strength * (as_array(weights).template cast<double>() / as_array(usual) - 1).square().sum();
  };
  // The cost is convex, so a search along each weight in turn finds its least.
  double least = cost();
  for (const double step : {2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.4, 1.4, 1.4, 1.15, 1.15, 1.15}) {
    for (T& weight : weights) {
      const T before = weight;
      T best = weight;
      for (const double factor : {step, 1 / step}) {
        weight = std::max(before * static_cast<T>(factor), static_cast<T>(0.03));
        if (const double now = cost(); now < least) {
          least = now;
          best = weight;
        }
      }
      weight = best;
    }
  }
}

}  // namespace rkhsnet
