#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/diagnosis/prepared_data.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/optim/sgd.hpp"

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

  Remarks remarks{};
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

/// The speeds of the rows that a model learns from, if every row has one.
inline Spread speeds_of(Recordings rows, const Segments& segments) {
  Spread speeds;
  if (!std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.rpm > 0; })) return speeds;
  for (const std::size_t row : rows_in(segments)) speeds.values.push_back(rows[row].rpm.value_or(0));
  return speeds;
}

/// Widens the model's ranges of levels and speeds to take in all that it learns from.
template <Real T>
void note_ranges(Classifier<T>& model, const PreparedData& data) {
  for (const Segments* part : {&data.split.train, &data.split.validation}) {
    if (model.scaling.scale == Scale::dataset) add_deviations(model.scaling, data.rows, *part, model.labels);
    if (!model.rpm) continue;
    std::vector<double> speeds = speeds_of(data.rows, *part).values;
    for (const double end : model.usual_speeds()) speeds.push_back(end);
    model.speeds = {std::ranges::min(speeds), std::ranges::max(speeds)};
  }
}

/// The training windows, and a model whose scaling, centres, σ and λ are taken from them alone.
template <Real T>
Start<T> start_training(const PreparedData& data, const TrainingOptions& options) {
  const Recordings rows = data.rows;
  const std::vector<std::string> labels = labels_in(rows, data.split.train);
  require(labels.size() >= 2, "training needs at least 2 classes, but the rows marked train have 1: \"", labels.front(),
          '"');
  const Scaling scaling = fit_scaling(options.scaling(), rows, data.split.train, labels);
  WindowDataset<T> train(rows, data.split.train, labels, options.window, options.training_hop(), scaling);

  ModelOptions model = options.model;
  model.rate = data.rate;
  model.rpm.reset();
  model.orders.reset();
  if (const Spread speeds = speeds_of(rows, data.split.train);
      options.use_rpm && model.kind().uses_rpm && !speeds.values.empty())
    model.rpm = speeds.mean();
  bool one_bearing = true;
  if (model.rpm && data.rate &&
      std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.orders.has_value(); })) {
    for (const std::size_t row : rows_in(data.split.train)) {
      const FaultOrders own = rows[row].orders.value_or(FaultOrders());
      const FaultOrders highest = model.orders.value_or(own);
      one_bearing =
          one_bearing && std::abs(own.bpfi / highest.bpfi - 1) < 0.01 && std::abs(own.bpfo / highest.bpfo - 1) < 0.01;
      if (own.bpfi >= highest.bpfi) model.orders = own;
    }
  }
  model.window_scaled = scaling.scale == Scale::window;
  model.gram_row.centres = std::min(model.gram_row.count(), train.size());
  Sequential<T> network =
      make_model<T>(model, {rows.front().channels(), options.window}, std::ssize(labels), options.seed);
  if (!model.kind().closed_form) calibrate(network, train, options.seed, options.threads);
  std::vector<std::string> sensors = rows.front().recording->names();
  if (std::ranges::any_of(rows, [&](const LabelledRecording& row) { return row.recording->names() != sensors; }))
    sensors.clear();
  return {{.network = std::move(network),
           .labels = labels,
           .scaling = scaling,
           .rate = data.rate,
           .name = model.name,
           .sensors = sensors,
           .provenance = provenance_of(data.origins, data.fingerprints, rows, data.split),
           .rpm = model.rpm,
           .orders = one_bearing ? model.orders : std::nullopt},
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
TrainingResult<T> train_from(Start<T> start, const PreparedData& data, const TrainingOptions& options) {
  TrainingResult<T> result{.classifier = std::move(start.classifier), .split = data.split, .remarks = data.remarks};
  Sequential<T>& network = result.classifier.network;
  note_ranges(result.classifier, data);
  if (const auto& model = result.classifier; model.rpm && model.rate && !start.further) {
    if (const double turns = static_cast<double>(model.window()) * *model.rpm / 60 / *model.rate; turns < 8) {
      result.remarks.push_back(
          {concat("at ", std::round(*model.rpm), " rpm a window holds only ", std::round(10 * turns) / 10,
                  " turns of the shaft, too few for the model to carry over to other bearings")});
    }
  }
  const Index hop = options.hop.value_or(options.window);
  const WindowDataset<T> validation = within("the validation set", [&] {
    return WindowDataset<T>(data.rows, data.split.validation, result.classifier.labels, options.window, hop,
                            result.classifier.scaling);
  });
  result.train_windows = start.train.size();
  result.validation_windows = validation.size();

  // Features and Gram rows are computed once, for pre-training and training both.
  options.begin("preparing the windows");
  StagedData<T> staged(start.train, options.threads);
  const Dataset<T>& train = staged.at(network, network.fixed_depth());
  const Schedule schedule = options.schedule();
  if (schedule.pretrain_epochs > 0) {
    options.begin("pre-training, layer by layer");
    const FitOptions fitting{
        .epochs = schedule.pretrain_epochs, .batch = options.batch, .seed = options.seed, .threads = options.threads};
    result.pretraining = with_model(options.model.name, [&]<class Named>(Named /*model*/) {
      return Named::pretrain(network, options.model, train, fitting);
    });
  }

  TrainingRecord& record = result.classifier.training;
  const auto note_smoother = [&] {
    if (const auto smoother = smoother_of(network); smoother && smoother->kernel().low_pass())
      record.denoiser.push_back({smoother->sigma2(), smoother->lambda()});
  };
  note_smoother();
  const auto on_epoch = [&](const Epoch& epoch) {
    record.train_loss.push_back(epoch.train.loss);
    if (epoch.validation) record.validation_loss.push_back(epoch.validation->loss);
    note_smoother();
    return !options.on_epoch || options.on_epoch(epoch);
  };
  Adam<T> adam({.learning_rate = schedule.learning_rate});
  Sgd<T> sgd({.learning_rate = schedule.learning_rate, .momentum = 0.5});
  Optimizer<T>& optimizer = schedule.optimizer == Method::adam ? static_cast<Optimizer<T>&>(adam) : sgd;
  const TrainingRun<T> run{
      .classifier = result.classifier,
      .rows = data.rows,
      .split = data.split,
      .hop = options.training_hop(),
      .train = train,
      .validation = validation,
      .optimizer = optimizer,
      .fitting = {schedule.epochs, options.batch, options.patience, options.seed, on_epoch, options.threads},
      .further = start.further,
      .begin = [&](std::string_view stage) { options.begin(stage); }};
  options.begin("training");
  result.history = with_model(options.model.name, [&]<class Named>(Named /*model*/) { return Named::train(run); });
  record.best_epoch = result.history.best_epoch;

  options.begin("testing");
  result.trial = least_seen_part(data, options, result.classifier.provenance);
  if (result.trial.part == Part::validation && record.closing_epochs > 0) result.trial.part = Part::train;
  if (result.trial.part == Part::test) result.test = score(result.classifier, result.trial, options.threads);
  return result;
}

}  // namespace detail

/// Pre-trains if the model does, trains, and tests. The options' split is not read again.
template <Real T = float>
TrainingResult<T> train_classifier(const PreparedData& data, const TrainingOptions& options) {
  TrainingOptions settled = options;
  if (settled.window == 0) settled.window = data.window;
  return detail::train_from(detail::start_training<T>(data, settled), data, settled);
}

/// From labelled recordings to a tested classifier.
template <Real T = float>
TrainingResult<T> train_classifier(Recordings rows, const TrainingOptions& options = {}) {
  return train_classifier<T>(prepare_data(rows, options), options);
}

}  // namespace rkhsnet
