#include <complex>
#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/nn/gradient_check.hpp>
#include <rkhsnet/rkhs/smoother.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

constexpr double circle = 2 * std::numbers::pi;

/// One window of one channel, whose samples are signal(time).
template <class Signal>
Tensor<double> window_of(Index length, Signal signal) {
  Tensor<double> x(1, {1, length});
  for (Index t = 0; t < length; ++t) x(0, 0, t) = signal(static_cast<double>(t));
  return x;
}

TEST_CASE("a workspace that served a longer window gives the bands of a shorter one") {
  Workspace<double> workspace;
  for (const Index length : {4096, 256}) {
    Sequential<double> network({1, length});
    network.add<RkhsBands>({.bands = 8});
    const auto x = normal_tensor<double>(2, {1, length});
    CHECK(relative_error(network.forward(x, workspace).values(), network(x).values()) == 0);
  }
}

TEST_CASE("a band's energy is that of the smoother with its kernel, away from the edges") {
  Sequential<double> network({1, 256});
  network.add<RkhsBands>({.bands = 8, .lambda = 0.3});
  const Parameters<double>& parameters = network.parameters();
  const auto value = [&](const std::string& name, Index b) {
    return parameters.values(parameters.find("rkhs_bands_1." + name))[to_size(b)];
  };
  const auto noise = normal_tensor<double>(1, {1, 256});
  Eigen::ArrayXd period = as_array(noise.values());
  period -= period.mean();
  const Eigen::ArrayXd repeated = period.replicate(9, 1);
  const Tensor<double> energies = network(noise);
  for (Index b = 0; b < 8; ++b) {
    const double sigma = 1 / (circle * std::exp(value("log_width", b)));
    const Smoother smoother(HybridKernel{{2 / (sigma * std::sqrt(circle)), sigma * sigma, circle * value("centre", b)}},
                            0.3);
    const std::vector<double> z = smoother.apply(std::span(repeated.data(), 9UL * 256));
    CHECK(energies(0, b) ==
          doctest::Approx(std::log(as_array(std::span(z)).segment(4L * 256, 256).square().mean())).epsilon(1e-8));
  }
}

TEST_CASE("a band's envelope is the modulation of a carrier at its centre") {
  const auto modulation = [](double t) { return 1 + 0.5 * std::cos(circle * t / 256); };
  const auto x = window_of(
      1024, [&](double t) { return modulation(t) * std::sin(circle * 0.3125 * t) + 3 * std::sin(circle * t / 16); });
  const Tensor<double> y =
      Sequential<double>({1, 1024}).add<RkhsBands>({.bands = 4, .output = BandOutput::envelopes, .lambda = 0.05})(x);
  REQUIRE(y.shape() == Shape{4, 512});
  for (Index t = 0; t < 512; t += 7) {
    CHECK(y(0, 2, t) == doctest::Approx(modulation(2 * static_cast<double>(t))).epsilon(1e-3));
    CHECK(y(0, 0, t) == doctest::Approx(1).epsilon(1e-3));
  }
}

TEST_CASE("added noise has the strength that was asked for, is fresh each time, and is absent in inference") {
  const auto x = normal_tensor<float>(3, {1, 20000});
  Sequential<float> network(x.shape());
  network.add<AddNoise>({.share = 1, .least_snr = 6, .most_snr = 6});
  Workspace<float> workspace;
  const Tensor<float> y = network.forward(x, workspace, Mode::training);
  const double power = std::pow(10, -0.6);
  CHECK((as_array(y.values()) * static_cast<float>(std::sqrt(1 + power)) - as_array(x.values())).square().mean() ==
        doctest::Approx(power).epsilon(0.01));
  CHECK(network.forward(x, workspace, Mode::training) != y);
  CHECK(network(x) == x);
}

TEST_CASE("bands and added noise pass the gradient check") {
  for (const Index length : {32, 45}) {
    for (const BandOutput output : {BandOutput::energies, BandOutput::envelopes})
      CHECK(check_gradients<RkhsBands>({2, length}, {.bands = 3, .output = output},
                                       {.batch = length == 32 ? 9 : 2, .jitter = 0.03}));
  }
  CHECK(check_gradients<RkhsBands>({2, 45}, {.bands = 3, .output = BandOutput::envelopes, .whiten = true}));
  CHECK(check_gradients<AddNoise>({2, 15}, {.share = 0.8, .keep_power = false}, {.batch = 9}));
}

}  // namespace
}  // namespace rkhsnet::test
