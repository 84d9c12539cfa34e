#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/train/dataset.hpp"

namespace rkhsnet {

/// Up to `count` examples at random, ordered so that any first few are as balanced between classes as they can be.
template <Real T>
std::vector<Index> balanced_sample(const Dataset<T>& data, Index count, std::uint64_t seed = 0) {
  std::vector<Index> order = data.indices();
  Random(seed).shuffle(order);
  std::map<int, Index> seen;
  std::vector<Index> turn(order.size());
  for (const Index index : order) turn[to_size(index)] = seen[data.label(index)]++;
  std::ranges::stable_sort(order, {}, [&](Index index) { return turn[to_size(index)]; });
  order.resize(std::min(order.size(), to_size(count)));
  return order;
}

/// Gives the parameters that await data their values, from a balanced sample of the training examples.
template <Real T>
void calibrate(Sequential<T>& network, const Dataset<T>& train, std::uint64_t seed = 0, Index threads = 1) {
  if (!network.awaits_data()) return;
  const Parameters<T>& parameters = network.parameters();
  Index count = std::clamp<Index>((Index{1} << 22) / network.input_shape().size(), 64, 2048);
  for (const ParameterId id : parameters.ids()) count = std::max(count, parameters[id].least_examples);
  MiniBatch<T> sample;
  train.load(balanced_sample(train, count, seed), sample);
  network.calibrate(sample.inputs, sample.facts, {.first = train.depth()}, threads);
}

/// A data set after a network's first `depth` layers, in inference mode. Training on it runs only the later layers.
template <Real T>
TensorDataset<T> features(const Sequential<T>& network, const Dataset<T>& data, std::size_t depth, Index threads = 1) {
  MiniBatch<T> all;
  MiniBatch<T> batch;
  Workspace<T> workspace(0, threads);
  const auto store = [&](const Tensor<T>& part, Index first, Tensor<T>& whole) {
    if (part.batch() == 0) return;
    whole.resize(data.size(), part.shape());
    std::ranges::copy(part.values(), &whole(first, 0));
  };
  for_each_batch(data.indices(), 64, [&](std::span<const Index> indices) {
    data.load(indices, batch);
    store(network.forward(batch.inputs, workspace, Mode::inference, batch.facts, {data.depth(), depth}),
          indices.front(), all.inputs);
    store(batch.targets, indices.front(), all.targets);
    all.labels.insert(all.labels.end(), batch.labels.begin(), batch.labels.end());
    all.facts.resize(batch.facts.size());
    for (std::size_t i = 0; i < batch.facts.size(); ++i) {
      all.facts[i].name = batch.facts[i].name;
      all.facts[i].values.insert(all.facts[i].values.end(), batch.facts[i].values.begin(), batch.facts[i].values.end());
    }
  });
  return {std::move(all), depth};
}

/// The output of the layer with this name, such as "sigmoid_3", for every example.
template <Real T>
Tensor<T> layer_output(const Sequential<T>& network, const Dataset<T>& data, std::string_view name) {
  return features(network, data, network.position(name) + 1).inputs();
}

/// A data set that is moved through a network's layers as they become final. It copies nothing until it has to.
template <Real T>
class StagedData {
 public:
  StagedData(const Dataset<T>& data, Index threads) : source_(&data), threads_(threads) {}

  const Dataset<T>& at(const Sequential<T>& network, std::size_t depth) {
    if (depth > current().depth()) {
      staged_ = features(network, current(), depth, threads_);
      source_ = nullptr;
    }
    return current();
  }

 private:
  [[nodiscard]] const Dataset<T>& current() const { return source_ ? *source_ : staged_; }

  const Dataset<T>* source_;
  Index threads_;
  TensorDataset<T> staged_;
};

}  // namespace rkhsnet
