// What a user's project does: it trains a network with nothing but the headers.

#include <rkhsnet/layers/dense.hpp>
#include <rkhsnet/optim/adam.hpp>
#include <rkhsnet/train/fit.hpp>

int main() try {
  rkhsnet::Sequential<float> network({1, 1});
  network.add<rkhsnet::Dense>({.units = 2});
  const rkhsnet::TensorDataset<float> data({2, {1, 1}, std::array{-1.0F, 1.0F}}, std::vector{0, 1});
  return fit(network, rkhsnet::Adam<float>({.learning_rate = 0.1}), data, data).best().train.loss < 0.05 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
