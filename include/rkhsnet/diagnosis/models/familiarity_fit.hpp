#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "rkhsnet/deploy/familiarity.hpp"
#include "rkhsnet/train/features.hpp"

namespace rkhsnet {
namespace detail {

/// The levels of some windows, by class.
using LevelSample = std::map<int, std::vector<std::vector<double>>>;

template <Real T>
LevelSample with_levels(LevelSample sample, const Familiarity& familiarity, const Dataset<T>& data) {
  MiniBatch<T> batch;
  Familiarity::Scratch scratch;
  for_each_batch(balanced_sample(data, 6000), 64, [&](std::span<const Index> indices) {
    data.load(indices, batch);
    for (Index i = 0; i < batch.inputs.batch(); ++i)
      sample[batch.labels[to_size(i)]].push_back(familiarity.levels(batch.inputs, i, scratch));
  });
  return sample;
}

inline std::vector<double> mean_of(const std::vector<std::vector<double>>& windows) {
  std::vector<double> mean(windows.front().size());
  for (const std::vector<double>& levels : windows)
    as_array(std::span(mean)) += as_array(std::span(levels)) / static_cast<double>(windows.size());
  return mean;
}

/// The inverse of a covariance's Cholesky factor, by Gram and Schmidt's process on its rows.
inline std::vector<double> whitening_of(const std::vector<double>& covariance, std::size_t size) {
  std::vector<double> rows(size * size);
  const auto row = [&](const std::vector<double>& matrix, std::size_t i) {
    return as_array(std::span(matrix).subspan(i * size, size));
  };
  for (std::size_t i = 0; i < size; ++i) {
    auto own = as_array(std::span(rows).subspan(i * size, size));
    double variance = covariance[i * size + i];
    rows[i * size + i] = 1;
    for (std::size_t j = 0; j < i; ++j) {
      const double shared = (row(rows, j) * row(covariance, i)).sum();
      own -= shared * row(rows, j);
      variance -= shared * shared;
    }
    own /= std::sqrt(variance);
  }
  return rows;
}

inline Familiarity with_whitening(Familiarity familiarity, const LevelSample& sample) {
  const std::size_t size = sample.begin()->second.front().size();
  std::vector<double> covariance(size * size);
  double total = 0;
  for (const auto& [label, windows] : sample) {
    const std::vector<double> mean = mean_of(windows);
    for (const std::vector<double>& levels : windows) {
      const Eigen::ArrayXd rest = as_array(std::span(levels)) - as_array(std::span(mean));
      for (std::size_t j = 0; j < size; ++j)
        as_array(std::span(covariance).subspan(j * size, size)) += rest * rest[static_cast<Index>(j)];
      ++total;
    }
  }
  as_array(std::span(covariance)) /= total;
  // Shrunk towards its diagonal, and the more so the fewer windows there are.
  for (std::size_t j = 0; j < size; ++j)
    covariance[j * size + j] = covariance[j * size + j] * (1.1 + static_cast<double>(size) / total) + 1e-4;
  for (const double value : whitening_of(covariance, size)) familiarity.whitening.push_back(static_cast<float>(value));
  return familiarity;
}

inline Familiarity with_centres(Familiarity familiarity, const LevelSample& sample) {
  for (const auto& [label, windows] : sample) {
    const std::vector<double> mean = mean_of(windows);
    for (std::size_t j = 0; j < mean.size(); ++j)
      familiarity.centres.push_back(static_cast<float>(familiarity.whitened(mean, j)));
  }
  return familiarity;
}

/// The distance within which 99% of the windows lie, or 1 if that is more.
inline double usual_distance(const Familiarity& familiarity, const LevelSample& sample) {
  std::vector<double> distances;
  Familiarity::Scratch scratch;
  for (const auto& [label, windows] : sample) {
    for (const std::vector<double>& levels : windows) distances.push_back(familiarity.distance(levels, scratch));
  }
  std::ranges::sort(distances);
  return std::max(distances[distances.size() * 99 / 100], 1.0);
}

}  // namespace detail

/// Describes the classes by both sets. The threshold comes from how far the validation windows lie from the training
/// set's centres, or without any from that set itself.
template <Real T>
Familiarity fit_familiarity(const Dataset<T>& train, const Dataset<T>& validation, Shape window) {
  const Familiarity blank{.bands = std::clamp<Index>(std::min(window.length / 8, 512 / window.channels), 1, 64)};
  const detail::LevelSample trained = detail::with_levels({}, blank, train);
  const detail::LevelSample held_out = validation.size() > 0 ? detail::with_levels({}, blank, validation) : trained;
  const detail::LevelSample both = detail::with_levels(trained, blank, validation);
  const auto distance = [&](const detail::LevelSample& sample) {
    return detail::usual_distance(detail::with_centres(detail::with_whitening(blank, sample), trained), held_out);
  };
  // The training set's covariance knows less than the final one, and the final one has seen the validation set. So the
  // first distance is too long for the next recording, and the second too short.
  constexpr double margin = 1.2;
  Familiarity familiarity = detail::with_centres(detail::with_whitening(blank, both), both);
  familiarity.threshold = margin * std::sqrt(distance(trained) * distance(both));
  return familiarity;
}

}  // namespace rkhsnet
