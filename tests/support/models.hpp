#pragma once

#include <rkhsnet/diagnosis/models/familiarity_fit.hpp>
#include <rkhsnet/diagnosis/models/named_models.hpp>

#include "checks.hpp"

namespace rkhsnet::test {

/// A small named model for two sensors, calibrated on noise but not trained.
inline Classifier<float> untrained(const ModelKind& kind, Input input = Input::raw) {
  const auto raw = normal_tensor<float>(30, {2, std::max<Index>(kind.least_window, 230)});
  const ModelOptions options{
      .name = std::string(kind.name), .input = input, .hidden = {9, 5}, .gram_row = {.centres = 12}, .rpm = 1500};
  Classifier<float> model{
      .network = make_model<float>(options, raw.shape(), 3, 5), .labels = {"a", "b", "c"}, .rpm = 1500};
  model.network.calibrate(raw, {{"rpm", std::vector<float>(30, 1500)}});
  if (model.network.find<WeighViews>()) {
    model.views = {"spectrum", "envelope"};
    return model;
  }
  model.familiarity =
      fit_familiarity<float>(TensorDataset<float>(raw, std::vector(30, 0)), TensorDataset<float>(), raw.shape());
  return model;
}

}  // namespace rkhsnet::test
