#pragma once

// How the heads of rkhs-bands are taken from examples. docs/bands.md has the reasons.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/models/rkhs_bands/heads.hpp"

namespace rkhsnet::detail::rkhs_bands {

/// Weighs each feature by how well it tells the classes apart, and each kind of feature to a fixed share of the whole.
template <Real T>
void fit_metric(Heads<T>& heads, const Examples<T>& examples, const Members& members, const Layout& layout,
                double turn) {
  const Columns<T> x = examples.part(layout.spectrum());
  const auto count = static_cast<T>(x.cols());
  const auto classes = static_cast<T>(members.size());
  using Array = Eigen::ArrayX<T>;
  const auto mean_of = [&](const std::vector<Index>& places) {
    Array sum = Array::Zero(x.rows());
    for (const Index i : places) sum += x.col(i).array();
    return Array(sum / static_cast<T>(std::max<std::size_t>(places.size(), 1)));
  };
  heads.mean = Array::Zero(x.rows());
  for (const std::vector<Index>& places : members) heads.mean += mean_of(places) / classes;
  // The floor keeps a feature that hardly varies from being magnified.
  Array within = Array::Constant(x.rows(), static_cast<T>(1e-4));
  Array between = Array::Zero(x.rows());
  for (const std::vector<Index>& places : members) {
    const Array centre = mean_of(places);
    between += (centre - heads.mean).square() / classes;
    for (const Index i : places) within += (x.col(i).array() - centre).square() / count;
  }
  const Array fisher_ratio =
      (between / within - 2 * classes / count).max(static_cast<T>(1e-4));  // Less what chance gives.
  // The weight levels off, or a few lines that one load happens to show would decide alone.
  const Array weights = fisher_ratio / (fisher_ratio + static_cast<T>(0.2));
  Array variance = Array::Zero(x.rows());
  const auto of = [&](auto& values, SliceOptions kind) {
    return values.segment(kind.start - layout.band_shapes.start, kind.count);
  };
  const auto give = [&](SliceOptions kind, T share, const Array& by) {
    of(variance, kind) += share * of(by, kind) / of(by, kind).sum();
  };
  give(layout.band_shapes, 1, weights);
  // Lines that tell no more than the bands are only the resonances again, which an axis of orders puts in other bins at
  // each speed.
  const T beyond_bands = of(fisher_ratio, layout.line_shapes).sum() / of(fisher_ratio, layout.band_shapes).sum() - 1;
  give(layout.line_shapes, std::clamp(3 * beyond_bands, static_cast<T>(0.2), static_cast<T>(1.5)), weights);
  give(layout.modulation, static_cast<T>(0.4), weights);
  // The level, and the shaft's first three harmonics, are too few to hold their own among the rest. But they may tell
  // nothing, as the level does under window scaling, and must then not count.
  const auto telling = [&](SliceOptions kind) { return std::min(of(fisher_ratio, kind).maxCoeff(), T{1}); };
  give(layout.levels, 2 * telling(layout.levels), weights);
  const auto low_bins =
      static_cast<Index>(std::clamp(3.5 * turn / usable_band, 0.0, 1.0) * static_cast<double>(layout.bins));
  for (Index c = 0; low_bins > 0 && c < layout.levels.count; ++c) {
    const SliceOptions harmonics{layout.line_shapes.start + c * layout.bins, low_bins};
    give(harmonics, static_cast<T>(0.7) * telling(harmonics) / static_cast<T>(layout.levels.count), fisher_ratio);
  }
  heads.scale = (variance / (within + between)).sqrt();
  heads.spectrum.sigma = std::sqrt(static_cast<double>(variance.sum()) / 2);
}

/// How far a spectrum may lie from the nearest one of training. That is as far as a recording lies from the others of
/// its class, within bounds, and always beyond the scatter from window to window.
template <Real T>
void fit_distances(Heads<T>& heads, const Examples<T>& examples, const std::vector<Index>& known, Recordings rows,
                   Index window, const Layout& layout, Index threads) {
  const auto levels = [&](Index i) { return examples.features.col(i).data() + layout.band_levels.start; };
  const std::vector<Index> sample = examples.first(false, 512);
  std::vector<double> scatter(sample.size());
  std::vector<double> recordings(sample.size());
  parallel_for(std::ssize(sample), threads, [&](Index job) {
    const Index i = sample[to_size(job)];
    const auto& own = examples.origins[to_size(i)];
    double nearest = HUGE_VAL;
    double nearest_other = HUGE_VAL;
    for (const Index j : known) {
      const auto& other = examples.origins[to_size(j)];
      if (own.row == other.row && std::abs(own.start - other.start) < window) continue;
      const double distance = fourth_power_distance(levels(i), levels(j), layout.band_levels.count);
      nearest = std::min(nearest, distance);
      if (distance < nearest_other && examples.labels[to_size(i)] == examples.labels[to_size(j)] &&
          rows[own.row].source != rows[other.row].source)
        nearest_other = distance;
    }
    scatter[to_size(job)] = nearest;
    recordings[to_size(job)] = nearest_other;
  });
  const auto quantile = [](std::vector<double> distances, std::size_t percent) {
    std::erase(distances, HUGE_VAL);
    std::ranges::sort(distances);
    return distances.empty() ? 0 : std::pow(distances[distances.size() * percent / 100], 0.25);
  };
  // In natural logarithms of power: 2.4 dB in each band of one channel, and 4.3 dB in those of all.
  const double least = 0.55 * std::pow(static_cast<double>(layout.bands), 0.25);
  const double most = std::pow(static_cast<double>(layout.band_levels.count), 0.25);
  heads.weighing.familiar =
      std::max(std::clamp(1.1 * quantile(recordings, 90), least, most), 1.2 * quantile(scatter, 97));
  heads.weighing.fading = std::max(heads.weighing.familiar, most);
}

/// For each class, "1" if a quarter of its windows have clear lines of impacts. Empty unless such lines settle the
/// class. They do not where classes share a fault frequency, as two sizes of one fault do, and a line then cannot rule
/// out a third such class.
template <Real T>
std::string confirmed_classes(const KernelHead<T>& envelope, const Examples<T>& examples, const Layout& layout) {
  const Columns<T> lines = examples.part(layout.fault_lines);
  const Columns<T> scores = envelope.scores(lines, 1);
  std::vector<double> windows(to_size(scores.rows()));
  std::vector<double> settled = windows;
  double clear = 0;
  for (const Index i : examples.first(false)) {
    const int label = examples.labels[to_size(i)];
    ++windows[to_size(label)];
    if (lines.col(i).maxCoeff() < WeighViews<T>::confirming_presence ||
        examples.features(layout.impulsiveness.start, i) < WeighViews<T>::least_impulsiveness)
      continue;
    Eigen::ArrayX<T> others = scores.col(i);
    const T own = std::exchange(others[label], T{-1});
    ++clear;
    settled[to_size(label)] += own - others.maxCoeff() >= WeighViews<T>::least_margin ? 1 : 0;
  }
  std::string digits;
  for (std::size_t label = 0; label < windows.size(); ++label)
    digits += 4 * settled[label] >= windows[label] ? '1' : '0';
  return std::accumulate(settled.begin(), settled.end(), 0.0) > 0.75 * clear ? digits : "";
}

/// Adds what the examples teach to some heads, or starts from none.
template <Real T>
Heads<T> learn(Heads<T> heads, const Examples<T>& examples, const TrainingRun<T>& run) {
  const Classifier<T>& model = run.classifier;
  const Index threads = run.fitting.threads;
  const Layout layout(model.network.input_shape(), examples.features.rows());
  const Members members = members_of(examples.labels, std::ssize(model.labels));
  const std::vector<Index> clean =
      examples.first(false, std::clamp<Index>((1 << 18) / layout.band_levels.count, 256, 1024));
  if (!run.further) {
    fit_metric(heads, examples, members, layout, turns_a_sample(model.rate, model.rpm));
    fit_distances(heads, examples, clean, run.rows, model.window(), layout, threads);
    heads.envelope.sigma = model.network.template find<FaultLines>()->facts().empty() ? 1.5 : 1;
  }
  const auto learns = [&](std::size_t weights) {
    return model.network.parameters()[head_parameters_of(model.network)[weights]].trainable();
  };
  if (learns(spectrum_weights))
    heads.spectrum.learn(heads.standardised(examples.part(layout.spectrum())), members, 400, 1, threads);
  const Columns<T> lines = examples.part(layout.fault_lines);
  // So strong a ridge leaves it a smooth function of where the lines lie, which cannot learn single recordings.
  if (learns(envelope_weights))
    heads.envelope.learn(lines, members, 64, 0.03 * static_cast<double>(lines.cols()), threads);
  if (model.rpm && !run.further) heads.weighing.confirms = confirmed_classes(heads.envelope, examples, layout);

  std::vector<Index> noisy = examples.first(true, 512);
  if (noisy.empty()) noisy = {clean.front()};
  const Columns<T> levels = examples.part(layout.band_levels);
  heads.known = {side_by_side(heads.known[0], columns_of(levels, clean)),
                 side_by_side(heads.known[1], columns_of(levels, noisy)),
                 side_by_side(heads.known[2], columns_of(lines, clean))};
  return heads;
}

}  // namespace rkhsnet::detail::rkhs_bands
