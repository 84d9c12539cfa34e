#pragma once

// Fits a hybrid kernel to a noisy signal alone, by Whittle's form of the marginal likelihood:
//
//     x ~ N(0, K + λI)      -ln p(x) ≈ Σ_f ln(S(f) + λ) + P(f) / (S(f) + λ)      with P the periodogram

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/math/fft.hpp"
#include "rkhsnet/rkhs/smoother.hpp"
#include "rkhsnet/signal/level.hpp"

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

  /// Calls work(bin, distance in widths, its derivative by the centre) near a term's centre and its mirror images.
  template <class Work>
  void for_each_bin(W width, W centre, const Work& work) const {
    const auto bins = static_cast<W>(2 * power_.size());
    for (const auto& [image, sign] : {std::pair<W, W>(centre, 1), {-centre, -1}, {1 - centre, -1}}) {
      const auto end = std::min(static_cast<Index>((image + 7 * width) * bins), power_.size());
      for (auto bin = std::max<Index>(static_cast<Index>((image - 7 * width) * bins), 0); bin < end; ++bin)
        work(bin, (frequency_[bin] - image) / width, -sign / width);
    }
  }

  /// S + λ, and if asked its derivatives by the parameters.
  Array model(const Array& at, Eigen::MatrixX<W>* slopes = nullptr) const {
    Array sum = Array::Constant(power_.size(), std::exp(at[0]));
    if (slopes) slopes->setZero(power_.size(), at.size()).col(0) = sum;
    for (Index j = 1; j < at.size(); j += 3) {
      for_each_bin(std::exp(at[j + 1]), at[j + 2], [&](Index bin, W distance, W by_centre) {
        const W value = std::exp(at[j] - distance * distance / 2);
        sum[bin] += value;
        if (!slopes) return;
        (*slopes)(bin, j) += value;
        (*slopes)(bin, j + 1) += value * distance * distance;
        (*slopes)(bin, j + 2) -= value * distance * by_centre;
      });
    }
    return sum;
  }

  [[nodiscard]] W cost(const Array& at) const {
    const Array sum = model(at);
    return count_ * (sum.log() + power_ / sum).sum();
  }

  /// With one more term, where the periodogram stands highest above the model for its width.
  [[nodiscard]] Array with_term(const Array& at) const {
    const Array sum = model(at);
    Array grown(at.size() + 3);
    grown << at, least_log_, std::log(most_width), 0.25;
    W best = 0;
    for (int octave = 0; most_width / std::exp2(octave) >= least_width_; ++octave) {
      const W width = most_width / std::exp2(octave);
      for (int step = 0; step * width <= 1; ++step) {
        W weights = 0;
        W excess = 0;
        W levels = 0;
        for_each_bin(width, step * width / 2, [&](Index bin, W distance, W /*by_centre*/) {
          const W weight = std::exp(-distance * distance / 2);
          weights += weight;
          excess += weight * (power_[bin] / sum[bin] - 1);
          levels += weight / sum[bin];
        });
        const W ratio = excess / weights;
        if (!(ratio > 0) || weights * (ratio - std::log1p(ratio)) <= best) continue;
        best = weights * (ratio - std::log1p(ratio));
        grown.tail(3) << std::log(1.4 * excess / levels), std::log(width), step * width / 2;
      }
    }
    return grown;
  }

  /// Fisher scoring, damped as by Levenberg and Marquardt.
  [[nodiscard]] Array refined(Array at, int steps) const {
    W damping = 0.1;
    W now = cost(at);
    Eigen::MatrixX<W> slopes;
    for (int step = 0; step < steps; ++step) {
      const Array sum = model(at, &slopes);
      slopes.array().colwise() /= sum;
      const Eigen::MatrixX<W> information = slopes.transpose() * slopes;
      const Eigen::VectorX<W> score = slopes.transpose() * (power_ / sum - 1).matrix();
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
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const auto bins = fft.transform(signal.data() + chunk * length, length, 1, level.mean);
    for (Index k = 1; k <= ordinates; ++k) {
      const Index bin = (2 * k - 1) * power.size() / (2 * ordinates);
      power[bin] += std::norm(bins[to_size(k)] / level.deviation);
      counts[bin] += 1;
    }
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
