#include <iostream>
#include <rkhsnet/rkhs/kernel_regression.hpp>

#include "banded_route.hpp"
#include "measure.hpp"
#include "results.hpp"
#include "uneven_signal.hpp"

namespace rkhsnet::bench {
namespace {

/// At λ = 1: the fitted values, or their deviations, which take a forward substitution each.
Eigen::VectorXd by_banded_factor(const UnevenSignal& signal, double sigma2, bool error_bars) {
  const Index length = std::ssize(signal.times);
  const auto times = Eigen::ArrayXd::Map(signal.times.data(), length);
  const auto x = Eigen::VectorXd::Map(signal.values.data(), length);
  Index width = 1;
  for (Index i = 0; i + width < length; ++i) {
    while (i + width < length && std::pow(times[i + width] - times[i], 2) < 2 * sigma2 * 36.8) ++width;
  }
  Band<double> band{Eigen::MatrixXd::Zero(width, length)};
  for (Index j = 0; j < length; ++j)
    band.entries.col(j).head(band.below(j) + 1) =
        ((times.segment(j, band.below(j) + 1) - times[j]).square() * (-0.5 / sigma2)).exp();
  band.entries.row(0).array() += 1;
  require(band.factor(), "the banded factor failed");
  Eigen::VectorXd weights = x;
  band.solve(weights);
  if (!error_bars) return x - weights;
  const double scale = x.dot(weights) / static_cast<double>(length);
  Eigen::VectorXd deviations(length);
  for (Index i = 0; i < length; ++i) {  // At a sample, var f = s²λ(1 - λ[T⁻¹]ᵢᵢ).
    weights.setUnit(i);
    band.forward(weights, i);
    deviations[i] = std::sqrt(scale * (1 - weights.squaredNorm()));
  }
  return deviations;
}

UnevenRun measure_uneven(UnevenRun run, double budget) {
  const UnevenSignal signal(run.length);
  std::vector<double> ours;
  run.library = least_seconds(budget, [&] {
    const KernelRegression regression(signal.times, signal.values, GaussianKernel{run.sigma2}, 1, 0.0);
    ours = run.error_bars ? regression.deviations_at(signal.times) : regression.fitted();
  });
  Eigen::VectorXd theirs;
  flush_subnormals(true);
  run.banded = least_seconds(budget, [&] { theirs = by_banded_factor(signal, run.sigma2, run.error_bars); });
  flush_subnormals(false);
  run.difference = (Eigen::VectorXd::Map(ours.data(), run.length) - theirs).norm() / theirs.norm();
  require(run.difference < 1e-10, "the routes differ at uneven times, by ", run.difference);
  return run;
}

}  // namespace

std::vector<UnevenRun> measure_uneven_times(double seconds) {
  std::cerr << "uneven times\n";
  const Index length = std::clamp<Index>(static_cast<Index>(seconds * 4e5), 1000, 100'000);
  std::vector<UnevenRun> runs;
  for (const bool error_bars : {false, true}) {
    for (const double sigma2 : {1, 10, 100})
      runs.push_back(measure_uneven({error_bars ? std::min<Index>(length, 4000) : length, sigma2, error_bars},
                                    std::min(seconds / 2, 0.3)));
  }
  return runs;
}

}  // namespace rkhsnet::bench
