#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/optim/sgd.hpp"
#include "rkhsnet/train/dataset.hpp"
#include "rkhsnet/train/rbm.hpp"

namespace rkhsnet {

struct RbmOptions {
  Index epochs = 50;
  Index batch = 64;
  Index steps = 1;          ///< The k of CD-k: Gibbs steps for each update.
  bool persistent = false;  ///< The chains go on from update to update, and do not restart at the data.
  /// Unset, 0.001 for real visible units, and for binary ones 0.05, or 0.005 if persistent: chains have to mix faster
  /// than the weights move.
  std::optional<double> learning_rate{};
  double momentum = 0.9;
  double weight_decay = 2e-4;
  std::uint64_t seed = 0;

  void validate() const {
    require_count("the number of epochs", epochs, 0);
    require_count("the number of Gibbs steps", steps);
  }
};

namespace detail {

template <Real T>
void require_suited_to_rbm(const Tensor<T>& v, Units units) {
  const auto values = as_array(v.values());
  require(values.allFinite(), "the RBM's input is not finite");
  require(units == Units::real || (values.minCoeff() >= 0 && values.maxCoeff() <= 1),
          "binary visible units take values from 0 to 1, but these run from ", values.minCoeff(), " to ",
          values.maxCoeff());
}

}  // namespace detail

/// Trains an RBM on a data set's inputs by contrastive divergence (Hinton, 2002), or its persistent form (Tieleman,
/// 2008). Returns each epoch's mean squared error of reconstruction from sampled hidden units.
///
/// In the last step of plain CD the visible units take their means, which lowers the noise of the gradient. If training
/// diverges, it throws, and the RBM keeps the weights that it came with.
template <Real T>
std::vector<double> train_rbm(Rbm<T>& rbm, const Dataset<T>& data, const RbmOptions& options = {}) {
  options.validate();
  require(data.size() > 0, "there are no training examples");
  const Units units = rbm.units();
  Sgd<T> optimizer({options.learning_rate.value_or(units == Units::real ? 1e-3
                                                   : options.persistent ? 5e-3
                                                                        : 0.05),
                    options.momentum, options.weight_decay});
  Random random = Random(options.seed).fork(4);
  Rbm<T> trained = rbm;
  std::vector<Index> order = data.indices();
  MiniBatch<T> batch;
  Tensor<T> chains;  // The hidden state of the persistent chains.
  std::vector<double> errors;
  for (Index epoch = 1; epoch <= options.epochs; ++epoch) {
    random.shuffle(order);
    double error = 0;
    double power = 0;
    for_each_batch(order, options.batch, [&](std::span<const Index> indices) {
      data.load(indices, batch);
      const Tensor<T>& v = batch.inputs;
      if (epoch == 1) detail::require_suited_to_rbm(v, units);
      std::ranges::fill(trained.parameters().gradients(), T{0});
      Tensor<T> h = trained.hidden_probabilities(v);
      trained.add_energy_gradient(v, h, 1);

      h = Rbm<T>::draw(std::move(h), Units::binary, random);
      Tensor<T> model = trained.visible_means(h);
      error += (as_array(model.values()) - as_array(v.values())).template cast<double>().square().sum();
      power += as_array(v.values()).template cast<double>().square().sum();
      if (options.persistent && chains.batch() > 0) model = trained.visible_means(chains);
      for (Index step = 1; step < options.steps; ++step) {
        model = trained.visible_means(trained.sample_hidden(Rbm<T>::draw(std::move(model), units, random), random));
      }
      if (options.persistent) model = Rbm<T>::draw(std::move(model), units, random);
      h = trained.hidden_probabilities(model);
      trained.add_energy_gradient(model, h, -1);
      if (options.persistent) chains = Rbm<T>::draw(std::move(h), Units::binary, random);
      optimizer.step(trained.parameters());
    });
    const auto values = static_cast<double>(data.size() * rbm.visible());
    errors.push_back(error / values);
    // A reconstruction far worse than plain zeros is no slow start.
    require(error < 100 * (power + values) && as_array(trained.parameters().values()).allFinite(),
            "the RBM diverged in epoch ", epoch, ", on input with an RMS of ", std::sqrt(power / values),
            "; standardise the input, or lower the learning rate");
  }
  rbm = std::move(trained);
  return errors;
}

}  // namespace rkhsnet
