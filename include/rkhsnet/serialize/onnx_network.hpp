#pragma once

// Needs protozero.

#include <map>
#include <string>
#include <vector>

#include "rkhsnet/serialize/onnx_layers.hpp"

namespace rkhsnet {
namespace detail::onnx {

/// Writes `count` layers from `next` on, with those inside them, and moves `next` past them.
inline Value chain(OnnxGraph& g, const OnnxRules& rules, OnnxLayer layer, const LayerEntry<float>*& next,
                   std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    layer.entry = next++;
    const LayerEntry<float>& entry = *layer.entry;
    if (entry.description.type == Branches<float>::type) {
      std::vector<Value> parts;
      parts.reserve(entry.description.branches.size());
      for (const auto& branch : entry.description.branches)
        parts.push_back(g("Flatten", {chain(g, rules, layer, next, branch.size())}));
      layer.x = layer.setting<std::string>("join") == "sum" ? g("Sum", parts) : g("Concat", parts, {{"axis", 1}});
    } else {
      const auto rule = rules.find(entry.description.type);
      require(rule != rules.end(), "the layer ", entry.name, " cannot be exported: there is no ONNX rule for its type");
      layer.x = within(entry.name, [&] { return rule->second(g, layer); });
    }
    layer.x = g.reshape(layer.x, {-1, entry.output.channels, entry.output.length});
    layer.input = entry.output;
  }
  return layer.x;
}

}  // namespace detail::onnx

/// Writes a network's inference into a graph, from x as [batch, channels, length] and each fact as [batch]. Returns its
/// output, or that of its first `depth` layers.
inline OnnxGraph::Value add_network(OnnxGraph& graph, const Sequential<float>& network, const OnnxRules& rules,
                                    const OnnxGraph::Value& x,
                                    const std::map<std::string, OnnxGraph::Value>& facts = {},
                                    std::size_t depth = SIZE_MAX) {
  const LayerEntry<float>* next = network.layers().data();
  return detail::onnx::chain(graph, rules, {nullptr, &network.parameters(), network.input_shape(), x, facts}, next,
                             std::min(depth, network.depth()));
}

}  // namespace rkhsnet
