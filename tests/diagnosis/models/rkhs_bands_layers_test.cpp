#include <rkhsnet/deploy/model_layers.hpp>
#include <rkhsnet/nn/gradient_check.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a line that is tied to the shaft stays in its bin at any speed") {
  Sequential<double> network({1, 1000});
  network.add<OrderSpectrum>({.bins = 50, .highest = 0.25, .rpm = 1000});
  for (const double rpm : {600.0, 1000.0, 1730.0}) {
    Tensor<double> x(1, {1, 1000});
    for (Index t = 0; t < 1000; ++t)
      x(0, 0, t) = std::sin(2 * std::numbers::pi * 0.1 * rpm / 1000 * static_cast<double>(t));
    const Tensor<double> y = network(x, {{"rpm", {rpm}}});
    CHECK(std::ranges::max_element(y.values()) - y.values().begin() == 19);
  }
  CHECK_ERROR(network(Tensor<double>(1, {1, 1000})), "needs the rpm");
  CHECK_ERROR(network(Tensor<double>(1, {1, 1000}), {{"rpm", {1}}}), "within a factor of 100");
}

TEST_CASE("prominence and a vote follow their formulas") {
  const Tensor<double> powers(1, {2, 2}, std::array{1.0, 30.0, 3.0, 70.0});
  const Tensor<double> prominence = Sequential<double>({2, 2}).add<Prominence>()(powers);
  CHECK(relative_error(prominence.values(), std::array{-std::log(5), std::log(5)}) < 1e-6);
  const Tensor<double> logits(1, {4, 1}, std::array{0.0, std::log(3), 5.0, 5.0});
  const Tensor<double> vote = Sequential<double>({4, 1}).add<Vote>({2})(logits);
  CHECK(relative_error(vote.values(), std::array{std::log(0.25 * 0.5) / 2, std::log(0.75 * 0.5) / 2}) < 1e-12);
}

TEST_CASE("the layers of rkhs-bands pass the gradient check") {
  for (const Index length : {32, 45}) {
    for (const bool as_features : {false, true})
      CHECK(check_gradients<OrderSpectrum>({2, length}, {.bins = 9, .rpm = 100, .as_features = as_features},
                                           {.facts = {{"rpm", {40, 100, 230}}}}));
  }
  CHECK(check_gradients<Prominence>({3, 7}));
  CHECK(check_gradients<Gate>({2, 3}));
  CHECK(check_gradients<Vote>({12, 1}, {3}));
}

}  // namespace
}  // namespace rkhsnet::test
