#pragma once

// The smoother in quadruple precision, by the textbook's banded LDLᵀ. It shares no code with the library.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace rkhsnet::bench {

#if LDBL_MANT_DIG >= 113
using Quad = long double;
#else
using Quad = __float128;
#endif

class Reference {
 public:
  /// For signals of up to `length` samples.
  Reference(double sigma2, double lambda, std::size_t length)
      : lambda_(lambda),
        width_(static_cast<std::size_t>(std::ceil(std::sqrt(2 * sigma2 * 80)))),  // exp(-80) is below Quad's rounding.
        lower_(length * (width_ + 1)),
        pivots_(length) {
    std::vector<Quad> kernel;
    for (std::size_t lag = 0; lag <= width_; ++lag) kernel.push_back(1 / exp_of(Quad(lag * lag) / (2 * Quad(sigma2))));
    for (std::size_t i = 0; i < length; ++i) {
      for (std::size_t j = first(i); j <= i; ++j) {
        Quad sum = kernel[i - j] + (i == j ? lambda_ : 0);
        for (std::size_t k = first(i); k < j; ++k) sum -= lower_[place(i, k)] * lower_[place(j, k)] * pivots_[k];
        (i == j ? pivots_[i] : lower_[place(i, j)]) = i == j ? sum : sum / pivots_[j];
      }
    }
  }

  /// x - λ(K + λI)⁻¹x
  [[nodiscard]] std::vector<double> smooth(std::span<const double> x) const {
    std::vector<Quad> c(x.begin(), x.end());
    for (std::size_t i = 0; i < c.size(); ++i) {
      for (std::size_t j = first(i); j < i; ++j) c[i] -= lower_[place(i, j)] * c[j];
    }
    for (std::size_t i = 0; i < c.size(); ++i) c[i] /= pivots_.at(i);
    std::vector<double> z(x.size());
    for (std::size_t i = c.size(); i-- > 0;) {
      for (std::size_t j = first(i); j < i; ++j) c[j] -= lower_[place(i, j)] * c[i];
      z[i] = static_cast<double>(x[i] - lambda_ * c[i]);
    }
    return z;
  }

 private:
  /// By its series, which has no cancellation for x >= 0.
  static Quad exp_of(Quad x) {
    Quad sum = 0;
    Quad term = 1;
    for (int n = 1; sum + term != sum; ++n) {
      sum += term;
      term *= x / n;
    }
    return sum;
  }

  [[nodiscard]] std::size_t first(std::size_t row) const { return row - std::min(row, width_); }
  [[nodiscard]] std::size_t place(std::size_t row, std::size_t column) const {
    return row * (width_ + 1) + row - column;
  }

  Quad lambda_;
  std::size_t width_;
  std::vector<Quad> lower_;
  std::vector<Quad> pivots_;
};

}  // namespace rkhsnet::bench
