#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/core/error.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// The share of the lower rate up to which resampling keeps a signal as it is.
inline constexpr double resampled_band = 0.46;

namespace detail {

/// A sinc under a Kaiser window, as a function of time in samples of the lower rate. It is flat to 92% of that rate's
/// Nyquist frequency, and 80 dB down from 100% on.
class AntiAliasFilter {
 public:
  static constexpr double reach = 66;
  static constexpr Index steps = 512;  ///< Of its table, in one sample.

  AntiAliasFilter() : table_(to_size(static_cast<Index>(reach) * steps + 2)) {
    constexpr double beta = 8.2;
    constexpr double edge = 0.96 * std::numbers::pi;
    table_[0] = bessel0(beta);
    for (std::size_t i = 1; i + 2 < table_.size(); ++i) {
      const double time = static_cast<double>(i) / steps;
      table_[i] = std::sin(edge * time) / (edge * time) * bessel0(beta * std::sqrt(1 - time * time / (reach * reach)));
    }
  }

  /// For |time| <= reach, up to a constant factor.
  double operator()(double time) const {
    const double place = std::abs(time) * steps;
    const auto index = static_cast<Index>(place);
    const double below = table_[to_size(index)];
    return below + (place - static_cast<double>(index)) * (table_[to_size(index + 1)] - below);
  }

 private:
  /// I₀ by its series. Not every standard library has std::cyl_bessel_i.
  static double bessel0(double x) {
    double term = 1;
    double sum = 1;
    for (int k = 1; k < 30; ++k) sum += term *= x * x / (4.0 * k * k);
    return sum;
  }

  std::vector<double> table_;
};

/// That filter's taps on the input's samples, for evenly spaced fractions of a sample. Any other fraction lies between
/// two of them, so the ratio of the rates need not be simple.
class PolyphaseFilter {
 public:
  /// `decimation` is the input's rate over the lower one.
  explicit PolyphaseFilter(double decimation)
      : before_(static_cast<Index>(AntiAliasFilter::reach * decimation)),
        taps_(divide_up(2 * before_ + 2, 2 * P::size) * 2 * P::size),
        phases_(static_cast<Index>(std::ceil(AntiAliasFilter::steps / decimation))),
        table_(to_size((phases_ + 1) * taps_)) {
    static const AntiAliasFilter filter;
    for (Index phase = 0; phase <= phases_; ++phase) {
      double* row = table_.data() + phase * taps_;
      const double centre = static_cast<double>(before_) + static_cast<double>(phase) / static_cast<double>(phases_);
      for (Index i = 0; i < taps_; ++i) {
        const double time = (static_cast<double>(i) - centre) * (1 / decimation);
        row[i] = std::abs(time) <= AntiAliasFilter::reach ? filter(time) : 0;
      }
      const double scale = 1 / sum_of(row, taps_);
      for (Index i = 0; i < taps_; ++i) row[i] *= scale;
    }
  }

  /// It reads `taps` samples, of which so many lie before the one that the fraction counts from.
  [[nodiscard]] Index before() const { return before_; }
  [[nodiscard]] Index taps() const { return taps_; }

  [[nodiscard]] double operator()(const double* samples, double fraction) const {
    const double place = fraction * static_cast<double>(phases_);
    const Index phase = std::min(static_cast<Index>(place), phases_ - 1);
    const double* row = table_.data() + phase * taps_;
    std::array sums{P::all(0), P::all(0), P::all(0), P::all(0)};
    for (Index i = 0; i < taps_; i += 2 * P::size) {
      auto values = P::hold<2>([&](std::size_t j) { return samples + i + static_cast<Index>(j) * P::size; });
#pragma GCC unroll 4
      for (std::size_t cell = 0; cell < 4; ++cell) {
        const Index tap = i + static_cast<Index>(cell / 2) * taps_ + static_cast<Index>(cell % 2) * P::size;
        sums[cell] = multiply_add(P::load(row + tap), values[cell % 2], sums[cell]);
      }
    }
    const P below = sums[0] + sums[1];
    return multiply_add(P::all(place - static_cast<double>(phase)), sums[2] + sums[3] - below, below).sum();
  }

 private:
  using P = Pack<double>;

  Index before_;
  Index taps_;
  Index phases_;
  AlignedVector<double> table_;
};

}  // namespace detail

/// The signal at another rate, in any ratio, with no delay and without aliasing. It is mirrored at both ends.
inline std::vector<double> resample(std::span<const double> signal, double from_rate, double to_rate) {
  const double step = from_rate / to_rate;
  require(from_rate > 0 && step >= 1e-3 && step <= 1e4, "cannot resample from ", from_rate, " Hz to ", to_rate, " Hz");
  if (step == 1 || signal.size() < 2) return {signal.begin(), signal.end()};
  const detail::PolyphaseFilter filter(std::max(step, 1.0));
  const Index last = std::ssize(signal) - 1;
  const auto mirrored = [&](Index i) {
    return i >= 0 && i <= last ? i : last - std::abs(std::abs(i) % (2 * last) - last);
  };
  const auto place_of = [step](Index n) { return static_cast<double>(n) * step; };

  std::vector<double> result(static_cast<std::size_t>(std::ceil(static_cast<double>(signal.size()) / step - 1e-9)));
  std::vector<double> chunk;
  constexpr Index outputs = 1024;
  for (Index first = 0; first < std::ssize(result); first += outputs) {
    const Index end = std::min(first + outputs, std::ssize(result));
    const auto start = static_cast<Index>(place_of(first));
    chunk.resize(to_size(static_cast<Index>(place_of(end - 1)) - start + filter.taps()));
    for (Index i = 0; i < std::ssize(chunk); ++i)  // Less its first sample, so that a flat signal stays exactly flat.
      chunk[to_size(i)] = signal[to_size(mirrored(start - filter.before() + i))] - signal.front();
    for (Index n = first; n < end; ++n) {
      const auto whole = static_cast<Index>(place_of(n));
      result[to_size(n)] =
          signal.front() + filter(&chunk[to_size(whole - start)], place_of(n) - static_cast<double>(whole));
    }
  }
  return result;
}

}  // namespace rkhsnet
