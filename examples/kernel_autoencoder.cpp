// A kernel autoencoder learns three nested shells without labels, and then tells them apart from a few.

#include <iostream>
#include <rkhsnet/framework.hpp>

using namespace rkhsnet;

int main() try {
  Random random(1);
  Eigen::MatrixXd all = Eigen::MatrixXd::NullaryExpr(812, 4, [&] { return random.normal(); });
  const Eigen::VectorXi labels = Eigen::VectorXi::NullaryExpr(812, [](Index i) { return static_cast<int>(i % 3); });
  for (Index i = 0; i < all.rows(); ++i) all.row(i) *= (1 + labels[i] + 0.1 * random.normal()) / all.row(i).norm();
  const Eigen::MatrixXd x = all.topRows(512);
  const Eigen::MatrixXd unseen = all.bottomRows(300);

  KernelAutoencoder<float> kae(x);
  kae.pretrain(x);
  const Eigen::MatrixXf codes = kae.encode(unseen);
  const double error = (kae.reconstruct(unseen).cast<double>() - unseen).norm() / unseen.norm();
  const Sequential<float> net = kae.fine_tune(TensorDataset<float>(x.topRows(120), labels.head(120)));

  const double accuracy = confusion_matrix(net, TensorDataset<float>(unseen, labels.tail(300))).accuracy();
  std::cout << "codes of " << codes.cols() << " values, relative error " << error << ", accuracy " << accuracy << '\n';
  return error < 0.2 && accuracy > 0.9 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
