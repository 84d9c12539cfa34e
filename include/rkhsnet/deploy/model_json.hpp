#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <variant>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/deploy/safetensors.hpp"
#include "rkhsnet/nn/registry.hpp"

namespace rkhsnet {

// nlohmann/json finds these by their names.

inline void to_json(nlohmann::json& json, const LayerDescription& layer) {
  json = {{"type", layer.type}, {"settings", nlohmann::json::object()}};
  for (const Setting& setting : layer.settings) {
    nlohmann::json& slot = json["settings"][setting.name];
    const auto put = [&]<class Value>(const Value& value) {
      if constexpr (!std::is_same_v<Value, std::monostate>) slot = value;
    };
    std::visit(put, setting.value);
  }
  if (!layer.branches.empty()) json["branches"] = layer.branches;
}

inline void from_json(const nlohmann::json& json, LayerDescription& layer) {
  json.at("type").get_to(layer.type);
  for (const auto& [name, value] : json.at("settings").items()) {
    Setting& setting = layer.settings.emplace_back();
    setting.name = name;
    if (value.is_boolean()) {
      setting.value = value.get<bool>();
    } else if (value.is_number_integer()) {
      setting.value = value.get<std::int64_t>();
    } else if (value.is_number()) {
      setting.value = value.get<double>();
    } else if (!value.is_null()) {
      setting.value = value.get<std::string>();
    }
  }
  if (json.contains("branches")) json.at("branches").get_to(layer.branches);
}

inline void to_json(nlohmann::json& json, const Provenance& provenance) {
  json = {{"seen", nlohmann::json::array()}, {"test", provenance.test}, {"test_scope", provenance.test_scope}};
  for (const Excerpt& seen : provenance.seen)
    json["seen"].push_back({seen.signal, seen.file, seen.group, seen.start, seen.stop});
}

inline void from_json(const nlohmann::json& json, Provenance& provenance) {
  const auto checksum = Safetensors::whole<std::uint64_t>;
  const auto position = Safetensors::whole<Index>;
  provenance = {.test = checksum(json.at("test")), .test_scope = json.at("test_scope").get<std::string>()};
  for (const nlohmann::json& seen : json.at("seen"))
    provenance.seen.push_back(
        {checksum(seen.at(0)), checksum(seen.at(1)), checksum(seen.at(2)), position(seen.at(3)), position(seen.at(4))});
}

inline void to_json(nlohmann::json& json, const TrainingRecord& record) {
  json = {{"train_loss", record.train_loss},
          {"validation_loss", record.validation_loss},
          {"denoiser", record.denoiser},
          {"best_epoch", record.best_epoch},
          {"closing_epochs", record.closing_epochs}};
}

inline void from_json(const nlohmann::json& json, TrainingRecord& record) {
  json.at("train_loss").get_to(record.train_loss);
  json.at("validation_loss").get_to(record.validation_loss);
  json.at("denoiser").get_to(record.denoiser);
  record.best_epoch = Safetensors::whole<Index>(json.at("best_epoch"));
  record.closing_epochs = Safetensors::whole<Index>(json.at("closing_epochs"));
}

inline void to_json(nlohmann::json& json, const Band& band) { json = {band.low, band.high}; }
inline void from_json(const nlohmann::json& json, Band& band) {
  band = {json.at(0).get<double>(), json.at(1).get<double>()};
}

namespace detail {

/// All of a classifier but its parameters' values.
template <Real T>
nlohmann::json describe_model(const Classifier<T>& model) {
  nlohmann::json scaling{{"scale", name_of(model.scaling.scale, scale_names)}};
  for (const Level& level : model.scaling.levels) {
    scaling["levels"].push_back({{"mean", level.mean}, {"deviation", level.deviation}});
  }
  if (model.scaling.scale == Scale::dataset) scaling["deviations"] = model.scaling.deviations;
  // A logger's header may be in any encoding, and is no reason to lose a model.
  const std::string sensors =
      nlohmann::json(model.sensors).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return {{"name", model.name},
          {"channels", model.network.input_shape().channels},
          {"window", model.window()},
          {"rate", model.rate ? nlohmann::json(*model.rate) : nlohmann::json()},
          {"scaling", scaling},
          {"labels", model.labels},
          {"sensors", nlohmann::json::parse(sensors)},
          {"provenance", model.provenance},
          {"training", model.training},
          {"rpm", model.rpm ? nlohmann::json(*model.rpm) : nlohmann::json()},
          {"familiarity", {{"bands", model.familiarity.bands}, {"threshold", model.familiarity.threshold}}},
          {"evidence", model.evidence},
          {"layers", model.network.describe()}};
}

/// `stored` counts the values in the file, which bound what its description may ask for.
template <Real T>
Classifier<T> build_model(const nlohmann::json& json, const Registry<T>& registry, Index stored) {
  Classifier<T> model{.network = Sequential<T>({Safetensors::whole<Index>(json.at("channels")),
                                                Safetensors::whole<Index>(json.at("window"))}),
                      .labels = json.at("labels").get<std::vector<std::string>>(),
                      .name = json.at("name").get<std::string>(),
                      .sensors = json.at("sensors").get<std::vector<std::string>>(),
                      .provenance = json.at("provenance").get<Provenance>(),
                      .training = json.at("training").get<TrainingRecord>()};
  model.network.parameters().limit_to(stored);
  if (!json.at("rate").is_null()) model.rate = json.at("rate").get<double>();
  if (!json.at("rpm").is_null()) model.rpm = json.at("rpm").get<double>();
  model.familiarity = {.bands = Safetensors::whole<std::uint16_t>(json.at("familiarity").at("bands")),
                       .threshold = json.at("familiarity").at("threshold").get<double>()};
  json.at("evidence").get_to(model.evidence);
  const nlohmann::json& scaling = json.at("scaling");
  const auto* scale = std::ranges::find(scale_names, scaling.at("scale").get<std::string>());
  require(scale != scale_names.end(), "its scaling is of an unknown kind");
  model.scaling.scale = static_cast<Scale>(scale - scale_names.begin());
  for (const auto& level : scaling.value("levels", nlohmann::json::array())) {
    model.scaling.levels.push_back({level.at("mean").get<double>(), level.at("deviation").get<double>()});
  }
  if (model.scaling.scale == Scale::dataset) scaling.at("deviations").get_to(model.scaling.deviations);
  require(model.network.input_shape().size() <= stored, "the file is damaged: it lacks a window of ",
          model.network.input_shape());
  for (const auto& layer : json.at("layers")) model.network.add(registry.recipe(layer.get<LayerDescription>()));
  model.network.parameters().limit_to(limits::values);

  return model;
}

}  // namespace detail
}  // namespace rkhsnet
