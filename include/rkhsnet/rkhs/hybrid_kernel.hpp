#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <span>
#include <utility>

#include "rkhsnet/rkhs/gaussian_kernel.hpp"

namespace rkhsnet {

/// weight · exp(-n² / 2σ²) · cos(ωn), with ω in radians a sample. Its spectrum is a Gaussian bump at ω.
struct KernelTerm {
  double weight = 1;
  double sigma2 = 10;
  double omega = 0;

  struct Spectrum {
    double value = 0;  ///< dS/d(ln weight) is the same.
    double by_sigma2 = 0;
    double by_omega = 0;
  };

  [[nodiscard]] Spectrum spectrum(double frequency) const {
    constexpr double turn = 2 * std::numbers::pi;
    const GaussianKernel::Spectrum below = GaussianKernel{sigma2}.spectrum(frequency - omega / turn);
    const GaussianKernel::Spectrum above =
        omega == 0 ? below : GaussianKernel{sigma2}.spectrum(frequency + omega / turn);
    return {weight / 2 * (below.value + above.value), weight / 2 * (below.slope + above.slope),
            weight / 2 * (above.tilt - below.tilt) / turn};
  }

  friend bool operator==(const KernelTerm&, const KernelTerm&) = default;
};

/// A sum of such terms: a positive definite kernel that passes bands. It holds them itself, and so never allocates.
class HybridKernel {
 public:
  static constexpr Index most_terms = 64;

  HybridKernel() = default;
  HybridKernel(std::initializer_list<KernelTerm> terms) {
    for (const KernelTerm& term : terms) add(term);
  }
  // NOLINTNEXTLINE(google-explicit-constructor): a Gaussian is a hybrid of one term
  HybridKernel(GaussianKernel kernel) { add({.sigma2 = kernel.sigma2}); }

  void add(const KernelTerm& term) {
    require(count_ < most_terms, "a kernel has at most ", most_terms, " terms");
    GaussianKernel{term.sigma2}.validate();
    require(term.weight > 0 && term.weight <= 1e15, "a term's weight must be above 0 and at most 1e15, not ",
            term.weight);
    require(std::isfinite(term.omega), "a term's omega must be finite");
    terms_[to_size(count_++)] = term;
  }

  [[nodiscard]] std::span<const KernelTerm> terms() const { return std::span(terms_).first(to_size(count_)); }

  /// Whether it is one Gaussian at zero frequency.
  [[nodiscard]] bool low_pass() const { return count_ == 1 && terms_[0].omega == 0; }

  /// S(f), with f in cycles a sample.
  [[nodiscard]] double spectrum(double frequency) const {
    double sum = 0;
    for (const KernelTerm& term : terms()) sum += term.spectrum(frequency).value;
    return sum;
  }

  /// A bound on the condition number of K + λI.
  [[nodiscard]] double condition(double lambda) const {
    double highest = lambda;
    double lowest = lambda;
    for (const KernelTerm& term : terms()) {
      highest += term.weight * GaussianKernel{term.sigma2}.spectrum(0).value;
      lowest += term.weight * GaussianKernel{term.sigma2}.spectrum(0.5).value;
    }
    return highest / lowest;
  }

  /// The lag beyond which every term is under epsilon, and under that share of the heaviest if that is less.
  [[nodiscard]] Index half_width(double epsilon) const {
    double heaviest = 0;
    for (const KernelTerm& term : terms()) heaviest = std::max(heaviest, term.weight);
    Index widest = 0;
    for (const KernelTerm& term : terms()) {
      const double share = epsilon * std::min(heaviest, 1.0) / term.weight;
      widest = std::max(widest, GaussianKernel{term.sigma2}.half_width(std::min(share, 0.5)));
    }
    return widest;
  }

  /// Each term is q^(n²) · cos(nω), by recurrences from q and cos ω. Rounding those two only changes σ and ω in their
  /// last digits, and K stays positive definite. Rounding each k(n) to double would instead cost 1e-4 of the result at
  /// the floor of λ.
  template <class Number>
  void fill_lags(Number* lags, Index count) const {
    for (Index n = 0; n < count; ++n) lags[n] = Number{};
    for (const KernelTerm& term : terms()) {
      const double exponent = -0.5 / term.sigma2;
      const Number q = term.sigma2 > 1 ? Number{1} + Number{std::expm1(exponent)} : Number{std::exp(exponent)};
      const Number q2 = q * q;
      const Number turn = std::cos(term.omega) > 0 ? Number{1} - Number{2 * std::pow(std::sin(term.omega / 2), 2)}
                                                   : Number{2 * std::pow(std::cos(term.omega / 2), 2)} - Number{1};
      Number power{term.weight};
      Number ratio = q;
      Number cosine{1};
      Number before = turn;
      for (Index n = 0; n < count; ++n) {
        lags[n] = lags[n] + power * cosine;
        power = power * ratio;
        ratio = ratio * q2;
        before = std::exchange(cosine, (turn + turn) * cosine - before);
        if (static_cast<double>(power) < 1e-100) break;  // Short of the subnormal numbers.
      }
    }
  }

  friend bool operator==(const HybridKernel& a, const HybridKernel& b) {
    return std::equal(a.terms_.data(), a.terms_.data() + a.count_, b.terms_.data(), b.terms_.data() + b.count_);
  }

 private:
  std::array<KernelTerm, most_terms> terms_{};
  Index count_ = 0;
};

}  // namespace rkhsnet
