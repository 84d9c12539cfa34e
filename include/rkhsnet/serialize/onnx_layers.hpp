#pragma once

#include <limits>
#include <string>
#include <vector>

#include "rkhsnet/layers/standard_layers.hpp"
#include "rkhsnet/serialize/onnx_spectra.hpp"

namespace rkhsnet {
namespace detail::onnx {

using Integers = OnnxGraph::Integers;

inline Value dense(OnnxGraph& g, const OnnxLayer& layer) {
  return g("Gemm", {g("Flatten", {layer.x}), layer.constant(g, "weight"), layer.constant(g, "bias")}, {{"transB", 1}});
}

inline Value conv1d(OnnxGraph& g, const OnnxLayer& layer) {
  const Convolution& c = dynamic_cast<const Conv1d<float>&>(*layer.entry->layer).convolution();
  const Index right = (c.output.length - 1) * c.stride + (c.taps - 1) * c.dilation + 1 - c.left - c.input.length;
  const bool even = c.left == std::max<Index>(right, 0);  // OpenCV takes no other padding within the operator.
  return g("Conv",
           {even ? layer.x : g.pad(layer.x, c.left, std::max<Index>(right, 0)), layer.constant(g, "weight"),
            layer.constant(g, "bias")},
           {{"kernel_shape", Integers{c.taps}},
            {"strides", Integers{c.stride}},
            {"dilations", Integers{c.dilation}},
            {"pads", Integers(2, even ? c.left : 0)}});
}

inline Value conv_transpose1d(OnnxGraph& g, const OnnxLayer& layer) {
  const Convolution& c = dynamic_cast<const ConvTranspose1d<float>&>(*layer.entry->layer).convolution();
  const Value whole =
      g("ConvTranspose", {layer.x, layer.constant(g, "weight")},
        {{"kernel_shape", Integers{c.taps}}, {"strides", Integers{c.stride}}, {"dilations", Integers{c.dilation}}});
  const Index end = c.left + c.input.length;
  const Index lacking = end - (c.output.length - 1) * c.stride - (c.taps - 1) * c.dilation - 1;
  return g("Add", {g.slice(lacking > 0 ? g.pad(whole, 0, lacking) : whole, c.left, end),
                   layer.constant(g, "bias", {c.input.channels, 1})});
}

inline Value upsample1d(OnnxGraph& g, const OnnxLayer& layer) {
  const auto& upsample = dynamic_cast<const Upsample1d<float>&>(*layer.entry->layer);
  const Index factor = *layer.setting("factor");
  Integers own;
  Integers neighbours;
  std::vector<float> shares;
  for (Index t = 0; t < layer.entry->output.length; ++t) {
    const float shift = upsample.offset(t % factor);
    own.push_back(t / factor);
    neighbours.push_back(std::clamp<Index>(t / factor + (shift < 0 ? -1 : 1), 0, layer.input.length - 1));
    shares.push_back(std::abs(shift));
  }
  const auto at = [&](const Integers& places) { return g("Gather", {layer.x, g.list(places)}, {{"axis", 2}}); };
  Value nearest = at(own);
  if (layer.setting<std::string>("mode") == "nearest") return nearest;
  return g("Add", {nearest, g("Mul", {g("Sub", {at(neighbours), nearest}), g.constant({std::ssize(shares)}, shares)})});
}

inline Value reject_common_mode(OnnxGraph& g, const OnnxLayer& layer) {
  const Value x = g("Flatten", {layer.x});
  return g("Sub", {x, g("Mul", {g.reduce("Mean", x), layer.constant(g, "share")})});
}

inline Value leaky_relu(OnnxGraph& g, const OnnxLayer& layer) {
  return g("LeakyRelu", {layer.x}, {{"alpha", static_cast<float>(*layer.setting<double>("slope"))}});
}

inline Value pool(const std::string& operation, OnnxGraph& g, const OnnxLayer& layer) {
  const Index size = layer.setting("size").value_or(layer.input.length);
  const Index stride = layer.setting("stride").value_or(0);
  return g(operation, {layer.x},
           {{"kernel_shape", Integers{size}}, {"strides", Integers{stride == 0 ? size : stride}}});
}

inline Value batch_norm1d(OnnxGraph& g, const OnnxLayer& layer) {
  const auto column = [&](const char* name) { return layer.constant(g, name, {layer.input.channels, 1}); };
  const Value deviation =
      g("Sqrt", {g("Add", {column("running_var"), g.scalar(static_cast<float>(*layer.setting<double>("epsilon")))})});
  return g("Add", {g("Mul", {g("Sub", {layer.x, column("running_mean")}), g("Div", {column("weight"), deviation})}),
                   column("bias")});
}

/// A filter with finitely many taps and a small matrix at each edge, or one matrix where the taps reach too far.
inline Value rkhs_denoiser(OnnxGraph& g, const OnnxLayer& layer) {
  const Smoother smoother = dynamic_cast<const RkhsDenoiser<float>&>(*layer.entry->layer).smoother(*layer.parameters);
  const Index length = layer.input.length;
  const auto column = [&](Index at, Index size) {
    std::vector<double> impulse(to_size(size));
    impulse[to_size(at)] = 1;
    return smoother.apply(impulse);
  };
  const std::vector<double> response = column(length, 2 * length + 1);
  const auto tap = [&](Index lag) { return response[to_size(length + lag)]; };
  Index reach = length;
  for (double rest = 0; reach > 1 && (rest += std::abs(tap(reach - 1))) < 1e-8 * tap(0);) --reach;
  const bool whole = 2 * reach > length;
  const Index side = whole ? length : reach;
  require(side <= 16384, "its matrix would pass ONNX's limit of 2 GiB");
  std::vector<float> matrix;
  for (Index j = 0; j < side; ++j) {
    const std::vector<double> values = column(j, whole ? length : 2 * reach);
    for (Index i = 0; i < side; ++i)
      matrix.push_back(flushed(Pack<float, 1>{static_cast<float>(values[to_size(i)] - (whole ? 0 : tap(i - j)))}).raw);
  }
  if (whole) return g("MatMul", {layer.x, g.constant({side, side}, matrix)});
  std::vector<float> taps;
  for (Index lag = 1 - reach; lag < reach; ++lag) taps.push_back(static_cast<float>(tap(lag)));
  const Value x = g.reshape(layer.x, {-1, 1, length});
  const auto corner = [&](Index start) {
    return g.pad(g("MatMul", {g.slice(x, start, start + side), g.constant({side, side}, matrix)}), start,
                 length - side - start);
  };
  const Value first = corner(0);
  std::ranges::reverse(matrix);
  const Value filtered =
      g("Conv", {x, g.constant({1, 1, std::ssize(taps)}, taps)}, {{"pads", Integers{reach - 1, reach - 1}}});
  return g("Sum", {filtered, first, corner(length - side)});
}

inline Value gram_row(OnnxGraph& g, const OnnxLayer& layer) {
  const MercerKernel kernel = dynamic_cast<const GramRow<float>&>(*layer.entry->layer).kernel();
  const double parameter = layer.values("parameter")[0];
  // A root or a power would magnify the rounding of float.
  const Type type = kernel == MercerKernel::gaussian ? Type::float32 : Type::float64;
  const auto number = [&](double value) { return g.cast(g.scalar(value), type); };
  const Value x = g.cast(g("Flatten", {layer.x}), type);
  const Value centres = g.cast(layer.constant(g, "centres"), type);
  Value y = g("MatMul", {x, g("Transpose", {centres})});
  if (kernel == MercerKernel::polynomial) {
    const Value base = g("Add", {g("Mul", {y, g.scalar(parameter)}), g.scalar(*layer.setting<double>("offset"))});
    y = g("Pow", {base, g.scalar(static_cast<double>(*layer.setting("degree")))});
  } else if (kernel != MercerKernel::linear) {
    const Value norms = g("Add", {g.sum(g.square(x)), g.reshape(g.sum(g.square(centres)), {-1})});
    y = g("Sub", {norms, g("Add", {y, y})});
    y = g("Where",
          {g("Less", {y, g("Mul", {norms, number(8.0 * std::numeric_limits<float>::epsilon())})}), number(0), y});
    y = g("Exp",
          {g("Mul", {kernel == MercerKernel::gaussian ? y : g("Sqrt", {y}), number(-0.5 / (parameter * parameter))})});
  }
  return g.cast(y, Type::float32);
}

}  // namespace detail::onnx

/// The rules of all the framework's layers. Add your own layer's to them.
inline OnnxRules standard_onnx_rules() {
  namespace rule = detail::onnx;
  const auto as = [](const char* operation) {
    return [=](OnnxGraph& g, const OnnxLayer& layer) { return g(operation, {layer.x}); };
  };
  const auto standardise = [](OnnxGraph& g, const OnnxLayer& layer) {
    return g("Mul", {g("Sub", {layer.x, layer.constant(g, "mean")}), layer.constant(g, "scale")});
  };
  const auto slice = [](OnnxGraph& g, const OnnxLayer& layer) {
    const Index start = *layer.setting("start");
    return g.slice(g("Flatten", {layer.x}), start, start + *layer.setting("count"));
  };
  const auto average = std::bind_front(rule::pool, "AveragePool");
  const auto maximum = std::bind_front(rule::pool, "MaxPool");
  return {{"add_noise", as("Identity")},
          {"avg_pool1d", average},
          {"batch_norm1d", rule::batch_norm1d},
          {"conv1d", rule::conv1d},
          {"conv_transpose1d", rule::conv_transpose1d},
          {"dense", rule::dense},
          {"dropout", as("Identity")},
          {"fft_magnitude", rule::fft_magnitude},
          {"global_avg_pool1d", average},
          {"global_max_pool1d", maximum},
          {"gram_row", rule::gram_row},
          {"leaky_relu", rule::leaky_relu},
          {"max_pool1d", maximum},
          {"reject_common_mode", rule::reject_common_mode},
          {"relu", as("Relu")},
          {"reshape", as("Identity")},
          {"rkhs_bands", rule::rkhs_bands},
          {"rkhs_denoiser", rule::rkhs_denoiser},
          {"sigmoid", as("Sigmoid")},
          {"slice", slice},
          {"standardise", standardise},
          {"statistics", rule::statistics},
          {"tanh", as("Tanh")},
          {"upsample1d", rule::upsample1d}};
}

}  // namespace rkhsnet
