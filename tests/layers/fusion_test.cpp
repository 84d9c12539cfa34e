#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/nn/gradient_check.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

/// Two random convolutions or batch norms, each with a random epilogue. A dropout of nothing after every layer keeps
/// them all apart, and changes no value.
Sequential<double> with_epilogues(Random random, bool apart) {
  Sequential<double> network({1 + random.below(3), 150 + random.below(400)});
  const auto add = [&](const Recipe<double>& recipe) {
    network.add(recipe);
    if (apart) network.add<Dropout>({.rate = 0});
  };
  for (int block = 0; block < 2; ++block) {
    const Index head = random.below(4);
    if (head > 0) {
      add(make_recipe<Conv1d, double>({.filters = 1 + random.below(14),
                                       .kernel = 1 + random.below(5),
                                       .stride = 1 + random.below(4) / 2,
                                       .dilation = 1 + random.below(2),
                                       .padding = Padding::same}));
    }
    if (head < 2) add(make_recipe<BatchNorm1d, double>({}));
    for (Index part = random.below(3); part >= 0; --part) {
      const Index size = 1 + random.below(std::min<Index>(network.output_shape().length / 4, 15) + 1);
      add(random.below(2) == 0 ? make_recipe<Relu, double>({}) : make_recipe<MaxPool1d, double>({.size = size}));
    }
  }
  return network;
}

TEST_CASE("a layer with its epilogue gives what the layers give one by one") {
  for (std::uint64_t trial = 0; trial < 80; ++trial) {
    CAPTURE(trial);
    Sequential<double> fused = with_epilogues(Random(trial), false);
    Sequential<double> apart = with_epilogues(Random(trial), true);
    Random random(trial + 1000);
    for (double& value : fused.parameters().values()) value = random.uniform(-0.5, 1);
    std::ranges::copy(fused.parameters().values(), apart.parameters().values().begin());
    const Index batch = 2 + random.below(trial % 3 == 0 ? 3 : 70);
    const auto x = normal_tensor<double>(batch, fused.input_shape(), trial);
    const auto dy = normal_tensor<double>(batch, fused.output_shape(), trial + 1);

    std::array<Workspace<double>, 2> workspaces;
    std::array<Tensor<double>, 2> dx;
    for (int round = 0; round < 2; ++round) {  // The second finds the first one's values in every buffer.
      CHECK(relative_error(fused.forward(x, workspaces[0], Mode::training).values(),
                           apart.forward(x, workspaces[1], Mode::training).values()) < 1e-13);
      fused.backward(dy, workspaces[0], &dx.front());
      apart.backward(dy, workspaces[1], &dx.back());
      CHECK(relative_error(dx[0].values(), dx[1].values()) < 1e-11);
      CHECK(relative_error(fused.parameters().gradients(), apart.parameters().gradients()) < 1e-11);
    }
  }
}

TEST_CASE("a range may begin or end inside an epilogue") {
  Sequential<double> network({2, 40});
  network.add<Conv1d>({.filters = 3, .kernel = 3}).add<Relu>().add<MaxPool1d>({.size = 4}).add<Dense>({.units = 2});
  CHECK(check_gradients(network));
  const auto x = normal_tensor<double>(5, {2, 40});
  const auto dy = normal_tensor<double>(5, {2, 1});
  Workspace<double> whole;
  Tensor<double> expected;
  const Tensor<double> y = network.forward(x, whole);
  network.backward(dy, whole, &expected);
  for (const std::size_t cut : {1U, 2U, 3U}) {
    Workspace<double> front;
    Workspace<double> back;
    const Tensor<double>& middle = network.forward(x, front, Mode::inference, {}, {.last = cut});
    CHECK(relative_error(network.forward(middle, back, Mode::inference, {}, {.first = cut}).values(), y.values()) <
          1e-14);
    Tensor<double> middle_gradient;
    Tensor<double> dx;
    network.backward(dy, back, &middle_gradient);
    network.backward(middle_gradient, front, &dx);
    const Parameters<double>& parameters = network.parameters();
    CHECK(as_array(parameters.gradients(parameters.find("dense_1.weight"))).isZero(0));  // It lies outside that range.
    CHECK(relative_error(dx.values(), expected.values()) < 1e-14);
  }
}

TEST_CASE("the largest floats pool, and a stride or dilation far past the signal takes no memory") {
  CHECK(Sequential<float>({1, 2}).add<MaxPool1d>()(Tensor<float>(1, {1, 2}, std::array{2e38F, 3e38F}))(0, 0) == 3e38F);
  Sequential<float> network({400, 20});
  network.add<Conv1d>({.filters = 400, .kernel = 3, .dilation = limits::values, .padding = Padding::same})
      .add<Conv1d>({.filters = 2, .kernel = 1, .stride = limits::values});
  const auto x = normal_tensor<float>(17, {400, 20});
  CHECK(relative_error(network(Tensor<float>(1, {400, 20}, x.window(0))).values(), network(x).window(0)) < 1e-4);
}

TEST_CASE("NaN passes through an epilogue, from any place in a pool") {
  Sequential<float> network({1, 36});
  network.add<Conv1d>({.filters = 2, .kernel = 1}).add<Relu>().add<MaxPool1d>({.size = 4});
  for (const Index batch : {1, 9, 70}) {
    for (Index time = 0; time < 4; ++time) {
      auto x = normal_tensor<float>(batch, {1, 36});
      x(batch - 1, 0, 8 + time) = NAN;
      const Tensor<float> y = network(x);
      CHECK(std::isnan(y(batch - 1, 0, 2)));
      CHECK(as_array(y.values()).isNaN().count() == 2);
    }
  }
}

}  // namespace
}  // namespace rkhsnet::test
