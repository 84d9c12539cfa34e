#pragma once

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct ReshapeOptions {
  Index channels = 0;  ///< One of these two may be 0, and then follows from the other.
  Index length = 0;

  void fields(auto& field) {
    field("channels", channels);
    field("length", length);
  }
};

/// Gives a window's values another shape, channel by channel, as PyTorch's Unflatten does.
template <Real T>
class Reshape final : public Layer<T> {
 public:
  static constexpr std::string_view type = "reshape";
  using Options = ReshapeOptions;

  Reshape(const Options& options, Builder<T>& builder) : shape_{options.channels, options.length} {
    const Index size = builder.input().size();
    if (shape_.channels == 0 && shape_.length > 0) shape_.channels = size / shape_.length;
    if (shape_.length == 0 && shape_.channels > 0) shape_.length = size / shape_.channels;
    require(shape_.channels > 0 && size % shape_.channels == 0 && size / shape_.channels == shape_.length, "its ", size,
            " values do not make ", shape_);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return shape_; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    std::copy_n(x.data(), x.size(), y.data());
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    std::copy_n(dy.data(), dy.size(), dx.data());
  }

 private:
  Shape shape_;
};

}  // namespace rkhsnet
