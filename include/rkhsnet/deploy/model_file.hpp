#pragma once

// A classifier's file: its network's, with the rest as metadata. Needs nlohmann/json. See docs/model-format.md.

#include <filesystem>
#include <string>

#include "rkhsnet/deploy/model_json.hpp"
#include "rkhsnet/deploy/model_layers.hpp"

namespace rkhsnet {

/// A model file's bytes. `check_facts` is as for `network_to_bytes`, but need not have the model's own `rpm`.
template <Real T>
std::string model_to_bytes(const Classifier<T>& model, Facts<T> check_facts = {}) {
  model.validate();
  if (model.rpm) check_facts.push_back({"rpm", {static_cast<T>(*model.rpm)}});
  return network_to_bytes(model.network, check_facts, detail::metadata_of(model));
}

/// The named models' own layers are added to those of the registry.
template <Real T = float>
Classifier<T> model_from_bytes(std::string_view bytes, const Registry<T>& registry = standard_layers<T>()) {
  NetworkFile<T> file = parse_network_file(bytes, model_layers(registry));
  Classifier<T> model = Safetensors::reading_json(
      [&] { return detail::classifier_of(std::move(file.network), std::move(file.metadata)); });
  if (file.version == 1) {  // Its check vector starts from raw samples.
    Tensor<double>& input = file.check.input;
    for (Index c = 0; c < input.shape().channels; ++c)
      model.scaling.apply(std::span<const double>(&input(0, c), to_size(model.window())), c, &input(0, c));
    file.check.verify(model.network);
  }
  return model;
}

/// Writes atomically: whatever goes wrong, a file that was there stays whole.
template <Real T>
void save_model(const Classifier<T>& model, const std::filesystem::path& path, const Facts<T>& check_facts = {}) {
  write_file(path, model_to_bytes(model, check_facts));
}

template <Real T = float>
Classifier<T> model_from_bytes(std::span<const std::byte> bytes, const Registry<T>& registry = standard_layers<T>()) {
  return model_from_bytes(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()), registry);
}

template <Real T = float>
Classifier<T> load_model(const std::filesystem::path& path, const Registry<T>& registry = standard_layers<T>()) {
  return within(path.string(), [&] { return model_from_bytes(read_file(path), registry); });
}

}  // namespace rkhsnet
