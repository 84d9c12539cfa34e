#pragma once

#include <functional>
#include <memory>
#include <rkhsnet/core/tensor.hpp>
#include <string>

namespace rkhsnet::bench {

struct Problem {
  Index length = 500;
  double sigma2 = 10;
};

/// One way to compute the denoising layer. Its constructor does all that does not depend on λ.
template <Real T>
class Route {
 public:
  Route() = default;
  Route(const Route&) = delete;
  Route(Route&&) = delete;
  Route& operator=(const Route&) = delete;
  Route& operator=(Route&&) = delete;
  virtual ~Route() = default;

  /// Returns false if the factorisation breaks down.
  virtual bool set_log_lambda(double log_lambda) = 0;

  /// z = Hx
  virtual const Tensor<T>& forward(const Tensor<T>& x) = 0;

  /// Writes dJ/dx = Hg, and returns dJ/d(ln λ).
  virtual double backward(const Tensor<T>& g, Tensor<T>& dx) = 0;
};

template <Real T>
struct RouteKind {
  std::string name;
  int order = 1;  ///< The power of L in its slowest part. It only serves to foresee which lengths would take too long.
  std::function<std::unique_ptr<Route<T>>(Problem)> make;
  bool exact = true;
};

}  // namespace rkhsnet::bench
