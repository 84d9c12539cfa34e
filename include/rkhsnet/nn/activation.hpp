#pragma once

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// A layer y = f(x), value by value, whose slope can be found from y. `Function` has, for any Pack P,
/// `static P value(P x)` and `static P gradient(P y, P dy)`.
template <Real T, class Function>
class Activation : public Layer<T> {
 public:
  using Options = NoOptions;

  Activation(const Options& /*options*/, Builder<T>& /*builder*/) {}

  [[nodiscard]] Shape output_shape(Shape input) const final { return input; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const final {
    for_each_pack<T>(x.size(),
                     [x, y]<class P>(Index i) { Function::value(P::load(x.data() + i)).store(y.data() + i); });
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const final {
    for_each_pack<T>(y.size(), [y, dy, dx]<class P>(Index i) {
      Function::gradient(P::load(y.data() + i), P::load(dy.data() + i)).store(dx.data() + i);
    });
  }
};

}  // namespace rkhsnet
