#pragma once

#include <algorithm>
#include <type_traits>

#include "rkhsnet/rkhs/banded_sweeps.hpp"

namespace rkhsnet::detail {

/// Applies H = K(K + λI)⁻¹ and R = I - H to blocks of signals in the SIMD lanes, with arithmetic in W.
template <Real W>
class BlockSolver {
 public:
  static constexpr Index most_lanes = 4 * Pack<W>::size;

  /// How many of these signals the next block should take.
  static constexpr Index lanes_for(Index signals) {
    return std::min(signals, signals > 2 * Pack<W>::size ? most_lanes : Pack<W>::size);
  }

  void factor(const HybridKernel& kernel, double lambda, Index length, double tolerance) {
    factor_.compute(kernel, lambda, length, tolerance);
  }

  /// An edge is forgotten within twice the distance that the factor takes to settle.
  [[nodiscard]] Index reach() const { return 2 * factor_.settled(); }

  /// Writes z = Hx unless z is null, for `lanes` signals of at most the factor's length. Returns Rx, which lasts until
  /// the next call, with zeros in any further lanes.
  template <Real T>
  Lanes<const W> solve(Lanes<const T> x, Lanes<T> z, Index lanes, Index length) {
    const Index width = width_for(lanes);
    W* r = residual_.reserve(length * width);
    const Lanes<const W> input = in_working_form(x, lanes, length, r);
    Lanes<W> output{smooth_.reserve(length * width), z.data ? width : 0};
    if constexpr (std::is_same_v<T, W>) {
      if (z.data && lanes == width) output = z;
    }
    if (width == most_lanes) {
      sweep<4, true>(factor_, input, output, r, length);
      sweep<4, false>(factor_, input, output, r, length);
    } else {
      sweep<1, true>(factor_, input, output, r, length);
      sweep<1, false>(factor_, input, output, r, length);
    }
    if (z.data && output.data == smooth_.data()) copy<W, T>({output.data, width}, z, lanes, length);
    return {r, width};
  }

  /// The sum over the last block of Rx times `other`.
  template <Real T>
  double dot_residual(Lanes<const T> other, Index lanes, Index length) {
    const Index width = width_for(lanes);
    const Lanes<const W> v = in_working_form(other, lanes, length, smooth_.data());
    const W* r = residual_.data();
    const auto product = [&]<std::size_t row>() {
      return sum_over<W>(length * width, [r, v]<class P>(Index i) {
        return P::load(r + i) * P::load(v.data + static_cast<Index>(to_size(i) / row) * v.stride + to_size(i) % row);
      });
    };
    return width == most_lanes ? product.template operator()<most_lanes>()
                               : product.template operator()<Pack<W>::size>();
  }

 private:
  static constexpr Index width_for(Index lanes) { return lanes > Pack<W>::size ? most_lanes : Pack<W>::size; }

  /// The signals themselves if they fill whole registers of W, and otherwise a copy that does.
  template <Real T>
  static Lanes<const W> in_working_form(Lanes<const T> x, Index lanes, Index length, W* room) {
    const Index width = width_for(lanes);
    if constexpr (std::is_same_v<T, W>) {
      if (lanes == width) return x;
    }
    if (lanes < width) std::fill_n(room, length * width, W{0});
    copy<T, W>(x, {room, width}, lanes, length);
    return {room, width};
  }

  template <Real From, Real To>
  static void copy(Lanes<const From> from, Lanes<To> to, Index lanes, Index length) {
    constexpr Index size = Pack<W>::size;  // At -O2, GCC vectorises only a loop of a fixed count.
    const Index whole = lanes - lanes % size;
    for (Index i = 0; i < length; ++i) {
      const From* source = from.data + i * from.stride;
      To* target = to.data + i * to.stride;
      for (Index lane = 0; lane < whole; lane += size) {
        if constexpr (std::is_same_v<From, To>) {
          Pack<W>::load(source + lane).store(target + lane);
        } else {
          for (Index j = 0; j < size; ++j) target[lane + j] = static_cast<To>(source[lane + j]);
        }
      }
    }
    for (Index lane = whole; lane < lanes; ++lane) {
      for (Index i = 0; i < length; ++i)
        to.data[i * to.stride + lane] = static_cast<To>(from.data[i * from.stride + lane]);
    }
  }

  BandedFactor<W> factor_;
  Buffer<W> residual_;
  Buffer<W> smooth_;
};

/// What a factor is computed for.
struct SmoothingProblem {
  HybridKernel kernel{};
  double lambda = 0;
  Index length = 0;

  friend bool operator==(const SmoothingProblem&, const SmoothingProblem&) = default;
};

/// The relative error allowed in a smoothed signal of T.
template <Real T>
inline constexpr double smoothing_tolerance = std::is_same_v<T, float> ? 1e-7 : 1e-15;

/// The BlockSolver for signals of T. Rounding in the sweeps grows as the root of the condition number of K + λI, so
/// float signals are solved in float while that is small, and in double beyond.
template <Real T>
class BandedSolver {
 public:
  /// Calls work(solver), after factoring unless that factor is already held.
  template <class Work>
  void with(const SmoothingProblem& problem, const Work& work) {
    if (problem != problem_) {
      problem_ = {};
      widened_ = std::is_same_v<T, float> && problem.kernel.condition(problem.lambda) > 1000;
      visit(
          [&](auto& solver) { solver.factor(problem.kernel, problem.lambda, problem.length, smoothing_tolerance<T>); });
      problem_ = problem;
    }
    visit(work);
  }

 private:
  template <class Work>
  void visit(const Work& work) {
    widened_ ? work(wide_) : work(own_);
  }

  SmoothingProblem problem_;
  bool widened_ = false;
  BlockSolver<T> own_;
  BlockSolver<double> wide_;
};

}  // namespace rkhsnet::detail
