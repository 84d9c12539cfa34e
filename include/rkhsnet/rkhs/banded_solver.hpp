#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/rkhs/banded_factor.hpp"

namespace rkhsnet::detail {

/// Applies H = K(K + λI)⁻¹ and R = I - H to signals of one length, a block of them at a time in the SIMD lanes.
/// It works in double whatever the caller's type. With a and b the factor's residual and smooth shares:
///
///     up:    e = Σ L[i][i-j] y[i-j]      y[i] = x[i] - e          z[i] = b[i] x[i] + a[i] e
///     down:  e = Σ L[i+j][i] r[i+j]      r[i] = a[i] y[i] - e     z[i] += e                   z = Hx, r = Rx
class BandedSolver {
 public:
  static constexpr Index most_lanes = 4 * Pack<double>::size;

  /// Results as [time][lane] with `stride` values to a time. Lanes beyond the block's own hold zeros.
  struct Block {
    const double* smooth;
    const double* residual;
    Index stride;
  };

  /// Factors K + λI to the precision of T, unless that factor is already held.
  template <Real T>
  void prepare(const GaussianKernel& kernel, double lambda, Index length) {
    const Problem problem{kernel.sigma2, lambda, length, std::same_as<T, float> ? 1e-7 : 1e-15};
    if (problem == problem_) return;
    problem_ = {};
    factor_.compute(kernel, lambda, length, problem.tolerance);
    problem_ = problem;
  }

  [[nodiscard]] const BandedFactor& factor() const { return factor_; }

  /// Solves for `lanes` <= most_lanes signals of `length` samples, which may be fewer than were prepared for. Sample i
  /// of signal s is x[i·stride + s]. The results last until the next call.
  template <Real T>
  Block solve(const T* x, Index stride, Index lanes, Index length) {
    const bool narrow = lanes <= Pack<double>::size;
    const Index width = narrow ? Pack<double>::size : most_lanes;
    // Zeros at both ends spare the sweeps any test for the edges.
    const Index margin = factor_.width() * width;
    double* r = residual_.reserve(length * width + 2 * margin) + margin;
    double* z = smooth_.reserve(length * width);
    std::fill(r - margin, lanes == width ? r : r + length * width, 0.0);
    std::fill_n(r + length * width, margin, 0.0);
    copy_lanes(x, stride, r, width, lanes, length);
    if (narrow) {
      sweep_both_ways<1>(r, z, length);
    } else {
      sweep_both_ways<4>(r, z, length);
    }
    return {z, r, width};
  }

  /// to[i][s] = from[i][s] for s < lanes and i < length.
  template <Real From, Real To>
  static void copy_lanes(const From* from, Index from_stride, To* to, Index to_stride, Index lanes, Index length) {
    using Full = Eigen::Array<From, most_lanes, 1>;
    for (Index i = 0; i < length; ++i) {
      const From* source = from + i * from_stride;
      To* target = to + i * to_stride;
      if (lanes == most_lanes) {  // A fixed count, and a copy that cannot alias, let the compiler vectorise.
        const Full row = Full::Map(source);
        for (Index lane = 0; lane < most_lanes; ++lane) target[lane] = static_cast<To>(row[lane]);
      } else {
        for (Index lane = 0; lane < lanes; ++lane) target[lane] = static_cast<To>(source[lane]);
      }
    }
  }

  /// Σ a[i][s] · b[i][s] for s < lanes and i < length.
  template <Real T>
  static double dot_lanes(const double* a, Index a_stride, const T* b, Index b_stride, Index lanes, Index length) {
    using Row = Eigen::Array<double, most_lanes, 1>;
    Row sum = Row::Zero();
    Row row = Row::Zero();
    for (Index i = 0; i < length; ++i) {
      copy_lanes(b + i * b_stride, 0, row.data(), 0, lanes, 1);
      if (lanes == most_lanes) {
        sum += Row::Map(a + i * a_stride) * row;
      } else {
        sum.head(lanes) += Eigen::ArrayXd::Map(a + i * a_stride, lanes) * row.head(lanes);
      }
    }
    return sum.sum();
  }

 private:
  using P = Pack<double>;

  struct Problem {
    double sigma2 = 0;
    double lambda = 0;
    Index length = 0;
    double tolerance = 0;
    friend bool operator==(const Problem&, const Problem&) = default;
  };

  template <std::size_t packs>
  void sweep_both_ways(double* r, double* z, Index length) const {
    const auto up = [r, z](BandedFactor::Shares shares, Index at, P e) {
      const P x = P::load(r + at);
      multiply_add(P::all(shares.smooth), x, P::all(shares.residual) * e).store(z + at);
      return x - e;
    };
    const auto down = [r, z](BandedFactor::Shares shares, Index at, P e) {
      (P::load(z + at) + e).store(z + at);
      return P::all(shares.residual) * P::load(r + at) - e;
    };
    const auto along_column = [this](Index i) {
      return [column = factor_.column(i)](Index j) { return column[j - 1]; };
    };
    const auto along_row = [this](Index i) { return [this, i](Index j) { return factor_.column(i - j)[j - 1]; }; };
    // Once the factor has settled, its rows equal its columns, which are the quicker to read.
    const Index settled = std::min(factor_.last() + factor_.width(), length);
    sweep<packs, 1>(r, 0, settled, along_row, up);
    sweep<packs, 1>(r, settled, length - settled, along_column, up);
    sweep<packs, -1>(r, length - 1, length, along_column, down);
  }

  /// For `count` times i from `first`: r[i] = finish(Σ_j coefficients(i)(j) · r[i - direction·j]). Two times go
  /// together, so that each load feeds two sums.
  template <std::size_t packs, Index direction, class Coefficients, class Finish>
  void sweep(double* r, Index first, Index count, Coefficients coefficients, Finish finish) const {
    const auto at = [](Index time, std::size_t pack) {
      return (time * Index{packs} + static_cast<Index>(pack)) * P::size;
    };
    const Index width = factor_.width();
    for (Index done = 0; done < count; done += 2) {
      const Index now = first + direction * done;
      const Index next = now + direction;
      const auto of_now = coefficients(now);
      const auto of_next = coefficients(next);
      std::array<P, packs> sum_now;   // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
      std::array<P, packs> sum_next;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) sum_now[pack] = sum_next[pack] = P::all(0);
      // From far to near: the terms that wait for the latest results come last.
      for (Index j = width; j >= 1; --j) {
#pragma GCC unroll 4
        for (std::size_t pack = 0; pack < packs; ++pack) {
          const P earlier = P::load(r + at(now - direction * j, pack));
          sum_now[pack] = multiply_add(P::all(of_now(j)), earlier, sum_now[pack]);
          sum_next[pack] = multiply_add(P::all(of_next(j + 1)), earlier, sum_next[pack]);
        }
      }
      const P nearest = P::all(of_next(1));
      const BandedFactor::Shares shares_now = factor_.shares(now);
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) {
        const P result = finish(shares_now, at(now, pack), sum_now[pack]);
        result.store(r + at(now, pack));
        sum_next[pack] = multiply_add(nearest, result, sum_next[pack]);
      }
      if (done + 1 == count) break;
      const BandedFactor::Shares shares_next = factor_.shares(next);
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) {
        finish(shares_next, at(next, pack), sum_next[pack]).store(r + at(next, pack));
      }
    }
  }

  Problem problem_;
  BandedFactor factor_;
  Buffer<double> residual_;
  Buffer<double> smooth_;
};

}  // namespace rkhsnet::detail
