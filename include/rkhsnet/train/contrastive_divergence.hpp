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
  Index threads = 1;
  bool output_layer = false;  ///< In `pretrain_rbms`, a Dense that ends the network gets an RBM too.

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

/// The gradient of one batch by contrastive divergence, with the memory that this takes.
template <Real T>
class ContrastiveDivergence {
 public:
  /// Sums of squares over the batch.
  struct Fit {
    double error = 0;  ///< of the reconstruction
    double power = 0;  ///< of the data
  };

  explicit ContrastiveDivergence(const RbmOptions& options) : options_(options), scratch_{Threads(options.threads)} {}

  [[nodiscard]] Threads& threads() { return scratch_.threads; }

  /// Sets the RBM's gradients, and adds to `fit`.
  void run(Rbm<T>& rbm, const Tensor<T>& windows, Random& random, Fit& fit) {
    Rbm<T>::require_windows(windows, rbm.visible());
    Index batch = windows.batch();
    const Index most = std::max(batch, chain_count_);
    T* v = data_.reserve(windows.size());
    T* h = hidden_.reserve(rbm.hidden() * most);
    T* model = model_.reserve(rbm.visible() * most);
    const auto draw_hidden = [&] { Rbm<T>::draw({h, to_size(rbm.hidden() * batch)}, Units::binary, random); };
    const auto draw_visible = [&] { Rbm<T>::draw({model, to_size(rbm.visible() * batch)}, rbm.units(), random); };

    transpose(windows.data(), batch, rbm.visible(), v, threads());
    std::ranges::fill(rbm.parameters().gradients(), T{0});
    rbm.up(v, h, batch, scratch_);
    rbm.add_energy_gradient(v, h, batch, 1, scratch_);
    draw_hidden();
    rbm.down(h, model, batch, scratch_);
    fit.power += sum_over<T>(windows.size(), [v]<class P>(Index i) { return P::load(v + i) * P::load(v + i); });
    fit.error += sum_over<T>(windows.size(), [v, model]<class P>(Index i) {
      const P difference = P::load(model + i) - P::load(v + i);
      return difference * difference;
    });

    if (chain_count_ > 0) {
      batch = chain_count_;
      rbm.down(chains_.data(), model, batch, scratch_);
    }
    for (Index step = 1; step < options_.steps; ++step) {
      draw_visible();
      rbm.up(model, h, batch, scratch_);
      draw_hidden();
      rbm.down(h, model, batch, scratch_);
    }
    if (options_.persistent) draw_visible();
    rbm.up(model, h, batch, scratch_);
    rbm.add_energy_gradient(model, h, batch, -1, scratch_);
    if (!options_.persistent) return;
    draw_hidden();
    chain_count_ = batch;
    std::copy_n(h, rbm.hidden() * batch, chains_.reserve(rbm.hidden() * batch));
  }

 private:
  RbmOptions options_;
  Scratch<T> scratch_;
  Buffer<T> data_;
  Buffer<T> hidden_;
  Buffer<T> model_;
  Buffer<T> chains_;  // The hidden state of the persistent chains.
  Index chain_count_ = 0;
};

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
  detail::ContrastiveDivergence<T> divergence(options);
  std::vector<double> errors;
  for (Index epoch = 1; epoch <= options.epochs; ++epoch) {
    random.shuffle(order);
    typename detail::ContrastiveDivergence<T>::Fit fit;
    for_each_batch(order, options.batch, [&](std::span<const Index> indices) {
      data.load(indices, batch);
      if (epoch == 1) detail::require_suited_to_rbm(batch.inputs, units);
      divergence.run(trained, batch.inputs, random, fit);
      try {
        optimizer.step(trained.parameters(), divergence.threads());
      } catch (const Error&) {  // A gradient overflowed. The check below says what to do about it.
        fit.error = HUGE_VAL;
      }
    });
    const auto values = static_cast<double>(data.size() * rbm.visible());
    errors.push_back(fit.error / values);
    // A reconstruction far worse than plain zeros is no slow start.
    require(fit.error < 100 * (fit.power + values) && as_array(trained.parameters().values()).allFinite(),
            "the RBM diverged in epoch ", epoch, ", on input with an RMS of ", std::sqrt(fit.power / values),
            "; standardise the input, or lower the learning rate");
  }
  rbm = std::move(trained);
  return errors;
}

}  // namespace rkhsnet
