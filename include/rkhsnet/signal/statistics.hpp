#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "rkhsnet/math/fft.hpp"

namespace rkhsnet {
namespace detail {

/// What the statistics are made of. The frequency moments weigh each bin by its power, after the mean is removed.
enum Quantity : std::size_t {
  mean_value,
  central2,
  central3,
  central4,
  raw2,
  raw4,
  mean_size,
  mean_root,
  peak_size,
  full_range,
  frequency1,
  frequency2,
  frequency_variance,
  quantity_count
};

/// first^first_power · second^second_power
struct StatisticFormula {
  std::string_view name;
  Quantity first;
  double first_power = 1;
  Quantity second = mean_value;
  double second_power = 0;
};

inline constexpr std::array<StatisticFormula, 18> statistic_formulas{{
    {"mean", mean_value},
    {"standard deviation", central2, 0.5},
    {"variance", central2},
    {"mean magnitude", mean_size},
    {"peak", peak_size},
    {"RMS", raw2, 0.5},
    {"square-root amplitude", mean_root, 2},
    {"peak to peak", full_range},
    {"skewness", central3, 1, central2, -1.5},
    {"kurtosis", central4, 1, central2, -2},
    {"crest factor", peak_size, 1, raw2, -0.5},
    {"impulse factor", peak_size, 1, mean_size, -1},
    {"margin factor", peak_size, 1, mean_root, -2},
    {"shape factor", raw2, 0.5, mean_size, -1},
    {"kurtosis factor", raw4, 1, raw2, -2},
    {"frequency centre", frequency1},
    {"RMS frequency", frequency2, 0.5},
    {"frequency spread", frequency_variance, 0.5},
}};

}  // namespace detail

/// Eighteen statistics of a signal, and their gradient. The list of Wang et al. is not available, so this one is our
/// choice. Frequencies are in cycles a sample, and a ratio to zero is 0.
template <Real W>
class BasicSignalStatistics {
 public:
  static constexpr std::size_t count = detail::statistic_formulas.size();
  using Values = std::array<double, count>;

  static std::string_view name(std::size_t index) { return detail::statistic_formulas.at(index).name; }

  /// Of `length` samples that lie `stride` apart.
  template <Real T>
  Values measure(const T* signal, Index length, Index stride = 1) {
    x_.resize(to_size(length));
    if (stride == 1) as_array(std::span(x_)) = ArrayView<const T>(signal, length).template cast<W>();
    for (Index i = 0; stride != 1 && i < length; ++i) x_[to_size(i)] = static_cast<W>(signal[i * stride]);
    measure_time();
    measure_frequency();
    Values values{};
    std::ranges::transform(detail::statistic_formulas, values.begin(), [&](const detail::StatisticFormula& f) {
      return power(f.first, f.first_power) * power(f.second, f.second_power);
    });
    return values;
  }

  /// Given dJ/d(statistic), dJ/d(sample) for the signal that was measured last. It may be called once for each.
  std::span<const W> gradient(const Values& by_statistic) {
    using enum detail::Quantity;
    Quantities by{};
    for (std::size_t i = 0; i < count; ++i) {
      const detail::StatisticFormula& f = detail::statistic_formulas.at(i);
      by[f.first] +=
          by_statistic[i] * f.first_power * power(f.first, f.first_power - 1) * power(f.second, f.second_power);
      by[f.second] +=
          by_statistic[i] * f.second_power * power(f.second, f.second_power - 1) * power(f.first, f.first_power);
    }
    by[frequency2] += by[frequency_variance];
    by[frequency1] -= 2 * q_[frequency1] * by[frequency_variance];
    const auto by_power =
        by[frequency1] * (frequencies() - q_[frequency1]) + by[frequency2] * (frequencies().square() - q_[frequency2]);
    fft_.power() = by_power * (total_power_ > 0 ? 2 / total_power_ : 0);
    fft_.real() *= fft_.power();
    fft_.imaginary() *= fft_.power();
    gradient_.resize(x_.size());
    fft_.gradient(gradient_.data(), std::ssize(x_));

    // First by the samples about their mean. Removing the mean then removes the mean of this gradient.
    const auto n = static_cast<double>(x_.size());
    double sum = 0;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const double d = x_[i] - q_[mean_value];
      sum += gradient_[i] += d * (2 * by[central2] + d * (3 * by[central3] + d * 4 * by[central4])) / n;
    }
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const double x = x_[i];
      const double by_size =
          x == 0 ? 0 : std::copysign(1.0, x) * (by[mean_size] + by[mean_root] / (2 * std::sqrt(std::abs(x))));
      gradient_[i] += (by[mean_value] - sum + by_size + x * (2 * by[raw2] + 4 * x * x * by[raw4])) / n;
    }
    const auto [lowest, highest] = std::ranges::minmax_element(x_);
    gradient_[to_size(highest - x_.begin())] += by[full_range];
    gradient_[to_size(lowest - x_.begin())] -= by[full_range];
    const bool peak_above = *highest >= -*lowest;
    gradient_[to_size((peak_above ? highest : lowest) - x_.begin())] += peak_above ? by[peak_size] : -by[peak_size];
    return gradient_;
  }

 private:
  using Quantities = std::array<double, detail::quantity_count>;

  [[nodiscard]] double power(detail::Quantity quantity, double exponent) const {
    return q_[quantity] == 0 && exponent < 0 ? 0 : std::pow(q_[quantity], exponent);
  }

  [[nodiscard]] auto frequencies() const { return Eigen::ArrayX<W>::LinSpaced(fft_.bins(), 0, 0.5); }

  void measure_time() {
    using enum detail::Quantity;
    const auto x = Eigen::ArrayX<W>::Map(x_.data(), std::ssize(x_));
    q_[mean_value] = x[0] + (x - x[0]).mean();  // Exact for a flat signal.
    const auto d = x - q_[mean_value];
    q_[central2] = d.square().mean();
    q_[central3] = d.cube().mean();
    q_[central4] = d.square().square().mean();
    q_[raw2] = x.square().mean();
    q_[raw4] = x.square().square().mean();
    q_[mean_size] = x.abs().mean();
    q_[mean_root] = x.abs().sqrt().mean();
    const double lowest = x.minCoeff();
    const double highest = x.maxCoeff();
    q_[peak_size] = std::max(highest, -lowest);
    q_[full_range] = highest - lowest;
  }

  void measure_frequency() {
    using enum detail::Quantity;
    fft_.prepare(RealFft<W>::size_for(std::ssize(x_))).transform_centred(x_.data(), std::ssize(x_));
    total_power_ = fft_.power().sum();
    const double first = (fft_.power() * frequencies()).sum();
    const double second = (fft_.power() * frequencies().square()).sum();
    q_[frequency1] = total_power_ == 0 ? 0 : first / total_power_;
    q_[frequency2] = total_power_ == 0 ? 0 : second / total_power_;
    q_[frequency_variance] = std::max(q_[frequency2] - q_[frequency1] * q_[frequency1], 0.0);
  }

  std::vector<W> x_;
  std::vector<W> gradient_;
  RealFft<W> fft_;
  double total_power_ = 0;
  Quantities q_{};
};

/// A template, so that only its users compile it.
using SignalStatistics = BasicSignalStatistics<double>;

}  // namespace rkhsnet
