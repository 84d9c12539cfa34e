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

TEST_CASE("a spectrum's shape and the distance to the nearest centre follow their formulas") {
  const Tensor<double> levels(1, {4, 1}, std::array{std::log(1), std::log(3), std::log(10), std::log(10)});
  CHECK(relative_error(Sequential<double>({4, 1}).add<SpectralShape>({2})(levels).values(),
                       std::array{std::log(0.5), std::log(1.5), 0.0, 0.0, std::log(2), std::log(10)}) < 1e-12);
  Sequential<double> nearest({2, 1});
  nearest.add<Nearest>({2}).calibrate(Tensor<double>(2, {2, 1}, std::array{0.0, 0.0, 10.0, 10.0}));
  CHECK(nearest(Tensor<double>(1, {2, 1}, std::array{9.0, 12.0})).values()[0] == doctest::Approx(std::pow(17, 0.25)));
}

/// A flat envelope spectrum of 32 bins an order, with three harmonics of this order.
Tensor<double> with_lines(double order, double height) {
  Tensor<double> spectrum(1, {1, 1248}, std::vector(1248, 1.0));
  for (const double harmonic : {1, 2, 3}) spectrum(0, 0, std::lround(harmonic * order * 32) - 1) = height;
  return spectrum;
}

TEST_CASE("a family of lines falls in its fault's cell for any bearing, and fades as the speed goes wrong") {
  Sequential<double> network({1, 1248});
  network.add<FaultLines>({.bpfo = 3.5, .bpfi = 5.5, .bsf = 2.25});
  const auto cells = [&](double order, double height, double scale) {
    const Tensor<double> y =
        network(with_lines(order, height), {{"bpfo", {3.5 * scale}}, {"bpfi", {5.5 * scale}}, {"bsf", {2.25 * scale}}});
    return std::vector(y.values().begin(), y.values().end());
  };
  CHECK(relative_error(cells(3.5, 1000, 1), std::array{1, 0, 0}) < 1e-2);
  CHECK(relative_error(cells(11, 1000, 2), std::array{0, 1, 0}) < 1e-2);
  CHECK(relative_error(cells(4.5, 1000, 1), std::array{0, 0, 1}) < 1e-2);
  CHECK(cells(3.5, 1000, 1.05)[0] == doctest::Approx(std::pow(1 - std::pow(std::log(1.05) / 0.13, 2), 2)));
  // The floor is the geometric mean of 129 bins, one of which is the line.
  CHECK(cells(3.5, 5, 1)[0] == doctest::Approx(std::log(1 + std::pow(5, 128.0 / 129)) - 1.25));
  CHECK(cells(3.5, 2, 1) == std::vector<double>{0, 0, 0});
}

TEST_CASE("the views are weighed by distance, and only clear lines at a known speed confirm a class") {
  // The spectrum is for the first class, and the envelope for the second.
  const auto weigh = [&](double distance, double lines, double presence, double rpm = 1000, double impulsiveness = 2,
                         const char* confirms = "11", double score = 0.5) {
    const Tensor<double> x(1, {9, 1},
                           std::array{score, -score, -0.4, 0.4, distance, 99.0, lines, presence, impulsiveness});
    const Tensor<double> y = Sequential<double>({9, 1}).add<WeighViews>(
        {.familiar = 2, .fading = 4, .confirms = confirms})(x, {{"rpm", {rpm}}});
    return std::array{y(0, 0) - y(0, 1), y(0, 2)};  // The first class's lead, and the novelty.
  };
  CHECK(relative_error(weigh(1, 0, 0), std::array{12 / (1 + 1.0 / 256) - 4.8, 0.25}) < 1e-12);
  CHECK(relative_error(weigh(8, 0, 0), std::array{(12.0 / 17 - 4.8) / 4, 16.0}) < 1e-12);
  CHECK(relative_error(weigh(8, 0, 1), std::array{12.0 / 17 - 4.8, 0.35}) < 1e-12);
  CHECK(weigh(8, 0, 1, 0)[1] == 16);
  CHECK(weigh(8, 0, 1, 1000, 0.3)[1] == doctest::Approx(1.4));  // Lines without impacts.
  CHECK(weigh(8, 0, 1, 1000, 2, "10")[1] == 16);
  CHECK(weigh(8, 1.2, 1)[1] == doctest::Approx(4));   // Lines that training lacked.
  CHECK(weigh(1, 0, 1)[1] == doctest::Approx(1.25));  // Clear lines of another class than the spectrum's.
  CHECK(weigh(1, 0, 1, 1000, 2, "11", 0.1)[1] == doctest::Approx(1.75));  // The same, and they win.
}

TEST_CASE("the impulsiveness of Gaussian noise is that of Rayleigh's distribution") {
  Sequential<double> network({1, 1 << 16});
  network.add<RkhsBands>({.bands = 2, .output = BandOutput::envelopes}).add<Impulsiveness>();
  CHECK(network(normal_tensor<double>(1, network.input_shape())).values()[0] ==
        doctest::Approx(4 / std::numbers::pi - 1).epsilon(0.01));
}

TEST_CASE("the layers of rkhs-bands pass the gradient check") {
  for (const Index length : {32, 45}) {
    for (const bool as_features : {false, true})
      CHECK(check_gradients<OrderSpectrum>({2, length}, {.bins = 9, .rpm = 100, .as_features = as_features},
                                           {.facts = {{"rpm", {40, 100, 230}}}}));
  }
  CHECK(check_gradients<OrderSpectrum>({2, 45}, {.bins = 9, .logarithm = true}, {.batch = 19}));
  CHECK(check_gradients<SpectralShape>({2, 9}, {2}, {.batch = 11}));
  CHECK(check_gradients<Impulsiveness>({3, 7}, {}, {.batch = 11}));
  CHECK(check_gradients<Nearest>({2, 3}, {4}));
  const auto lines = [](const FaultLinesOptions& options) {
    return Sequential<double>({2, 200}).add<FaultLines>(options);
  };
  const Facts<double> orders{{"bpfo", {3, 4, 5}}, {"bpfi", {5, 6, 8}}, {"bsf", {2, 2.5, 3.5}}};
  for (const auto& network : {lines({.per_order = 5}), lines({.per_order = 5, .bpfo = 3, .bpfi = 5, .bsf = 2})}) {
    CHECK(as_array(network(normal_tensor<double>(3, {2, 200}), orders).values()).maxCoeff() > 0.05);
    CHECK(check_gradients(network, {.step = 1e-7, .facts = orders}));  // Some powers are near 0, and so very curved.
  }
  for (const char* confirms : {"", "110"}) {
    CHECK(check_gradients<WeighViews>({11, 1}, {.familiar = 0.8, .fading = 0.9, .confirms = confirms},
                                      {.batch = 200, .facts = {{"rpm", std::vector(200, 1.0)}}}));
  }
  CHECK(check_gradients<Prominence>({3, 7}));
  CHECK(check_gradients<Gate>({2, 3}));
  CHECK(check_gradients<Vote>({12, 1}, {3}));
}

}  // namespace
}  // namespace rkhsnet::test
