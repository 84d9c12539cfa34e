#pragma once

#include <cmath>
#include <span>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// Scales the trainable parameters' gradients down so that their joint 2-norm is at most `most`, as PyTorch's
/// clip_grad_norm_ does. Returns the norm that they had. One that is not finite is left for the step to report.
template <Real T>
double clip_gradient_norm(Parameters<T>& parameters, double most) {
  require(most > 0, "the largest norm must be above 0, not ", most);
  double squares = 0;
  for (const ParameterId id : parameters.ids()) {
    if (!parameters[id].trainable()) continue;
    const std::span<const T> gradients = parameters.gradients(id);
    double own = sum_over<T>(std::ssize(gradients),
                             [at = gradients.data()]<class P>(Index i) { return P::load(at + i) * P::load(at + i); });
    if (std::isinf(own)) {  // The squares of large floats need a double.
      own = 0;
      for (const double gradient : gradients) own += gradient * gradient;
    }
    squares += own;
  }
  const double norm = std::sqrt(squares);
  if (norm <= most || !std::isfinite(norm)) return norm;
  for (const ParameterId id : parameters.ids()) {
    if (!parameters[id].trainable()) continue;
    const std::span<T> gradients = parameters.gradients(id);
    for_each_pack<T>(std::ssize(gradients), [at = gradients.data(), factor = static_cast<T>(most / norm)]<class P>(
                                                Index i) { (P::load(at + i) * P::all(factor)).store(at + i); });
  }
  return norm;
}

}  // namespace rkhsnet
