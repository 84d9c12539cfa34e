#pragma once

#include <algorithm>
#include <map>

#include "rkhsnet/diagnosis/models/familiarity_fit.hpp"
#include "rkhsnet/diagnosis/training.hpp"

namespace rkhsnet {

/// The options with all that a trained model settles: its window, its scaling and, if it is a named one, its schedule.
template <Real T>
TrainingOptions options_for(const Classifier<T>& model, TrainingOptions options) {
  const std::string name = named_or_own(model.name);
  const bool named = with_model(name, [&]<class Named>(Named /*model*/) { return Named::recognises(model.network); });
  options.model = {named ? name : ""};
  options.window = model.window();
  options.scale = model.scaling.scale;
  options.pretrain_epochs = 0;
  return options;
}

namespace detail {

/// Adds a centre for each recording that the model will learn from. The threshold stays: one odd recording would raise
/// it for all.
template <Real T>
void make_familiar(Classifier<T>& model, const PreparedData& data, const TrainingOptions& options) {
  if (model.familiarity.bands == 0) return;
  std::map<std::size_t, Segments> by_row;
  for (const Segments* part : {&data.split.train, &data.split.validation}) {
    for (const Segment& segment : *part) by_row[segment.row].push_back(segment);
  }
  for (const auto& [row, segments] : by_row) {
    const WindowDataset<T> windows(data.rows, segments, model.labels, options.window, options.window, model.scaling);
    model.familiarity = with_centres(model.familiarity, with_levels({}, model.familiarity, windows));
  }
}

}  // namespace detail

/// Trains a model further on other recordings, but for what `model.network.freeze` has frozen. It keeps its rate, its
/// scaling and all that it measured on its first data. The rows must have all of its classes, or it would forget some.
template <Real T>
TrainingResult<T> train_further(Classifier<T> model, Recordings rows, TrainingOptions options = {}) {
  options = options_for(model, options);
  model.validate();
  const Parameters<T>& parameters = model.network.parameters();
  require(std::ranges::any_of(parameters.ids(), [&](ParameterId id) { return parameters[id].trainable(); }),
          "every layer is frozen, so there is nothing to train");
  Remarks assumed;
  const std::vector<LabelledRecording> suited = detail::suited_rows(model, rows, assumed);
  for (const LabelledRecording& row : suited) {
    require(std::ranges::count(model.labels, row.label) > 0, "the model has no class \"", row.label, "\", only ",
            join(model.labels), "; to add one, train a new model");
  }
  PreparedData data = prepare_data(suited, options, model.rate);
  data.remarks.insert(data.remarks.end(), assumed.begin(), assumed.end());
  std::vector<std::string> missing = model.labels;
  for (const Segment& segment : data.split.train) std::erase(missing, data.rows[segment.row].label);
  require(missing.empty(), "the model would forget ", join(missing), "; add some recordings of each, old or new");
  if (const auto names = rows.front().recording->names(); other_sensors(names, model.sensors)) {
    data.remarks.push_back(
        {concat("the model was for ", join(model.sensors, ","), ", and is now for ", join(names, ","))});
    model.sensors = names;
  }

  // A test set that is new to this training may not be new to an earlier one.
  const SplitRule before = detail::scope_of(model.provenance, rows, data.clean, data.split.test, options.threads);
  Provenance now = detail::provenance_of(data.origins, data.fingerprints, data.rows, data.split);
  if (before != SplitRule::none &&
      before > detail::scope_of(now, detail::excerpts_of(data.origins, data.clean, data.split.test)))
    now.test_scope = describe(before).name;
  for (const Fingerprint& earlier : model.provenance.fingerprints)
    now.fingerprints.emplace_back(earlier).owner += std::ssize(now.seen);
  now.seen.insert(now.seen.end(), model.provenance.seen.begin(), model.provenance.seen.end());
  model.provenance = std::move(now);
  model.training = {};
  detail::make_familiar(model, data, options);
  WindowDataset<T> train(data.rows, data.split.train, model.labels, options.window, options.training_hop(),
                         model.scaling);
  return detail::train_from<T>({std::move(model), std::move(train), true}, data, options);
}

}  // namespace rkhsnet
