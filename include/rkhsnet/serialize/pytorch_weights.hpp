#pragma once

// The weights of a PyTorch network, from `safetensors.torch.save_file(model.state_dict(), path)`. Needs nlohmann/json.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "rkhsnet/core/file.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/serialize/safetensors.hpp"

namespace rkhsnet {
namespace detail {

/// Pairs a network's layers with the modules of a state_dict, whose file does not keep their order.
template <Real T>
class PytorchModules {
 public:
  PytorchModules(const Sequential<T>& network, Safetensors::Tensors tensors)
      : network_(&network), tensors_(std::move(tensors)) {
    std::erase_if(tensors_, [](const auto& tensor) { return tensor.first.ends_with("num_batches_tracked"); });
    for (const auto& tensor : tensors_) {
      const std::string module = tensor.first.substr(0, tensor.first.rfind('.') + 1);
      if (std::ranges::count(modules_, module) == 0) modules_.push_back(module);
    }
    std::ranges::sort(modules_, {}, natural_key);
    for (const LayerEntry<T>& layer : network.layers()) {
      const auto ids = network.parameters_of(layer);
      const bool measured =
          std::ranges::all_of(ids, [&](ParameterId id) { return network.parameters()[id].statistic; });
      const bool stored = std::ranges::any_of(modules_, [&](const std::string& module) { return fits(layer, module); });
      if (layer.description.branches.empty() && !ids.empty() && (!measured || stored)) layers_.push_back(&layer);
    }
  }

  /// `named` has the modules, or containers of them, in the order of the layers. It may be empty.
  Parameters<T> load(const std::vector<std::string>& named) {
    std::vector<std::string> order;
    for (const std::string& name : named) {
      const auto within = [&](const std::string& module) { return module.starts_with(name + '.'); };
      require(std::ranges::any_of(modules_, within), "it has no module ", name);
      std::ranges::copy_if(modules_, std::back_inserter(order), within);
    }
    if (order.empty()) order = find_order();
    Parameters<T> parameters = network_->parameters();
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      require(i < order.size(), "it has no module for the layer ", layers_[i]->name);
      for (const ParameterId id : network_->parameters_of(*layers_[i])) {
        const std::string name = order[i] + own_name(id);
        if (own_name(id) == "bias" && !tensors_.contains(name)) {  // The module has bias=False.
          parameters.set(id, T{0});
          continue;
        }
        require(tensors_.contains(name), "it lacks the tensor ", name, ", for ", parameters[id].name);
        const std::vector<Index>& shape = tensors_.at(name).dimensions;
        require(shape == parameters[id].dimensions, "its tensor ", name, " is ", join(shape, " x "), ", but ",
                parameters[id].name, " is ", join(parameters[id].dimensions, " x "));
        parameters.set(id, take_tensor<T>(tensors_, name, parameters[id].dimensions));
      }
    }
    if (!tensors_.empty()) fail("its tensor ", tensors_.begin()->first, " belongs to no layer");
    return parameters;
  }

 private:
  [[nodiscard]] std::string own_name(ParameterId id) const {
    const std::string& name = network_->parameters()[id].name;
    return name.substr(name.find('.') + 1);
  }

  static std::string stem_of(std::string module) {
    std::erase_if(module, [](char c) { return c == '.' || (c >= '0' && c <= '9'); });
    return module;
  }

  [[nodiscard]] bool fits(const LayerEntry<T>& layer, const std::string& module) const {
    return std::ranges::all_of(network_->parameters_of(layer), [&](ParameterId id) {
      const auto tensor = tensors_.find(module + own_name(id));
      return tensor == tensors_.end() ? own_name(id) == "bias"
                                      : tensor->second.dimensions == network_->parameters()[id].dimensions;
    });
  }

  /// Modules that differ only in their numbers come in the order of those. Others go by our names, or by their shapes.
  [[nodiscard]] std::vector<std::string> find_order() const {
    const auto alike = [](const std::vector<std::string>& names) {
      return std::ranges::all_of(names,
                                 [&](const std::string& name) { return stem_of(name) == stem_of(names.front()); });
    };
    if (alike(modules_)) return modules_;
    std::vector<std::string> left = modules_;
    std::vector<std::string> order;
    for (const LayerEntry<T>* layer : layers_) {
      std::vector<std::string> fitting;
      std::ranges::copy_if(left, std::back_inserter(fitting),
                           [&](const std::string& module) { return fits(*layer, module); });
      if (std::ranges::count(left, layer->name + '.') > 0) fitting = {layer->name + '.'};
      require(alike(fitting), "the modules ", join(fitting, "* and "), "* all fit ", layer->name,
              "; name the modules in the order of the layers");
      order.push_back(fitting.empty() ? "" : fitting.front());
      std::erase(left, order.back());
    }
    // A layer that nothing fits takes a module that is left, so that the error can give both shapes.
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (!order[i].empty()) continue;
      const ParameterId first = network_->parameters_of(*layers_[i]).front();
      const auto same_rank = std::ranges::find_if(left, [&](const std::string& module) {
        const auto tensor = tensors_.find(module + own_name(first));
        return tensor != tensors_.end() &&
               tensor->second.dimensions.size() == network_->parameters()[first].dimensions.size();
      });
      order.resize(i);
      if (same_rank != left.end()) order.push_back(*same_rank);
      break;
    }
    return order;
  }

  const Sequential<T>* network_;
  Safetensors::Tensors tensors_;
  std::vector<std::string> modules_;  // Each with its last dot.
  std::vector<const LayerEntry<T>*> layers_;
};

}  // namespace detail

/// Gives a network the weights of an equal one in PyTorch. `modules` names its modules or their containers, in the
/// order of the layers, and is needed only where names and shapes leave that open. If it throws, the network is as it
/// was.
template <Real T>
void load_pytorch_weights(Sequential<T>& network, const std::filesystem::path& path,
                          const std::vector<std::string>& modules = {}) {
  within(path.string(), [&] {
    const std::string bytes = read_file(path);
    require(!bytes.starts_with("PK"), "it is a file of torch.save; write it with safetensors.torch.save_file");
    network.parameters() = detail::PytorchModules<T>(network, Safetensors::from_bytes(bytes).tensors).load(modules);
  });
}

}  // namespace rkhsnet
