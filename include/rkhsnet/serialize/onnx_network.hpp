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

/// An ONNX file's bytes, from `input` to `output`. Both are [batch, channels, length], or [batch, features] where the
/// length is 1. Each fact that a layer declares is one more input, as [batch].
inline std::string network_to_onnx(const Sequential<float>& network, const OnnxRules& rules = standard_onnx_rules()) {
  require(!network.awaits_data(), "the network has parameters that await data; train or calibrate it first");
  const auto dimensions = [](Shape shape) {
    return shape.length == 1 ? OnnxGraph::Integers{shape.channels} : OnnxGraph::Integers{shape.channels, shape.length};
  };
  OnnxGraph graph;
  const Shape in = network.input_shape();
  const OnnxGraph::Value x = graph.reshape(graph.input("input", dimensions(in)), {-1, in.channels, in.length});
  std::map<std::string, OnnxGraph::Value> facts;
  for (const Fact<float>& fact : network.facts()) {
    if (!facts.contains(fact.name)) facts[fact.name] = graph.input(fact.name, {});
  }
  const OnnxGraph::Value y = add_network(graph, network, rules, x, facts);
  graph.output("output", network.output_shape().length == 1 ? graph("Flatten", {y}) : y,
               dimensions(network.output_shape()));
  return graph.to_bytes({});
}

}  // namespace rkhsnet
