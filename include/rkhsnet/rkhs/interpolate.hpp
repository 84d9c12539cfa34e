#pragma once

// A signal at uneven times, read at others with all its noise. Times are in steps of the grid that it is meant for.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <span>
#include <vector>

#include "rkhsnet/rkhs/kernel_regression.hpp"

namespace rkhsnet {
namespace detail {

/// A kernel with the coarse spectrum of an evenly spaced signal, in eight bands that reach half its rate.
inline HybridKernel kernel_like(std::span<const double> signal) {
  constexpr std::size_t frame = 32;
  const std::size_t length = std::min(frame, signal.size());
  const double mean = std::accumulate(signal.begin(), signal.end(), 0.0) / static_cast<double>(signal.size());
  std::array<KernelTerm, 8> terms{};
  double total = 0;
  for (std::size_t band = 0; band < terms.size(); ++band) {
    KernelTerm& term = terms[band] = {0, 25, std::numbers::pi * (static_cast<double>(band) + 0.5) / 8.2};
    std::array<std::complex<double>, frame> taps{};
    for (std::size_t i = 0; i < length; ++i) {
      const double at = static_cast<double>(i) + 0.5;
      taps[i] = std::polar(std::pow(std::sin(std::numbers::pi * at / static_cast<double>(length)), 4), term.omega * at);
    }
    for (std::size_t start = 0; start + length <= signal.size(); start += std::max(frame / 4, signal.size() / 2048)) {
      std::complex<double> sum = 0;
      for (std::size_t i = 0; i < length; ++i) sum += taps[i] * (signal[start + i] - mean);
      term.weight += std::norm(sum);
    }
    total += term.weight;
  }
  HybridKernel kernel;
  for (const KernelTerm& term : terms)
    kernel.add({1e-8 + (total > 0 ? term.weight / total : 1), term.sigma2, term.omega});
  return kernel;
}

}  // namespace detail

/// The values at `grid`, which are rising times about 1 apart. Where a sample lies on it, that stays as it is. The rest
/// is kernel regression with the signal's own spectrum, which is first taken from the nearest samples.
inline std::vector<double> interpolate(std::span<const double> times, std::span<const double> values,
                                       std::span<const double> grid) {
  require(!times.empty() && times.size() == values.size(), "each of one or more values needs a time");
  std::vector<double> result(grid.size());
  std::vector<double> between;
  std::vector<std::size_t> places;
  for (std::size_t i = 0, next = 0; i < grid.size(); ++i) {
    while (next + 1 < times.size() && times[next] < grid[i] - 0.01) ++next;
    result[i] = values[next];
    if (next == 0 || times[next] <= grid[i] + 0.01) continue;
    if (grid[i] - times[next - 1] < times[next] - grid[i]) result[i] = values[next - 1];
    between.push_back(grid[i]);
    places.push_back(i);
  }
  for (int pass = 0; pass < 3 && !places.empty(); ++pass) {
    const HybridKernel kernel = detail::kernel_like(result);
    // λ is 3% of the lowest band's density. More would lower that band, and less would raise noise where samples crowd.
    const double lowest = 8 * std::ranges::min(kernel.terms(), {}, &KernelTerm::weight).weight;
    const auto found = KernelRegression(times, values, kernel, std::max(0.03 * lowest, 2e-8)).values_at(between);
    for (std::size_t i = 0; i < places.size(); ++i) result[places[i]] = found[i];
  }
  return result;
}

}  // namespace rkhsnet
