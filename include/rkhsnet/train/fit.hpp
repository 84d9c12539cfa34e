#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "rkhsnet/optim/clipping.hpp"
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
  /// A factor on the learning rate at each step, from the share of all steps that are done: see optim/schedules.hpp.
  std::function<double(double)> schedule{};
  std::optional<double> clip_norm{};  ///< As for `clip_gradient_norm`.
  StepHook before_step{};  ///< Called after each backward pass and before any clipping. It may change the gradients.

  void validate() const {
    require_count("the number of epochs", epochs);
    require_count("the batch size", batch);
    require_count("the patience", patience, 0);
    require(clip_norm.value_or(1) > 0, "the norm to clip at must be above 0");
  }
};

/// How far a run of `fit` has come. With the network and the optimizer, it is all that the run needs to go on.
template <Real T>
struct FitState {
  History history{};
  Random random{};                     ///< Of the random layers.
  AlignedVector<T> best{};             ///< The weights of `history.best_epoch`.
  AlignedVector<T> latest{};           ///< The last epoch's, once `fit` has returned and put the best in their place.
  std::array<std::uint64_t, 3> run{};  ///< The examples, the batch size and the seed, which must not change.
  std::uint64_t data = 0;              ///< A checksum of the examples, if `fit_with_checkpoint` took one.
};

namespace detail {

template <Real T>
void require_movable_start(const Parameters<T>& parameters) {
  for (const ParameterId id : parameters.ids()) {
    const std::optional<double> point = parameters[id].stationary_point;
    if (!point || !parameters[id].trainable()) continue;
    for (const T value : parameters.values(id)) {
      require(static_cast<double>(value) != *point, parameters[id].name, " starts at ", *point,
              ", where its gradient is always zero; start it elsewhere");
    }
  }
}

/// The last epoch that lowered the validation loss, or that had none.
inline Index last_progress(const History& history) {
  Index last = 0;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Epoch& epoch : history.epochs) {
    if (epoch.validation && epoch.validation->loss >= lowest) continue;
    last = epoch.number;
    if (epoch.validation) lowest = epoch.validation->loss;
  }
  return last;
}

}  // namespace detail

/// Trains in shuffled batches, and leaves the network with the weights of the epoch with the lowest validation loss.
/// With an empty validation set it keeps the last epoch's. The output of the `fixed` layers at the front is computed
/// once.
///
/// If the loss stops being finite, it throws an Error that names the epoch and the layer. The network then has the
/// best weights so far, or those it came with.
///
/// It starts after the epochs that `state` has, and keeps that up to date.
template <Real T>
History fit(Sequential<T>& network, Optimizer<T>& optimizer, const Dataset<T>& train, const Dataset<T>& validation,
            const FitOptions& options, std::type_identity_t<Loss<T>> loss, FitState<T>& state) {
  options.validate();
  require(train.size() > 0, "there are no training examples");
  calibrate(network, train, options.seed, options.threads);
  Parameters<T>& parameters = network.parameters();
  const std::span<T> weights = parameters.values();
  History& history = state.history;
  Random random = Random(options.seed).fork(1);
  Trainer<T> trainer(random.bits(), options.threads, std::move(loss));
  std::vector<Index> order = train.indices();
  const std::array<std::uint64_t, 3> run{order.size(), to_size(options.batch), options.seed};
  if (history.epochs.empty()) {
    detail::require_movable_start(parameters);
    state = {.random = trainer.random(), .best = {weights.begin(), weights.end()}, .run = run, .data = state.data};
  }
  require(state.run == run && state.best.size() == weights.size(), "the run that is resumed had ", state.run[0],
          " examples, a batch of ", state.run[1], " and the seed ", state.run[2],
          "; those and the network must stay the same");
  trainer.random() = state.random;
  std::copy(state.latest.begin(), state.latest.end(), weights.begin());
  state.latest.clear();
  for (Epoch& earlier : history.epochs) {
    random.shuffle(order);
    earlier.of = options.epochs;
  }

  StagedData<T> staged_train(train, options.threads);
  StagedData<T> staged_validation(validation, options.threads);
  const Dataset<T>& train_inputs = staged_train.at(network, network.fixed_depth());
  const Dataset<T>& validation_inputs = staged_validation.at(network, network.fixed_depth());
  const std::vector<Index> validation_order = validation.indices();
  Index steps = 0;
  for_each_batch(order, options.batch, [&](std::span<const Index> /*indices*/) { ++steps; });
  for (Index number = std::ssize(history.epochs) + 1; number <= options.epochs; ++number) {
    if (options.patience > 0 && number - detail::last_progress(history) > options.patience) break;
    Epoch epoch{.number = number, .of = options.epochs};
    const double rate = optimizer.learning_rate();
    const auto before_step = [&](Step step) {
      step = {number, (number - 1) * steps + step.number, step.loss};
      if (options.schedule)
        optimizer.set_learning_rate(rate * options.schedule(static_cast<double>(step.number - 1) /
                                                            static_cast<double>(options.epochs * steps)));
      if (options.before_step) options.before_step(step);
      if (options.clip_norm) clip_gradient_norm(parameters, *options.clip_norm);
    };
    random.shuffle(order);
    try {
      epoch.train = trainer.train(network, optimizer, train_inputs, order, options.batch, before_step);
      if (validation.size() > 0)
        epoch.validation = trainer.score(network, validation_inputs, validation_order, options.batch);
      for (const ParameterId id : parameters.ids()) {
        const std::span<const T> values = parameters.values(id);
        require(parameters[id].frozen || all_finite(values.data(), std::ssize(values)), parameters[id].name,
                " is not finite");
      }
    } catch (const Error& error) {
      std::copy(state.best.begin(), state.best.end(), weights.begin());
      optimizer.set_learning_rate(rate);
      fail("training stopped in epoch ", number, ": ", error.what());
    }
    if (options.schedule) optimizer.set_learning_rate(rate);
    state.random = trainer.random();
    history.epochs.push_back(epoch);
    if (options.keep_last || detail::last_progress(history) == number) {
      std::copy(weights.begin(), weights.end(), state.best.begin());
      history.best_epoch = number;
    }
    if (options.on_epoch && !options.on_epoch(epoch)) break;
  }
  state.latest.assign(weights.begin(), weights.end());
  std::copy(state.best.begin(), state.best.end(), weights.begin());
  return history;
}

template <Real T>
History fit(Sequential<T>& network, Optimizer<T>& optimizer, const Dataset<T>& train, const Dataset<T>& validation,
            const FitOptions& options = {}, std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  FitState<T> state;
  return fit(network, optimizer, train, validation, options, std::move(loss), state);
}

template <Real T>
History fit(Sequential<T>& network, Optimizer<T>&& optimizer, const Dataset<T>& train, const Dataset<T>& validation,
            const FitOptions& options = {}, std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  return fit(network, optimizer, train, validation, options, std::move(loss));
}

}  // namespace rkhsnet
