#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/nn/corresponding_parameters.hpp>
#include <rkhsnet/nn/gradient_check.hpp>
#include <rkhsnet/nn/losses.hpp>
#include <rkhsnet/nn/summary.hpp>
#include <thread>

#include "support/checks.hpp"
#include "support/scale_layer.hpp"

namespace rkhsnet::test {
namespace {

Sequential<double> branched_network(Join join, std::uint64_t seed = 0) {
  const auto residual =
      Branch<double>().add<Branches>({.branches = {{}, Branch<double>().add<Tanh>()}, .join = Join::sum});
  Sequential<double> network({2, 12}, seed);
  network.add<RkhsDenoiser>({.sigma2 = 1})
      .add<Branches>(
          {.branches =
               {Branch<double>().add<Conv1d>({.filters = 2, .kernel = 3, .padding = Padding::same}).add<BatchNorm1d>(),
                residual, Branch<double>().add<RkhsDenoiser>({.gamma = 1})},
           .join = join})
      .add<Dense>({.units = 3});
  return network;
}

TEST_CASE("shapes are inferred, and the summary shows them") {
  Sequential<float> network({.channels = 1, .length = 500}, 7);
  network.add<RkhsDenoiser>({.sigma2 = 10, .alpha = 3, .gamma = 1})
      .add<Conv1d>({.filters = 6, .kernel = 4, .padding = Padding::same})
      .add<Relu>()
      .add<MaxPool1d>({.size = 15})
      .add<Conv1d>({.filters = 12, .kernel = 4, .padding = Padding::same})
      .add<Relu>()
      .add<MaxPool1d>({.size = 15})
      .add<Dense>({.units = 6});
  CHECK(network.layers()[3].output == Shape{6, 33});
  CHECK(network.layers()[6].output == Shape{12, 2});
  CHECK(count_trainable(network.parameters()) == 1 + (24 + 6) + (288 + 12) + (144 + 6));
  CHECK(contains(concat(network), "conv1d_2               [12 x 33]            300  filters=12"));
}

TEST_CASE("a layer that does not fit is named with both shapes, and leaves the network as it was") {
  auto network = Sequential<float>({2, 10}).add<Conv1d>({.filters = 3, .kernel = 3});
  CHECK_ERROR(network.add<MaxPool1d>({.size = 9}),
              "max_pool1d_1, given [3 x 8]: it needs an input of at least [3 x 9]");
  CHECK_ERROR(network.add<Conv1d>({.filters = 1, .kernel = 5, .dilation = 2}),
              "conv1d_2, given [3 x 8]: it needs an input of at least [3 x 9]");
  CHECK_ERROR(network.add<Dense>(), "units must be");
  CHECK_ERROR(network.add<Branches>({.branches = {Branch<float>().add<Dense>({.units = 2}), {}}}),
              "cannot join [2 x 1] and [3 x 8]");
  CHECK(network.layers().size() == 1);
  CHECK(network.parameters().values().size() == 21);
  CHECK(network.add<Dense>({.units = 2}).layers().back().name == "dense_1");
}

TEST_CASE("calls with the wrong shapes or in the wrong order are refused") {
  auto network = Sequential<float>({2, 10}).add<Dense>({.units = 3});
  Workspace<float> workspace;
  CHECK_ERROR(network(Tensor<float>(1, {1, 20})), "takes windows of [2 x 10], not [1 x 20]");
  CHECK_ERROR(network.backward(Tensor<float>(4, {3, 1}), workspace), "needs a forward pass");
  network.forward(Tensor<float>(4, {2, 10}), workspace);
  CHECK_ERROR(network.backward(Tensor<float>(5, {3, 1}), workspace), "its gradient is 5 of");
  CHECK_ERROR(network.add<Relu>().backward(Tensor<float>(4, {3, 1}), workspace), "needs a forward pass");
}

TEST_CASE("branches join their outputs as asked") {
  const Tensor<double> x(1, {1, 2}, std::array{-1.0, 3.0});
  const auto joined = [&](Join join) {
    return Sequential<double>({1, 2}).add<Branches>({.branches = {{}, Branch<double>().add<Relu>()}, .join = join})(x);
  };
  CHECK(joined(Join::channels) == Tensor<double>(1, {2, 2}, std::array{-1.0, 3.0, 0.0, 3.0}));
  CHECK(joined(Join::features) == Tensor<double>(1, {4, 1}, std::array{-1.0, 3.0, 0.0, 3.0}));
  CHECK(joined(Join::sum) == Tensor<double>(1, {1, 2}, std::array{-1.0, 6.0}));
  for (const Join join : {Join::channels, Join::features, Join::sum}) CHECK(check_gradients(branched_network(join)));
}

TEST_CASE("calibration reaches into branches") {
  auto network = branched_network(Join::channels);
  CHECK(network.awaits_data());
  network.calibrate(normal_tensor<double>(8, {2, 12}));
  CHECK_FALSE(network.awaits_data());
}

TEST_CASE("skipping the input's gradient, or a frozen layer's, changes no other gradient") {
  auto network = branched_network(Join::channels);
  Parameters<double>& parameters = network.parameters();
  Workspace<double> workspace;
  const Tensor<double> y = network.forward(normal_tensor<double>(4, {2, 12}), workspace, Mode::training);
  Tensor<double> dx;
  network.backward(y, workspace, &dx);
  const auto full = converted<double>(parameters.gradients());
  network.backward(y, workspace);
  CHECK(converted<double>(parameters.gradients()) == full);
  parameters[parameters.find("rkhs_denoiser_1.gamma")].frozen = true;
  network.backward(y, workspace);
  CHECK(parameters.gradients()[0] == 0);
  CHECK(std::ranges::equal(parameters.gradients().subspan(1), std::span(full).subspan(1)));
}

TEST_CASE("the seed alone sets the weights, and a copy has its own") {
  const auto x = normal_tensor<double>(2, {2, 12});
  const auto network = branched_network(Join::sum, 1);
  CHECK(network(x) == branched_network(Join::sum, 1)(x));
  CHECK(network(x) != branched_network(Join::sum, 2)(x));
  auto copy = network;
  copy.parameters().values().back() += 1;
  CHECK(copy(x)(0, 2) == doctest::Approx(network(x)(0, 2) + 1));
}

TEST_CASE("one const network serves several threads") {
  const auto network = branched_network(Join::channels);
  const auto x = normal_tensor<double>(9, {2, 12});
  std::array<Tensor<double>, 3> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor<double>& result : results) {
    threads.emplace_back([&network, &x, out = &result] {
      Workspace<double> workspace;
      for (int round = 0; round < 50; ++round) *out = network.forward(x, workspace);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Tensor<double>& result : results) CHECK(result == network(x));
}

TEST_CASE("a registry builds a described network again") {
  const auto network = branched_network(Join::features).add<Scaler>({.start = 2});
  Sequential<double> rebuilt(network.input_shape());
  const auto registry = standard_layers<double>().add<Scaler>();
  for (const LayerDescription& layer : network.describe()) rebuilt.add(registry.recipe(layer));
  const auto x = normal_tensor<double>(2, {2, 12});
  CHECK(rebuilt(x) == network(x));

  CHECK_ERROR(standard_layers<double>().recipe({.type = "scaler"}), "\"scaler\" is not in the registry");
  CHECK_ERROR(registry.recipe({"dense", {{"width", std::int64_t{3}}}}), "no setting named width");
  CHECK_ERROR(registry.recipe({"dense", {{"units", 2.5}}}), "wrong type");
  CHECK_ERROR(registry.recipe({"branches", {{"join", std::string("zip")}}}),
              "join must be one of channels, features, sum");
}

TEST_CASE("facts about each window reach a layer") {
  const auto network = Sequential<double>({1, 1}).add<Scaler>({.fact = "rpm"});
  const Tensor<double> x(2, {1, 1}, std::array{1.0, 2.0});
  CHECK(network(x, {{"rpm", {10, 100}}}) == Tensor<double>(2, {1, 1}, std::array{10.0, 200.0}));
  CHECK_ERROR(network(x), "scaler_1: the network needs the rpm of each window");
  CHECK_ERROR(network(x, {{"rpm", {10}}}), "2 windows, but 1 values of rpm");
  CHECK(check_gradients(network, {.facts = {{"rpm", {1, 2, 3}}}}));
}

TEST_CASE("the gradient check finds each kind of fault, and says where") {
  const auto check = [](Fault fault) { return check_gradients<Scaler>({2, 5}, {.fault = fault}); };
  CHECK(check(Fault::none));
  for (const Fault fault : {Fault::input_gradient, Fault::adds_to_dx, Fault::parameter_gradient}) {
    CHECK_FALSE(check(fault));
    CHECK(check(fault).where == (fault == Fault::parameter_gradient ? "scaler_1.factor" : "input"));
  }
  CHECK_FALSE(check_gradients<Scaler>({2, 5}, {.start = NAN}));
}

TEST_CASE("both losses pass the gradient check") {
  const Sequential<double> nothing({4, 1});
  const std::array labels{3, 0, 1};
  const auto target = normal_tensor<double>(3, {1, 4}, 9);
  CHECK(check_gradients(nothing, {.loss = [&](auto& y, auto& dy) { return softmax_cross_entropy(y, labels, dy); }}));
  CHECK(check_gradients(nothing, {.loss = [&](auto& y, auto& dy) { return mean_squared_error(y, target, dy); }}));
  CHECK_FALSE(
      check_gradients(nothing, {.loss = [&](auto& y, auto& dy) { return 2 * mean_squared_error(y, target, dy); }}));
}

TEST_CASE("the losses have their textbook values, even for huge logits") {
  Tensor<float> gradient;
  const Tensor<float> logits(2, {2, 1}, std::array{0.0F, std::log(3.0F), 5000.0F, -5000.0F});
  CHECK(softmax_cross_entropy(logits, std::array{0, 0}, gradient) == doctest::Approx(std::log(4.0) / 2));
  CHECK(softmax_cross_entropy(logits, std::array{1, 1}, gradient) == doctest::Approx((std::log(4.0 / 3) + 10000) / 2));
  CHECK(relative_error(gradient.values(), std::array{0.125, -0.125, 0.5, -0.5}) < 1e-6);
  CHECK_ERROR(softmax_cross_entropy(logits, std::array{0, 2}, gradient), "label 2 is outside");
  CHECK(mean_squared_error(Tensor<float>(1, {2, 1}, std::array{1.0F, 3.0F}), Tensor<float>(1, {2, 1}), gradient) == 5);
}

TEST_CASE("layers that were trained apart find their counterparts by their options, whatever their names") {
  Sequential<float> shallow({3, 1});
  shallow.add<Dense>({.units = 2});
  Sequential<float> deep({3, 1});
  deep.add<Dense>({.units = 3}).add<Dense>({.units = 2});
  const auto pairs = corresponding_parameters(shallow, deep);
  REQUIRE(pairs.size() == 2);
  CHECK(deep.parameters()[pairs[0].second].name == "dense_2.weight");
  CHECK(deep.parameters()[pairs[1].second].name == "dense_2.bias");
  CHECK_ERROR(corresponding_parameters(deep, shallow), "no layer like dense_1");
}

}  // namespace
}  // namespace rkhsnet::test
