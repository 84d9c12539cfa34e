// Stops a run and resumes it from its checkpoint, with an optimizer of our own.

#include <iostream>
#include <rkhsnet/framework.hpp>
#include <rkhsnet/serialize/checkpoint.hpp>

using namespace rkhsnet;

namespace {

class RmsProp final : public Optimizer<float> {
 public:
  explicit RmsProp(double rate) : Optimizer(rate, /*moments=*/1) {}

 private:
  void update(Update<float>& part) const override {
    auto square = part.moment(0);
    square = 0.99F * square + 0.01F * part.gradients.square();
    part.values -= static_cast<float>(part.rate) * part.gradients / (square.sqrt() + 1e-8F);
  }
};

/// All that one start of a program does. It stops after the epoch `last`, as if it had been killed.
Sequential<float> run(const std::filesystem::path& checkpoint, Index last) {
  Random random(1);
  const Eigen::MatrixXd x = Eigen::MatrixXd::NullaryExpr(500, 2, [&] { return random.normal(); });
  const TensorDataset<float> train(x, x.rowwise().norm());
  Sequential<float> net({.channels = 2});
  net.add<Dense>({.units = 32}).add<Relu>().add<Dropout>({.rate = 0.1}).add<Dense>({.units = 1});
  RmsProp optimizer(0.01);
  fit_with_checkpoint(checkpoint, net, optimizer, train, TensorDataset<float>(),
                      {.epochs = 20,
                       .on_epoch = [&](const Epoch& epoch) { return epoch.number < last; },
                       .schedule = CosineSchedule()});
  return net;
}

}  // namespace

int main() try {
  const std::filesystem::path path = "example-checkpoint.safetensors";
  std::filesystem::remove(path);
  const Sequential<float> whole = run(path, 20);
  std::filesystem::remove(path);
  run(path, 7);
  const Sequential<float> resumed = run(path, 20);
  std::filesystem::remove(path);
  const bool same = std::ranges::equal(whole.parameters().values(), resumed.parameters().values());
  std::cout << (same ? "the resumed run has the same weights, bit for bit\n" : "the weights differ\n");
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
