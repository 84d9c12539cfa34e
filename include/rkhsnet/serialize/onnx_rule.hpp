#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/serialize/onnx_graph.hpp"

namespace rkhsnet {

/// A layer that is being exported.
struct OnnxLayer {
  const LayerEntry<float>* entry = nullptr;
  const Parameters<float>* parameters = nullptr;
  Shape input{};
  OnnxGraph::Value x{};                             ///< Float, as [batch, channels, length].
  std::map<std::string, OnnxGraph::Value> facts{};  ///< Float, as [batch].

  /// A bool, std::int64_t, double or std::string of its options.
  template <class Value = std::int64_t>
  [[nodiscard]] std::optional<Value> setting(std::string_view name) const {
    const std::vector<Setting>& all = entry->description.settings;
    const auto found = std::ranges::find(all, name, &Setting::name);
    return found == all.end() ? std::nullopt : found->value.template get<Value>();
  }

  [[nodiscard]] std::span<const float> values(std::string_view parameter) const {
    return parameters->values(parameters->find(concat(entry->name, '.', parameter)));
  }

  /// A parameter as a constant, by default with its own dimensions.
  OnnxGraph::Value constant(OnnxGraph& graph, std::string_view parameter, OnnxGraph::Integers dimensions = {}) const {
    const std::vector<Index>& own = (*parameters)[parameters->find(concat(entry->name, '.', parameter))].dimensions;
    if (dimensions.empty()) dimensions.assign(own.begin(), own.end());
    return graph.constant(dimensions, values(parameter));
  }
};

/// For each layer type, what writes its inference. The result is float, and is then given the layer's output shape.
using OnnxRules = std::map<std::string, std::function<OnnxGraph::Value(OnnxGraph&, const OnnxLayer&)>, std::less<>>;

}  // namespace rkhsnet
