// Eigen data, losses, schedules and the ready-made encoders.

#include <numbers>
#include <rkhsnet/framework.hpp>

#include "support/pytorch.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("an Eigen matrix has one example a row, in either storage order") {
  const Eigen::Matrix<double, 2, 4> columns{{1, 2, 3, 4}, {5, 6, 7, 8}};
  const Eigen::Matrix<float, 2, 4, Eigen::RowMajor> rows = columns.cast<float>();
  const Tensor<float> expected(2, {2, 2}, std::array<float, 8>{1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(Tensor<float>(columns, {2, 2}) == expected);
  CHECK(Tensor<float>(rows.array(), {2, 2}) == expected);
  CHECK(Tensor<float>(Eigen::Map<const Eigen::MatrixXd>(columns.data(), 2, 4), {2, 2}) == expected);
  CHECK(expected.matrix() == rows);
  CHECK_ERROR(Tensor<float>(columns.transpose(), {2, 2}), "the matrix is 4 x 2");

  const auto network = Sequential<float>({2, 2}).add<GlobalAvgPool1d>();
  const Eigen::MatrixXf means = network(columns);
  CHECK(means == Eigen::Matrix2f{{1.5, 3.5}, {5.5, 7.5}});
  CHECK(softmax(means)(1, 0) == doctest::Approx(1 / (1 + std::exp(2))));
  CHECK(sigmoid(means)(0, 1) == doctest::Approx(1 / (1 + std::exp(-3.5))));
  CHECK(network(Tensor<float>(columns)).matrix() == means);
  CHECK(TensorDataset<float>(columns, Eigen::Vector2i(4, 1)).label(0) == 4);
  CHECK(TensorDataset<float>(columns, Eigen::Vector2d(4, 1)).targets()(1, 0) == 1);
  CHECK_ERROR(TensorDataset<float>(columns, Eigen::Matrix2i::Zero()), "give targets as floats");
}

TEST_CASE_TEMPLATE("the weighted losses and clipping match PyTorch", T, float, double) {
  const PytorchCase expected("losses");
  const double bound = tolerance<T>(1e-6, 1e-13);
  const MiniBatch<T> batch{.labels = {0, 2, 2, 1, 0}, .targets = expected.tensor<T>("targets", {3, 1})};
  const Tensor<T> logits = expected.tensor<T>("logits", {3, 1});
  Tensor<T> gradient;
  for (const auto& [name, loss] : {std::pair<std::string, Loss<T>>("weighted", CrossEntropy{{0.5, 2, 3}}),
                                   {"binary", BinaryCrossEntropy()},
                                   {"positive", BinaryCrossEntropy{{0.5, 2, 3}}}}) {
    CHECK(relative_error(std::array{loss(logits, batch, gradient)}, expected[name]) < bound);
    CHECK(relative_error(gradient.values(), expected[name + ".gradient"]) < bound);
  }
  CHECK(relative_error(sigmoid(logits).values(), expected["sigmoid"]) < bound);
  CHECK_ERROR(CrossEntropy{{1}}(logits, batch, gradient), "3 outputs, but there are 1 weights");
  CHECK_ERROR(binary_cross_entropy_with_logits(logits, logits, gradient), "from 0 to 1");
  CHECK(balanced_class_weights(TensorDataset<T>(logits, {0, 0, 0, 0, 2})) == std::vector{0.625, 0.0, 2.5});

  Parameters<T> parameters;
  for (const char* name : {"a", "frozen", "b"}) parameters.add({.name = name, .frozen = name[0] == 'f'});
  std::ranges::copy(std::array<T, 3>{3e20F, 7, -4e20F}, parameters.gradients().begin());
  CHECK(clip_gradient_norm(parameters, 10) == doctest::Approx(5e20));
  CHECK(relative_error(parameters.gradients(), std::array{6.0, 7.0, -8.0}) < 1e-6);
  CHECK(clip_gradient_norm(parameters, 11) == doctest::Approx(10));
  CHECK(parameters.gradients()[0] == doctest::Approx(6));
}

TEST_CASE("fit follows a schedule, calls its hook between backward and the step, and then clips") {
  const TensorDataset<double> data(normal_tensor<double>(8, {1, 1}), normal_tensor<double>(8, {1, 1}, 2));
  auto network = Sequential<double>({1, 1}).add<Dense>({.units = 1});
  Parameters<double>& parameters = network.parameters();
  const double start = parameters.values()[0];
  Sgd<double> sgd({.learning_rate = 0.5});
  std::vector<Index> steps;
  fit(network, sgd, data, TensorDataset<double>(),
      {.epochs = 3, .batch = 4, .schedule = CosineSchedule(), .clip_norm = 1, .before_step = [&](const Step& step) {
         steps.push_back(10 * step.epoch + step.number);
         std::ranges::copy(std::array{30.0, 40.0}, parameters.gradients().begin());
       }});
  CHECK(steps == std::vector<Index>{11, 12, 23, 24, 35, 36});
  // (1 + cos(πk/6)) / 2 over k = 0 to 5 adds up to 3.5, and the clipped gradient is 0.6.
  CHECK(parameters.values()[0] == doctest::Approx(start - 0.5 * 3.5 * 0.6));
  CHECK(sgd.learning_rate() == 0.5);

  sgd.set_learning_rate(0);
  const double end = parameters.values()[0];
  fit(network, sgd, data, TensorDataset<double>(), {.epochs = 1});
  CHECK(parameters.values()[0] == end);
  CHECK(CosineSchedule{.warm_up = 0.2}(0.1) == 0.5);
  CHECK(CosineSchedule{.warm_up = 0.2, .last = 0.1}(1) == doctest::Approx(0.1));
  CHECK(LinearSchedule{.warm_up = 0.2}(0.8) == doctest::Approx(0.25));
  CHECK_ERROR(CosineSchedule{.warm_up = 5}(0), "a share of training");
  CHECK(StepSchedule()(0.7) == doctest::Approx(0.01));
}

TEST_CASE("rejecting the common mode leaves it half the variance of the rest") {
  Tensor<double> x = normal_tensor<double>(2000, {50, 1});
  x.matrix().colwise() += 10 * normal_tensor<double>(2000, {1, 1}, 2).matrix().col(0);
  auto network = Sequential<double>({50, 1}).add<RejectCommonMode>();
  network.calibrate(x);
  const Eigen::MatrixXd y = network(x).matrix();
  const Eigen::VectorXd common = y.rowwise().mean();
  CHECK(50 * common.squaredNorm() == doctest::Approx((y.colwise() - common).squaredNorm() / 2));
  CHECK(check_gradients(network));
}

TEST_CASE("a Gram row's defaults take fewer examples than it has centres") {
  auto network = Sequential<float>({3, 1}).add<GramRow>();
  const Tensor<float> x = normal_tensor<float>(512, {3, 1});
  network.calibrate(x);
  const Tensor<float> y = network(x);
  CHECK(y(7, 7) == doctest::Approx(1));
  CHECK(y(7, 512 + 7) == doctest::Approx(1));
}

TEST_CASE_TEMPLATE("a stacked encoder reconstructs in the input's own units", Encoder, KernelAutoencoder<float>,
                   DeepBeliefNetwork<float>) {
  Random random(1);
  Eigen::MatrixXd x(300, 6);
  for (auto row : x.rowwise()) {
    const double angle = random.uniform(0, 2 * std::numbers::pi);
    row << 1000 + 50 * std::sin(angle), 1e-2 * std::cos(angle), std::sin(2 * angle), -std::cos(angle), 7,
        std::sin(angle);
  }
  Encoder encoder(x.topRows(200), {.hidden = {16, 8}});
  const auto missed = [&] {
    const Eigen::ArrayXXd error = encoder.reconstruct(x.bottomRows(100)).template cast<double>() - x.bottomRows(100);
    return (error.square().colwise().mean().sqrt() / Eigen::Array<double, 1, 6>(50, 1e-2, 1, 1, 1, 1)).maxCoeff();
  };
  CHECK(missed() > 0.5);
  CHECK(encoder.pretrain(x.topRows(200)).size() == 2);
  const double pretrained = missed();
  CHECK(pretrained < 0.15);
  encoder.fine_tune_reconstruction(x.topRows(200));
  CHECK(missed() < pretrained);
  const Eigen::MatrixXf codes = encoder.encode(x);
  CHECK(codes.cols() == 8);
  const Sequential<float> tuned =
      encoder.fine_tune(TensorDataset<float>(x.topRows(200), (100 * x.col(2).head(200).array() + 500)));
  CHECK(
      (((tuned(x.bottomRows(100)).template cast<double>().array() - 500) / 100).matrix() - x.col(2).tail(100)).norm() <
      1);  // Predicting 0 gives 7.
  CHECK(encoder.encode(x) == codes);
}

}  // namespace
}  // namespace rkhsnet::test
