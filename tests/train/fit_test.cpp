#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/optim/adam.hpp>
#include <rkhsnet/optim/sgd.hpp>
#include <rkhsnet/train/fit.hpp>
#include <set>

#include "support/checks.hpp"
#include "support/scale_layer.hpp"

namespace rkhsnet::test {
namespace {

/// Points labelled by whether their two coordinates agree in sign, or by the opposite rule.
TensorDataset<float> quadrants(Index count, std::uint64_t seed, bool inverted = false) {
  const auto x = normal_tensor<float>(count, {2, 1}, seed);
  std::vector<int> labels(to_size(count));
  for (Index i = 0; i < count; ++i) labels[to_size(i)] = (x(i, 0) * x(i, 1) > 0) != inverted ? 1 : 0;
  return {x, labels};
}

Sequential<float> perceptron() {
  return Sequential<float>({2, 1}, 1)
      .add<Dense>({.units = 16})
      .add<BatchNorm1d>()
      .add<Relu>()
      .add<Dropout>({.rate = 0.05})
      .add<Dense>({.units = 2});
}

TEST_CASE("fit learns a rule that is not linear, and repeats bit for bit") {
  const auto trained = [](std::uint64_t seed) {
    auto network = perceptron();
    // 513 examples leave a last batch of one, which batch norm could not take.
    const History history = fit(network, Adam<float>({.learning_rate = 0.02}), quadrants(513, 1), quadrants(128, 2),
                                {.epochs = 25, .seed = seed});
    CHECK(history.epochs.size() == 25);
    CHECK(history.epochs.back().train.loss < history.epochs.front().train.loss / 2);
    CHECK(confusion_matrix(network, quadrants(500, 3)).accuracy() > 0.93);
    return converted<float>(network.parameters().values());
  };
  CHECK(trained(1) == trained(1));
  CHECK(trained(1) != trained(2));
}

TEST_CASE("fit stops early, and keeps the weights of the best validation loss") {
  auto network = perceptron();
  const auto validation = quadrants(128, 2, true);  // Whatever is learned makes this worse.
  std::vector<std::vector<float>> weights;
  const auto note = [&](const Epoch&) {
    weights.push_back(converted<float>(network.parameters().values()));
    return true;
  };
  const History history = fit(network, Adam<float>({.learning_rate = 0.02}), quadrants(256, 1), validation,
                              {.patience = 4, .on_epoch = note});
  const auto loss = [](const Epoch& epoch) { return epoch.validation.value_or(Score{}).loss; };
  CHECK(history.best_epoch == std::ranges::min_element(history.epochs, {}, loss)->number);
  CHECK(std::ssize(history.epochs) == history.best_epoch + 4);
  CHECK(converted<float>(network.parameters().values()) == weights.at(to_size(history.best_epoch - 1)));
  CHECK(Trainer<float>().score(network, validation, validation.indices(), 7).loss ==
        doctest::Approx(loss(history.best())));
}

TEST_CASE("a callback can end training, and without validation the last weights stay") {
  auto network = perceptron();
  Sgd<float> optimizer;
  const History history = fit(network, optimizer, quadrants(64, 1), TensorDataset<float>(),
                              {.patience = 1, .on_epoch = [](const Epoch& epoch) { return epoch.number < 3; }});
  CHECK(history.epochs.size() == 3);
  CHECK(history.best_epoch == 3);
  CHECK_FALSE(history.best().validation);
}

TEST_CASE("each epoch sees every example once, in a new order, with its own target and facts") {
  std::vector<double> numbers(50);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor<double> x(50, {1, 1}, numbers);
  auto network = Sequential<double>({1, 1}).add<Scaler>();
  std::vector<double> seen;
  const auto spy = [&](const Tensor<double>& output, const MiniBatch<double>& batch, Tensor<double>& gradient) {
    CHECK(batch.inputs == batch.targets);
    CHECK(batch.facts.at(0).values == converted<double>(batch.inputs.values()));
    seen.insert(seen.end(), batch.inputs.values().begin(), batch.inputs.values().end());
    return default_loss(output, batch, gradient);
  };
  fit(network, Sgd<double>(), TensorDataset<double>(x, x, {{"rpm", numbers}}), TensorDataset<double>(),
      {.epochs = 2, .batch = 16}, spy);
  REQUIRE(seen.size() == 100);
  const std::vector<double> first(seen.begin(), seen.begin() + 50);
  const std::vector<double> second(seen.begin() + 50, seen.end());
  CHECK(std::ranges::is_permutation(first, numbers));
  CHECK(std::ranges::is_permutation(second, numbers));
  CHECK(first != second);
}

TEST_CASE("fit solves a regression") {
  const auto x = normal_tensor<double>(64, {1, 3});
  Tensor<double> y = x;
  as_array(y.values()) *= -2.5;
  auto network = Sequential<double>({1, 3}).add<Scaler>();
  fit(network, Sgd<double>({.learning_rate = 0.2}), TensorDataset<double>(x, y), TensorDataset<double>());
  CHECK(network.parameters().values()[0] == doctest::Approx(-2.5));
}

TEST_CASE("fit refuses to start gamma where it has no gradient") {
  auto network = Sequential<float>({2, 1}).add<RkhsDenoiser>({.alpha = 3, .gamma = 0}).add<Dense>({.units = 2});
  CHECK_ERROR(fit(network, Adam<float>(), quadrants(8, 1), quadrants(8, 2)), "rkhs_denoiser_1.gamma starts at 0");
  auto linear = Sequential<float>({2, 1}).add<RkhsDenoiser>({.gamma = 0}).add<Dense>({.units = 2});
  fit(linear, Adam<float>(), quadrants(8, 1), quadrants(8, 2), {.epochs = 1});
  CHECK(linear.parameters().values()[0] != 0);
}

TEST_CASE("a loss that stops being finite names the epoch and the layer, and leaves whole weights") {
  auto network = perceptron();
  Parameters<float>& parameters = network.parameters();
  const auto spoil = [&](const Epoch& epoch) {
    if (epoch.number == 2) parameters.set(parameters.find("batch_norm1d_1.bias"), INFINITY);
    return true;
  };
  CHECK_ERROR(fit(network, Adam<float>(), quadrants(64, 1), quadrants(8, 2), {.on_epoch = spoil}),
              "training stopped in epoch 3: the loss is not finite; that began in batch_norm1d_1");
  CHECK(as_array(parameters.values()).allFinite());

  const TensorDataset<float> spoilt(Tensor<float>(2, {2, 1}, std::array{1.0F, NAN, 2.0F, 3.0F}), std::vector{0, 1});
  CHECK_ERROR(fit(network, Adam<float>(), spoilt, spoilt), "that began in the input");
}

TEST_CASE("the metrics follow their definitions") {
  ConfusionMatrix confusion(4);  // The last class never occurs.
  const std::array truth{0, 0, 0, 1, 1, 2};
  const std::array guess{0, 0, 1, 1, 0, 1};
  for (std::size_t i = 0; i < truth.size(); ++i) confusion.add(truth.at(i), guess.at(i));
  CHECK(confusion.rows()[0] == std::vector<Index>{2, 1, 0, 0});
  CHECK(confusion.accuracy() == 0.5);
  CHECK(confusion.precision(1) == doctest::Approx(1.0 / 3));
  CHECK(confusion.recall(1) == 0.5);
  CHECK(confusion.macro_f1() == doctest::Approx((2.0 / 3 + 2.0 / 5 + 0) / 3));
  CHECK_ERROR(confusion.add(4, 0), "outside");
}

}  // namespace
}  // namespace rkhsnet::test
