#include <numbers>
#include <rkhsnet/rkhs/tuning.hpp>

#include "support/checks.hpp"
#include "support/dense_smoother.hpp"

namespace rkhsnet::test {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

TEST_CASE("the smoother matches a dense solve at every short length, and at the extremes of lambda and sigma") {
  Random random(1);
  for (const Index length : {1, 2, 3, 4, 5, 17, 36, 37, 130}) {
    for (const double sigma2 : {0.01, 0.3, 10.0, 65536.0}) {
      for (const double lambda : {1e-3, 1.0, 5e11}) {
        INFO(length, " samples, sigma2 ", sigma2, ", lambda ", lambda);
        const auto x = normal_values(length, random);
        const Eigen::VectorXd expected = dense_smooth(Eigen::VectorXd::Map(x.data(), length), sigma2, lambda);
        CHECK(relative_error(Smoother({sigma2}, lambda).apply(x), expected) < 1e-9);
      }
    }
  }
  CHECK(Smoother({10}, 1).apply(std::vector<float>{}).empty());
}

TEST_CASE_TEMPLATE("a long signal in overlapping chunks gives what one unbroken solve does", T, float, double) {
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const Index length = 200 + random.below(trial % 10 == 0 ? 100000 : 5000);
    const double lambda = std::array{std::exp(-27.0), 1e-2, 50.0}.at(to_size(trial % 3));
    INFO(length, " samples, lambda ", lambda);
    const auto x = normal_values<T>(length, random);
    const auto exact = converted<double>(x);
    std::vector<double> whole(x.size());
    detail::BlockSolver<double> solver;
    solver.factor(GaussianKernel{10}, lambda, length, 1e-15);
    solver.solve<double>({exact.data(), 1}, {whole.data(), 1}, 1, length);
    CHECK(relative_error(Smoother({10}, lambda).apply(x), whole) < tolerance<T>(1e-6, lambda < 1e-3 ? 1e-9 : 1e-13));
  }
}

TEST_CASE_TEMPLATE("a wide kernel gives by the FFT what the banded solver does, edges included", T, float, double) {
  Random random(5);
  for (int trial = 0; trial < 30; ++trial) {
    const Index length = 200 + random.below(trial % 4 == 0 ? 30000 : 1500);
    HybridKernel kernel{{1, random.uniform(1400, 3000), trial % 3 == 0 ? 0 : random.uniform(-7, 7)}};
    for (int term = 0; term < trial % 5; ++term)
      kernel.add({random.uniform(0.01, 3), std::exp(random.uniform(-4, 7)), random.uniform(0, 3.2)});
    const double lambda = std::array{1e-6, 1e-4, 1e-2, 1.0, 1e4}.at(to_size(trial / 6));
    INFO("trial ", trial, ": ", length, " samples, lambda ", lambda);
    const auto x = normal_values<T>(length, random);
    const auto exact = converted<double>(x);
    std::vector<double> banded(x.size());
    detail::BlockSolver<double> solver;
    solver.factor(kernel, lambda, length, 1e-15);
    solver.solve<double>({exact.data(), 1}, {banded.data(), 1}, 1, length);

    CHECK(detail::CirculantSolver<double>().prepare(kernel, lambda, 1e-15) == (kernel.condition(lambda) <= 1e7));
    CHECK(relative_error(Smoother(kernel, lambda).apply(x), banded) < tolerance<T>(1e-6, lambda < 1e-3 ? 1e-9 : 1e-11));
  }
}

TEST_CASE_TEMPLATE("the response to an impulse dies out without lingering in the subnormal numbers", T, float, double) {
  std::vector<T> x(900);
  x[3] = 1;
  for (const double sigma2 : {0.3, 10.0}) {
    const std::vector<T> z = Smoother({sigma2}, 30).apply(x);
    CHECK(std::ranges::count_if(z, [](T value) { return std::fpclassify(value) == FP_SUBNORMAL; }) < 20);
    CHECK(z[3] > 0.01);
  }
}

TEST_CASE("the reported gain is what a sine meets") {
  for (const double sigma2 : {0.15, 0.3, 10.0}) {
    const Smoother smoother({sigma2}, 0.7);
    for (const double frequency : {0.0, 0.05, 0.11, 0.4, 0.5}) {
      std::vector<double> x(1001);
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::cos(two_pi * frequency * (static_cast<double>(i) - 500));
      CHECK(std::abs(smoother.apply(x)[500] - smoother.gain(frequency)) < 1e-12);
    }
  }
}

TEST_CASE("the cut-off follows the closed form") {
  for (const double sigma2 : {4.0, 10.0, 100.0}) {
    for (const double lambda : {1e-4, 1.0, 1e3}) {
      const double at_zero = std::sqrt(two_pi * sigma2);
      const double root2 = std::numbers::sqrt2;
      const double expected =
          std::sqrt(2 * std::log(root2 + (root2 - 1) * at_zero / lambda)) / (two_pi * std::sqrt(sigma2));
      CHECK(Smoother({sigma2}, lambda).cutoff().value_or(0) == doctest::Approx(expected).epsilon(1e-8));
    }
  }
  CHECK_FALSE(Smoother({1}, 1e-6).cutoff());
}

TEST_CASE("a smoother made for a cut-off is 3 dB down there") {
  for (const double cutoff : {0.003, 0.1, 0.3, 0.49}) {
    const Smoother smoother = Smoother::with_cutoff(cutoff);
    CHECK(smoother.gain(0) == doctest::Approx(0.999));
    CHECK(smoother.gain(cutoff) == doctest::Approx(0.999 / std::numbers::sqrt2));
  }
}

TEST_CASE("the smoother refuses what it cannot do exactly") {
  CHECK_ERROR(Smoother({0}, 1), "sigma2 must be");
  CHECK_ERROR(Smoother({NAN}, 1), "sigma2 must be");
  CHECK_ERROR(Smoother({10}, 0), "lambda must be");
  CHECK_ERROR(Smoother::with_cutoff(0.5), "cut-off must be");
  CHECK_ERROR(Smoother::with_cutoff(1e-5), "cut-off must be");
  CHECK_ERROR(Smoother({10}, 1).apply(std::vector<double>{1, NAN}), "sample 1");
}

Smoother suggested_for(const std::vector<std::pair<double, double>>& tones) {
  Random random(3);
  MeanSpectrum spectrum(128);
  for (int window = 0; window < 200; ++window) {
    auto x = normal_values(512, random);
    for (const auto& [frequency, amplitude] : tones) {
      for (std::size_t i = 0; i < x.size(); ++i)
        x[i] += amplitude * std::sin(two_pi * frequency * static_cast<double>(i) + window);
    }
    spectrum.add(x.data(), 512);
  }
  return Smoother::with_gain(suggest_kernel(spectrum), starting_gain);
}

TEST_CASE("the suggested smoother keeps what stands above the noise, and cuts the rest") {
  const Smoother low = suggested_for({{0.05, 2}});
  CHECK(low.gain(0.05) > 0.7);
  CHECK(low.gain(0.15) < 0.01);
  CHECK(suggested_for({{0.01, 100}, {0.3, 0.5}}).gain(0.3) > 0.65);  // A shaft line 46 dB stronger does not outvote it.
  CHECK_FALSE(suggested_for({}).cutoff());
}

}  // namespace
}  // namespace rkhsnet::test
