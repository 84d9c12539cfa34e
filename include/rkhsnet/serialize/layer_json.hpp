#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "rkhsnet/nn/description.hpp"

namespace rkhsnet {

// nlohmann/json finds these by their names.

inline void to_json(nlohmann::json& json, const LayerDescription& layer) {
  json = {{"type", layer.type}, {"settings", nlohmann::json::object()}};
  for (const Setting& setting : layer.settings) {
    nlohmann::json& slot = json["settings"][setting.name];
    setting.value.visit([&](const auto& value) { slot = value; });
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

}  // namespace rkhsnet
