#pragma once

// Needs protozero. The field numbers are those of onnx.proto.

#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

/// An ONNX graph at opset 17, as it is being written. A value is known by its name.
class OnnxGraph {
 public:
  using Value = std::string;
  using Integers = std::vector<std::int64_t>;
  using Attributes = std::map<std::string, std::variant<std::int64_t, float, Integers>>;
  enum class Type { float32 = 1, int64 = 7, float64 = 11 };

  /// Float, with a free batch size before these dimensions.
  Value input(const std::string& name, const Integers& dimensions) {
    declare(11, name, dimensions);
    return name;
  }

  void output(const std::string& name, const Value& value, const Integers& dimensions) {
    add_node("Identity", {value}, name, {});
    declare(12, name, dimensions);
  }

  Value operator()(const std::string& operation, const std::vector<Value>& inputs, const Attributes& attributes = {}) {
    Value result = concat(lower_case(operation), '_', ++count_);
    add_node(operation, inputs, result, attributes);
    return result;
  }

  /// Of float, double or std::int64_t. Equal ones are stored once, so that a runtime finds the work that layers share.
  template <class Values>
  Value constant(const Integers& dimensions, const Values& values) {
    using Number = std::ranges::range_value_t<Values>;
    const Type type = std::same_as<Number, float>    ? Type::float32
                      : std::same_as<Number, double> ? Type::float64
                                                     : Type::int64;
    std::string bytes;
    encode_all<Number>(std::vector<Number>(std::begin(values), std::end(values)), bytes);
    constexpr std::size_t most_shared = 1 << 22;
    Value unshared;
    Value& name = bytes.size() <= most_shared ? constants_[{type, dimensions, bytes}] : unshared;
    if (!name.empty()) return name;
    require(graph_.size() + bytes.size() < (1U << 31U) - (1U << 20U), "it would pass ONNX's limit of 2 GiB");
    name = concat("constant_", ++count_);
    protozero::pbf_writer graph(graph_);
    protozero::pbf_writer tensor(graph, 5);
    for (const std::int64_t dimension : dimensions) tensor.add_int64(1, dimension);
    tensor.add_int32(2, static_cast<int>(type));
    tensor.add_string(8, name);
    tensor.add_bytes(9, bytes);
    return name;
  }

  template <class Number>
  Value scalar(Number value) {
    return constant({}, std::array{value});
  }
  Value list(const Integers& values) { return constant({std::ssize(values)}, values); }
  Value cast(const Value& x, Type type) { return (*this)("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}}); }

  /// A 0 keeps that dimension, and a -1 takes what is left.
  Value reshape(const Value& x, const Integers& shape) { return (*this)("Reshape", {x, list(shape)}); }

  /// These four work along the last of three axes, or of any number.
  Value slice(const Value& x, Index start, Index end) {
    return (*this)("Slice", {x, list({start}), list({end}), list({-1})});
  }
  Value pad(const Value& x, Index before, Index after) {
    return (*this)("Pad", {x, list({0, 0, before, 0, 0, after})});
  }
  Value sum(const Value& x) { return (*this)("ReduceSum", {x, list({-1})}); }
  Value reduce(const std::string& how, const Value& x) {
    return (*this)("Reduce" + how, {x}, {{"axes", Integers{-1}}});
  }

  /// From the first value, so that a flat signal gives exactly 0 in a runtime that has only float.
  Value centred(const Value& x) {
    const Value shifted = (*this)("Sub", {x, slice(x, 0, 1)});
    return (*this)("Sub", {shifted, reduce("Mean", shifted)});
  }
  Value square(const Value& x) { return (*this)("Mul", {x, x}); }

  /// A whole ModelProto.
  [[nodiscard]] std::string to_bytes(const std::map<std::string, std::string>& metadata) const {
    std::string graph = graph_;
    protozero::pbf_writer(graph).add_string(2, "rkhsnet");
    std::string bytes;
    protozero::pbf_writer model(bytes);
    model.add_int64(1, 8);
    model.add_string(2, "rkhsnet");
    model.add_message(7, graph);
    protozero::pbf_writer(model, 8).add_int64(2, 17);
    for (const auto& [key, value] : metadata) {
      protozero::pbf_writer entry(model, 14);
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
    return bytes;
  }

 private:
  void add_node(const std::string& operation, const std::vector<Value>& inputs, const Value& result,
                const Attributes& attributes) {
    protozero::pbf_writer graph(graph_);
    protozero::pbf_writer node(graph, 1);
    for (const Value& value : inputs) node.add_string(1, value);
    node.add_string(2, result);
    node.add_string(4, operation);
    for (const auto& [name, value] : attributes) {
      protozero::pbf_writer attribute(node, 5);
      attribute.add_string(1, name);
      if (const auto* real = std::get_if<float>(&value)) {
        attribute.add_float(2, *real);
        attribute.add_enum(20, 1);
        continue;
      }
      const auto* single = std::get_if<std::int64_t>(&value);
      for (const std::int64_t each : single ? Integers{*single} : std::get<Integers>(value))
        attribute.add_int64(single ? 3 : 8, each);
      attribute.add_enum(20, single ? 2 : 7);
    }
  }

  void declare(protozero::pbf_tag_type field, const std::string& name, const Integers& dimensions) {
    protozero::pbf_writer graph(graph_);
    protozero::pbf_writer info(graph, field);
    info.add_string(1, name);
    protozero::pbf_writer type(info, 2);
    protozero::pbf_writer tensor(type, 1);
    tensor.add_int32(1, static_cast<int>(Type::float32));
    protozero::pbf_writer shape(tensor, 2);
    protozero::pbf_writer(shape, 1).add_string(2, "batch");
    for (const std::int64_t dimension : dimensions) protozero::pbf_writer(shape, 1).add_int64(1, dimension);
  }

  std::string graph_;
  std::map<std::tuple<Type, Integers, std::string>, Value> constants_;
  Index count_ = 0;
};

}  // namespace rkhsnet
