#pragma once

#include <cmath>
#include <limits>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// y = (x - mean) · scale, with a mean and a scale for each value of a window. Calibration measures them on the
/// training data, and they then stay fixed. A value that never varies gives 0.
template <Real T>
class Standardise final : public Layer<T> {
 public:
  static constexpr std::string_view type = "standardise";
  using Options = NoOptions;

  Standardise(const Options& /*options*/, Builder<T>& builder)
      : mean_(builder.add(measured("mean", {builder.input().channels, builder.input().length}))),
        scale_(builder.add(measured("scale", {builder.input().channels, builder.input().length}), 1)) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }
  [[nodiscard]] bool fixed() const override { return true; }

  void calibrate(ConstBatch<T> x, Parameters<T>& parameters) const override {
    std::vector<T> means;
    std::vector<T> scales;
    // A value that should be 0, such as the mean of a centred window, holds the rounding of the others.
    const double typical = x.array().template cast<double>().abs().mean();
    for (Index i = 0; i < x.shape().size(); ++i) {
      const auto values = ArrayView<const T>(x.data() + i * x.batch(), x.batch()).template cast<double>().eval();
      const double mean = values.mean();
      const double deviation = std::sqrt((values - mean).square().mean());
      const double rounding = 8 * std::numeric_limits<T>::epsilon() * std::max(std::abs(mean), typical) + 1e-30;
      means.push_back(static_cast<T>(mean));
      scales.push_back(static_cast<T>(deviation > rounding ? 1 / deviation : 0));
    }
    if (parameters[mean_].awaits_data) parameters.set(mean_, means);
    if (parameters[scale_].awaits_data) parameters.set(scale_, scales);
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    y.matrix().array() = (x.matrix().array().colwise() - context.values(mean_)).colwise() * context.values(scale_);
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    dx.matrix().array() = dy.matrix().array().colwise() * context.values(scale_);
  }

 private:
  ParameterId mean_;
  ParameterId scale_;
};

}  // namespace rkhsnet
