// A convolutional autoencoder that learns to take noise off damped oscillations.

#include <iostream>
#include <rkhsnet/framework.hpp>

using namespace rkhsnet;

namespace {

constexpr Shape window{.channels = 1, .length = 128};

/// Noisy inputs, with the clean signals as their targets.
TensorDataset<float> oscillations(Index count, Random& random) {
  const Eigen::ArrayXd t = Eigen::ArrayXd::LinSpaced(window.length, 0, 1);
  Eigen::ArrayXXd clean(count, window.length);
  for (auto row : clean.rowwise()) {
    const double phase = random.uniform(0, 6.28);
    row = ((random.uniform(10, 40) * t + phase).sin() * (-t).exp()).transpose();
  }
  const Eigen::ArrayXXd noisy = clean.unaryExpr([&](double value) { return value + 0.4 * random.normal(); });
  return {Tensor<float>(noisy, window), Tensor<float>(clean, window)};
}

}  // namespace

int main() try {
  Sequential<float> net(window);
  net.add<Conv1d>({.filters = 8, .kernel = 9, .stride = 2, .padding = Padding::same}).add<LeakyRelu>();
  net.add<Conv1d>({.filters = 8, .kernel = 9, .stride = 2, .padding = Padding::same}).add<LeakyRelu>();
  net.add<Dense>({.units = 16});  // The code.
  net.add<Dense>({.units = 256}).add<LeakyRelu>().add<Reshape>({.channels = 8});
  net.add<ConvTranspose1d>({.filters = 8, .kernel = 8, .stride = 2, .padding = Padding::same}).add<LeakyRelu>();
  net.add<Upsample1d>({.factor = 2, .mode = Interpolation::linear})
      .add<Conv1d>({.filters = 1, .kernel = 5, .padding = Padding::same});

  Random random(1);
  const TensorDataset<float> train = oscillations(2000, random);
  fit(net, Adam<float>({.learning_rate = 5e-3}), train, oscillations(200, random),
      {.epochs = 20, .schedule = CosineSchedule()});

  const TensorDataset<float> test = oscillations(200, random);
  const float before = (test.inputs().matrix() - test.targets().matrix()).norm();
  const float after = (net(test.inputs()).matrix() - test.targets().matrix()).norm();
  std::cout << net << "the noise falls by " << 20 * std::log10(before / after) << " dB\n";
  return after < before / 3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
