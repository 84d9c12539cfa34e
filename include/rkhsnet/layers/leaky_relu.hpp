#pragma once

#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct LeakyReluOptions {
  double slope = 0.01;

  void fields(auto& field) { field("slope", slope); }
};

/// y = x where x > 0, and slope · x elsewhere.
template <Real T>
class LeakyRelu final : public Layer<T> {
 public:
  static constexpr std::string_view type = "leaky_relu";
  using Options = LeakyReluOptions;

  LeakyRelu(const Options& options, Builder<T>& /*builder*/) : slope_(static_cast<T>(options.slope)) {
    require(std::isfinite(slope_), "the slope must be finite");
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    scale_where_negative(x, x, y, context.threads());
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    scale_where_negative(x, dy, dx, context.threads());
  }

 private:
  void scale_where_negative(ConstBatch<T> x, ConstBatch<T> values, Batch<T> result, Threads& threads) const {
    threads.split(x.size(), [&](Index begin, Index end) {
      for_each_pack<T>(end - begin, [sign = x.data() + begin, from = values.data() + begin, to = result.data() + begin,
                                     slope = slope_]<class P>(Index i) {
        const P value = P::load(from + i);
        if_less(P::all(0), P::load(sign + i), value, P::all(slope) * value).store(to + i);
      });
    });
  }

  T slope_;
};

}  // namespace rkhsnet
