#pragma once

// The layers that start from a Fourier transform, as ONNX. They work in double: ONNX Runtime's DFT in float errs by up
// to 1e-3, and a logarithm magnifies any error in a quiet band.

#include <string>
#include <vector>

#include "rkhsnet/deploy/familiarity.hpp"
#include "rkhsnet/deploy/onnx_rule.hpp"
#include "rkhsnet/layers/order_spectrum.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/signal/statistics.hpp"

namespace rkhsnet::detail::onnx {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

/// Of signals that are padded to `size`, as [batch · channels, size/2 + 1, 2].
inline Value transform(OnnxGraph& g, const Value& x, Shape shape, Index size) {
  return g("DFT", {g.reshape(g.pad(x, 0, size - shape.length), {-1, size, 1})}, {{"axis", 1}, {"onesided", 1}});
}

/// As [batch, channels, size/2 + 1].
inline Value periodogram(OnnxGraph& g, const Value& x, Shape shape, Index size) {
  return g.reshape(g.sum(g.square(transform(g, x, shape, size))), {-1, shape.channels, size / 2 + 1});
}

inline Value fft_magnitude(OnnxGraph& g, const OnnxLayer& layer) {
  const Value power =
      periodogram(g, g.cast(layer.x, Type::float64), layer.input, RealFft::size_for(layer.input.length));
  return g.cast(g("Sqrt", {g("Div", {power, g.scalar(static_cast<double>(layer.input.length))})}), Type::float32);
}

inline Value rkhs_bands(OnnxGraph& g, const OnnxLayer& layer) {
  const Index size = LaneFft<float>::size_for(layer.input.length);
  const Index bins = size / 2 + 1;
  const Index bands = *layer.setting("bands");
  BandBank<float> bank;
  bank.update(layer.values("centre"), layer.values("log_width"), layer.values("log_lambda"), size);
  std::vector<float> table(to_size(bands * bins));
  for (Index b = 0; b < bands; ++b) {
    for (Index bin = bank[b].first_bin; const auto& gain : bank[b].gains) table[to_size(b * bins + bin++)] = gain.value;
  }
  const Value gains = g.cast(g.constant({bands, bins}, table), Type::float64);
  const Value x = g.centred(g.cast(layer.x, Type::float64));
  const Value least = g.scalar(double{RkhsBands<float>::least});
  if (layer.setting<std::string>("output") == "energies") {
    const Value sums = g("MatMul", {periodogram(g, x, layer.input, size), g("Transpose", {g.square(gains)})});
    const Value energies = g("Mul", {sums, g.scalar(2 / static_cast<double>(size * layer.input.length))});
    return g("Log", {g.cast(g("Add", {energies, least}), Type::float32)});
  }
  const Value passed =
      g("Mul", {g.reshape(transform(g, x, layer.input, size), {-1, 1, bins, 2}), g.reshape(gains, {bands, bins, 1})});
  const Value analytic = g("DFT", {g.reshape(g.slice(g.reshape(passed, {-1, 2 * bins}), 0, size), {-1, size / 2, 2})},
                           {{"axis", 1}, {"inverse", 1}});
  const Value squares = g("Mul", {g.sum(g.square(analytic)), g.scalar(std::pow(static_cast<double>(size) / 2, 2))});
  const Value envelopes =
      g.slice(g.reshape(g("Sqrt", {g("Add", {squares, least})}), {-1, size / 2}), 0, layer.entry->output.length);
  return g.cast(g("Div", {envelopes, g.reduce("Mean", envelopes)}), Type::float32);
}

/// Each bin gathers as many ordinates as the batch's fastest window needs, as [window, bin, ordinate].
inline Value order_spectrum(OnnxGraph& g, const OnnxLayer& layer) {
  const Index size = 2 * LaneFft<float>::size_for(layer.input.length);
  const Index bins = *layer.setting("bins");
  const auto number = [&](auto value) { return g.scalar(static_cast<double>(value)); };
  const std::optional<double> rpm = layer.setting<double>("rpm");
  const Value speed =
      g.reshape(rpm ? g("Div", {g.cast(layer.rpm, Type::float64), number(*rpm)}) : number(1), {-1, 1, 1});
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
  const Value power = periodogram(g, g.centred(g.cast(layer.x, Type::float64)), layer.input, size);
  const Value everywhere = g("Expand", {ordinates, g("Shape", {g.slice(power, 0, 1)})});
  const Value gathered = g.reshape(g("GatherElements", {power, everywhere}, {{"axis", 2}}), {0, 0, bins, -1});
  const Value sums = g.cast(g.sum(g("Mul", {gathered, g("Unsqueeze", {weights, g.list({1})})})), Type::float32);
  return *layer.setting<bool>("as_features") ? g("Sqrt", {g("Add", {sums, g.scalar(OrderSpectrum<float>::least)})})
                                             : sums;
}

inline Value statistics(OnnxGraph& g, const OnnxLayer& layer) {
  const auto mean = [&](const Value& values) { return g.reduce("Mean", values); };
  const Value zero = g.scalar(0.0);
  const auto power = [&](const Value& base, double exponent) {
    const Value raised = g("Pow", {base, g.scalar(exponent)});
    return exponent < 0 ? g("Where", {g("Greater", {base, zero}), raised, zero}) : raised;
  };
  const Value x = g.cast(layer.x, Type::float64);
  const Value d = g.centred(x);
  const Value size = g("Abs", {x});
  const Index padded = RealFft::size_for(layer.input.length);
  const Value spectrum = periodogram(g, d, layer.input, padded);
  const Value shares = g("Mul", {spectrum, power(g.sum(spectrum), -1)});
  std::vector<double> frequencies(to_size(padded / 2 + 1));
  for (std::size_t k = 0; k < frequencies.size(); ++k)
    frequencies[k] = static_cast<double>(k) / static_cast<double>(padded);
  const Value f = g.constant({std::ssize(frequencies)}, frequencies);
  const Value first = g.sum(g("Mul", {shares, f}));
  const Value second = g.sum(g("Mul", {shares, g.square(f)}));
  const std::array<Value, quantity_count> quantities{mean(x),
                                                     mean(g.square(d)),
                                                     mean(g("Mul", {g.square(d), d})),
                                                     mean(g.square(g.square(d))),
                                                     mean(g.square(x)),
                                                     mean(g.square(g.square(x))),
                                                     mean(size),
                                                     mean(g("Sqrt", {size})),
                                                     g.reduce("Max", size),
                                                     g("Sub", {g.reduce("Max", x), g.reduce("Min", x)}),
                                                     first,
                                                     second,
                                                     g("Max", {g("Sub", {second, g.square(first)}), zero})};
  std::vector<Value> all;
  all.reserve(statistic_formulas.size());
  for (const StatisticFormula& formula : statistic_formulas)
    all.push_back(g("Mul", {power(quantities.at(formula.first), formula.first_power),
                            power(quantities.at(formula.second), formula.second_power)}));
  return g.cast(g("Concat", all, {{"axis", 2}}), Type::float32);
}

/// Of scaled windows, as [batch].
inline Value novelty(OnnxGraph& g, const Familiarity& familiarity, const Value& x, Shape shape) {
  const Index size = RealFft::size_for(shape.length);
  const Index levels = familiarity.bands * shape.channels;
  std::vector<double> shares(to_size((size / 2 + 1) * familiarity.bands));
  for (Index k = 1; k <= trusted_bins(size); ++k)
    add_to_bands(k, trusted_bins(size), 1,
                 std::span(shares).subspan(to_size(k * familiarity.bands), to_size(familiarity.bands)));
  const Value power = periodogram(g, g.centred(g.cast(x, Type::float64)), shape, size);
  const Value energies = g("Add", {g("MatMul", {power, g.constant({size / 2 + 1, familiarity.bands}, shares)}),
                                   g.scalar(least_band_energy)});
  const Value whitened = g("MatMul", {g.reshape(g("Log", {g.cast(energies, Type::float32)}), {0, 1, levels}),
                                      g("Transpose", {g.constant({levels, levels}, familiarity.whitening)})});
  const Value centres = g.constant({std::ssize(familiarity.centres) / levels, levels}, familiarity.centres);
  const Value distances = g.reshape(g.reduce("Mean", g.square(g("Sub", {whitened, centres}))), {0, -1});
  return g.reshape(g("Div", {g.reduce("Min", distances), g.scalar(static_cast<float>(familiarity.threshold))}), {-1});
}

}  // namespace rkhsnet::detail::onnx
