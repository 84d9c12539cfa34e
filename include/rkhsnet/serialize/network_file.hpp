#pragma once

// Any network as a safetensors file. Needs nlohmann/json. The format is described in docs/model-format.md.

#include <charconv>
#include <filesystem>
#include <map>
#include <string>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/layers/standard_layers.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/serialize/layer_json.hpp"
#include "rkhsnet/serialize/safetensors.hpp"

namespace rkhsnet {

inline constexpr int model_format_version = 2;

/// What an application keeps in a network's file beside the network.
struct NetworkMetadata {
  nlohmann::json values = nlohmann::json::object();  ///< Under any keys but the network's own.
  Safetensors::Tensors tensors{};
};

/// One input, and the output that the network gave for it where the file was written.
template <Real T>
struct CheckVector {
  Tensor<double> input{};
  Facts<T> facts{};
  std::vector<T> output{};

  /// Catches a layer that computes something else here. Outputs that noise made NaN or infinite are passed over.
  void verify(const Sequential<T>& network) const {
    const Tensor<T> now = run(network);
    T largest = 0;
    for (const T value : output) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    for (std::size_t i = 0; i < output.size(); ++i) {
      require(
          !std::isfinite(output[i]) || std::abs(now.values()[i] - output[i]) <= static_cast<T>(1e-3) * (1 + largest),
          "the network does not reproduce its check vector");
    }
  }

  [[nodiscard]] Tensor<T> run(const Sequential<T>& network) const {
    Tensor<T> x(1, input.shape());
    for (Index i = 0; i < x.size(); ++i) x.data()[i] = static_cast<T>(input.data()[i]);
    return network(x, facts);
  }
};

template <Real T>
struct NetworkFile {
  Sequential<T> network;
  NetworkMetadata metadata{};
  CheckVector<T> check{};
  int version = model_format_version;
};

namespace detail {

inline constexpr std::string_view check_fact_prefix = "check.fact.";

/// Covers the content and not the layout, so a file that another safetensors writer has copied still passes.
inline std::string model_checksum(const Safetensors& file) {
  Checksum checksum;
  checksum.add(file.metadata.at("model"));
  for (const auto& [name, entry] : file.tensors) checksum.add(name).add(entry.bytes);
  return concat(std::hex, checksum.value());
}

inline int checked_version(const Safetensors& file) {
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
  return version;
}

/// A small file must not claim much memory through padding or upsampling.
template <Real T>
void require_modest_outputs(const Sequential<T>& network, Index stored) {
  for (const LayerEntry<T>& entry : network.layers()) {
    require(entry.output.length <= 4 * stored, entry.name, " gives ", entry.output,
            ", which is out of all proportion to the model");
  }
}

/// `stored` counts the values in the file, which bound what its description may ask for.
template <Real T>
Sequential<T> build_network(const nlohmann::json& json, const Registry<T>& registry, Index stored) {
  Sequential<T> network({Safetensors::whole<Index>(json.at("channels")), Safetensors::whole<Index>(json.at("window"))});
  require(network.input_shape().size() <= stored, "the file is damaged: it lacks a window of ", network.input_shape());
  network.parameters().limit_to(stored);
  for (const auto& layer : json.at("layers")) network.add(registry.recipe(layer.get<LayerDescription>()));
  network.parameters().limit_to(limits::values);
  require_modest_outputs(network, stored);
  return network;
}

template <Real T>
void take_parameters(Parameters<T>& parameters, Safetensors::Tensors& tensors, const nlohmann::json& json) {
  const auto uncalibrated = json.value("awaits_data", std::vector<std::string>());
  for (const ParameterId id : parameters.ids()) {
    const bool may_await = parameters[id].awaits_data;
    parameters.set(id, take_tensor<T>(tensors, parameters[id].name, parameters[id].dimensions));
    parameters[id].awaits_data = may_await && std::ranges::count(uncalibrated, parameters[id].name) > 0;
  }
}

template <Real T>
CheckVector<T> take_check_vector(const Sequential<T>& network, Safetensors::Tensors& tensors) {
  const Shape shape = network.input_shape();
  CheckVector<T> check{
      .input = {1, shape, take_tensor<double>(tensors, "check.input", {1, shape.channels, shape.length})},
      .output = take_tensor<T>(tensors, "check.output", {1, network.output_shape().size()})};
  const std::string prefix(check_fact_prefix);
  for (auto next = tensors.lower_bound(prefix); next != tensors.end() && next->first.starts_with(prefix);) {
    const std::string name = next++->first;
    check.facts.push_back({name.substr(prefix.size()), take_tensor<T>(tensors, name, {1})});
  }
  return check;
}

}  // namespace detail

/// A network file's bytes. `check_facts` holds one typical value of each fact that a layer reads without declaring it.
template <Real T>
std::string network_to_bytes(const Sequential<T>& network, const Facts<T>& check_facts = {},
                             NetworkMetadata metadata = {}) {
  using Entry = Safetensors::Entry;
  Safetensors file{.tensors = std::move(metadata.tensors)};
  const Parameters<T>& parameters = network.parameters();
  for (const ParameterId id : parameters.ids()) {
    const std::span<const T> values = parameters.values(id);
    require(all_finite(values.data(), std::ssize(values)), parameters[id].name, " is not finite");
    file.tensors[parameters[id].name] = Entry::of(parameters[id].dimensions, values);
    if (parameters[id].awaits_data) metadata.values["awaits_data"].push_back(parameters[id].name);
  }

  const Shape shape = network.input_shape();
  CheckVector<T> check{.input = {1, shape}, .facts = check_facts};
  Random random;
  for (double& value : check.input.values()) value = random.normal();
  for (Fact<T>& fact : network.facts()) check.facts.push_back(std::move(fact));
  const Tensor<T> output = check.run(network);
  file.tensors["check.input"] = Entry::of<double>({1, shape.channels, shape.length}, check.input.values());
  file.tensors["check.output"] = Entry::of({1, output.size()}, output.values());
  for (const Fact<T>& fact : check.facts)  // Of two with one name, layers get the first.
    file.tensors.emplace(concat(detail::check_fact_prefix, fact.name), Entry::of<T>({1}, fact.values));
  detail::require_modest_outputs(network, file.value_count());

  metadata.values.update({{"channels", shape.channels}, {"window", shape.length}, {"layers", network.describe()}});
  try {
    file.metadata = {
        {"format", "rkhsnet"}, {"format_version", concat(model_format_version)}, {"model", metadata.values.dump()}};
    file.metadata["checksum"] = detail::model_checksum(file);
    return file.to_bytes();
  } catch (const nlohmann::json::type_error&) {
    fail("a name or a setting is not UTF-8 text");
  }
}

/// All that a file holds. One that was saved in float may be read in double, and the reverse.
///
/// In version 1 the check vector's input has yet to be scaled as the metadata says, so verifying it is left to the
/// caller.
template <Real T = float>
NetworkFile<T> parse_network_file(std::string_view bytes, const Registry<T>& registry = standard_layers<T>()) {
  Safetensors stored = Safetensors::from_bytes(bytes);
  const int version = detail::checked_version(stored);
  return Safetensors::reading_json([&] {
    nlohmann::json json = Safetensors::parse_json(stored.metadata.at("model"));
    NetworkFile<T> file{.network = detail::build_network(json, registry, stored.value_count()), .version = version};
    detail::take_parameters(file.network.parameters(), stored.tensors, json);
    file.check = detail::take_check_vector(file.network, stored.tensors);
    if (version > 1) file.check.verify(file.network);
    for (const char* key : {"channels", "window", "layers", "awaits_data"}) json.erase(key);
    file.metadata = {std::move(json), std::move(stored.tensors)};
    return file;
  });
}

template <Real T = float>
Sequential<T> network_from_bytes(std::string_view bytes, const Registry<T>& registry = standard_layers<T>()) {
  return parse_network_file(bytes, registry).network;
}

/// Writes atomically: whatever goes wrong, a file that was there stays whole.
template <Real T>
void save_network(const Sequential<T>& network, const std::filesystem::path& path, const Facts<T>& check_facts = {}) {
  write_file(path, network_to_bytes(network, check_facts));
}

/// The network as it was saved, which gives the same outputs bit for bit. A layer of your own must be in the registry.
template <Real T = float>
Sequential<T> load_network(const std::filesystem::path& path, const Registry<T>& registry = standard_layers<T>()) {
  return within(path.string(), [&] { return network_from_bytes(read_file(path), registry); });
}

}  // namespace rkhsnet
