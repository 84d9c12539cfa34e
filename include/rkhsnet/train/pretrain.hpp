#pragma once

#include <vector>

#include "rkhsnet/train/autoencoder.hpp"
#include "rkhsnet/train/contrastive_divergence.hpp"
#include "rkhsnet/train/features.hpp"

namespace rkhsnet {

/// For each layer that was pre-trained, its reconstruction error in each epoch.
using PretrainingErrors = std::vector<std::vector<double>>;

namespace detail {

/// Greedy pre-training. For each Dense layer that a Sigmoid follows, in order, `train` gets that layer's input, trains
/// a model on it, and returns the model and its errors. The model's encoder becomes the layer's weights.
template <Real T, class Train>
PretrainingErrors pretrain_layers(Sequential<T>& network, const Dataset<T>& data, std::uint64_t seed, Index threads,
                                  bool output_layer, Train train) {
  calibrate(network, data, seed, threads);
  StagedData<T> staged(data, threads);
  PretrainingErrors errors;
  const auto is = [&](std::size_t position, std::string_view type) {
    return network.layer(position).description.type == type;
  };
  for (std::size_t i = data.depth(); i < network.depth(); ++i) {
    if (!is(i, Dense<T>::type) || (i + 1 < network.depth() ? !is(i + 1, Sigmoid<T>::type) : !output_layer)) continue;
    const LayerEntry<T>& layer = network.layer(i);
    const Shape input = i == 0 ? network.input_shape() : network.layer(i - 1).output;
    const Units units = i > 0 && is(i - 1, Sigmoid<T>::type) ? Units::binary : Units::real;
    const auto [model, layer_errors] = within("pre-training " + layer.name, [&] {
      return train(staged.at(network, i), input, layer.output.size(), units,
                   Random(seed).fork(6).fork(errors.size()).bits());
    });
    Parameters<T>& parameters = network.parameters();
    parameters.set(network.parameters_of(layer)[0], model.encoder().weight);
    parameters.set(network.parameters_of(layer)[1], model.encoder().bias);
    errors.push_back(layer_errors);
  }
  require(!errors.empty(), "the network has no Dense layer that a Sigmoid follows, so there is nothing to pre-train");
  return errors;
}

}  // namespace detail

/// Makes a network a deep belief network: each Dense and Sigmoid pair gets the weights of an RBM that is trained on its
/// input. That RBM has binary visible units after a Sigmoid, and otherwise Gaussian ones.
template <Real T>
PretrainingErrors pretrain_rbms(Sequential<T>& network, const Dataset<T>& data, RbmOptions options = {}) {
  return detail::pretrain_layers(
      network, data, options.seed, options.threads, options.output_layer,
      [&](const Dataset<T>& input, Shape shape, Index hidden, Units units, std::uint64_t seed) {
        Rbm<T> rbm(shape.size(), hidden, units, seed);
        options.seed = seed;
        std::vector<double> errors = train_rbm(rbm, input, options);
        return std::pair(std::move(rbm), std::move(errors));
      });
}

/// The same with autoencoders, which makes it a stacked autoencoder. After a GramRow it is the kernel autoencoder.
template <Real T>
PretrainingErrors pretrain_autoencoders(Sequential<T>& network, const Dataset<T>& data,
                                        AutoencoderOptions options = {}) {
  return detail::pretrain_layers(
      network, data, options.seed, options.threads, false,
      [&](const Dataset<T>& input, Shape shape, Index hidden, Units units, std::uint64_t seed) {
        Autoencoder<T> autoencoder(shape, hidden, units, seed);
        options.seed = seed;
        std::vector<double> errors = autoencoder.train(input, options);
        return std::pair(std::move(autoencoder), std::move(errors));
      });
}

}  // namespace rkhsnet
