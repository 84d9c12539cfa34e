#pragma once

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct DropoutOptions {
  double rate = 0.5;  ///< The share of values that are dropped.

  void fields(auto& field) { field("rate", rate); }
};

/// In training, sets values to zero at random and divides the rest by 1 - rate. In inference it does nothing.
template <Real T>
class Dropout final : public Layer<T> {
 public:
  static constexpr std::string_view type = "dropout";
  using Options = DropoutOptions;

  Dropout(const Options& options, Builder<T>& /*builder*/) : rate_(options.rate) {
    require(rate_ >= 0 && rate_ < 1, "rate must lie in [0, 1), not ", rate_);
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }
  [[nodiscard]] bool training_only() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    if (context.training()) {
      T* mask = context.template state<Buffer<T>>().reserve(x.size());
      const auto kept = static_cast<T>(1 / (1 - rate_));
      const auto least = static_cast<std::uint64_t>(rate_ * 0x1p64);
      context.fill_random(mask, x.size(), [=](std::uint64_t bits) { return kept * static_cast<T>(bits >= least); });
    }
    apply_mask(x, y, context);
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    apply_mask(dy, dx, context);
  }

 private:
  static void apply_mask(ConstBatch<T> from, Batch<T> to, const Context<T>& context) {
    if (context.training()) {
      to.array() = from.array() * ArrayView<const T>(context.template state<Buffer<T>>().data(), from.size());
    } else {
      to.array() = from.array();
    }
  }

  double rate_;
};

}  // namespace rkhsnet
