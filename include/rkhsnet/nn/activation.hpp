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

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const final {
    context.threads().split(x.size(), [&](Index begin, Index end) {
      for_each_pack<T>(end - begin, [from = x.data() + begin, to = y.data() + begin]<class P>(Index i) {
        Function::value(P::load(from + i)).store(to + i);
      });
    });
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const final {
    context.threads().split(y.size(), [&](Index begin, Index end) {
      for_each_pack<T>(end - begin,
                       [value = y.data() + begin, from = dy.data() + begin, to = dx.data() + begin]<class P>(Index i) {
                         Function::gradient(P::load(value + i), P::load(from + i)).store(to + i);
                       });
    });
  }
};

}  // namespace rkhsnet
