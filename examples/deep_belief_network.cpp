// A deep belief network learns noisy pulses of three widths without labels, and then tells them apart.

#include <iostream>
#include <rkhsnet/framework.hpp>

using namespace rkhsnet;

int main() try {
  Random random(1);
  const Eigen::ArrayXd t = Eigen::ArrayXd::LinSpaced(64, 0, 63);
  Eigen::MatrixXd all = Eigen::MatrixXd::NullaryExpr(1300, 64, [&] { return 0.1 * random.normal(); });
  const Eigen::VectorXi labels = Eigen::VectorXi::NullaryExpr(1300, [](Index i) { return static_cast<int>(i % 3); });
  for (Index i = 0; i < all.rows(); ++i)
    all.row(i) += (-((t - random.uniform(10, 54)) / (3 << labels[i])).square()).exp().matrix().transpose();
  const Eigen::MatrixXd x = all.topRows(1000);
  const Eigen::MatrixXd unseen = all.bottomRows(300);

  DeepBeliefNetwork<float> dbn(x, {.hidden = {64, 16}});
  dbn.pretrain(x);
  const Eigen::MatrixXf codes = dbn.encode(unseen);
  const double error = (dbn.reconstruct(unseen).cast<double>() - unseen).norm() / unseen.norm();
  const Sequential<float> net = dbn.fine_tune(TensorDataset<float>(x, labels.head(1000)));

  const double accuracy = confusion_matrix(net, TensorDataset<float>(unseen, labels.tail(300))).accuracy();
  std::cout << "codes of " << codes.cols() << " values, relative error " << error << ", accuracy " << accuracy << '\n';
  return error < 0.35 && accuracy > 0.9 ? 0 : 1;  // The noise alone is an error of 0.26.
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
