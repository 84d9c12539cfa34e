#pragma once

#include <algorithm>
#include <cmath>

#include "rkhsnet/math/affine.hpp"
#include "rkhsnet/math/convolution.hpp"
#include "rkhsnet/rkhs/banded_solver.hpp"

namespace rkhsnet::detail {

/// The smoother as a filter with finitely many taps, for too few signals to fill the solver's lanes. To working
/// precision,
///
///     H = Toeplitz(taps) + a square block in the first corner + the same block mirrored in the last
///
/// Time then fills the lanes. The solver gives the taps and the block, in double, from unit impulses. Their sizes do
/// not grow with the condition number, so float suffices at any λ.
template <Real T>
class DirectForm {
 public:
  /// Whether the form exists and is quicker than the solver. It is computed once for each problem.
  bool suits(const SmoothingProblem& problem) {
    if (problem != problem_) {
      problem_ = {};
      compute(problem);
      problem_ = problem;
    }
    return reach_ > 0;
  }

  /// z = Hx on [time][batch] arrays.
  void apply(const T* x, T* z, Index batch, Scratch<T>& scratch) {
    const Shape shape{1, problem_.length};
    Convolution{.input = shape, .output = shape, .taps = 2 * reach_ - 1, .left = reach_ - 1}.forward(
        taps_.data(), nullptr, x, z, batch, scratch);
    T* edge = edge_.reserve(reach_ * batch);
    for (const Index corner : {0, 1}) {
      const Index start = corner * (shape.length - reach_) * batch;
      Affine{reach_, reach_}.apply(corners_.data() + corner * reach_ * reach_, nullptr, x + start, edge, batch,
                                   scratch);
      for (Index i = 0; i < reach_ * batch; ++i) z[start + i] += edge[i];
    }
  }

 private:
  static constexpr Index most_reach = 160;

  void compute(const SmoothingProblem& problem) {
    reach_ = 0;
    const HybridKernel& kernel = problem.kernel;
    if (kernel.half_width(smoothing_tolerance<T>) > most_reach) return;
    constexpr Index middle = 2 * most_reach;
    solver_.factor(kernel, problem.lambda, 2 * middle + 1, smoothing_tolerance<T> / 10);
    const double* response = respond(middle, 1, 2 * middle + 1) + middle;
    Index reach = middle;
    for (double rest = 0; reach > 1 && (rest += std::abs(response[reach - 1])) < smoothing_tolerance<T> * response[0];)
      --reach;
    if (reach > most_reach || 2 * reach > problem.length) return;

    double* exact_taps = exact_taps_.reserve(reach);
    std::copy_n(response, reach, exact_taps);
    T* taps = taps_.reserve(2 * reach - 1);
    for (Index i = 0; i < 2 * reach - 1; ++i) taps[i] = static_cast<T>(response[std::abs(i - (reach - 1))]);
    T* corners = corners_.reserve(2 * reach * reach);
    for (Index first = 0, lanes = 0; first < reach; first += lanes) {
      lanes = BlockSolver<double>::lanes_for(reach - first);
      const double* columns = respond(first, lanes, 2 * reach);
      for (Index i = 0; i < reach; ++i) {
        for (Index j = first; j < first + lanes; ++j) {
          const auto excess = static_cast<T>(columns[i * lanes + j - first] - exact_taps[std::abs(i - j)]);
          corners[i * reach + j] = corners[2 * reach * reach - 1 - (i * reach + j)] = flushed(Pack<T, 1>{excess}).raw;
        }
      }
    }
    reach_ = reach;
  }

  /// Columns of H from `first`, as [time][lane].
  const double* respond(Index first, Index lanes, Index length) {
    double* signals = impulses_.reserve(length * lanes);
    std::fill_n(signals, length * lanes, 0.0);
    for (Index lane = 0; lane < lanes; ++lane) signals[(first + lane) * lanes + lane] = 1;
    solver_.solve<double>({signals, lanes}, {signals, lanes}, lanes, length);
    return signals;
  }

  SmoothingProblem problem_;
  Index reach_ = 0;  // The taps from the middle outwards, and the side of a corner. 0 where the form does not suit.
  Buffer<T> taps_;
  Buffer<T> corners_;
  Buffer<T> edge_;
  BlockSolver<double> solver_;
  Buffer<double> impulses_;
  Buffer<double> exact_taps_;
};

}  // namespace rkhsnet::detail
