#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/serialize/network_file.hpp"

namespace rkhsnet {

// nlohmann/json finds these by their names.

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

inline void to_json(nlohmann::json& json, const ChannelBand& band) {
  json = {band.low, band.high};
  if (band.channel) json.push_back(*band.channel);
}

inline void from_json(const nlohmann::json& json, ChannelBand& band) {
  band = {{json.at(0).get<double>(), json.at(1).get<double>()}};
  if (json.size() > 2) band.channel = Safetensors::whole<std::uint16_t>(json.at(2));
}

inline void to_json(nlohmann::json& json, const FaultOrders& orders) {
  json = {orders.bpfo, orders.bpfi, orders.bsf, orders.ftf};
}
inline void from_json(const nlohmann::json& json, FaultOrders& orders) {
  const auto [bpfo, bpfi, bsf, ftf] = json.get<std::array<double, 4>>();
  orders = {bpfo, bpfi, bsf, ftf};
}

namespace detail {

/// A logger's header may be in any encoding, and is no reason to lose a model.
inline nlohmann::json lenient_json(const std::vector<std::string>& names) {
  return nlohmann::json::parse(nlohmann::json(names).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

/// A row for each: the owner, the position as a multiple of 4,096 and the rest, the key, the rounding and the
/// direction.
inline constexpr Index fingerprint_values = 17;

inline Safetensors::Entry tensor_of(const std::vector<Fingerprint>& fingerprints) {
  std::vector<float> values;
  for (const Fingerprint& one : fingerprints) {
    for (const Index whole : {one.owner, one.position / 4096, one.position % 4096, one.key})
      values.push_back(static_cast<float>(whole));
    values.push_back(one.rounding);
    values.insert(values.end(), one.direction.begin(), one.direction.end());
  }
  return Safetensors::Entry::of<float>({std::ssize(fingerprints), fingerprint_values}, values);
}

inline void take_fingerprints(Safetensors::Tensors& tensors, Provenance& provenance) {
  const auto found = tensors.find("provenance.fingerprints");
  if (found == tensors.end() || found->second.dimensions.empty()) return;
  const std::vector<float> values =
      take_tensor<float>(tensors, "provenance.fingerprints", {found->second.dimensions.front(), fingerprint_values});
  require(std::ranges::all_of(values, [](float value) { return std::abs(value) <= 0x1p24F; }),
          "its fingerprints are damaged");
  for (auto row = values.begin(); row != values.end(); row += fingerprint_values) {
    const auto whole = [&](Index i) { return static_cast<Index>(row[i]); };
    require(whole(0) >= 0 && whole(0) < std::ssize(provenance.seen), "its fingerprints are damaged");
    Fingerprint& one =
        provenance.fingerprints.emplace_back(Fingerprint{whole(0), 4096 * whole(1) + whole(2), whole(3), row[4]});
    std::copy_n(row + 5, one.direction.size(), one.direction.begin());
  }
}

/// All of a classifier but its network.
template <Real T>
NetworkMetadata metadata_of(const Classifier<T>& model) {
  nlohmann::json scaling{{"scale", name_of(model.scaling.scale, scale_names)}};
  for (const Level& level : model.scaling.levels) {
    scaling["levels"].push_back({{"mean", level.mean}, {"deviation", level.deviation}});
  }
  if (model.scaling.scale == Scale::dataset) scaling["deviations"] = model.scaling.deviations;
  if (!model.scaling.class_deviations.empty()) scaling["class_deviations"] = model.scaling.class_deviations;
  NetworkMetadata metadata;
  metadata.values = {{"name", model.name},
                     {"rate", model.rate ? nlohmann::json(*model.rate) : nlohmann::json()},
                     {"scaling", scaling},
                     {"labels", model.labels},
                     {"sensors", lenient_json(model.sensors)},
                     {"provenance", model.provenance},
                     {"training", model.training},
                     {"rpm", model.rpm ? nlohmann::json(*model.rpm) : nlohmann::json()},
                     {"familiarity", {{"bands", model.familiarity.bands}, {"threshold", model.familiarity.threshold}}},
                     {"evidence", model.evidence}};
  if (!model.views.empty()) metadata.values["views"] = model.views;
  if (!model.provenance.fingerprints.empty())
    metadata.tensors["provenance.fingerprints"] = tensor_of(model.provenance.fingerprints);
  if (model.speeds) metadata.values["speeds"] = *model.speeds;
  if (model.orders) metadata.values["orders"] = *model.orders;
  if (const Index levels = model.familiarity.bands * model.network.input_shape().channels; levels > 0) {
    using Entry = Safetensors::Entry;
    metadata.tensors["familiarity.whitening"] = Entry::of<float>({levels, levels}, model.familiarity.whitening);
    metadata.tensors["familiarity.centres"] =
        Entry::of<float>({std::ssize(model.familiarity.centres) / levels, levels}, model.familiarity.centres);
  }
  return metadata;
}

template <Real T>
Classifier<T> classifier_of(Sequential<T> network, NetworkMetadata metadata) {
  const nlohmann::json& json = metadata.values;
  require(!json.contains("baseline"),
          "it is the baseline of a healthy machine, which is for monitoring, and not a classifier");
  require(json.contains("labels"), "it holds a network alone, and no classifier with labels and a scaling");
  Classifier<T> model{.network = std::move(network),
                      .labels = json.at("labels").get<std::vector<std::string>>(),
                      .name = json.at("name").get<std::string>(),
                      .sensors = json.at("sensors").get<std::vector<std::string>>(),
                      .provenance = json.at("provenance").get<Provenance>(),
                      .training = json.at("training").get<TrainingRecord>()};
  if (!json.at("rate").is_null()) model.rate = json.at("rate").get<double>();
  if (!json.at("rpm").is_null()) model.rpm = json.at("rpm").get<double>();
  model.familiarity = {.bands = Safetensors::whole<std::uint16_t>(json.at("familiarity").at("bands")),
                       .threshold = json.at("familiarity").at("threshold").get<double>()};
  json.at("evidence").get_to(model.evidence);
  if (json.contains("views")) json.at("views").get_to(model.views);
  if (json.contains("speeds")) model.speeds = json.at("speeds").get<std::array<double, 2>>();
  if (json.contains("orders")) model.orders = json.at("orders").get<FaultOrders>();
  const nlohmann::json& scaling = json.at("scaling");
  const std::optional<Scale> scale = value_named<Scale>(scaling.at("scale").get<std::string>(), scale_names);
  require(scale.has_value(), "its scaling is of an unknown kind");
  model.scaling.scale = *scale;
  for (const auto& level : scaling.value("levels", nlohmann::json::array())) {
    model.scaling.levels.push_back({level.at("mean").get<double>(), level.at("deviation").get<double>()});
  }
  if (model.scaling.scale == Scale::dataset) scaling.at("deviations").get_to(model.scaling.deviations);
  if (scaling.contains("class_deviations")) scaling.at("class_deviations").get_to(model.scaling.class_deviations);
  Safetensors::Tensors& tensors = metadata.tensors;
  if (const Index levels = model.familiarity.bands * model.network.input_shape().channels; levels > 0) {
    model.familiarity.whitening = take_tensor<float>(tensors, "familiarity.whitening", {levels, levels});
    const auto centres = tensors.find("familiarity.centres");
    const Index count =
        centres == tensors.end() || centres->second.dimensions.empty() ? 1 : centres->second.dimensions.front();
    model.familiarity.centres = take_tensor<float>(tensors, "familiarity.centres", {count, levels});
  }
  take_fingerprints(tensors, model.provenance);
  if (!tensors.empty()) fail("its tensor ", tensors.begin()->first, " belongs to no layer");
  model.validate();
  return model;
}

}  // namespace detail
}  // namespace rkhsnet
