#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "rkhsnet/rkhs/interpolate.hpp"
#include "rkhsnet/rkhs/kernel_fit.hpp"
#include "rkhsnet/rkhs/regression_fit.hpp"

namespace rkhsnet {

/// A hybrid kernel and λ for a signal of which nothing is known, at times that are about 1 apart. The bands are those
/// that `fit_smoother` finds on an even grid, if they are likelier than the best Gaussian kernel.
inline RegressionSettings fit_bands(std::span<const double> times, std::span<const double> values) {
  RegressionSettings gaussian = fit_regression(times, values);
  const std::size_t count = std::min<std::size_t>(times.size(), 1 << 16);
  std::vector<double> closed(count);  // The times without their long gaps.
  for (std::size_t i = 1; i < count; ++i) closed[i] = closed[i - 1] + std::min(times[i] - times[i - 1], 8.0);
  std::vector<double> grid(static_cast<std::size_t>(closed.back()) + 1);
  std::iota(grid.begin(), grid.end(), 0.0);
  const std::optional<Smoother> smoother = fit_smoother<double>(interpolate(closed, values.first(count), grid));
  if (!smoother) return gaussian;
  RegressionSettings bands;
  for (const KernelTerm& term : smoother->kernel().terms())
    bands.kernel.add({term.weight, std::min(term.sigma2, detail::widest_sigma * detail::widest_sigma), term.omega});
  bands.lambda = fit_lambda(times, values, bands.kernel);
  const detail::SampledLikelihood likelihood(times, values);
  return likelihood(bands) > likelihood(gaussian) ? bands : gaussian;
}

}  // namespace rkhsnet
