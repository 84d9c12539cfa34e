#pragma once

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct SliceOptions {
  Index start = 0;
  Index count = 1;

  void fields(auto& field) {
    field("start", start);
    field("count", count);
  }
};

/// Takes `count` values from `start` on, of a window flattened channel by channel. The output is [count x 1].
template <Real T>
class Slice final : public Layer<T> {
 public:
  static constexpr std::string_view type = "slice";
  using Options = SliceOptions;

  Slice(const Options& options, Builder<T>& builder) : options_(options) {
    require(options.start >= 0 && options.count >= 1 && options.count <= builder.input().size() - options.start,
            "its input has no ", options.count, " values from ", options.start, " on");
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {options_.count, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    y.array() = x.array().segment(options_.start * x.batch(), y.size());
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    dx.array().setZero();
    dx.array().segment(options_.start * x.batch(), dy.size()) = dy.array();
  }

 private:
  Options options_;
};

}  // namespace rkhsnet
