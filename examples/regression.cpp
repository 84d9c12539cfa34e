// A regression on Eigen matrices: the deflection of a cantilever beam from its load, length and depth.

#include <iostream>
#include <rkhsnet/framework.hpp>

using namespace rkhsnet;

int main() try {
  Random random(1);
  const Eigen::MatrixXd x =
      Eigen::MatrixXd::NullaryExpr(1200, 3, [&] { return random.uniform(1, 2); });  // One example a row.
  const Eigen::VectorXd y = x.col(0).array() * (x.col(1).array() / x.col(2).array()).cube();
  const TensorDataset<float> train(x.topRows(800), y.head(800));
  const TensorDataset<float> validation(x.middleRows(800, 200), y.segment(800, 200));

  Sequential<float> net({.channels = 3});
  net.add<Standardise>()
      .add<Dense>({.units = 32})
      .add<Tanh>()
      .add<Dense>({.units = 32})
      .add<Tanh>()
      .add<Dense>({.units = 1});
  fit(net, Adam<float>({.learning_rate = 1e-2}), train, validation,
      {.epochs = 200, .schedule = CosineSchedule(), .clip_norm = 5});

  const Eigen::VectorXd predicted = net(x.bottomRows(200)).cast<double>();
  const double error = (predicted - y.tail(200)).norm() / y.tail(200).norm();
  std::cout << "relative error on new beams: " << error << '\n';
  return error < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
