#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/nn/losses.hpp>
#include <rkhsnet/optim/adam.hpp>
#include <rkhsnet/optim/sgd.hpp>

#include "support/pytorch.hpp"

namespace rkhsnet::test {
namespace {

template <Real T>
void check_ten_steps(const std::string& name, Optimizer<T>&& optimizer) {
  CAPTURE(name);
  const PytorchCase expected(name);
  Sequential<T> network({2, 16});
  network.template add<RkhsDenoiser>({.sigma2 = 2, .alpha = 3, .train_sigma = true})
      .template add<Conv1d>({.filters = 3, .kernel = 4, .padding = Padding::same})
      .template add<Relu>()
      .template add<MaxPool1d>({.size = 3})
      .template add<BatchNorm1d>()
      .template add<Dense>({.units = 5})
      .template add<Tanh>()
      .template add<Dense>({.units = 3});
  expected.load_start(network.parameters());
  const std::vector<int> labels{0, 1, 2, 2, 1, 0};
  REQUIRE(converted<double>(labels) == expected["labels"]);
  const auto x = expected.tensor<T>("x", {2, 16});
  Workspace<T> workspace;
  Tensor<T> gradient;
  std::vector<double> losses;
  for (int step = 0; step < 10; ++step) {
    losses.push_back(softmax_cross_entropy(network.forward(x, workspace, Mode::training), labels, gradient));
    network.backward(gradient, workspace);
    optimizer.step(network.parameters());
  }
  CHECK(relative_error(losses, expected["losses"]) < tolerance<T>(1e-5, 1e-11));
  // Where batch norm cancels a bias, its gradient is rounding noise, which Adam scales up to a whole step in float.
  if constexpr (std::same_as<T, double>) expected.check_end(network.parameters(), 1e-7);
}

TEST_CASE_TEMPLATE("ten steps of each optimizer match PyTorch", T, float, double) {
  check_ten_steps("adam", Adam<T>({.learning_rate = 0.01}));
  check_ten_steps("adam_decay",
                  Adam<T>({.learning_rate = 0.02, .beta1 = 0.8, .beta2 = 0.99, .epsilon = 1e-6, .weight_decay = 0.1}));
  check_ten_steps("sgd", Sgd<T>({.learning_rate = 0.1}));
  check_ten_steps("sgd_momentum", Sgd<T>({.learning_rate = 0.05, .momentum = 0.9, .weight_decay = 0.01}));
}

TEST_CASE_TEMPLATE("an optimizer obeys what each parameter says of itself", Method, Adam<double>, Sgd<double>) {
  Parameters<double> parameters;
  for (const Parameter& parameter : {Parameter{.name = "plain"},
                                     {.name = "slow", .rate_multiplier = 0.1},
                                     {.name = "frozen", .frozen = true},
                                     {.name = "statistic", .statistic = true},
                                     {.name = "clamped", .lower = -0.2},
                                     {.name = "may pass", .lower = -0.2, .floor_rule = FloorRule::push_back},
                                     {.name = "pushed back", .lower = 1, .floor_rule = FloorRule::push_back}}) {
    parameters.add(parameter);
  }
  std::ranges::fill(parameters.gradients(), 1);
  Method({.learning_rate = 0.5}).step(parameters);  // With a gradient of 1, both methods' first step is the rate.
  CHECK(relative_error(parameters.values(), std::array{-0.5, -0.05, 0.0, 0.0, -0.2, -0.5, 0.5}) < 1e-7);
  CHECK_ERROR(Method({.learning_rate = 0}), "learning rate");
}

TEST_CASE("a gradient that is not finite is refused, and spoils neither the values nor the moments") {
  Adam<float> adam({.learning_rate = 0.1});
  Sgd<float> sgd({.learning_rate = 0.1, .momentum = 0.5});
  for (Optimizer<float>* optimizer : std::initializer_list<Optimizer<float>*>{&adam, &sgd}) {
    Parameters<float> parameters;
    parameters.add({.name = "w", .dimensions = {200003}});
    for (const std::size_t place : {3U, 200002U}) {
      std::ranges::fill(parameters.gradients(), 1.0F);
      parameters.gradients()[place] = place == 3 ? NAN : INFINITY;
      CHECK_ERROR(optimizer->step(parameters), "the gradient of w is not finite");
      CHECK(parameters.values()[100000] == parameters.values()[0]);  // The step was finished.
    }
    std::ranges::fill(parameters.gradients(), 1.0F);
    optimizer->step(parameters);
    CHECK(std::ranges::all_of(parameters.values(), [](float value) { return value < -0.1 && value > -1; }));
  }
}

}  // namespace
}  // namespace rkhsnet::test
