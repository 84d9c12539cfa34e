#pragma once

// The features of the windows that rkhs-bands learns from.

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/windows.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/kernel_head.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/network.hpp"

namespace rkhsnet::detail::rkhs_bands {

/// In random order, and with any first few as balanced between classes as they can be.
template <Real T>
struct Examples {
  /// Where a window is from.
  struct Origin {
    std::size_t row = 0;
    Index start = 0;
    bool noisy = false;
  };

  Columns<T> features{};
  std::vector<int> labels{};
  std::vector<Origin> origins{};

  [[nodiscard]] Columns<T> part(SliceOptions kind) const { return features.middleRows(kind.start, kind.count); }

  /// The places of the first `most` that have had noise added, or that have not.
  [[nodiscard]] std::vector<Index> first(bool noisy, Index most = PTRDIFF_MAX) const {
    std::vector<Index> places;
    for (Index i = 0; i < features.cols() && std::ssize(places) < most; ++i) {
      if (origins[to_size(i)].noisy == noisy) places.push_back(i);
    }
    return places;
  }

  [[nodiscard]] Examples mixed_with(const Examples& other, Random random) const {
    std::vector<Index> order(labels.size() + other.labels.size());
    std::iota(order.begin(), order.end(), Index{0});
    random.shuffle(order);
    const auto owner = [&](Index i) {
      return i < features.cols() ? std::pair(this, to_size(i)) : std::pair(&other, to_size(i - features.cols()));
    };
    std::map<int, Index> seen;
    std::vector<Index> turns(order.size());
    for (const Index i : order) turns[to_size(i)] = seen[owner(i).first->labels[owner(i).second]]++;
    std::ranges::stable_sort(order, {}, [&](Index i) { return turns[to_size(i)]; });
    Examples both{Columns<T>(features.rows(), std::ssize(order))};
    for (const Index i : order) {
      const auto [from, place] = owner(i);
      both.features.col(std::ssize(both.labels)) = from->features.col(static_cast<Index>(place));
      both.labels.push_back(from->labels[place]);
      both.origins.push_back(from->origins[place]);
    }
    return both;
  }
};

/// Runs the first `depth` layers on up to `most` windows. If the network starts by adding noise, it also runs them on
/// a third of the windows with that noise.
template <Real T>
Examples<T> examples_of(const Sequential<T>& network, std::size_t depth, const WindowDataset<T>& windows, Index most,
                        const FitOptions& options) {
  std::vector<Index> chosen = balanced_sample(windows, most, options.seed);
  const Index clean = std::ssize(chosen);
  for (Index i = 0; network.layer(0).layer->training_only() && i < divide_up(clean, 3); ++i)
    chosen.push_back(chosen[to_size(i)]);
  // Neighbours have one speed, and can share their work.
  std::sort(chosen.begin(), chosen.begin() + clean);
  std::sort(chosen.begin() + clean, chosen.end());

  Examples<T> found{Columns<T>(network.layer(depth - 1).output.size(), std::ssize(chosen))};
  std::vector<std::pair<Index, Index>> batches;
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    const auto& window = windows.window(chosen[to_size(i)]);
    found.labels.push_back(window.label);
    found.origins.push_back({window.row, window.start, i >= clean});
    if (i == 0 || i == clean || batches.back().second == windows_at_once(network.input_shape()))
      batches.emplace_back(i, 0);
    ++batches.back().second;
  }
  const Index shares = std::min(options.threads, std::ssize(batches));
  parallel_for(shares, shares, [&](Index share) {
    Workspace<T> workspace;
    MiniBatch<T> batch;
    for (Index job = share; job < std::ssize(batches); job += shares) {
      const auto [first, count] = batches[to_size(job)];
      windows.load(std::span(chosen).subspan(to_size(first), to_size(count)), batch);
      workspace.random() = Random(options.seed).fork(to_size(job));
      const Tensor<T>& output =
          network.forward(batch.inputs, workspace, first < clean ? Mode::inference : Mode::training, batch.facts,
                          {.first = first < clean ? depth - 1 : 0, .last = depth});
      require(all_finite(output.data(), output.size()), "a window's features are not finite");
      std::copy_n(output.data(), output.size(), found.features.col(first).data());
    }
  });
  return found.mixed_with({}, Random(options.seed));
}

}  // namespace rkhsnet::detail::rkhs_bands
