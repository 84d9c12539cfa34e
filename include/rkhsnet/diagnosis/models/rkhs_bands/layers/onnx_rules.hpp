#pragma once

// Needs protozero.

#include "rkhsnet/diagnosis/models/rkhs_bands/layers/fault_lines.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/order_spectrum.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/prominence.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/weigh_views.hpp"
#include "rkhsnet/serialize/onnx_fourier.hpp"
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
  const Value one = g.scalar(std::int64_t{1});
  const Value steps = g("Range", {one, g.cast(g("Add", {widest, number(3)}), Type::int64), one});
  const Value places = g("Add", {g.cast(g("Sub", {centres, reach}), Type::int64), steps});
  const Value distances = g("Div", {g("Abs", {g("Sub", {g.cast(places, Type::float64), centres})}), reach});
  const Value weights = g(
      "Div", {g("Max", {g("Sub", {number(1), distances}), number(0)}), g("Mul", {reach, number(layer.input.length)})});

  const Value period = g.scalar(std::int64_t{size});
  const Value turns = g("Mod", {places, period});
  const Value ordinates = g.reshape(g("Min", {turns, g("Sub", {period, turns})}), {0, 1, -1});
  const Value power = onnx::periodogram<float>(g, g.centred(layer.x), layer.input, size);
  const Value everywhere = g("Expand", {ordinates, g("Shape", {g.slice(power, 0, 1)})});
  const Value gathered = g.reshape(g("GatherElements", {power, everywhere}, {{"axis", 2}}), {0, 0, bins, -1});
  Value sums = g.sum(g("Mul", {gathered, g("Unsqueeze", {g.cast(weights, Type::float32), g.list({1})})}));
  const bool logarithm = layer.setting<bool>("logarithm").value_or(false);
  if (!logarithm && !*layer.setting<bool>("as_features")) return sums;
  return g(logarithm ? "Log" : "Sqrt", {g("Add", {sums, g.scalar(OrderSpectrum<float>::least)})});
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

inline Value spectral_shape(OnnxGraph& g, const OnnxLayer& layer) {
  const Value x = g.reshape(layer.x, {0, *layer.setting("spectra"), -1});
  const Value highest = g.reduce("Max", x);
  const Value level = g("Add", {highest, g("Log", {g.reduce("Mean", g("Exp", {g("Sub", {x, highest})}))})});
  return g("Concat", {g("Flatten", {g("Sub", {x, level})}), g("Flatten", {level})}, {{"axis", 1}});
}

inline Value impulsiveness(OnnxGraph& g, const OnnxLayer& layer) {
  return g.reduce("Max", g("Flatten", {g.reduce("Mean", g.square(g("Sub", {layer.x, g.scalar(1.0F)})))}));
}

inline Value nearest(OnnxGraph& g, const OnnxLayer& layer) {
  const Value differences = g("Sub", {g.reshape(layer.x, {0, 1, -1}), layer.constant(g, "centres")});
  return g("Sqrt", {g("Sqrt", {g.reduce("Min", g("Flatten", {g.sum(g.square(g.square(differences)))}))})});
}

inline Value fault_lines(OnnxGraph& g, const OnnxLayer& layer) {
  using Lines = FaultLines<float>;
  const auto& lines = dynamic_cast<const Lines&>(*layer.entry->layer);
  const Index bands = *layer.setting("bands");
  const Index sensors = layer.input.channels / bands;
  const Index candidates = std::ssize(lines.log_orders());
  const Value one = g.scalar(1.0F);
  const Value zero = g.scalar(0.0F);
  const Value sums = g("ReduceSum", {g.reshape(g("Abs", {layer.x}), {0, sensors, bands, -1}), g.list({2})});
  const Value levels = g("Log", {g("Add", {g.reshape(sums, {0, sensors, -1}), g.scalar(Lines::least)})});
  const Index reach = std::min(lines.floor_reach(), layer.input.length - 1);
  const Value floor =
      g("AveragePool", {levels},
        {{"kernel_shape", OnnxGraph::Integers{2 * reach + 1}}, {"pads", OnnxGraph::Integers{reach, reach}}});
  OnnxGraph::Integers places;
  for (Index i = 0; i < 3 * candidates; ++i) places.push_back(lines.bin_of(i / 3, 1 + i % 3));
  const Value harmonics =
      g("Gather", {g("Softplus", {g("Sub", {levels, floor})}), g.constant({1, candidates, 3}, places)}, {{"axis", 2}});
  const Value scores = g.reshape(g.reduce("Mean", harmonics), {0, sensors, 1, -1});
  const Value best = g.reduce("Max", scores);

  std::vector<Value> centres;
  for (std::size_t cell = 0; cell < to_size(layer.entry->output.size() / sensors); ++cell) {
    const Value centre =
        layer.setting<double>("bpfo")
            ? g("Log",
                {g("Mul", {layer.facts.at(Lines::fact_names.at(cell)), g.scalar(Lines::impacts_a_cycle.at(cell))})})
            : g.scalar(lines.log_order_of(static_cast<Index>(cell)));
    centres.push_back(g.reshape(centre, {-1, 1, 1, 1}));
  }
  const Value offsets =
      g("Div", {g("Sub", {g.constant({candidates}, lines.log_orders()), g("Concat", centres, {{"axis", 2}})}),
                g.scalar(static_cast<float>(Lines::reach))});
  const Value share = g("Div", {scores, best});
  const Value roots = g("Mul", {g("Mul", {share, g.square(share)}), g("Relu", {g("Sub", {one, g.square(offsets)})})});
  return g("Mul",
           {g("Clip", {g("Sub", {best, g.scalar(Lines::absent)}), zero, one}), g.square(g.reduce("Max", roots))});
}

inline Value weigh_views(OnnxGraph& g, const OnnxLayer& layer) {
  using Views = WeighViews<float>;
  const WeighViewsOptions& options = dynamic_cast<const Views&>(*layer.entry->layer).options();
  const Index classes = layer.entry->output.size() - 3;
  const Value x = g("Flatten", {layer.x});
  const auto over = [&](const Value& value, auto unit) {
    return g("Div", {value, g.scalar(static_cast<float>(unit))});
  };
  const auto measure = [&](Index which) { return g.slice(x, 2 * classes + which, 2 * classes + which + 1); };
  const Value one = g.scalar(1.0F);
  const Value ratio = over(g("Min", {measure(Views::clean_distance), measure(Views::noisy_distance)}), options.fading);
  const Value spectrum = g("Div", {g("Mul", {g.slice(x, 0, classes), g.scalar(Views::spectrum_gain)}),
                                   g("Add", {one, g.square(g.square(ratio))})});
  const Value envelope = g("Mul", {g.slice(x, classes, 2 * classes), g.scalar(Views::envelope_gain)});
  const Value total = g("Add", {spectrum, envelope});
  const Value best = g("Hardmax", {total});  // 1 for that class, and 0 for the others.
  const auto but_best = [&](const Value& scores) { return g("Sub", {scores, g("Mul", {best, g.scalar(1e9F)})}); };
  const Value lead = g("Sub", {best, g("Hardmax", {but_best(total)})});

  const auto margin_in = [&](const Value& scores) {
    return g("Sub", {g.sum(g("Mul", {best, scores})), g.reduce("Max", but_best(scores))});
  };
  const Value distant = g.square(over(measure(Views::clean_distance), options.familiar));
  Value novelty = distant;
  if (!options.confirms.empty()) {
    const Value mask = g.constant({classes}, [&] {
      std::vector<float> ones(options.confirms.size());
      std::ranges::transform(options.confirms, ones.begin(), [](char digit) { return digit == '1' ? 1.0F : 0.0F; });
      return ones;
    }());
    const auto support = [&](float enough, const Value& ahead, const Value& margin) {
      return g("Mul", {g.sum(g("Mul", {ahead, mask})),
                       g("Min", {over(measure(Views::presence), enough),
                                 over(measure(Views::impulsiveness), Views::least_impulsiveness), margin})});
    };
    const Value margin = over(margin_in(envelope), Views::envelope_gain * Views::least_margin);
    const Value inverse =
        g("Div",
          {one, g("Max", {support(Views::confirming_presence, best, margin), g.scalar(Views::least_confirmation)})});
    novelty = g("Max", {g("Min", {novelty, inverse}), support(Views::contradicting_presence,
                                                              g("Hardmax", {but_best(envelope)}), g("Neg", {margin}))});
  }
  const Value disputed =
      g("Min", {g("Sub", {g.scalar(2.0F), distant}), over(margin_in(g.slice(x, 0, classes)), -Views::disputed_margin)});
  novelty = g("Max", {novelty, disputed, g.square(over(measure(Views::lines_distance), Views::familiar_lines))});
  const Value ramp = g("Mul", {g("Sub", {novelty, g.scalar(Views::tempered_from)}), g.scalar(Views::temper_slope)});
  const Value temper = g("Clip", {g("Add", {one, ramp}), g.scalar(Views::least_temper), one});
  return g("Concat",
           {g("Mul", {temper, total}), novelty, g.sum(g("Mul", {lead, spectrum})), g.sum(g("Mul", {lead, envelope}))},
           {{"axis", 1}});
}

inline OnnxRules onnx_rules() {
  return {{"fault_lines", fault_lines},       {"gate", gate},
          {"impulsiveness", impulsiveness},   {"nearest", nearest},
          {"order_spectrum", order_spectrum}, {"prominence", prominence},
          {"spectral_shape", spectral_shape}, {"vote", vote},
          {"weigh_views", weigh_views}};
}

}  // namespace rkhsnet::detail::rkhs_bands
