#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/diagnosis/training_options.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/train/pretrain.hpp"

namespace rkhsnet {

/// Recordings that have been checked, brought to one rate, split, and given their noise.
struct PreparedData {
  std::vector<LabelledRecording> rows{};
  std::vector<LabelledRecording> clean{};  ///< The same rows, without the noise.
  std::vector<Excerpt> origins{};
  std::optional<double> rate{};
  Split split{};
  std::vector<std::string> remarks{};
};

inline PreparedData prepare_data(Recordings rows, const TrainingOptions& options) {
  options.validate();
  PreparedData data{.remarks = check_recordings(rows)};
  const std::vector<std::string> labels = labels_of(rows);
  require(labels.size() >= 2, "training needs at least 2 classes, but its data has 1: \"", labels.front(), "\", in ",
          rows.size(), " rows");
  require_class_count(labels);
  data.origins = detail::origins_of(rows);
  data.rate = lowest_rate(rows);
  const Recordings clean = data.clean = at_rate(rows, data.rate, data.remarks);
  try {
    require_window_fits(clean, options.window);
    data.split = split_recordings(clean, options.window, options.split, options.seed);
  } catch (const Error& error) {  // The counts in the message are those after resampling.
    if (std::ranges::none_of(rows,
                             [&](const LabelledRecording& row) { return needs_resampling(*row.recording, data.rate); }))
      throw;
    fail("at the lowest rate, ", *data.rate, " Hz: ", error.what());
  }
  if (options.split.method == SplitMethod::group && data.split.test_rule == SplitRule::recording)
    data.remarks.emplace_back("there are no groups, so whole recordings are held out; --group names their column");
  if (options.split.method == SplitMethod::automatic && options.split.folds > 0 &&
      data.split.test_rule == SplitRule::time)
    data.remarks.emplace_back("a class has fewer recordings than there are folds, so the folds are blocks of time");
  for (const auto& [name, part] :
       {std::pair("validation", &data.split.validation), std::pair("test", &data.split.test)}) {
    std::vector<std::string> missing = labels;
    for (const Segment& segment : *part) std::erase(missing, clean[segment.row].label);
    if (!part->empty() && !missing.empty())
      data.remarks.push_back(concat("the ", name, " set has nothing of ", join(missing)));
  }
  data.rows = with_noise(clean, options.snr, options.seed);

  return data;
}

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
};

/// The training windows, and a model whose scaling, centres, σ and λ are taken from them alone.
template <Real T>
Start<T> start_training(const PreparedData& data, const TrainingOptions& options) {
  const Recordings rows = data.rows;
  const std::vector<std::string> labels = labels_in(rows, data.split.train);
  require(labels.size() >= 2, "training needs at least 2 classes, but the rows marked train have 1: \"", labels.front(),
          '"');
  const Scaling scaling = fit_scaling(options.scale, rows, data.split.train);
  WindowDataset<T> train(rows, data.split.train, labels, options.window,
                         options.hop.value_or(divide_up(options.window, 4)), scaling);

  ModelOptions model = options.model;
  model.gram_row.centres = std::min(model.gram_row.centres, train.size());
  Sequential<T> network =
      make_model<T>(model, {rows.front().channels(), options.window}, std::ssize(labels), options.seed);
  calibrate(network, train, options.seed, options.threads);
  std::vector<std::string> sensors = rows.front().recording->names();
  if (std::ranges::any_of(rows, [&](const LabelledRecording& row) { return row.recording->names() != sensors; }))
    sensors.clear();
  return {{std::move(network), labels, scaling, data.rate, model.name, sensors,
           provenance_of(data.origins, rows, data.split)},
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
  if (kind.body == ModelKind::Body::autoencoders) {
    return pretrain_autoencoders(
        network, train, {.epochs = epochs, .batch = options.batch, .seed = options.seed, .threads = options.threads});
  }
  if (kind.body != ModelKind::Body::belief_network || epochs == 0) return {};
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

}  // namespace detail

/// Pre-trains if the model does, trains, and tests. The options' split is not read again.
template <Real T = float>
TrainingResult<T> train_classifier(const PreparedData& data, const TrainingOptions& options) {
  detail::Start<T> start = detail::start_training<T>(data, options);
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
  detail::StagedData<T> staged(start.train, options.threads);
  const Dataset<T>& train = staged.at(network, network.fixed_depth());
  result.pretraining = detail::pretrain(network, train, options);

  TrainingRecord& record = result.classifier.training;
  const auto note_smoother = [&] {
    if (const auto smoother = smoother_of(network))
      record.denoiser.push_back({smoother->kernel().sigma2, smoother->lambda()});
  };
  note_smoother();
  const Schedule schedule = options.schedule();
  const auto on_epoch = [&](const Epoch& epoch) {
    record.train_loss.push_back(epoch.train.loss);
    if (epoch.validation) record.validation_loss.push_back(epoch.validation->loss);
    note_smoother();
    return !options.on_epoch || options.on_epoch(epoch);
  };
  const FitOptions fitting{schedule.epochs, options.batch, options.patience, options.seed, on_epoch, options.threads};
  Adam<T> adam({.learning_rate = schedule.learning_rate});
  Sgd<T> sgd({.learning_rate = schedule.learning_rate, .momentum = 0.5});
  result.history = fit(network, schedule.optimizer == Method::adam ? static_cast<Optimizer<T>&>(adam) : sgd, train,
                       validation, fitting);
  record.best_epoch = result.history.best_epoch;

  result.trial = detail::least_seen_part(data, options, result.classifier.provenance);
  if (result.trial.part == Part::test) result.test = score(result.classifier, result.trial, options.threads);
  return result;
}

/// From labelled recordings to a tested classifier.
template <Real T = float>
TrainingResult<T> train_classifier(Recordings rows, const TrainingOptions& options = {}) {
  return train_classifier<T>(prepare_data(rows, options), options);
}

}  // namespace rkhsnet
