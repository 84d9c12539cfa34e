#pragma once

// Fits a hybrid kernel to a noisy signal alone, by Whittle's form of the marginal likelihood:
//
//     x ~ N(0, K + λI)      -ln p(x) ≈ Σ_f ln(S(f) + λ) + P(f) / (S(f) + λ)      with P the periodogram

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/rkhs/smoother.hpp"
#include "rkhsnet/signal/level.hpp"
#include "rkhsnet/signal/taper.hpp"

namespace rkhsnet {
namespace detail {

/// The parameters are ln λ, and then each term's ln(height), ln(width) and centre, in cycles a sample.
template <Real W = double>
class WhittleFit {
 public:
  using Array = Eigen::ArrayX<W>;

  /// `power` is the mean of `count` ordinates of the periodogram in each of its bins, which cover 0 to 0.5.
  WhittleFit(Array power, W count, W least_width)
      : power_(std::move(power)),
        frequency_((Array::LinSpaced(power_.size(), 1, static_cast<W>(power_.size())) - 0.5) /
                   static_cast<W>(2 * power_.size())),
        count_(count),
        least_width_(std::min(least_width, most_width)),
        least_log_(std::log(power_.maxCoeff()) - 23) {}

  /// Adds terms for as long as each raises the likelihood by more than noise alone would.
  [[nodiscard]] Array run() const {
    constexpr W penalty = 5;
    Array smooth(std::max<Index>(power_.size() / 32, 1));
    for (Index i = 0; i < smooth.size(); ++i)
      smooth[i] = power_.segment(32 * i, std::min<Index>(32, power_.size())).mean();
    Array best = Array::Constant(1, std::log(power_.mean()));
    Array start = Array::Constant(1, std::max(std::log(smooth.minCoeff()), least_log_));
    for (int misses = 0; misses < 3 && start.size() < 3 * HybridKernel::most_terms;) {
      const W before = cost(start);
      start = refined(with_term(start), 6);
      const auto added = static_cast<W>(start.size() - best.size()) / 3;
      // Under many strong lines, the floor alone fits better than any model that has only some of them.
      misses = cost(start) + penalty < before ? 0 : misses + 1;
      if (cost(start) + penalty * added < cost(best)) best = start;
    }
    return refined(best, 30);
  }

 private:
  static constexpr W most_width = 0.08;  // Wider terms could add up to a flat floor, and stand in for λ.

  /// Some bins, in whole cache lines.
  struct Range {
    Index first = 0;
    Index end = 0;
  };

  /// Those within seven widths of a frequency.
  [[nodiscard]] Range bins_near(W frequency, W width) const {
    const auto line = [&](W edge) {
      return static_cast<Index>(std::clamp<W>(edge, 0, 0.5) * static_cast<W>(2 * power_.size())) / 8;
    };
    if (frequency + 7 * width < 0 || frequency - 7 * width > 0.5) return {};
    return {std::min(8 * line(frequency - 7 * width), power_.size()),
            std::min(8 * line(frequency + 7 * width) + 8, power_.size())};
  }

  /// Calls work(bin, exp(-distance² / 2), the distance in widths, its derivative by the centre) for registers of bins
  /// near a term's centre and its mirror images. The range of the centre itself holds those of the images.
  template <class Work>
  void for_each_bin(W width, W centre, const Work& work) const {
    for (const std::pair<W, W>& image : {std::pair<W, W>(centre, 1), {-centre, -1}, {1 - centre, -1}}) {
      const Range range = bins_near(image.first, width);
      for_each_pack<W>(range.end - range.first, [&]<class P>(Index i) {
        const P distance = (P::load(&frequency_[range.first + i]) - P::all(image.first)) * P::all(1 / width);
        work(range.first + i, safe_exp(distance * distance * P::all(-0.5)), distance, P::all(-image.second / width));
      });
    }
  }

  /// S + λ, and if asked its derivatives by the parameters.
  Array model(const Array& at, Eigen::MatrixX<W>* slopes = nullptr) const {
    Array sum = Array::Constant(power_.size(), std::exp(at[0]));
    if (slopes) slopes->col(0) = sum;
    for (Index j = 1; j < at.size(); j += 3) {
      const auto [first, end] = range_of(at, j);
      if (slopes) slopes->block(first, j, end - first, 3).setZero();
      for_each_bin(std::exp(at[j + 1]), at[j + 2],
                   [&, height = std::exp(at[j])]<class P>(Index bin, P bump, P distance, P by_centre) {
                     const auto add = [](W& to, P value) { (P::load(&to) + value).store(&to); };
                     const P value = P::all(height) * bump;
                     add(sum[bin], value);
                     if (!slopes) return;
                     add((*slopes)(bin, j), value);
                     add((*slopes)(bin, j + 1), value * distance * distance);
                     add((*slopes)(bin, j + 2), P::all(0) - value * distance * by_centre);
                   });
    }
    return sum;
  }

  /// Where a parameter has a slope.
  [[nodiscard]] Range range_of(const Array& at, Index parameter) const {
    const Index j = parameter - (parameter + 2) % 3;
    return parameter == 0 ? Range{0, power_.size()} : bins_near(at[j + 2], std::exp(at[j + 1]));
  }

  /// The lower triangle of the Fisher information, and the score. Most pairs of terms share no bin.
  [[nodiscard]] std::pair<Eigen::MatrixX<W>, Eigen::VectorX<W>> information_at(const Array& at,
                                                                               Eigen::MatrixX<W>& slopes) const {
    const Array inverse = model(at, &slopes).inverse();
    const Array excess = power_ * inverse - 1;
    std::pair<Eigen::MatrixX<W>, Eigen::VectorX<W>> result(Eigen::MatrixX<W>::Zero(at.size(), at.size()), at.size());
    std::vector<Range> ranges;
    for (Index j = 0; j < at.size(); ++j) {
      const Range own = ranges.emplace_back(range_of(at, j));
      const auto dot = [&](const W* other, Range range) {
        const Index first = std::max(own.first, range.first);
        return sum_over<W>(std::min(own.end, range.end) - first,
                           [a = &slopes(0, j) + first, b = other + first]<class P>(Index i) {
                             return P::load(a + i) * P::load(b + i);
                           });
      };
      slopes.col(j).segment(own.first, own.end - own.first).array() *= inverse.segment(own.first, own.end - own.first);
      result.second[j] = dot(excess.data(), own);
      for (Index k = 0; k <= j; ++k) result.first(j, k) = dot(&slopes(0, k), ranges[to_size(k)]);
    }
    return result;
  }

  [[nodiscard]] W cost(const Array& at) const {
    const Array sum = model(at);
    return count_ * (sum.log() + power_ / sum).sum();
  }

  /// With one more term, where the periodogram stands highest above the model for its width.
  [[nodiscard]] Array with_term(const Array& at) const {
    const Array inverse = model(at).inverse();
    const Array above = power_ * inverse - 1;
    Array grown(at.size() + 3);
    grown << at, least_log_, std::log(most_width), 0.25;
    W best = 0;
    for (int octave = 0; most_width / std::exp2(octave) >= least_width_; ++octave) {
      const W width = most_width / std::exp2(octave);
      for (int step = 0; step * width <= 1; ++step) {
        std::array<W, 3 * Pack<W>::size> sums{};
        for_each_bin(width, step * width / 2, [&]<class P>(Index bin, P weight, P /*distance*/, P /*by_centre*/) {
          for (W* to = sums.data(); const P factor : {P::all(1), P::load(&above[bin]), P::load(&inverse[bin])}) {
            multiply_add(weight, factor, P::load(to)).store(to);
            to += Pack<W>::size;
          }
        });
        const auto total = [&](Index i) { return Pack<W>::load(sums.data() + i * Pack<W>::size).sum(); };
        const W weights = total(0);
        const W excess = total(1);
        const W ratio = excess / weights;
        if (!(ratio > 0) || weights * (ratio - std::log1p(ratio)) <= best) continue;
        best = weights * (ratio - std::log1p(ratio));
        grown.tail(3) << std::log(1.4 * excess / total(2)), std::log(width), step * width / 2;
      }
    }
    return grown;
  }

  /// Fisher scoring, damped as by Levenberg and Marquardt.
  [[nodiscard]] Array refined(Array at, int steps) const {
    W damping = 0.1;
    W now = cost(at);
    Eigen::MatrixX<W> slopes(power_.size(), at.size());
    for (int step = 0; step < steps; ++step) {
      const auto [information, score] = information_at(at, slopes);
      const W before = now;
      for (int attempt = 0; attempt < 8 && now == before; ++attempt, damping *= 4) {
        Eigen::MatrixX<W> damped = information;
        damped.diagonal().array() += damping * (information.diagonal().array() + 0.1);
        Array next = at + damped.llt().solve(score).array();
        next[0] = std::max(next[0], least_log_);
        for (Index j = 1; j < next.size(); j += 3) {
          next[j] = std::clamp(next[j], least_log_ - 5, least_log_ + 25);
          next[j + 1] = std::clamp(next[j + 1], std::log(least_width_), std::log(most_width));
          next[j + 2] = std::clamp<W>(next[j + 2], 0, 0.5);
        }
        if (const W then = next.allFinite() ? cost(next) : now; then < now) {
          at = next;
          now = then;
          damping /= 16;
        }
      }
      if (before - now < 0.02) break;
    }
    return at;
  }

  Array power_;
  Array frequency_;
  W count_;
  W least_width_;
  W least_log_;
};

}  // namespace detail

/// The smoother under which a signal, less its mean, is likeliest: a hybrid kernel for what it holds, and λ for white
/// noise. None if nothing stands above such noise, or the signal has under 64 samples.
template <Real T>
std::optional<Smoother> fit_smoother(std::span<const T> signal) {
  using Array = Eigen::ArrayX<std::common_type_t<T, double>>;  // Depends on T, so that only its users compile it.
  const Level level = level_of(signal);
  require(std::isfinite(level.rms()), "the signal is not finite");
  if (signal.size() < 64 || level.deviation == 0) return std::nullopt;

  const Index chunks = divide_up(std::ssize(signal), 1 << 16);
  const Index length = std::ssize(signal) / chunks;
  const Index ordinates = RealFft<>::size_for(length) / 2;
  Array power = Array::Zero(std::min<Index>(ordinates, 1024));
  Array counts = power;
  RealFft<typename Array::Scalar> fft;
  Array samples;
  Array sums = Array::Zero(ordinates + 1);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    samples =
        (as_array(signal.subspan(to_size(chunk * length), to_size(length))).template cast<double>() - level.mean) /
        level.deviation;
    // Without a taper, a drift or a strong tone would leak into all other bins, and pass for a broad band.
    const double energy = apply_tukey_window<typename Array::Scalar>(samples, 0.1);
    fft.prepare(2 * ordinates).transform(samples.data(), length);
    sums += fft.power() * (static_cast<double>(length) / energy);
  }
  for (Index k = 1; k <= ordinates; ++k) {
    const Index bin = (2 * k - 1) * power.size() / (2 * ordinates);
    power[bin] += sums[k];
    counts[bin] += static_cast<double>(chunks);
  }
  constexpr double turn = 2 * std::numbers::pi;
  const double least_width = std::max(1 / (turn * 200), 1 / static_cast<double>(length));
  const Array fitted =
      detail::WhittleFit<typename Array::Scalar>(
          power / counts, static_cast<double>(signal.size()) / 2 / static_cast<double>(power.size()), least_width)
          .run();

  HybridKernel kernel;
  for (Index j = 1; j < fitted.size(); j += 3) {
    const double sigma = 1 / (turn * std::exp(fitted[j + 1]));
    kernel.add({2 * std::exp(fitted[j] - fitted[0]) / (sigma * std::sqrt(turn)), sigma * sigma, turn * fitted[j + 2]});
  }
  return kernel.terms().empty() ? std::nullopt : std::optional(Smoother(kernel, 1));
}

}  // namespace rkhsnet
