// The C++ peer: the training steps of `cnn` and `kae` in mlpack. It takes a name and a number of seconds, and prints
// the mean time of a step. The layers are those of rkhsnet's networks, with mlpack's own starting weights.

#include <chrono>
#include <iostream>
#include <mlpack.hpp>
#include <string_view>

namespace {

using Matrix = arma::fmat;
using Network = mlpack::FFN<mlpack::NegativeLogLikelihoodType<Matrix>, mlpack::RandomInitialization, Matrix>;

constexpr std::size_t batch = 64;

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const bool dense = std::string_view(argv[1]) == "kae";
  const std::size_t length = dense ? 1200 : 500;
  const std::size_t classes = dense ? 10 : 6;
  Network network({}, mlpack::RandomInitialization(-0.05, 0.05));
  if (dense) {
    for (const std::size_t units : {800, 100, 20}) {
      network.Add<mlpack::Linear<Matrix>>(units);
      network.Add<mlpack::Sigmoid<Matrix>>();
    }
  } else {
    network.InputDimensions() = {length, 1, 1};
    for (const std::size_t filters : {6, 12}) {
      network.Add<mlpack::Convolution<Matrix>>(filters, 4, 1, 1, 1, std::tuple<std::size_t, std::size_t>(1, 2),
                                               std::tuple<std::size_t, std::size_t>(0, 0));
      network.Add<mlpack::MaxPooling<Matrix>>(15, 1, 15, 1);
      network.Add<mlpack::ReLU<Matrix>>();
    }
  }
  network.Add<mlpack::Linear<Matrix>>(classes);
  network.Add<mlpack::LogSoftMax<Matrix>>();

  constexpr std::size_t steps = 20;
  const Matrix inputs(length, steps * batch, arma::fill::randn);
  const auto labels = arma::randi<Matrix>(1, steps * batch, arma::distr_param(0, static_cast<int>(classes) - 1));
  ens::Adam adam(1e-3, batch, 0.9, 0.999, 1e-8, steps * batch, -1, /*shuffle=*/false, /*resetPolicy=*/false);
  network.Train(inputs, labels, adam);
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  double done = 0;
  for (; seconds() < std::stod(argv[2]); done += steps) network.Train(inputs, labels, adam);
  std::cout << seconds() / done << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
