#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/band_model.hpp"
#include "rkhsnet/diagnosis/evidence.hpp"
#include "rkhsnet/diagnosis/familiarity_fit.hpp"
#include "rkhsnet/diagnosis/prepared_data.hpp"
#include "rkhsnet/diagnosis/windows.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/train/fit.hpp"
#include "rkhsnet/train/weigh_votes.hpp"

namespace rkhsnet::detail {

/// Enough epochs for about a thousand steps on windows of 2,048, and for fewer steps on longer ones.
inline Index epochs_for(Index windows, Index window) {
  const double wanted = 64000.0 * 2048 / static_cast<double>(std::clamp<Index>(window, 2048, 16384));
  return std::clamp<Index>(std::llround(wanted / static_cast<double>(windows)), 3, 60);
}

/// On the same bearings the quiet bands say most. On other bearings the rhythm does, as far as a window has the turns
/// to show it. Where groups are held out, each counts as one observation: how a member fares on one bearing says little
/// of the next.
inline VotePrior vote_prior(const PreparedData& data, double turns) {
  if (data.split.validation_rule != SplitRule::group) return {{4, 1, 1, 1}};
  std::set<std::string> groups;
  for (const Segment& segment : data.split.validation) groups.insert(data.rows[segment.row].group);
  return {{1, 1, 1, std::clamp(turns / 3, 0.3, 6.0)}, 30 / static_cast<double>(groups.size())};
}

/// Whether a network is that of rkhs-bands.
template <Real T>
bool votes(const Sequential<T>& network) {
  return network.template find<Vote>() && network.template find<Gate>();
}

/// Trains the plain baseline within rkhs-bands by itself, on the windows as they are, and freezes it.
template <Real T>
void train_quiet_member(Sequential<T>& network, const Parameters<T>& start, const Dataset<T>& data, double rate,
                        FitOptions options) {
  Sequential<T> plain(network.input_shape(), options.seed);
  add_plain_bands(plain);
  plain.template add<Dense>({network.output_shape().size()});
  Parameters<T>& parameters = plain.parameters();
  for (const ParameterId id : parameters.ids()) {
    parameters.set(id, start.values(start.find(parameters[id].name)));
    parameters[id].frozen = start[start.find(parameters[id].name)].frozen;
  }
  options.epochs = std::min(options.epochs, divide_up(32000, data.size()));
  fit(plain, Adam<T>({.learning_rate = rate}), data, TensorDataset<T>(), options);
  for (const ParameterId id : parameters.ids()) {
    const ParameterId own = start.find(parameters[id].name);
    network.parameters().set(own, parameters.values(id));
    network.parameters()[own].frozen = true;
  }
}

/// Its members learn from the training set, the validation set weighs them, and they then learn from both for half as
/// long again: with few bearings, none can be spared. A model that was trained before keeps its weighing.
template <Real T>
History train_voting(Classifier<T>& model, const PreparedData& data, const TrainingOptions& options,
                     const Dataset<T>& train, const Dataset<T>& validation, Optimizer<T>& optimizer,
                     const FitOptions& fitting, bool further) {
  Sequential<T>& network = model.network;
  const Parameters<T> start = network.parameters();
  const ParameterId vote = network.template find<Vote>()->weights();
  const double rate = optimizer.learning_rate();
  const auto run = [&](const Dataset<T>& windows, const Dataset<T>& watched, FitOptions stage) {
    train_quiet_member(network, start, windows, further ? std::min(rate, 4e-3) : 4e-3,
                       {.epochs = further ? stage.epochs : 100, .seed = stage.seed, .threads = stage.threads});
    optimizer.set_learning_rate(rate);
    stage.keep_last = true;
    stage.on_epoch = [&, report = stage.on_epoch](const Epoch& epoch) {
      optimizer.set_learning_rate(rate * (1.01 - static_cast<double>(epoch.number) / static_cast<double>(epoch.of)));
      return !report || report(epoch);
    };
    const std::span<T> weights = network.parameters().values(vote);
    const std::vector<T> weighed(weights.begin(), weights.end());
    std::ranges::fill(weights, 1 / static_cast<T>(weights.size()));
    History history = fit(network, optimizer, windows, watched, stage,
                          [](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
                            return negative_log_likelihood(output, batch.labels, gradient, 0.05);
                          });
    network.parameters().set(vote, weighed);
    return history;
  };
  History history = run(train, validation, fitting);
  if (!further)
    weigh_votes(network, validation,
                vote_prior(data, static_cast<double>(options.window) * turns_a_sample(model.rate, model.rpm)),
                options.threads);

  Segments segments = data.split.train;
  segments.insert(segments.end(), data.split.validation.begin(), data.split.validation.end());
  const WindowDataset<T> both(data.rows, segments, model.labels, options.window, options.training_hop(), model.scaling);
  if (validation.size() > 0) {
    model.training.closing_epochs = divide_up(history.best_epoch, 2);
    run(both, TensorDataset<T>(),
        {.epochs = model.training.closing_epochs,
         .batch = options.batch,
         .seed = options.seed + 1,
         .threads = options.threads});
  }
  for (const ParameterId id : start.ids()) network.parameters()[id].frozen = start[id].frozen;
  if (!further) model.familiarity = fit_familiarity(train, validation, network.input_shape());
  model.evidence = find_evidence(network, both);
  return history;
}

}  // namespace rkhsnet::detail
