#pragma once

// The layers that start from a Fourier transform, as ONNX. Each works in the precision that the layer itself does.

#include <string>
#include <vector>

#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/serialize/onnx_fourier.hpp"
#include "rkhsnet/serialize/onnx_rule.hpp"
#include "rkhsnet/signal/statistics.hpp"

namespace rkhsnet::detail::onnx {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

inline Value fft_magnitude(OnnxGraph& g, const OnnxLayer& layer) {
  const Value power =
      periodogram<double>(g, g.cast(layer.x, Type::float64), layer.input, RealFft<>::size_for(layer.input.length));
  Value half = g.cast(g("Sqrt", {g("Div", {power, g.scalar(static_cast<double>(layer.input.length))})}), Type::float32);
  if (!layer.setting<bool>("two_sided").value_or(false)) return half;
  OnnxGraph::Integers bins;
  for (Index k = 0; k < layer.entry->output.length; ++k) bins.push_back(std::min(k, layer.entry->output.length - k));
  return g("Gather", {half, g.list(bins)}, {{"axis", 2}});
}

inline Value rkhs_bands(OnnxGraph& g, const OnnxLayer& layer) {
  const Index size = LaneFft<float>::size_for(layer.input.length);
  const Index bins = size / 2 + 1;
  const Index bands = *layer.setting("bands");
  BandBank<float> bank;
  bank.update(layer.values("centre"), layer.values("log_width"), layer.values("log_lambda"), size);
  std::vector<float> table(to_size(bands * bins));
  for (Index b = 0; b < bands; ++b) {
    std::copy_n(bank.gains(bank[b]), bank[b].bins, table.data() + b * bins + bank[b].first_bin);
  }
  const Value gains = g.constant({bands, bins}, table);
  const Value x = g.centred(layer.x);
  const Value least = g.scalar(RkhsBands<float>::least);
  if (layer.setting<std::string>("output") == "energies") {
    const Value sums = g("MatMul", {periodogram<float>(g, x, layer.input, size), g("Transpose", {g.square(gains)})});
    const Value energies = g("Mul", {sums, g.scalar(2 / static_cast<float>(size * layer.input.length))});
    return g("Log", {g("Add", {energies, least})});
  }
  Complex spectrum = fourier<float>(g, {x}, layer.input.length, size, bins).each([&](const Value& part) {
    return g.reshape(g.slice(part, 0, size / 2), {-1, 1, size / 2});
  });
  if (layer.setting<bool>("whiten").value_or(false)) {
    const Value root = g("Sqrt", {g("Add", {spectrum.squared(g), g.scalar(RkhsBands<float>::least_power)})});
    spectrum = spectrum.each([&](const Value& part) { return g("Div", {part, root}); });
  }
  const Value below_nyquist = g.slice(gains, 0, size / 2);
  const Complex passed = spectrum.each([&](const Value& part) { return g("Mul", {part, below_nyquist}); });
  // With its parts exchanged, the transform is the inverse one, but for a factor.
  const Complex analytic =
      fourier<float>(g, {passed.imaginary, passed.real}, size / 2, size / 2, layer.entry->output.length);
  const Value envelopes = g("Sqrt", {g("Add", {analytic.squared(g), least})});
  return g("Div", {envelopes, g.reduce("Mean", envelopes)});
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
  const Index padded = RealFft<>::size_for(layer.input.length);
  const Value spectrum = periodogram<double>(g, d, layer.input, padded);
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

}  // namespace rkhsnet::detail::onnx
