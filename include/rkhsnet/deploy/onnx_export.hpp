#pragma once

// Needs protozero and nlohmann/json.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/deploy/onnx_layers.hpp"

namespace rkhsnet {
namespace detail::onnx {

/// In double, as Scaling does it, so that a large offset costs no digits.
inline Value scaled(OnnxGraph& g, const Scaling& scaling, const Value& samples) {
  const Value x = g.cast(samples, Type::float64);
  std::vector<double> means;
  std::vector<double> deviations;
  for (const Level& level : scaling.levels) {
    means.push_back(level.mean);
    deviations.push_back(level.deviation);
  }
  const bool own = scaling.scale == Scale::window;
  const Value centred = own ? g.centred(x) : g("Sub", {x, g.constant({std::ssize(means), 1}, means)});
  const Value deviation =
      own ? g("Sqrt", {g.reduce("Mean", g.square(centred))}) : g.constant({std::ssize(means), 1}, deviations);
  const Value zero = g.scalar(0.0);
  return g.cast(g("Where", {g("Greater", {deviation, zero}), g("Div", {centred, deviation}), zero}), Type::float32);
}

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

/// An ONNX file's bytes: from `samples` [batch, channels, window], and `rpm` [batch] if the model reads it, to
/// `probabilities` [batch, classes], and `novelty` [batch] if the model has a familiarity.
inline std::string model_to_onnx(const Classifier<float>& model, const OnnxRules& rules = standard_onnx_rules()) {
  model.validate();
  OnnxGraph g;
  const Sequential<float>& network = model.network;
  const Shape shape = network.input_shape();
  const OnnxGraph::Value x = detail::onnx::scaled(g, model.scaling, g.input("samples", {shape.channels, shape.length}));
  OnnxGraph::Value rpm;
  OnnxGraph::Value valid;
  if (model.rpm) {
    const auto times = [&](double factor) { return g.scalar(static_cast<float>(*model.rpm * factor)); };
    const OnnxGraph::Value given = g.input("rpm", {});
    const OnnxGraph::Value taken = g("And", {g("GreaterOrEqual", {given, times(1 / limits::speed_factor)}),
                                             g("LessOrEqual", {given, times(limits::speed_factor)})});
    rpm = g("Where", {taken, given, times(1)});
    valid = g.reshape(g.cast(taken, OnnxGraph::Type::float32), {-1, 1});
  }
  const LayerEntry<float>* next = network.layers().data();
  const OnnxGraph::Value logits =
      detail::onnx::chain(g, rules, {nullptr, &network.parameters(), shape, x, rpm}, next, network.depth());
  const OnnxGraph::Value shares = g("Softmax", {g("Flatten", {logits})});
  g.output("probabilities", model.rpm ? g("Mul", {shares, valid}) : shares, {std::ssize(model.labels)});
  if (model.familiarity.bands > 0) g.output("novelty", detail::onnx::novelty(g, model.familiarity, x, shape), {});
  try {
    return g.to_bytes({{"labels", nlohmann::json(model.labels).dump()},
                       {"rate", (model.rate ? nlohmann::json(*model.rate) : nlohmann::json()).dump()},
                       {"model", model.name}});
  } catch (const nlohmann::json::type_error&) {
    fail("a label is not UTF-8 text");
  }
}

}  // namespace rkhsnet
