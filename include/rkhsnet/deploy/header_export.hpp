#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/deploy/model_layers.hpp"
#include "rkhsnet/diagnosis/condition/baseline.hpp"

namespace rkhsnet {
namespace detail {

inline bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/// C++ for a value. Text keeps only letters and digits as they are, so that none of it can become code.
inline std::string literal(std::string_view text) {
  std::string code = "std::string(\"";
  for (const char c : text) {
    const int byte = static_cast<unsigned char>(c);
    const bool plain = is_alphanumeric(c) || c == '-' || c == '_' || c == ' ';
    code += plain ? std::string(1, c) : concat('\\', byte / 64, byte / 8 % 8, byte % 8);
  }
  return concat(code, "\", ", text.size(), ')');
}

template <Real T>
std::string literal(T value) {
  require(std::isfinite(value), "it holds a value that is not finite");
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::scientific).ptr;
  return std::string(digits.data(), end) + (std::same_as<T, float> ? "F" : "");
}

inline std::string literal(const Level& level) {
  return concat('{', literal(level.mean), ", ", literal(level.deviation), '}');
}
inline std::string literal(const std::array<double, 2>& pair) {
  return concat("{{", literal(pair[0]), ", ", literal(pair[1]), "}}");
}
inline std::string literal(std::optional<double> value) { return value ? literal(*value) : "std::nullopt"; }

inline std::string literal(const std::optional<FaultOrders>& orders) {
  if (!orders) return "std::nullopt";
  return concat("FaultOrders{", literal(orders->bpfo), ", ", literal(orders->bpfi), ", ", literal(orders->bsf), ", ",
                literal(orders->ftf), '}');
}

inline std::string literal(const Setting& setting) {
  std::string code = "{}";
  setting.value.visit([&]<class Value>(const Value& value) {
    if constexpr (std::same_as<Value, bool>) {
      code = value ? "true" : "false";
    } else if constexpr (std::same_as<Value, std::int64_t>) {
      code = concat("std::int64_t{", value, '}');
    } else {
      code = literal(value);
    }
  });
  return concat("Setting{", literal(setting.name), ", ", code, '}');
}

inline std::string literal(const LayerDescription& layer);

template <class Value>
std::string literal(const std::vector<Value>& values) {
  std::string code = "{";
  for (std::size_t i = 0; i < values.size(); ++i)
    code += (i == 0 ? "" : i % 6 == 0 ? ",\n      " : ", ") + literal(values[i]);
  return code + '}';
}

inline std::string literal(const LayerDescription& layer) {
  std::vector<std::string> branches;
  branches.reserve(layer.branches.size());
  for (const auto& branch : layer.branches)
    branches.push_back("\n      std::vector<LayerDescription>" + literal(branch));
  return concat("LayerDescription{", literal(layer.type), ", ", literal(layer.settings), ", {", join(branches, ","),
                "}}");
}

/// "batch_norm1d" gives "BatchNorm1d".
inline std::string class_name(std::string_view type) {
  std::string name;
  for (std::size_t i = 0; i < type.size(); ++i) {
    if (type[i] != '_') name += i == 0 || type[i - 1] == '_' ? static_cast<char>(type[i] - 'a' + 'A') : type[i];
  }
  return name;
}

template <class Value>
std::string assignment(std::string_view member, const Value& value) {
  return concat("  model.", member, " = ", literal(value), ";\n");
}

}  // namespace detail

inline constexpr std::string_view exported_header_mark = "// Written by rkhsnet export.";

namespace detail {

/// A header whose function gives a `type` with this network. `assignments` fill in the rest of it.
inline std::string header_with(std::string_view type, std::string_view include, std::string name,
                               const Sequential<float>& network, std::string_view assignments) {
  std::ranges::replace_if(name, std::not_fn(is_alphanumeric), '_');
  std::set<std::string> types;
  const Registry<float> standard = model_layers<float>();
  for (const LayerEntry<float>& entry : network.layers()) {
    require(standard.has(entry.description.type), "the layer ", entry.name,
            " cannot be exported: it is not one of the library's");
    types.insert(class_name(entry.description.type));
  }
  const Shape shape = network.input_shape();
  std::string code =
      concat(exported_header_mark, "\n#pragma once\n\n#include <rkhsnet/deploy/model_layers.hpp>\n#include <rkhsnet/",
             include, ">\n\nnamespace rkhsnet::exported {\n\ninline ", type, "<float> make_", name,
             "() {\n  Registry<float> registry;\n");
  for (const std::string& layer : types) code += concat("  registry.add<", layer, ">();\n");
  code += concat("  ", type, "<float> model{Sequential<float>({", shape.channels, ", ", shape.length, "})};\n");
  for (const LayerDescription& layer : network.describe())
    code += concat("  model.network.add(registry.recipe(", literal(layer), "));\n");
  code += concat(assignments, "  Parameters<float>& parameters = model.network.parameters();\n");
  const Parameters<float>& parameters = network.parameters();
  for (const ParameterId id : parameters.ids()) {
    const std::vector<float> values(parameters.values(id).begin(), parameters.values(id).end());
    const std::string array = concat("values_", static_cast<std::size_t>(id));
    code += concat("  static constexpr float ", array, "[] = ", literal(values), ";\n  parameters.set(parameters.find(",
                   literal(parameters[id].name), "), ", array, ");\n");
  }
  return code + "  return model;\n}\n\n}  // namespace rkhsnet::exported\n";
}

}  // namespace detail

/// A C++ header whose function `rkhsnet::exported::make_<name>()` gives the classifier, with its weights built in. It
/// needs only this library and Eigen. In the name, all but letters and digits become underscores.
inline std::string model_to_header(const Classifier<float>& model, std::string name = "model") {
  model.validate();
  std::string code;
  const auto assign = [&](std::string_view member, const auto& value) { code += detail::assignment(member, value); };
  assign("name", model.name);
  assign("labels", model.labels);
  assign("sensors", model.sensors);
  assign("rate", model.rate);
  assign("rpm", model.rpm);
  assign("orders", model.orders);
  assign("views", model.views);
  if (model.speeds) code += concat("  model.speeds = std::array<double, 2>", detail::literal(*model.speeds), ";\n");
  code += concat("  model.scaling.scale = Scale::", name_of(model.scaling.scale, scale_names), ";\n");
  assign("scaling.levels", model.scaling.levels);
  assign("scaling.deviations", model.scaling.deviations);
  assign("scaling.class_deviations", model.scaling.class_deviations);
  code += concat("  model.familiarity.bands = ", model.familiarity.bands, ";\n");
  assign("familiarity.threshold", model.familiarity.threshold);
  assign("familiarity.whitening", model.familiarity.whitening);
  assign("familiarity.centres", model.familiarity.centres);
  return detail::header_with("Classifier", "deploy/stream.hpp", std::move(name), model.network, code);
}

/// The same for a baseline.
inline std::string baseline_to_header(const Baseline<float>& baseline, std::string name = "baseline") {
  baseline.validate();
  std::string code =
      concat("  model.snapshot = ", baseline.snapshot, ";\n  model.white = ", baseline.white ? "true" : "false", ";\n");
  const auto assign = [&](std::string_view member, const auto& value) { code += detail::assignment(member, value); };
  assign("gains", baseline.gains);
  assign("rate", baseline.rate);
  assign("rpm", baseline.rpm);
  assign("sensors", baseline.sensors);
  assign("speeds", baseline.speeds);
  assign("limits", baseline.limits);
  assign("medians", baseline.medians);
  assign("lowest", baseline.lowest);
  assign("tolerances", baseline.tolerances);
  assign("alarm", baseline.alarm);
  assign("orders", baseline.orders);
  assign("fault_scores", std::vector(baseline.fault_scores.begin(), baseline.fault_scores.end()));
  return detail::header_with("Baseline", "diagnosis/condition/monitor.hpp", std::move(name), baseline.network, code);
}

}  // namespace rkhsnet
