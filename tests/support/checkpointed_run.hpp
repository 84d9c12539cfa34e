#pragma once

#include <rkhsnet/layers/dense.hpp>
#include <rkhsnet/layers/dropout.hpp>
#include <rkhsnet/layers/tanh.hpp>
#include <rkhsnet/optim/adam.hpp>
#include <rkhsnet/serialize/checkpoint.hpp>

namespace rkhsnet::test {

/// A small regression of six epochs that stops after `last`, and how many epochs this call ran. The fixtures hold one
/// that stopped after three, so it must never change.
inline std::pair<Sequential<float>, Index> checkpointed_run(const std::filesystem::path& path, Index last) {
  Tensor<float> x(64, {2, 1});
  Tensor<float> y(64, {1, 1});
  for (Index i = 0; i < x.batch(); ++i) {
    x(i, 0) = static_cast<float>(i % 8) / 8;
    x(i, 1) = static_cast<float>(i) / 64;
    y(i, 0) = x(i, 0) * x(i, 1);
  }
  const TensorDataset<float> data(x, y);
  Sequential<float> network({2, 1});
  network.add<Dense>({.units = 8}).add<Tanh>().add<Dropout>({.rate = 0.25}).add<Dense>({.units = 1});
  Index epochs = 0;
  const auto go_on = [&](const Epoch& epoch) {
    ++epochs;
    return epoch.number < last;
  };
  fit_with_checkpoint(path, network, Adam<float>({.learning_rate = 0.01}), data, data,
                      {.epochs = 6, .batch = 16, .on_epoch = go_on});
  return {network, epochs};
}

}  // namespace rkhsnet::test
