#pragma once

// Needs protozero and nlohmann/json.

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/onnx_rules.hpp"
#include "rkhsnet/serialize/onnx_network.hpp"

namespace rkhsnet {
namespace detail::classifier_onnx {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

/// In double, as Scaling does it, so that a large offset costs no digits.
inline Value scaled(OnnxGraph& g, const Scaling& scaling, const Value& samples) {
  if (scaling.scale == Scale::none) return samples;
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

/// Of scaled windows, as [batch].
inline Value novelty(OnnxGraph& g, const Familiarity& familiarity, const Value& x, Shape shape) {
  const Index size = RealFft<>::size_for(shape.length);
  const Index levels = familiarity.bands * shape.channels;
  std::vector<double> shares(to_size((size / 2 + 1) * familiarity.bands));
  for (Index k = 1; k <= usable_bins(size); ++k)
    add_to_bands(k, usable_bins(size), 1,
                 std::span(shares).subspan(to_size(k * familiarity.bands), to_size(familiarity.bands)));
  const Value power = g.periodogram(g.centred(g.cast(x, Type::float64)), shape, size);
  const Value energies = g("Add", {g("MatMul", {power, g.constant({size / 2 + 1, familiarity.bands}, shares)}),
                                   g.scalar(least_band_energy)});
  const Value whitened = g("MatMul", {g.reshape(g("Log", {g.cast(energies, Type::float32)}), {0, 1, levels}),
                                      g("Transpose", {g.constant({levels, levels}, familiarity.whitening)})});
  const Value centres = g.constant({std::ssize(familiarity.centres) / levels, levels}, familiarity.centres);
  const Value distances = g.reshape(g.reduce("Mean", g.square(g("Sub", {whitened, centres}))), {0, -1});
  return g.reshape(g("Div", {g.reduce("Min", distances), g.scalar(static_cast<float>(familiarity.threshold))}), {-1});
}

}  // namespace detail::classifier_onnx

/// An ONNX file's bytes: from `samples` [batch, channels, window], and `rpm` [batch] if the model reads it, to
/// `probabilities` [batch, classes], and `novelty` [batch] if the model has a familiarity. The rules of the named
/// models' own layers are added to those given.
inline std::string model_to_onnx(const Classifier<float>& model, OnnxRules rules = standard_onnx_rules()) {
  model.validate();
  rules.merge(detail::rkhs_bands::onnx_rules());
  OnnxGraph g;
  const Sequential<float>& network = model.network;
  const Shape shape = network.input_shape();
  const OnnxGraph::Value x =
      detail::classifier_onnx::scaled(g, model.scaling, g.input("samples", {shape.channels, shape.length}));
  std::map<std::string, OnnxGraph::Value> facts;
  OnnxGraph::Value valid;
  if (model.rpm) {
    const auto times = [&](double factor) { return g.scalar(static_cast<float>(*model.rpm * factor)); };
    const OnnxGraph::Value given = g.input("rpm", {});
    const OnnxGraph::Value taken = g("And", {g("GreaterOrEqual", {given, times(1 / limits::speed_factor)}),
                                             g("LessOrEqual", {given, times(limits::speed_factor)})});
    facts["rpm"] = g("Where", {taken, given, times(1)});
    valid = g.reshape(g.cast(taken, OnnxGraph::Type::float32), {-1, 1});
  }
  const OnnxGraph::Value logits = add_network(g, network, rules, x, facts);
  const OnnxGraph::Value shares = g("Softmax", {g("Flatten", {logits})});
  g.output("probabilities", model.rpm ? g("Mul", {shares, valid}) : shares, {std::ssize(model.labels)});
  if (model.familiarity.bands > 0)
    g.output("novelty", detail::classifier_onnx::novelty(g, model.familiarity, x, shape), {});
  try {
    return g.to_bytes({{"labels", nlohmann::json(model.labels).dump()},
                       {"rate", (model.rate ? nlohmann::json(*model.rate) : nlohmann::json()).dump()},
                       {"model", model.name}});
  } catch (const nlohmann::json::type_error&) {
    fail("a label is not UTF-8 text");
  }
}

}  // namespace rkhsnet
