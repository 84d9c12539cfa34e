#include <Eigen/Cholesky>
#include <rkhsnet/rkhs/blind_regression.hpp>

#include "support/checks.hpp"
#include "support/golden.hpp"

namespace rkhsnet::test {
namespace {

std::vector<double> uneven_times(Index count, Random& random) {
  std::vector<double> times{0};
  while (std::ssize(times) < count)
    times.push_back(times.back() + random.uniform(0.1, 1.9) + (random.below(150) == 0 ? 60 : 0));
  return times;
}

Eigen::MatrixX<long double> between(const HybridKernel& kernel, std::span<const double> a, std::span<const double> b) {
  return Eigen::MatrixX<long double>::NullaryExpr(std::ssize(a), std::ssize(b), [&](Index i, Index j) {
    const long double lag = static_cast<long double>(a[to_size(i)]) - b[to_size(j)];
    long double sum = 0;
    for (const KernelTerm& term : kernel.terms())
      sum += term.weight * std::exp(-lag * lag / (2 * term.sigma2)) * std::cos(term.omega * lag);
    return sum;
  });
}

std::vector<double> in_double(const Eigen::VectorX<long double>& values) { return {values.begin(), values.end()}; }

TEST_CASE("kernel regression equals a dense solve in long double, at the samples and between them") {
  Random random(1);
  const std::vector<double> times = uneven_times(301, random);
  const std::vector<double> at = uneven_times(90, random);
  const std::vector<double> values = normal_values(301, random);
  const Eigen::VectorX<long double> x = Eigen::VectorXd::Map(values.data(), 301).cast<long double>();
  for (const HybridKernel& kernel : {HybridKernel{{1, 10, 0}}, HybridKernel{{0.7, 30, 0.9}, {0.3, 2, 0}}}) {
    const Eigen::MatrixX<long double> gram = between(kernel, times, times);
    const Eigen::MatrixX<long double> cross = between(kernel, times, at);
    for (const double lambda : {1e3, 1.0, 1e-3, 1e-8}) {
      CAPTURE(lambda);
      const Eigen::LLT<Eigen::MatrixX<long double>> factor(gram +
                                                           lambda * Eigen::MatrixX<long double>::Identity(301, 301));
      const Eigen::VectorX<long double> weights = factor.solve(x);
      const Eigen::ArrayX<long double> explained = factor.matrixL().solve(cross).colwise().squaredNorm();
      const KernelRegression regression(times, values, kernel, lambda, 0.0);
      const double bound = 1e-12 + 1e-14 / lambda;
      CHECK(relative_error(regression.fitted(), in_double(x - lambda * weights)) < bound);
      CHECK(relative_error(regression.values_at(at), in_double(cross.transpose() * weights)) < 30 * bound);
      CHECK(relative_error(regression.deviations_at(at), in_double((x.dot(weights) / 301 * (1 - explained)).sqrt())) <
            30 * bound);
    }
  }
}

TEST_CASE("a long regression on an even grid equals the smoother") {
  Random random(2);
  const std::vector<double> values = normal_values(5003, random);
  std::vector<double> times(values.size());
  std::iota(times.begin(), times.end(), 1e6);
  CHECK(relative_error(KernelRegression(times, values, GaussianKernel{10}, 0.01, 0.0).fitted(),
                       Smoother(GaussianKernel{10}, 0.01).apply(values)) < 1e-12);
}

TEST_CASE("kernel regression and its fit agree with scikit-learn") {
  const GoldenTable table("regression");
  const KernelRegression regression(table.numbers("t"), table.numbers("x"), GaussianKernel{6}, 0.2);
  CHECK(relative_error(regression.values_at(table.numbers("at")), table.numbers("value")) < 1e-12);
  CHECK(relative_error(regression.deviations_at(table.numbers("at")), table.numbers("deviation")) < 1e-12);
  CHECK(std::abs(regression.log_likelihood() - table.numbers("likelihood")[0]) < 1e-10);
  const auto [kernel, lambda] = fit_regression(table.numbers("t"), table.numbers("x"));
  CHECK(std::abs(KernelRegression(table.numbers("t"), table.numbers("x"), kernel, lambda).log_likelihood() -
                 table.numbers("best_likelihood")[0]) < 0.1);
}

TEST_CASE("with fitted settings, the 95% interval covers about 95% of a draw, missing samples too") {
  Random random(3);
  const std::vector<double> times = uneven_times(3000, random);
  for (const double omega : {0.0, 1.1}) {
    std::vector<double> truth(times.size(), 50);
    for (int wave = 0; wave < 500; ++wave) {  // Waves drawn from the kernel's spectrum, at σ = 2.
      const double frequency = omega + random.normal() / 2;
      const double phase = random.uniform(0, 2 * std::numbers::pi);
      for (std::size_t i = 0; i < times.size(); ++i)
        truth[i] += std::sqrt(2.0 / 500) * std::cos(frequency * times[i] + phase);
    }
    std::vector<double> values = truth;
    for (double& value : values) value += random.below(10) == 0 ? std::nan("") : 0.5 * random.normal();
    const auto [kernel, lambda] = fit_regression(times, values, {{1, 2, 0.8 * omega}});
    const KernelRegression regression(times, values, kernel, lambda);
    const std::vector<double> found = regression.values_at(times);
    const std::vector<double> deviations = regression.deviations_at(times);
    double covered = 0;
    for (std::size_t i = 0; i < times.size(); ++i)
      covered += std::abs(found[i] - truth[i]) < 1.96 * deviations[i] ? 1 : 0;
    CHECK(std::abs(covered / 3000 - 0.95) < 0.02);
    CHECK(std::abs(regression.noise() - 0.5) < 0.03);
  }
}

TEST_CASE("kernel regression refuses what it cannot do exactly") {
  const std::vector<double> times{0, 1, 3};
  const std::vector<double> falling{0, 2, 1};
  CHECK_ERROR(KernelRegression(times, times, GaussianKernel{1}, 1e-9), "lambda must be from 1e-08");
  CHECK_ERROR(KernelRegression(falling, times, GaussianKernel{1}, 1), "time 2 (from 0) is earlier");
  CHECK_ERROR(KernelRegression(times, std::vector(3, std::nan("")), GaussianKernel{1}, 1), "no sample");
}

}  // namespace
}  // namespace rkhsnet::test
