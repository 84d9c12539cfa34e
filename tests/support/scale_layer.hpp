#pragma once

#include <rkhsnet/nn/recipe.hpp>

namespace rkhsnet::test {

enum class Fault { none, input_gradient, parameter_gradient, adds_to_dx };

/// A user's layer, y = factor · x, times a fact about the window if it names one. It can be given a fault.
template <Real T>
class Scaler final : public Layer<T> {
 public:
  static constexpr std::string_view type = "scaler";

  struct Options {
    double start = 1;
    std::string fact{};
    Fault fault = Fault::none;

    void fields(auto& field) {
      field("start", start);
      field("fact", fact);
      field("fault", fault, {"none", "input_gradient", "parameter_gradient", "adds_to_dx"});
    }
  };

  Scaler(const Options& options, Builder<T>& builder)
      : options_(options), factor_(builder.add({.name = "factor"}, options.start)) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    for (Index i = 0; i < x.size(); ++i)
      y.data()[i] = x.data()[i] * context.values(factor_)[0] * fact(context, i % x.batch());
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    for (Index i = 0; i < x.size(); ++i) {
      const T slope = dy.data()[i] * fact(context, i % x.batch());
      const T factor = options_.fault == Fault::input_gradient ? 1 : context.values(factor_)[0];
      dx.data()[i] = (options_.fault == Fault::adds_to_dx ? dx.data()[i] : 0) + slope * factor;
      context.gradients(factor_) +=
          slope * x.data()[i] * static_cast<T>(options_.fault == Fault::parameter_gradient ? 1.001 : 1);
    }
  }

 private:
  [[nodiscard]] T fact(const Context<T>& context, Index window) const {
    return options_.fact.empty() ? 1 : context.fact(options_.fact)[to_size(window)];
  }

  Options options_;
  ParameterId factor_;
};

}  // namespace rkhsnet::test
