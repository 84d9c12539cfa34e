#pragma once

#include <optional>

#include <string>
#include <vector>

#include "rkhsnet/diagnosis/band_training.hpp"
#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/diagnosis/prepared_data.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/train/pretrain.hpp"

namespace rkhsnet {

template <Real T>
struct TrainingResult {
  Classifier<T> classifier;
  Split split{};
  PretrainingErrors pretraining{};
  History history{};
  Index train_windows = 0;
  Index validation_windows = 0;
  std::optional<Evaluation> test{};
  Trial trial{};  ///< The test set, else the validation set, else the training set.

  std::vector<std::string> remarks{};
};

/// The denoiser at the start and after each epoch, if there is one.
inline std::vector<Smoother> smoothers_of(const TrainingRecord& record) {
  std::vector<Smoother> smoothers;
  smoothers.reserve(record.denoiser.size());
  for (const auto& [sigma2, lambda] : record.denoiser) smoothers.emplace_back(GaussianKernel{sigma2}, lambda);
  return smoothers;
}

namespace detail {

template <Real T>
struct Start {
  Classifier<T> classifier;
  WindowDataset<T> train;
  bool further = false;  ///< The classifier has been trained before.
};

/// The mean speed of some segments' rows, if every row has one.
inline std::optional<double> usual_rpm(Recordings rows, const Segments& segments) {
  if (!std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.rpm > 0; })) return std::nullopt;
  Spread speeds;
  for (const std::size_t row : rows_in(segments)) speeds.values.push_back(rows[row].rpm.value_or(0));
  return speeds.mean();
}

/// The training windows, and a model whose scaling, centres, σ and λ are taken from them alone.
template <Real T>
Start<T> start_training(const PreparedData& data, const TrainingOptions& options) {
  const Recordings rows = data.rows;
  const std::vector<std::string> labels = labels_in(rows, data.split.train);
  require(labels.size() >= 2, "training needs at least 2 classes, but the rows marked train have 1: \"", labels.front(),
          '"');
  const Scaling scaling = fit_scaling(options.scale, rows, data.split.train);
  WindowDataset<T> train(rows, data.split.train, labels, options.window, options.training_hop(), scaling);

  ModelOptions model = options.model;
  model.rate = data.rate;
  model.rpm = options.use_rpm && model.kind().body == ModelKind::Body::band_members ? usual_rpm(rows, data.split.train)
                                                                                    : std::nullopt;
  model.window_scaled = options.scale == Scale::window;
  model.gram_row.centres = std::min(model.gram_row.centres, train.size());
  Sequential<T> network =
      make_model<T>(model, {rows.front().channels(), options.window}, std::ssize(labels), options.seed);
  calibrate(network, train, options.seed, options.threads);
  std::vector<std::string> sensors = rows.front().recording->names();
  if (std::ranges::any_of(rows, [&](const LabelledRecording& row) { return row.recording->names() != sensors; }))
    sensors.clear();
  return {{std::move(network),
           labels,
           scaling,
           data.rate,
           model.name,
           sensors,
           provenance_of(data.origins, rows, data.split),
           {},
           model.rpm},
          std::move(train)};
}

inline Trial least_seen_part(const PreparedData& data, const TrainingOptions& options, const Provenance& provenance) {
  const Split& split = data.split;
  Trial trial{data.clean, split.test, options.hop.value_or(options.window), options.snr, options.seed};
  if (split.test.empty()) {
    trial.part = split.validation.empty() ? Part::train : Part::validation;
    trial.segments = split.validation.empty() ? split.train : split.validation;
  } else if (options.test_snr) {
    trial.snr = options.test_snr;
  }
  trial.rule = split.test_rule;
  trial.scope = scope_of(provenance, excerpts_of(data.origins, data.clean, trial.segments));
  return trial;
}

template <Real T>
PretrainingErrors pretrain(Sequential<T>& network, const Dataset<T>& train, const TrainingOptions& options) {
  const Index epochs = options.schedule().pretrain_epochs;
  const ModelKind& kind = options.model.kind();
  if (epochs == 0) return {};
  if (kind.body == ModelKind::Body::autoencoders) {
    return pretrain_autoencoders(
        network, train, {.epochs = epochs, .batch = options.batch, .seed = options.seed, .threads = options.threads});
  }
  if (kind.body != ModelKind::Body::belief_network) return {};
  const RbmOptions rbm{.epochs = epochs, .batch = options.batch, .seed = options.seed, .threads = options.threads};
  if (!kind.denoiser) return pretrain_rbms(network, train, rbm);

  // As in Zhao et al., the RBMs learn from the windows as they are, and the denoiser is put in front afterwards.
  ModelOptions plain_model = options.model;
  plain_model.name = "dbn";
  Sequential<T> plain = make_model<T>(plain_model, network.input_shape(), network.output_shape().size(), options.seed);
  PretrainingErrors errors = pretrain_rbms(plain, train, rbm);
  const Parameters<T>& learned = plain.parameters();
  for (const ParameterId id : learned.ids()) {
    if (learned[id].trainable())
      network.parameters().set(network.parameters().find(learned[id].name), learned.values(id));
  }
  return errors;
}

template <Real T>
TrainingResult<T> train_from(Start<T> start, const PreparedData& data, const TrainingOptions& options) {
  TrainingResult<T> result{.classifier = std::move(start.classifier), .split = data.split, .remarks = data.remarks};
  Sequential<T>& network = result.classifier.network;
  const Index hop = options.hop.value_or(options.window);
  const WindowDataset<T> validation = within("the validation set", [&] {
    return WindowDataset<T>(data.rows, data.split.validation, result.classifier.labels, options.window, hop,
                            result.classifier.scaling);
  });
  result.train_windows = start.train.size();
  result.validation_windows = validation.size();

  // Features and Gram rows are computed once, for pre-training and training both.
  StagedData<T> staged(start.train, options.threads);
  const Dataset<T>& train = staged.at(network, network.fixed_depth());
  result.pretraining = pretrain(network, train, options);

  TrainingRecord& record = result.classifier.training;
  const auto note_smoother = [&] {
    if (const auto smoother = smoother_of(network); smoother && smoother->kernel().low_pass())
      record.denoiser.push_back({smoother->sigma2(), smoother->lambda()});
  };
  note_smoother();
  const Schedule schedule = options.schedule();
  const auto on_epoch = [&](const Epoch& epoch) {
    record.train_loss.push_back(epoch.train.loss);
    if (epoch.validation) record.validation_loss.push_back(epoch.validation->loss);
    note_smoother();
    return !options.on_epoch || options.on_epoch(epoch);
  };
  const Index epochs =
      options.epochs || schedule.epochs > 0 ? schedule.epochs : epochs_for(train.size(), options.window);
  const FitOptions fitting{epochs, options.batch, options.patience, options.seed, on_epoch, options.threads};
  Adam<T> adam({.learning_rate = schedule.learning_rate});
  Sgd<T> sgd({.learning_rate = schedule.learning_rate, .momentum = 0.5});
  Optimizer<T>& optimizer = schedule.optimizer == Method::adam ? static_cast<Optimizer<T>&>(adam) : sgd;
  result.history = votes(network) ? train_voting<T>(result.classifier, data, options, train, validation, optimizer,
                                                    fitting, start.further)
                                  : fit(network, optimizer, train, validation, fitting);
  record.best_epoch = result.history.best_epoch;

  result.trial = least_seen_part(data, options, result.classifier.provenance);
  if (result.trial.part == Part::validation && record.closing_epochs > 0) result.trial.part = Part::train;
  if (result.trial.part == Part::test) result.test = score(result.classifier, result.trial, options.threads);
  return result;
}

}  // namespace detail

/// Pre-trains if the model does, trains, and tests. The options' split is not read again.
template <Real T = float>
TrainingResult<T> train_classifier(const PreparedData& data, const TrainingOptions& options) {
  return detail::train_from(detail::start_training<T>(data, options), data, options);
}

/// From labelled recordings to a tested classifier.
template <Real T = float>
TrainingResult<T> train_classifier(Recordings rows, const TrainingOptions& options = {}) {
  return train_classifier<T>(prepare_data(rows, options), options);
}

}  // namespace rkhsnet
