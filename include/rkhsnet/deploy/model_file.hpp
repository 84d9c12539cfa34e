#pragma once

// Needs nlohmann/json. The format is described in docs/model-format.md.

#include <charconv>
#include <filesystem>
#include <string>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/deploy/model_json.hpp"
#include "rkhsnet/deploy/safetensors.hpp"
#include "rkhsnet/layers/standard_layers.hpp"

namespace rkhsnet {

inline constexpr int model_format_version = 1;

namespace detail {

inline constexpr std::string_view check_fact_prefix = "check.fact.";

/// Covers the content and not the layout, so a file that another safetensors writer has copied still passes.
inline std::string model_checksum(const Safetensors& file) {
  Checksum checksum;
  checksum.add(file.metadata.at("model"));
  for (const auto& [name, entry] : file.tensors) checksum.add(name).add(entry.bytes);
  return concat(std::hex, checksum.value());
}

/// One window of noise at the training data's level. It holds nothing of the user's recordings.
template <Real T>
Tensor<double> check_window(const Classifier<T>& model) {
  Tensor<double> raw(1, model.network.input_shape());
  Random random;
  for (Index c = 0; c < raw.shape().channels; ++c) {
    const Level level = model.scaling.scale == Scale::dataset ? model.scaling.levels[to_size(c)] : Level{0, 1};
    for (Index t = 0; t < model.window(); ++t) raw(0, c, t) = level.mean + level.deviation * random.normal();
  }
  return raw;
}

inline void require_known_format(const Safetensors& file) {
  const auto text = [&](const char* key) {
    return file.metadata.contains(key) ? file.metadata.at(key) : std::string();
  };
  require(text("format") == "rkhsnet", "it is a safetensors file, but not an rkhsnet model");
  const std::string digits = text("format_version");
  int version = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), version);
  require(version <= model_format_version, "it has the newer format version ", version,
          ", and this rkhsnet reads up to ", model_format_version, "; upgrade rkhsnet");
  require(version >= 1 && !text("model").empty(), "the file is damaged: its description is missing");
  require(text("checksum") == model_checksum(file), "the file is damaged: its checksum does not match");
}

template <Real Value>
std::vector<Value> take_tensor(Safetensors& file, const std::string& name, const std::vector<Index>& dimensions) {
  const auto node = file.tensors.extract(name);
  require(!node.empty(), "it lacks the tensor ", name);
  require(node.mapped().dimensions == dimensions, name, " is ", join(node.mapped().dimensions, " x "), ", not ",
          join(dimensions, " x "));
  return node.mapped().values<Value>();
}

/// Only padding makes an output longer than the window, and a small file must not claim much memory through it.
template <Real T>
void require_modest_outputs(const Sequential<T>& network, Index stored) {
  for (const LayerEntry<T>& entry : network.layers()) {
    require(entry.output.length <= 4 * stored, entry.name, " gives ", entry.output,
            ", which is out of all proportion to the model");
  }
}

/// Catches a layer that computes something else here than where the file was written.
template <Real T>
void verify_check_vector(const Classifier<T>& model, Safetensors& file) {
  const Shape shape = model.network.input_shape();
  const Tensor<double> raw(1, shape, take_tensor<double>(file, "check.input", {1, shape.channels, shape.length}));
  const std::vector<T> expected = take_tensor<T>(file, "check.output", {1, std::ssize(model.labels)});
  Facts<T> facts;
  while (!file.tensors.empty()) {
    const std::string name = file.tensors.begin()->first;
    require(name.starts_with(check_fact_prefix), "its tensor ", name, " belongs to no layer");
    facts.push_back({name.substr(check_fact_prefix.size()), take_tensor<T>(file, name, {1})});
  }
  const Tensor<T> output = model.network(model.scaled(raw), facts);
  const auto stored = as_array(std::span(expected));
  require(((as_array(output.values()) - stored).abs() <= static_cast<T>(1e-3) * (1 + stored.abs().maxCoeff())).all(),
          "the model does not reproduce its check vector");
}

}  // namespace detail

/// A model file's bytes. `check_facts` holds one typical value of each fact that the network reads, but for the
/// model's own `rpm`.
template <Real T>
std::string model_to_bytes(const Classifier<T>& model, Facts<T> check_facts = {}) {
  using Entry = Safetensors::Entry;
  model.validate();
  Safetensors file;
  const Parameters<T>& parameters = model.network.parameters();
  for (const ParameterId id : parameters.ids()) {
    require(as_array(parameters.values(id)).allFinite(), parameters[id].name, " is not finite");
    file.tensors[parameters[id].name] = Entry::of(parameters[id].dimensions, parameters.values(id));
  }
  if (const Index levels = model.familiarity.bands * model.network.input_shape().channels; levels > 0) {
    file.tensors["familiarity.whitening"] = Entry::of<float>({levels, levels}, model.familiarity.whitening);
    file.tensors["familiarity.centres"] =
        Entry::of<float>({std::ssize(model.familiarity.centres) / levels, levels}, model.familiarity.centres);
  }
  if (model.rpm) check_facts.push_back({"rpm", {static_cast<T>(*model.rpm)}});
  const Tensor<double> raw = detail::check_window(model);
  const Tensor<T> output = model.network(model.scaled(raw), check_facts);
  require(as_array(output.values()).allFinite(), "the model's output is not finite");
  file.tensors["check.input"] = Entry::of({1, raw.shape().channels, raw.shape().length}, raw.values());
  file.tensors["check.output"] = Entry::of({1, output.size()}, output.values());
  for (const Fact<T>& fact : check_facts) {
    file.tensors[concat(detail::check_fact_prefix, fact.name)] = Entry::of<T>({1}, fact.values);
  }
  detail::require_modest_outputs(model.network, file.value_count());
  try {
    file.metadata = {{"format", "rkhsnet"},
                     {"format_version", concat(model_format_version)},
                     {"model", detail::describe_model(model).dump()}};
    file.metadata["checksum"] = detail::model_checksum(file);
    return file.to_bytes();
  } catch (const nlohmann::json::type_error&) {
    fail("a label or a name is not UTF-8 text");
  }
}

/// A file that was saved in float may be loaded in double, and the reverse.
template <Real T = float>
Classifier<T> model_from_bytes(std::string_view bytes, const Registry<T>& registry = standard_layers<T>()) {
  Safetensors file = Safetensors::from_bytes(bytes);
  detail::require_known_format(file);
  try {
    const Index stored = file.value_count();
    Classifier<T> model = detail::build_model(Safetensors::parse_json(file.metadata.at("model")), registry, stored);
    detail::require_modest_outputs(model.network, stored);
    Parameters<T>& parameters = model.network.parameters();
    for (const ParameterId id : parameters.ids()) {
      parameters.set(id, detail::take_tensor<T>(file, parameters[id].name, parameters[id].dimensions));
    }
    if (const Index levels = model.familiarity.bands * model.network.input_shape().channels; levels > 0) {
      model.familiarity.whitening = detail::take_tensor<float>(file, "familiarity.whitening", {levels, levels});
      const auto centres = file.tensors.find("familiarity.centres");
      const Index count =
          centres == file.tensors.end() || centres->second.dimensions.empty() ? 1 : centres->second.dimensions.front();
      model.familiarity.centres = detail::take_tensor<float>(file, "familiarity.centres", {count, levels});
    }
    model.validate();
    detail::verify_check_vector(model, file);
    return model;
  } catch (const nlohmann::json::exception& error) {
    fail("the file is damaged: ", error.what());
  }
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
