#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/holdout.hpp"
#include "rkhsnet/diagnosis/data/machine_facts.hpp"
#include "rkhsnet/diagnosis/data/scaling.hpp"
#include "rkhsnet/train/dataset.hpp"

namespace rkhsnet {

namespace detail {

/// The level of one channel over several segments, by Chan's rule for pooling variances.
inline Level pooled_level(Recordings rows, const Segments& segments, Index channel) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const Segment& segment : segments) {
    const Level level =
        level_of(rows[segment.row].samples(channel).subspan(to_size(segment.start), to_size(segment.length())));
    const auto added = static_cast<double>(segment.length());
    const double shift = level.mean - mean;
    squares += added * level.deviation * level.deviation + shift * shift * count * added / (count + added);
    count += added;
    mean += shift * (added / count);
  }
  return {mean, std::sqrt(squares / count)};
}

}  // namespace detail

/// Widens a scaling's ranges of deviations to take in these segments' rows.
inline void add_deviations(Scaling& scaling, Recordings rows, const Segments& segments,
                           const std::vector<std::string>& labels) {
  const std::size_t channels = scaling.levels.size();
  scaling.deviations.resize(channels, {HUGE_VAL, 0});
  while (scaling.class_deviations.size() < labels.size() * channels)
    scaling.class_deviations.push_back(scaling.deviations[scaling.class_deviations.size() % channels]);
  std::map<std::size_t, Segments> by_row;
  for (const Segment& segment : segments) by_row[segment.row].push_back(segment);
  for (const auto& [row, own] : by_row) {
    const auto label = to_size(std::ranges::find(labels, rows[row].label) - labels.begin());
    for (std::size_t c = 0; c < channels; ++c) {
      const double deviation = detail::pooled_level(rows, own, static_cast<Index>(c)).deviation;
      const auto widen = [&](std::array<double, 2>& range) {
        range = {std::min(range[0], deviation), std::max(range[1], deviation)};
      };
      widen(scaling.deviations[c]);
      if (label < labels.size()) widen(scaling.class_deviations[label * channels + c]);
    }
  }
}

/// The scaling of this kind for a training set. With its labels, it knows the levels of each class.
inline Scaling fit_scaling(Scale scale, Recordings rows, const Segments& train,
                           const std::vector<std::string>& labels = {}) {
  Scaling scaling{.scale = scale};
  if (scale != Scale::dataset) return scaling;
  for (Index c = 0; c < rows.front().channels(); ++c) scaling.levels.push_back(detail::pooled_level(rows, train, c));
  add_deviations(scaling, rows, train, labels);
  return scaling;
}

/// The windows of some segments, one every `hop` samples. They are views, scaled as each batch is loaded, so overlap
/// costs no memory. Batches carry the facts that all rows have.
template <Real T>
class WindowDataset final : public Dataset<T> {
 public:
  struct Window {
    std::size_t row;
    Index start;
    int label;
  };

  /// A window's class is the place of its row's label in `labels`.
  WindowDataset(Recordings rows, const Segments& segments, const std::vector<std::string>& labels, Index window,
                Index hop, Scaling scaling)
      : rows_(rows.begin(), rows.end()), window_(window), scaling_(std::move(scaling)) {
    require(!rows.empty(), "there are no recordings");
    require_count("the window", window);
    require_count("the hop", hop);
    scaling_.validate(rows.front().channels());
    has_rpm_ = std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.rpm.has_value(); });
    has_orders_ = std::ranges::all_of(rows, [](const LabelledRecording& row) { return row.orders.has_value(); });
    for (const Segment& segment : segments) {
      const auto label = std::ranges::find(labels, rows[segment.row].label);
      require(label != labels.end(), "the label \"", rows[segment.row].label, "\" is not among the classes");
      for (Index start = segment.start; start + window <= segment.stop; start += hop) {
        windows_.push_back({segment.row, start, static_cast<int>(label - labels.begin())});
      }
    }
  }

  [[nodiscard]] Index size() const override { return std::ssize(windows_); }

  [[nodiscard]] int label(Index index) const override { return windows_.at(to_size(index)).label; }

  [[nodiscard]] const Window& window(Index index) const { return windows_.at(to_size(index)); }

  void load(std::span<const Index> indices, MiniBatch<T>& batch) const override {
    batch.inputs.resize(std::ssize(indices), {rows_.front().channels(), window_});
    batch.labels.resize(indices.size());
    prepare_facts(batch.facts, has_rpm_, has_orders_, indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const Window& window = windows_.at(to_size(indices[i]));
      const LabelledRecording& row = rows_[window.row];
      for (Index c = 0; c < row.channels(); ++c) {
        scaling_.apply(row.samples(c).subspan(to_size(window.start), to_size(window_)), c,
                       &batch.inputs(static_cast<Index>(i), c));
      }
      batch.labels[i] = window.label;
      set_facts(batch.facts, i, row.rpm, row.orders);
    }
  }

 private:
  std::vector<LabelledRecording> rows_;
  std::vector<Window> windows_;
  Index window_;
  Scaling scaling_;
  bool has_rpm_ = false;
  bool has_orders_ = false;
};

}  // namespace rkhsnet
