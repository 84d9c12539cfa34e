#pragma once

#include <algorithm>
#include <complex>
#include <vector>

#include "rkhsnet/diagnosis/data/band_levels.hpp"
#include "rkhsnet/signal/bands.hpp"
#include "rkhsnet/train/features.hpp"

namespace rkhsnet {
namespace detail {

/// Adds one channel's weights. A network may respond to a resonance's skirts alone, so a weight spreads uphill to the
/// peak.
inline void add_evidence(std::span<const double> excess, std::span<const double> saliency, std::vector<double>& total) {
  constexpr double least_excess = 0.1;  // 0.4 dB, so that the noise floor marks no class.
  std::vector<double> weights(total.size());
  for (std::size_t b = 0; b < weights.size(); ++b)
    weights[b] = std::max(excess[b] - least_excess, 0.0) * std::max(saliency[b], 0.0);
  const auto climb = [&](std::size_t from, std::size_t to) {
    if (excess[to] > excess[from]) weights[to] = std::max(weights[to], weights[from]);
  };
  for (std::size_t b = 1; b < weights.size(); ++b) climb(b - 1, b);
  for (std::size_t b = weights.size() - 1; b > 0; --b) climb(b, b - 1);
  as_array(std::span(total)) += as_array(std::span(weights));
}

/// The runs of bands with at least a quarter of the highest weight: the heaviest three, in that order.
inline std::vector<Band> heaviest_runs(const std::vector<double>& weights) {
  const double least = std::ranges::max(weights) / 4;
  const double width = usable_band / static_cast<double>(weights.size());
  std::vector<std::pair<double, Band>> runs;
  for (std::size_t b = 0; b < weights.size() && least > 0; ++b) {
    if (weights[b] < least) continue;
    if (b == 0 || weights[b - 1] < least) runs.emplace_back(0, Band{static_cast<double>(b) * width});
    runs.back().first += weights[b];
    runs.back().second.high = static_cast<double>(b + 1) * width;
  }
  std::ranges::stable_sort(runs, {}, [](const auto& run) { return -run.first; });
  std::vector<Band> bands(std::min<std::size_t>(runs.size(), 3));
  for (std::size_t i = 0; i < bands.size(); ++i) bands[i] = runs[i].second;
  return bands;
}

}  // namespace detail

/// For each class, its discriminative bands, strongest first. A band is one if the class has more energy there than
/// the others have, and if more of it raises the network's score for the class. Its weight is the product of the two.
template <Real T>
std::vector<std::vector<Band>> find_evidence(Sequential<T> network, const Dataset<T>& data) {
  const Shape shape = network.input_shape();
  const Index classes = network.output_shape().size();
  const std::size_t bands = to_size(std::clamp<Index>(shape.length / 8, 1, 64));
  using Table = std::vector<std::vector<double>>;  // [class][channel · band]
  Table levels(to_size(classes), std::vector<double>(to_size(shape.channels) * bands));
  Table saliencies = levels;
  std::vector<double> counts(to_size(classes));

  MiniBatch<T> batch;
  Workspace<T> workspace;
  Tensor<T> by_input;
  RealFft<> fft;
  RealFft<> of_gradient;
  std::vector<double> own(bands);
  for_each_batch(balanced_sample(data, 64 * classes), 64, [&](std::span<const Index> indices) {
    data.load(indices, batch);
    Tensor<T> by_output = network.forward(batch.inputs, workspace, Mode::inference, batch.facts);
    as_array(by_output.values()) = -1 / static_cast<T>(classes);
    for (Index i = 0; i < by_output.batch(); ++i) by_output.window(i)[to_size(batch.labels[to_size(i)])] += 1;
    network.backward(by_output, workspace, &by_input);
    for (Index i = 0; i < by_output.batch(); ++i) {
      const std::size_t label = to_size(batch.labels[to_size(i)]);
      ++counts[label];
      for (Index c = 0; c < shape.channels; ++c) {
        const auto part = [&](Table& table) { return std::span(table[label]).subspan(to_size(c) * bands, bands); };
        band_levels<T>({&batch.inputs(i, c), to_size(shape.length)}, fft, own);
        as_array(part(levels)) += as_array(std::span(own));
        const auto x = fft.transform();
        const auto g = of_gradient.transform(&by_input(i, c), shape.length, 1);
        const Index used = usable_bins(2 * (std::ssize(x) - 1));
        for (Index k = 1; k <= used; ++k)
          add_to_bands(k, used, (std::conj(x[to_size(k)]) * g[to_size(k)]).real(), part(saliencies));
      }
    }
  });

  std::vector<std::vector<Band>> evidence;
  for (std::size_t label = 0; label < counts.size(); ++label) {
    std::vector<double> excess(levels[label].size());
    for (std::size_t other = 0; other < counts.size(); ++other) {
      as_array(std::span(excess)) += (as_array(std::span(levels[label])) / std::max(counts[label], 1.0) -
                                      as_array(std::span(levels[other])) / std::max(counts[other], 1.0)) /
                                     static_cast<double>(classes - 1);
    }
    std::vector<double> weights(bands);
    for (std::size_t first = 0; first < excess.size(); first += bands)
      detail::add_evidence(std::span(excess).subspan(first, bands), std::span(saliencies[label]).subspan(first, bands),
                           weights);
    evidence.push_back(detail::heaviest_runs(weights));
  }
  return evidence;
}

}  // namespace rkhsnet
