// Builds the paper's network, and trains it to tell a healthy simulated bearing from two faulty ones.

#include <iostream>
#include <rkhsnet/rkhsnet.hpp>

using namespace rkhsnet;

namespace {

TensorDataset<float> simulated_windows(Index count, std::uint64_t seed) {
  Random random(seed);
  Tensor<float> windows(count, {.channels = 1, .length = 500});
  std::vector<int> labels;
  for (Index i = 0; i < count; ++i) {
    labels.push_back(static_cast<int>(i % 3));
    const std::vector<double> samples = simulate_bearing({.fault = static_cast<BearingFault>(labels.back()),
                                                          .samples = 500,
                                                          .resonance = {.frequency = 2000},
                                                          .noise = 0.15},
                                                         random);
    std::ranges::transform(samples, windows.window(i).begin(), [](double x) { return static_cast<float>(x); });
  }
  return {windows, labels};
}

}  // namespace

int main() try {
  Sequential<float> net({.channels = 1, .length = 500}, /*seed=*/7);
  net.add<RkhsDenoiser>({.sigma2 = 10, .alpha = 3, .gamma = 1})
      .add<Conv1d>({.filters = 6, .kernel = 4, .padding = Padding::same})
      .add<Relu>()
      .add<MaxPool1d>({.size = 15})
      .add<Conv1d>({.filters = 12, .kernel = 4, .padding = Padding::same})
      .add<Relu>()
      .add<MaxPool1d>({.size = 15})
      .add<Dense>({.units = 3});
  std::cout << net;

  const auto train = simulated_windows(1200, 1);
  const auto validation = simulated_windows(300, 2);
  const History history =
      fit(net, Adam<float>({.learning_rate = 5e-3}), train, validation, {.epochs = 60, .patience = 10});

  const double accuracy = confusion_matrix(net, simulated_windows(600, 3)).accuracy();
  const Smoother learned = net.find<RkhsDenoiser>()->smoother(net.parameters());
  std::cout << "\nbest epoch " << history.best_epoch << ", accuracy on new simulated windows " << accuracy
            << ", cut-off " << learned.cutoff().value_or(0.5) * BearingSimulation{}.rate << " Hz\n";
  return accuracy > 0.8 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
