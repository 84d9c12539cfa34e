#pragma once

// Needs protozero and nlohmann/json.

#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/onnx_rules.hpp"
#include "rkhsnet/serialize/onnx_fourier.hpp"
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

/// Of scaled windows, as [batch, 1].
inline Value novelty(OnnxGraph& g, const Familiarity& familiarity, const Value& x, Shape shape) {
  const Index size = RealFft<>::size_for(shape.length);
  const Index levels = familiarity.bands * shape.channels;
  std::vector<double> shares(to_size((size / 2 + 1) * familiarity.bands));
  for (Index k = 1; k <= usable_bins(size); ++k)
    add_to_bands(k, usable_bins(size), 1,
                 std::span(shares).subspan(to_size(k * familiarity.bands), to_size(familiarity.bands)));
  const Value power = onnx::periodogram<double>(g, g.centred(g.cast(x, Type::float64)), shape, size);
  const Value energies = g("Add", {g("MatMul", {power, g.constant({size / 2 + 1, familiarity.bands}, shares)}),
                                   g.scalar(least_band_energy)});
  const Value whitened = g("MatMul", {g.reshape(g("Log", {g.cast(energies, Type::float32)}), {0, 1, levels}),
                                      g("Transpose", {g.constant({levels, levels}, familiarity.whitening)})});
  const Value centres = g.constant({std::ssize(familiarity.centres) / levels, levels}, familiarity.centres);
  const Value distances = g.reshape(g.reduce("Mean", g.square(g("Sub", {whitened, centres}))), {0, -1});
  return g("Div", {g.reduce("Min", distances), g.scalar(static_cast<float>(familiarity.threshold))});
}

// Conditions are floats, 1 or 0, since OpenCV has no logical operators.

/// Whether a value lies in a range. NaN does not.
inline Value between(OnnxGraph& g, const Value& x, double low, double high) {
  const auto holds = [&](const char* comparison, double limit) {
    return g.cast(g(comparison, {x, g.scalar(static_cast<float>(limit))}), Type::float32);
  };
  return g("Mul", {holds("GreaterOrEqual", low), holds("LessOrEqual", high)});
}

inline Value choose(OnnxGraph& g, const Value& condition, const Value& x, float otherwise) {
  return g("Where", {g("Greater", {condition, g.scalar(0.0F)}), x, g.scalar(otherwise)});
}

/// For each window, as [batch, 1]: whether something holds of all its values.
inline Value throughout(OnnxGraph& g, const Value& holds) { return g.reduce("Min", g("Flatten", {holds})); }

}  // namespace detail::classifier_onnx

/// An ONNX file's bytes: from `samples` [batch, channels, window], and `rpm` [batch] if the model reads it, to
/// `probabilities` [batch, classes], and `novelty` [batch] if the model measures it. A window that is not finite, or
/// whose speed the model cannot take, has probabilities of 0 and the highest novelty. The rules of the named models'
/// own layers are added to those given.
inline std::string model_to_onnx(const Classifier<float>& model, OnnxRules rules = standard_onnx_rules()) {
  model.validate();
  rules.merge(detail::rkhs_bands::onnx_rules());
  OnnxGraph g;
  const Sequential<float>& network = model.network;
  const Shape shape = network.input_shape();
  namespace parts = detail::classifier_onnx;
  using Value = OnnxGraph::Value;
  constexpr float most = std::numeric_limits<float>::max();
  const Value given = g.input("samples", {shape.channels, shape.length});
  const Value finite = parts::between(g, given, -most, most);
  const Value samples = parts::choose(g, finite, given, 0);
  const Value x = parts::scaled(g, model.scaling, samples);
  Value valid = parts::throughout(g, finite);
  const bool measures_novelty = !model.views.empty() || model.familiarity.bands > 0;
  Value suspect;
  if (measures_novelty)
    suspect =
        parts::throughout(g, parts::between(g, g("Sub", {g.reduce("Min", samples), g.reduce("Max", samples)}), 0, 0));
  std::map<std::string, Value> facts;
  for (const Fact<float>& fact : model.facts_for(1, {}, model.orders_for({}))) {
    if (fact.name != "rpm") facts[fact.name] = g.constant({1}, fact.values);
  }
  if (model.rpm) {
    const Value rpm = g.reshape(g.input("rpm", {}), {-1, 1});
    const Value taken = parts::between(g, rpm, *model.rpm / limits::speed_factor, *model.rpm * limits::speed_factor);
    const auto [slowest, fastest] = model.usual_speeds();
    facts["rpm"] = g.reshape(parts::choose(g, taken, rpm, static_cast<float>(*model.rpm)), {-1});
    valid = g("Mul", {valid, taken});
    if (measures_novelty)
      suspect =
          g("Max", {suspect, g("Sub", {g.scalar(1.0F), parts::between(g, rpm, slowest / limits::usual_speed_factor,
                                                                      fastest * limits::usual_speed_factor)})});
  }
  const Index classes = std::ssize(model.labels);
  const Value outputs =
      g("Flatten", {add_network(g, network, rules, x, facts, network.depth() - (model.views.empty() ? 0 : 1))});
  g.output("probabilities", g("Mul", {valid, g("Softmax", {g.slice(outputs, 0, classes)})}), {classes});
  if (measures_novelty) {
    const Value novelty =
        model.views.empty() ? parts::novelty(g, model.familiarity, x, shape) : g.slice(outputs, classes, classes + 1);
    // The graph has no other way to doubt a flat window or an unusual speed.
    const Value raised = g("Max", {novelty, g("Add", {suspect, suspect})});
    g.output("novelty",
             g.reshape(parts::choose(g, g("Mul", {valid, parts::between(g, novelty, 0, most)}), raised, most), {-1}),
             {});
  }
  try {
    return g.to_bytes({{"labels", nlohmann::json(model.labels).dump()},
                       {"rate", (model.rate ? nlohmann::json(*model.rate) : nlohmann::json()).dump()},
                       {"model", model.name}});
  } catch (const nlohmann::json::type_error&) {
    fail("a label is not UTF-8 text");
  }
}

}  // namespace rkhsnet
