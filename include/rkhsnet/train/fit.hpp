#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "rkhsnet/train/features.hpp"
#include "rkhsnet/train/trainer.hpp"

namespace rkhsnet {

struct Epoch {
  Index number = 0;  ///< From 1.
  Score train{};     ///< Averaged over the epoch, while the weights were changing.
  std::optional<Score> validation{};
  Index of = 0;  ///< The most epochs that there will be.
};

struct History {
  std::vector<Epoch> epochs{};
  Index best_epoch = 0;  ///< The number of the epoch whose weights the network has.

  [[nodiscard]] const Epoch& best() const { return epochs.at(to_size(best_epoch - 1)); }
};

struct FitOptions {
  Index epochs = 100;
  Index batch = 64;
  Index patience = 0;      ///< Stop after this many epochs without a lower validation loss. 0 never stops early.
  std::uint64_t seed = 0;  ///< For the order of the examples and for random layers.
  /// Called after each epoch, while the network has that epoch's weights. Returning false ends training.
  std::function<bool(const Epoch&)> on_epoch{};
  Index threads = 1;       ///< The most that large layers may use. It never changes a result.
  bool keep_last = false;  ///< Keeps the last epoch's weights, as suits a learning rate that falls to zero.

  void validate() const {
    require_count("the number of epochs", epochs);
    require_count("the batch size", batch);
    require_count("the patience", patience, 0);
  }
};

/// Trains in shuffled batches, and leaves the network with the weights of the epoch with the lowest validation loss.
/// With an empty validation set it keeps the last epoch's. The output of the `fixed` layers at the front is computed
/// once.
///
/// If the loss stops being finite, it throws an Error that names the epoch and the layer. The network then has the
/// best weights so far, or those it came with.
template <Real T>
History fit(Sequential<T>& network, Optimizer<T>& optimizer, const Dataset<T>& train, const Dataset<T>& validation,
            const FitOptions& options = {}, std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  options.validate();
  require(train.size() > 0, "there are no training examples");
  Random random = Random(options.seed).fork(1);
  calibrate(network, train, options.seed, options.threads);
  Parameters<T>& parameters = network.parameters();
  for (const ParameterId id : parameters.ids()) {
    const std::optional<double> point = parameters[id].stationary_point;
    if (!point || !parameters[id].trainable()) continue;
    for (const T value : parameters.values(id)) {
      require(static_cast<double>(value) != *point, parameters[id].name, " starts at ", *point,
              ", where its gradient is always zero; start it elsewhere");
    }
  }

  StagedData<T> staged_train(train, options.threads);
  StagedData<T> staged_validation(validation, options.threads);
  const Dataset<T>& train_inputs = staged_train.at(network, network.fixed_depth());
  const Dataset<T>& validation_inputs = staged_validation.at(network, network.fixed_depth());
  Trainer<T> trainer(random.bits(), options.threads, std::move(loss));
  std::vector<Index> order = train.indices();
  const std::vector<Index> validation_order = validation.indices();
  Buffer<T> best_values;
  const Index count = std::ssize(parameters.values());
  const auto keep = [&] { std::copy_n(parameters.values().data(), count, best_values.reserve(count)); };
  const auto restore = [&] { std::copy_n(best_values.data(), count, parameters.values().data()); };
  keep();
  double best_loss = std::numeric_limits<double>::infinity();
  Index last_progress = 0;
  History history;
  for (Index number = 1; number <= options.epochs; ++number) {
    Epoch epoch{.number = number, .of = options.epochs};
    random.shuffle(order);
    try {
      epoch.train = trainer.train(network, optimizer, train_inputs, order, options.batch);
      if (validation.size() > 0)
        epoch.validation = trainer.score(network, validation_inputs, validation_order, options.batch);
      for (const ParameterId id : parameters.ids()) {
        const std::span<const T> values = parameters.values(id);
        require(parameters[id].frozen || all_finite(values.data(), std::ssize(values)), parameters[id].name,
                " is not finite");
      }
    } catch (const Error& error) {
      restore();
      fail("training stopped in epoch ", number, ": ", error.what());
    }
    if (!epoch.validation || epoch.validation->loss < best_loss) last_progress = number;
    if (epoch.validation) best_loss = std::min(best_loss, epoch.validation->loss);
    if (last_progress == number || options.keep_last) {
      keep();
      history.best_epoch = number;
    }
    history.epochs.push_back(epoch);
    if (options.on_epoch && !options.on_epoch(epoch)) break;
    if (options.patience > 0 && number - last_progress >= options.patience) break;
  }
  restore();
  return history;
}

template <Real T>
History fit(Sequential<T>& network, Optimizer<T>&& optimizer, const Dataset<T>& train, const Dataset<T>& validation,
            const FitOptions& options = {}, std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  return fit(network, optimizer, train, validation, options, std::move(loss));
}

}  // namespace rkhsnet
