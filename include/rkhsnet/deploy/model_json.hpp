#pragma once

#include <nlohmann/json.hpp>
#include <variant>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/nn/registry.hpp"

namespace rkhsnet {

// nlohmann/json finds these two by their names.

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

namespace detail {

/// All of a classifier but its parameters' values.
template <Real T>
nlohmann::json describe_model(const Classifier<T>& model) {
  nlohmann::json scaling{{"scale", scale_names.at(static_cast<std::size_t>(model.scaling.scale))}};
  for (const Level& level : model.scaling.levels) {
    scaling["levels"].push_back({{"mean", level.mean}, {"deviation", level.deviation}});
  }
  if (model.scaling.scale == Scale::dataset) scaling["deviations"] = {model.scaling.quietest, model.scaling.loudest};
  return {{"name", model.name},
          {"channels", model.network.input_shape().channels},
          {"window", model.window()},
          {"rate", model.rate ? nlohmann::json(*model.rate) : nlohmann::json()},
          {"scaling", scaling},
          {"labels", model.labels},
          {"layers", model.network.describe()}};
}

template <Real T>
Classifier<T> build_model(const nlohmann::json& json, const Registry<T>& registry) {
  Classifier<T> model{.network = Sequential<T>({json.at("channels").get<Index>(), json.at("window").get<Index>()}),
                      .labels = json.at("labels").get<std::vector<std::string>>(),
                      .name = json.at("name").get<std::string>()};
  if (!json.at("rate").is_null()) model.rate = json.at("rate").get<double>();
  const nlohmann::json& scaling = json.at("scaling");
  const auto* scale = std::ranges::find(scale_names, scaling.at("scale").get<std::string>());
  require(scale != scale_names.end(), "its scaling is of an unknown kind");
  model.scaling.scale = static_cast<Scale>(scale - scale_names.begin());
  for (const auto& level : scaling.value("levels", nlohmann::json::array())) {
    model.scaling.levels.push_back({level.at("mean").get<double>(), level.at("deviation").get<double>()});
  }
  if (model.scaling.scale == Scale::dataset) {
    scaling.at("deviations").at(0).get_to(model.scaling.quietest);
    scaling.at("deviations").at(1).get_to(model.scaling.loudest);
  }
  for (const auto& layer : json.at("layers")) model.network.add(registry.recipe(layer.get<LayerDescription>()));
  model.validate();
  return model;
}

}  // namespace detail
}  // namespace rkhsnet
