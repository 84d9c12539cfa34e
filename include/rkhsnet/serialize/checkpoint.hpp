#pragma once

// A run of training as a file. Needs nlohmann/json.

#include <algorithm>
#include <filesystem>
#include <string>
#include <typeinfo>
#include <vector>

#include "rkhsnet/serialize/network_file.hpp"
#include "rkhsnet/train/fit.hpp"

namespace rkhsnet {

/// Writes the network, the optimizer's state and rate, and the state of `fit`, atomically. `load_network` opens it too.
template <Real T>
void save_checkpoint(const std::filesystem::path& path, const Sequential<T>& network, const Optimizer<T>& optimizer,
                     const FitState<T>& state = {}, const Facts<T>& check_facts = {}) {
  NetworkMetadata metadata;
  nlohmann::json& json = metadata.values["checkpoint"];
  json = {{"learning_rate", optimizer.learning_rate()}, {"optimizer", typeid(optimizer).name()}, {"data", state.data},
          {"steps", optimizer.state().steps},           {"random", state.random.state()},        {"run", state.run},
          {"best_epoch", state.history.best_epoch},     {"epochs", nlohmann::json::array()}};
  for (const Epoch& epoch : state.history.epochs) {
    json["epochs"].push_back({epoch.train.loss, epoch.train.accuracy});
    if (epoch.validation)
      json["epochs"].back().insert(json["epochs"].back().end(), {epoch.validation->loss, epoch.validation->accuracy});
  }
  const auto add = [&](const char* name, std::span<const T> values) {
    metadata.tensors[name] = Safetensors::Entry::of({std::ssize(values)}, values);
  };
  add("checkpoint.moments", optimizer.state().moments);
  add("checkpoint.best", state.best);
  add("checkpoint.latest", state.latest);
  write_file(path, network_to_bytes(network, check_facts, std::move(metadata)));
}

/// Sets a network and an optimizer that were built as those that were saved, and returns the state for `fit`. If it
/// throws, both are as they were.
template <Real T>
FitState<T> load_checkpoint(const std::filesystem::path& path, Sequential<T>& network, Optimizer<T>& optimizer) {
  return within(path.string(), [&] {
    return Safetensors::reading_json([&] {
      Safetensors file = Safetensors::from_bytes(read_file(path));
      detail::checked_version(file);
      const nlohmann::json all = Safetensors::parse_json(file.metadata.at("model"));
      require(all.contains("checkpoint"), "it holds a network alone, and is no checkpoint");
      require(all.at("layers") == nlohmann::json(network.describe()),
              "it is the checkpoint of a network with other layers");
      const nlohmann::json& json = all.at("checkpoint");
      require(json.at("optimizer") == typeid(optimizer).name(), "it is the checkpoint of another kind of optimizer");
      Parameters<T> parameters = network.parameters();
      detail::take_parameters(parameters, file.tensors, all);
      const auto take = [&](const std::string& name, Index count) {
        const bool empty = file.tensors.contains(name) && file.tensors.at(name).bytes.empty();
        const std::vector<T> values =
            take_tensor<T>(file.tensors, name, {empty ? 0 : count * std::ssize(parameters.values())});
        return AlignedVector<T>(values.begin(), values.end());
      };
      OptimizerState<T> learned{take("checkpoint.moments", optimizer.moments()),
                                json.at("steps").get<std::vector<double>>()};
      FitState<T> state{.random = Random(json.at("random").get<Random::State>()),
                        .best = take("checkpoint.best", 1),
                        .latest = take("checkpoint.latest", 1)};
      json.at("run").get_to(state.run);
      json.at("data").get_to(state.data);
      state.history.best_epoch = Safetensors::whole<Index>(json.at("best_epoch"));
      for (const nlohmann::json& scores : json.at("epochs")) {
        Epoch& epoch = state.history.epochs.emplace_back();
        epoch = {std::ssize(state.history.epochs), {scores.at(0).get<double>(), scores.at(1).get<double>()}};
        if (scores.size() > 2) epoch.validation = {scores.at(2).get<double>(), scores.at(3).get<double>()};
      }
      optimizer.set_learning_rate(json.at("learning_rate").get<double>());
      optimizer.state() = std::move(learned);
      network.parameters() = std::move(parameters);
      return state;
    });
  });
}

/// `fit`, with a checkpoint after each epoch. If the file exists, it goes on from there, and ends with the same bits as
/// a run that was never stopped.
template <Real T>
History fit_with_checkpoint(const std::filesystem::path& path, Sequential<T>& network, Optimizer<T>& optimizer,
                            const Dataset<T>& train, const Dataset<T>& validation, FitOptions options = {},
                            std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  MiniBatch<T> first;
  if (train.size() > 0) train.load(std::array<Index, 1>{}, first);
  Checksum data;
  for (Index i = 0; i < train.size(); ++i) data.add(std::array{train.label(i)});
  if (const auto* held = dynamic_cast<const TensorDataset<T>*>(&train))
    data.add(held->inputs().values()).add(held->targets().values());
  FitState<T> state{.data = data.value()};
  if (std::filesystem::exists(path)) state = load_checkpoint(path, network, optimizer);
  require(state.data == data.value() || state.data == 0, path.string(),
          " is the checkpoint of a run on other data; remove it to start afresh");
  options.on_epoch = [&, own = options.on_epoch](const Epoch& epoch) {
    const bool go_on = !own || own(epoch);  // First, since it may change the learning rate.
    save_checkpoint(path, network, optimizer, state, first.facts);
    return go_on;
  };
  return fit(network, optimizer, train, validation, options, std::move(loss), state);
}

template <Real T>
History fit_with_checkpoint(const std::filesystem::path& path, Sequential<T>& network, Optimizer<T>&& optimizer,
                            const Dataset<T>& train, const Dataset<T>& validation, const FitOptions& options = {},
                            std::type_identity_t<Loss<T>> loss = default_loss<T>) {
  return fit_with_checkpoint(path, network, optimizer, train, validation, options, std::move(loss));
}

}  // namespace rkhsnet
