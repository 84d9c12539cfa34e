#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "rkhsnet/diagnosis/data/windows.hpp"
#include "rkhsnet/diagnosis/models/evidence.hpp"
#include "rkhsnet/diagnosis/models/familiarity_fit.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/network.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/weigh_votes.hpp"
#include "rkhsnet/nn/corresponding_parameters.hpp"
#include "rkhsnet/optim/adam.hpp"

namespace rkhsnet::detail {

/// Four views of the spectrum, and their vote. docs/bands.md has the reasons.
class RkhsBandsModel : public Model {
 public:
  static constexpr ModelKind kind{.name = "rkhs-bands",
                                  .least_window = 16,
                                  .schedule = {.learning_rate = 4e-3, .epochs = 0},
                                  .augments = true,
                                  .uses_rpm = true};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes) {
    rkhs_bands::add_members(network, classes, options.rate, options.rpm);
  }

  /// Its members learn from the training set, the validation set weighs them, and they then learn from both for half as
  /// long again: with few bearings, none can be spared. A model that was trained before keeps its weighing.
  template <Real T>
  static History train(const TrainingRun<T>& run) {
    Classifier<T>& model = run.classifier;
    Sequential<T>& network = model.network;
    const Parameters<T> start = network.parameters();
    FitOptions fitting = run.fitting;
    if (fitting.epochs == 0) fitting.epochs = epochs_for(run.train.size(), model.window());
    const double rate = run.optimizer.learning_rate();
    History history = train_members(run, start, rate, run.train, run.validation, fitting);
    if (!run.further) weigh_votes(network, run.validation, vote_prior(run), fitting.threads);

    Segments segments = run.split.train;
    segments.insert(segments.end(), run.split.validation.begin(), run.split.validation.end());
    const WindowDataset<T> both(run.rows, segments, model.labels, model.window(), run.hop, model.scaling);
    if (run.validation.size() > 0) {
      model.training.closing_epochs = divide_up(history.best_epoch, 2);
      train_members<T>(run, start, rate, both, TensorDataset<T>(),
                       {.epochs = model.training.closing_epochs,
                        .batch = fitting.batch,
                        .seed = fitting.seed + 1,
                        .threads = fitting.threads});
    }
    for (const ParameterId id : start.ids()) network.parameters()[id].frozen = start[id].frozen;
    if (!run.further) model.familiarity = fit_familiarity(run.train, run.validation, network.input_shape());
    model.evidence = find_evidence(network, both);
    return history;
  }

 private:
  /// Enough epochs for about a thousand steps on windows of 2,048, and for fewer steps on longer ones.
  static Index epochs_for(Index windows, Index window) {
    const double wanted = 64000.0 * 2048 / static_cast<double>(std::clamp<Index>(window, 2048, 16384));
    return std::clamp<Index>(std::llround(wanted / static_cast<double>(windows)), 3, 60);
  }

  /// On the same bearings the fixed bands tell most. On other bearings the envelope spectrum does, as far as a window
  /// has the turns to show it. Where groups are held out, each counts as one observation: how a member fares on one
  /// bearing says little of the next.
  template <Real T>
  static VotePrior vote_prior(const TrainingRun<T>& run) {
    if (run.split.validation_rule != SplitRule::group) return {{4, 1, 1, 1}};
    const Classifier<T>& model = run.classifier;
    const double turns = static_cast<double>(model.window()) * rkhs_bands::turns_a_sample(model.rate, model.rpm);
    std::set<std::string> groups;
    for (const Segment& segment : run.split.validation) groups.insert(run.rows[segment.row].group);
    return {{1, 1, 1, std::clamp(turns / 3, 0.3, 6.0)}, 30 / static_cast<double>(groups.size())};
  }

  /// Trains the first member by itself from `start`, on the windows as they are, and freezes it.
  template <Real T>
  static void train_fixed_bands(Sequential<T>& network, const Parameters<T>& start, const Dataset<T>& data, double rate,
                                FitOptions options) {
    Sequential<T> member(network.input_shape(), options.seed);
    SpectrumModel::build(member, {}, network.output_shape().size());
    const auto pairs = corresponding_parameters(member, network);
    for (const auto& [own, whole] : pairs) {
      member.parameters().set(own, start.values(whole));
      member.parameters()[own].frozen = start[whole].frozen;
    }
    options.epochs = std::min(options.epochs, divide_up(32000, data.size()));
    fit(member, Adam<T>({.learning_rate = rate}), data, TensorDataset<T>(), options);
    for (const auto& [own, whole] : pairs) {
      network.parameters().set(whole, member.parameters().values(own));
      network.parameters()[whole].frozen = true;
    }
  }

  /// Each member trains as if alone, at a rate that falls from `rate` to zero.
  template <Real T>
  static History train_members(const TrainingRun<T>& run, const Parameters<T>& start, double rate,
                               const Dataset<T>& train, const Dataset<T>& validation, FitOptions stage) {
    Sequential<T>& network = run.classifier.network;
    const Vote<T>* vote = network.template find<Vote>();
    require(vote != nullptr, "the classifier is named ", kind.name, ", but its network is another; rename it");
    train_fixed_bands(network, start, train, run.further ? std::min(rate, 4e-3) : 4e-3,
                      {.epochs = run.further ? stage.epochs : 100, .seed = stage.seed, .threads = stage.threads});
    run.optimizer.set_learning_rate(rate);
    stage.keep_last = true;
    stage.on_epoch = [&, report = stage.on_epoch](const Epoch& epoch) {
      run.optimizer.set_learning_rate(rate *
                                      (1.01 - static_cast<double>(epoch.number) / static_cast<double>(epoch.of)));
      return !report || report(epoch);
    };
    const std::span<T> weights = network.parameters().values(vote->weights());
    const std::vector<T> weighed(weights.begin(), weights.end());
    std::ranges::fill(weights, 1 / static_cast<T>(weights.size()));
    History history = fit(network, run.optimizer, train, validation, stage,
                          [](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
                            return negative_log_likelihood(output, batch.labels, gradient, 0.05);
                          });
    network.parameters().set(vote->weights(), weighed);
    return history;
  }
};

}  // namespace rkhsnet::detail
