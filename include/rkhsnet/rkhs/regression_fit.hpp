#pragma once

// Chooses the kernel and λ of a regression at any times, by the marginal likelihood.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "rkhsnet/rkhs/kernel_regression.hpp"

namespace rkhsnet {

/// The median of the steps by which the times rise. 1 if there is none.
inline double median_step(std::span<const double> times) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  }
  if (steps.empty()) return 1;
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

struct RegressionSettings {
  HybridKernel kernel{};
  double lambda = 1;
};

namespace detail {

/// The widest σ that is fitted, in median steps. The cost of a sample grows as its square.
inline constexpr double widest_sigma = 32;

/// Moves one parameter at a time for as long as that raises `score`, by steps that halve `halvings` times from `moves`.
template <class Score>
std::vector<double> compass_search(std::vector<double> at, std::vector<double> moves, int halvings, Score score) {
  double best = score(at);
  for (int level = 0; level <= halvings; ++level) {
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t i = 0; i < at.size(); ++i) {
        for (int failures = 0; failures < 2;) {
          std::vector<double> next = at;
          next[i] += moves[i];
          if (const double now = score(next); now > best + 0.01) {
            best = now;
            at = std::move(next);
            moved = at.size() > 1;
            failures = 1;
          } else {
            moves[i] = -moves[i];
            ++failures;
          }
        }
      }
    }
    for (double& move : moves) move /= 2;
  }
  return at;
}

/// The likelihood of up to four stretches of 1,024 samples, spread over the signal, under any settings.
class SampledLikelihood {
 public:
  SampledLikelihood(std::span<const double> times, std::span<const double> values) {
    require(times.size() == values.size(), "there are ", times.size(), " times, but ", values.size(), " values");
    std::vector<std::size_t> present;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) present.push_back(i);
    }
    const std::size_t count = std::min<std::size_t>(present.size(), 4096);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t at = present[i + i / 1024 * ((present.size() - count) / 3)];
      times_.push_back(times[at]);
      values_.push_back(values[at]);
    }
  }

  double operator()(const RegressionSettings& settings) const {
    const double ratio = settings.lambda / TimeKernel(settings.kernel).variance();
    if (ratio < KernelRegression::least_lambda || ratio > 1 / KernelRegression::least_lambda) return -HUGE_VAL;
    return KernelRegression(times_, values_, settings.kernel, settings.lambda).log_likelihood();
  }

 private:
  std::vector<double> times_;
  std::vector<double> values_;
};

}  // namespace detail

/// The likeliest λ for a kernel.
inline double fit_lambda(std::span<const double> times, std::span<const double> values, const HybridKernel& kernel) {
  const detail::SampledLikelihood likelihood(times, values);
  const double start = std::log(detail::TimeKernel(kernel).variance() / 100);
  return std::exp(detail::compass_search({start}, {2}, 4, [&](const std::vector<double>& at) {
    return likelihood({kernel, std::exp(at[0])});
  })[0]);
}

/// The likeliest settings near those of a start kernel: λ, each term's σ², the weights of all terms but the first, and
/// every ω that is not 0.
inline RegressionSettings fit_regression(std::span<const double> times, std::span<const double> values,
                                         const HybridKernel& start) {
  const detail::SampledLikelihood likelihood(times, values);
  const double widest = std::pow(detail::widest_sigma * median_step(times), 2);
  std::vector<double> first{std::log(fit_lambda(times, values, start))};
  std::vector<double> moves{1};
  for (const KernelTerm& term : start.terms()) {
    first.insert(first.end(), {std::log(std::min(term.sigma2, widest)), std::log(term.weight), term.omega});
    moves.insert(moves.end(), {1, moves.size() > 1 ? 1.0 : 0.0, term.omega == 0 ? 0 : 0.5 / std::sqrt(term.sigma2)});
  }
  const auto settings = [&](const std::vector<double>& at) {
    RegressionSettings result{.lambda = std::exp(at[0])};
    for (std::size_t i = 1; i < at.size(); i += 3)
      result.kernel.add({std::min(std::exp(at[i + 1]), 1e15), std::min(std::exp(at[i]), widest), at[i + 2]});
    return result;
  };
  return settings(
      detail::compass_search(first, moves, 5, [&](const std::vector<double>& at) { return likelihood(settings(at)); }));
}

/// The likeliest Gaussian kernel and λ.
inline RegressionSettings fit_regression(std::span<const double> times, std::span<const double> values) {
  return fit_regression(times, values, GaussianKernel{4 * std::pow(median_step(times), 2)});
}

}  // namespace rkhsnet
