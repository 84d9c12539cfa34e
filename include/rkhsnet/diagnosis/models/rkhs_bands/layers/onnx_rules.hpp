#pragma once

// Needs protozero.

#include "rkhsnet/diagnosis/models/rkhs_bands/layers/order_spectrum.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/prominence.hpp"
#include "rkhsnet/serialize/onnx_rule.hpp"

namespace rkhsnet::detail::rkhs_bands {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

/// Each bin gathers as many ordinates as the batch's fastest window needs, as [window, bin, ordinate].
inline Value order_spectrum(OnnxGraph& g, const OnnxLayer& layer) {
  const Index size = 2 * LaneFft<float>::size_for(layer.input.length);
  const Index bins = *layer.setting("bins");
  const auto number = [&](auto value) { return g.scalar(static_cast<double>(value)); };
  const std::optional<double> rpm = layer.setting<double>("rpm");
  const Value speed =
      g.reshape(rpm ? g("Div", {g.cast(layer.facts.at("rpm"), Type::float64), number(*rpm)}) : number(1), {-1, 1, 1});
  const Value spacing =
      g("Mul",
        {speed, number(*layer.setting<double>("highest") * static_cast<double>(size) / static_cast<double>(bins))});
  const Value reach = g("Max", {spacing, g("Div", {number(size), number(layer.input.length)})});
  // Shifted by whole periods, so that no place is negative.
  const Value centres =
      g("Add",
        {g("Mul", {spacing, g.reshape(g("Range", {number(1), number(bins + 1), number(1)}), {-1, 1})}), number(size)});
  const Value widest = g("ReduceMax", {g("Add", {reach, reach})}, {{"keepdims", 0}});
  const Value steps = g.cast(g("Range", {number(1), g("Add", {widest, number(2)}), number(1)}), Type::int64);
  const Value places = g("Add", {g.cast(g("Sub", {centres, reach}), Type::int64), steps});
  const Value distances = g("Div", {g("Abs", {g("Sub", {g.cast(places, Type::float64), centres})}), reach});
  const Value weights = g(
      "Div", {g("Max", {g("Sub", {number(1), distances}), number(0)}), g("Mul", {reach, number(layer.input.length)})});

  const Value period = g.scalar(std::int64_t{size});
  const Value turns = g("Mod", {places, period});
  const Value ordinates = g.reshape(g("Min", {turns, g("Sub", {period, turns})}), {0, 1, -1});
  const Value power = g.periodogram(g.centred(g.cast(layer.x, Type::float64)), layer.input, size);
  const Value everywhere = g("Expand", {ordinates, g("Shape", {g.slice(power, 0, 1)})});
  const Value gathered = g.reshape(g("GatherElements", {power, everywhere}, {{"axis", 2}}), {0, 0, bins, -1});
  const Value sums = g.cast(g.sum(g("Mul", {gathered, g("Unsqueeze", {weights, g.list({1})})})), Type::float32);
  return *layer.setting<bool>("as_features") ? g("Sqrt", {g("Add", {sums, g.scalar(OrderSpectrum<float>::least)})})
                                             : sums;
}

inline Value prominence(OnnxGraph& g, const OnnxLayer& layer) {
  const Value sums = g("ReduceSum", {g("Abs", {layer.x}), g.list({1})});
  return g.centred(g("Log", {g("Add", {sums, g.scalar(Prominence<float>::least)})}));
}

inline Value gate(OnnxGraph& g, const OnnxLayer& layer) {
  const Value x = g("Flatten", {layer.x});
  const Index last = layer.input.size() - 1;
  return g("Mul", {g.slice(x, 0, last), g.slice(x, last, last + 1)});
}

inline Value vote(OnnxGraph& g, const OnnxLayer& layer) {
  const Index members = *layer.setting("members");
  return g("MatMul",
           {layer.constant(g, "weight", {1, members}), g("LogSoftmax", {g.reshape(layer.x, {0, members, -1})})});
}

inline OnnxRules onnx_rules() {
  return {{"gate", gate}, {"order_spectrum", order_spectrum}, {"prominence", prominence}, {"vote", vote}};
}

}  // namespace rkhsnet::detail::rkhs_bands
