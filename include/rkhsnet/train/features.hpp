#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/train/dataset.hpp"

namespace rkhsnet {

/// Up to `count` examples at random, ordered so that any first few are as balanced between classes as they can be.
template <Real T>
std::vector<Index> balanced_sample(const Dataset<T>& data, Index count, std::uint64_t seed = 0) {
  std::vector<Index> order = data.indices();
  Random(seed).shuffle(order);
  // A stable counting sort by each example's turn: how many of its class come before it.
  std::vector<Index> seen;
  std::vector<Index> turns(order.size());
  std::vector<Index> starts(order.size() + 1);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const int label = data.label(order[i]);
    require(label >= 0 && label < limits::values, "labels count from 0, but one is ", label);
    if (label >= std::ssize(seen)) seen.resize(to_size(label) + 1);
    turns[i] = seen[to_size(label)]++;
    ++starts[to_size(turns[i]) + 1];
  }
  for (std::size_t turn = 1; turn < starts.size(); ++turn) starts[turn] += starts[turn - 1];
  std::vector<Index> sample(std::min(order.size(), to_size(count)));
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (const Index position = starts[to_size(turns[i])]++; position < count) sample[to_size(position)] = order[i];
  }
  return sample;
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
    std::copy_n(part.data(), part.size(), &whole(first, 0));
  };
  const auto store_values = [&](const auto& part, Index first, auto& whole) {
    if (part.empty()) return;
    whole.resize(to_size(data.size()));
    std::copy_n(part.data(), part.size(), whole.data() + first);
  };
  for_each_batch(data.indices(), 64, [&](std::span<const Index> indices) {
    data.load(indices, batch);
    store(network.forward(batch.inputs, workspace, Mode::inference, batch.facts, {data.depth(), depth}),
          indices.front(), all.inputs);
    store(batch.targets, indices.front(), all.targets);
    store_values(batch.labels, indices.front(), all.labels);
    all.facts.resize(batch.facts.size());
    for (std::size_t i = 0; i < batch.facts.size(); ++i) {
      all.facts[i].name = batch.facts[i].name;
      store_values(batch.facts[i].values, indices.front(), all.facts[i].values);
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
  StagedData(const Dataset<T>& data, Index threads) : current_(&data), threads_(threads) {}

  const Dataset<T>& at(const Sequential<T>& network, std::size_t depth) {
    if (depth > current_->depth()) {
      staged_ = std::make_unique<const TensorDataset<T>>(features(network, *current_, depth, threads_));
      current_ = staged_.get();
    }
    return *current_;
  }

 private:
  const Dataset<T>* current_;
  Index threads_;
  std::unique_ptr<const TensorDataset<T>> staged_;
};

}  // namespace rkhsnet
