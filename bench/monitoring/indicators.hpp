#pragma once

// Other health indicators on the monitor's own levels. Each is fitted to some snapshots, and then scores any.

#include <functional>
#include <rkhsnet/rkhsnet.hpp>
#include <vector>

namespace rkhsnet::bench {

using Snapshots = std::vector<Eigen::ArrayXd>;
using Scorer = std::function<std::vector<double>(const Snapshots&)>;

inline Tensor<float> tensor_of(const Snapshots& snapshots) {
  Tensor<float> tensor(std::ssize(snapshots), {snapshots.front().size(), 1});
  for (Index i = 0; i < tensor.batch(); ++i) as_array(tensor.window(i)) = snapshots[to_size(i)].cast<float>();
  return tensor;
}

/// With the covariance shrunk as for a classifier's familiarity.
inline Scorer mahalanobis(const Snapshots& healthy) {
  detail::LevelSample sample;
  for (const Eigen::ArrayXd& levels : healthy) sample[0].emplace_back(levels.begin(), levels.end());
  return [familiarity = detail::with_centres(detail::with_whitening({}, sample), sample)](const Snapshots& snapshots) {
    Familiarity::Scratch scratch;
    std::vector<double> scores;
    for (const Eigen::ArrayXd& levels : snapshots)
      scores.push_back(std::sqrt(familiarity.distance({levels.data(), to_size(levels.size())}, scratch)));
    return scores;
  };
}

/// The error with which a Gaussian Gram row against all the healthy snapshots is reconstructed.
inline Scorer kernel_autoencoder(const Snapshots& healthy) {
  const Tensor<float> train = tensor_of(healthy);
  Sequential<float> gram(train.shape());
  gram.add<Standardise>().add<GramRow>({.centres = train.batch()}).add<Standardise>().calibrate(train);
  Autoencoder<float> coder(gram.output_shape(), 8, Units::real);
  coder.train(TensorDataset<float>(gram(train)), {.epochs = 300, .batch = 8});
  return [gram, coder](const Snapshots& snapshots) {
    const Tensor<float> rows = gram(tensor_of(snapshots));
    const Tensor<float> again = coder.reconstruct(rows);
    std::vector<double> scores;
    for (Index i = 0; i < rows.batch(); ++i)
      scores.push_back(std::sqrt((as_array(rows.window(i)) - as_array(again.window(i))).square().mean()));
    return scores;
  };
}

/// The root of a Gaussian RBM's free energy above its least in training, so that it grows as a distance does.
inline Scorer free_energy(const Snapshots& healthy) {
  const Tensor<float> train = tensor_of(healthy);
  Sequential<float> standardise(train.shape());
  standardise.add<Standardise>().calibrate(train);
  Rbm<float> rbm(train.shape().size(), 16, Units::real);
  train_rbm(rbm, TensorDataset<float>(standardise(train)), {.epochs = 300, .batch = 8});
  return [standardise, rbm, least = std::ranges::min(rbm.free_energy(standardise(train)))](const Snapshots& snapshots) {
    std::vector<double> scores = rbm.free_energy(standardise(tensor_of(snapshots)));
    for (double& score : scores) score = std::sqrt(std::max(score - least, 0.0));
    return scores;
  };
}

/// Scores as indices: 0 is the median of the healthy snapshots, held out a tenth at a time, and 1 lies three of their
/// deviations above it. The deviation is taken from the 84th percentile, so that running in does not blunt it.
inline std::vector<double> indices_by(Scorer (*fit)(const Snapshots&), const Snapshots& healthy,
                                      const Snapshots& later) {
  std::vector<double> held_out;
  for (std::size_t fold = 0; fold < 10; ++fold) {
    std::array<Snapshots, 2> sides;
    for (std::size_t i = 0; i < healthy.size(); ++i)
      sides.at(10 * i / healthy.size() == fold ? 1 : 0).push_back(healthy[i]);
    for (const double score : fit(sides[0])(sides[1])) held_out.push_back(score);
  }
  const double median = detail::percentile(held_out, 50);
  std::vector<double> indices = fit(healthy)(later);
  for (double& index : indices) index = (index - median) / (3 * (detail::percentile(held_out, 84) - median));
  return indices;
}

}  // namespace rkhsnet::bench
