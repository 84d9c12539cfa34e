#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "rkhsnet/math/affine.hpp"
#include "rkhsnet/math/mercer.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct GramRowOptions {
  Index centres = 0;  ///< With 0, it has 1,200 outputs, and fewer training windows than that serve more than once.
  MercerKernel kernel = MercerKernel::gaussian;
  std::optional<double> parameter{};  ///< σ, or the polynomial's a. Unset, it is taken from the centres' distances.
  double offset = 1;                  ///< The polynomial's b.
  int degree = 2;                     ///< The polynomial's d.

  [[nodiscard]] Index count() const { return centres == 0 ? 1200 : centres; }

  void validate() const {
    require_count("centres", count());
    require(!parameter || (*parameter >= 1e-15 && *parameter <= 1e15),
            "the kernel's parameter must be from 1e-15 to 1e15, not ", parameter.value_or(0));
    require(degree >= 1 && degree <= 16 && offset >= 0,
            "a polynomial kernel needs a degree from 1 to 16, and an offset from 0");
  }

  void fields(auto& field) {
    field("centres", centres);
    field("kernel", kernel, mercer_kernel_names);
    field("parameter", parameter);
    field("offset", offset);
    field("degree", degree);
  }
};

/// The first layer of the kernel autoencoder of Wang et al. (2018): a window x becomes [k(x, c₁) … k(x, cₙ)].
///
/// The centres are training windows, which calibration picks and which then stay fixed. Their number is a setting, so
/// memory grows linearly with the data, and not as its square.
template <Real T>
class GramRow final : public Layer<T> {
 public:
  static constexpr std::string_view type = "gram_row";
  using Options = GramRowOptions;

  GramRow(const Options& options, Builder<T>& builder)
      : options_(options), product_{options.count(), builder.input().size()} {
    options.validate();
    Parameter centres = measured("centres", {product_.outputs, product_.inputs});
    centres.least_examples = options.count();
    centres_ = builder.add_random(std::move(centres), product_.inputs);
    Parameter parameter = measured("parameter", {1});
    parameter.awaits_data = !options.parameter;
    parameter_ = builder.add(std::move(parameter), options.parameter.value_or(1));
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {product_.outputs, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  [[nodiscard]] MercerKernel kernel() const { return options_.kernel; }
  [[nodiscard]] double parameter(const Parameters<T>& parameters) const {
    return static_cast<double>(parameters.values(parameter_)[0]);
  }

  /// The centres are the sample's first windows. `fit` orders its sample so that those are balanced between classes.
  void calibrate(ConstBatch<T> x, Parameters<T>& parameters) const override {
    if (parameters[centres_].awaits_data) {
      require(x.batch() >= options_.centres, "it needs ", options_.centres,
              " training windows as centres, but there are ", x.batch());
      for (Index c = 0; c < product_.outputs; ++c)
        centre_matrix(parameters.values(centres_)).col(c) = x.matrix().col(c % x.batch());
      parameters[centres_].awaits_data = false;
    }
    if (!parameters[parameter_].awaits_data) return;
    const auto centres =
        centre_matrix(parameters.values(centres_)).leftCols(std::min<Index>({product_.outputs, x.batch(), 256}));
    std::vector<T> distances;
    for (Index i = 0; i < centres.cols(); ++i) {
      for (Index j = 0; j < i; ++j) distances.push_back((centres.col(i) - centres.col(j)).norm());
    }
    std::sort(distances.begin(), distances.end());
    const double median = distances.empty() ? 0 : static_cast<double>(distances[distances.size() / 2]);
    const double mean_square_norm = static_cast<double>(centres.squaredNorm()) / static_cast<double>(centres.cols());
    parameters.set(parameter_, static_cast<T>(form(parameters).parameter_for(median, mean_square_norm)));
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const detail::MercerForm kernel_form = form(context.parameters());
    const T* centres = context.values(centres_).data();
    T* slopes = context.template state<State>().slopes.reserve(y.size());  // They start as the sums of norms.
    if (kernel_form.uses_distance() && x.batch() == 1) {
      // For one window, reading the centres takes all the time. So they are read once, for the distance alone, and
      // count as having the window's norm.
      const T norm = sum_of_squares([own = x.data()]<class P>(Index i) { return P::load(own + i); });
      for_each_centre(context, [&, own = x.data()](Index c, const T* centre) {
        y(0, c) = norm - sum_of_squares([=]<class P>(Index i) { return P::load(own + i) - P::load(centre + i); }) / 2;
        slopes[c] = 2 * norm;
      });
    } else {
      product_.apply(centres, nullptr, x.data(), y.data(), x.batch(), context.scratch());
      if (kernel_form.uses_distance()) sum_norms(x, slopes, context);
    }
    context.threads().split(y.size(), [&](Index begin, Index end) {
      for_each_pack<T>(end - begin, [kernel_form, dots = y.data() + begin, norms = slopes + begin]<class P>(Index i) {
        const auto [value, slope] = kernel_form.at(P::load(dots + i), P::load(norms + i));
        value.store(dots + i);
        slope.store(norms + i);
      });
    });
  }

  /// With u = dy · ∂k/∂(x·c):  dx = Σ u c, or Σ u (c - x) where k depends on the distance.
  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    const Batch<T> u(state.weights.reserve(dy.size()), dy.shape(), dy.batch());
    u.array() = dy.array() * ArrayView<const T>(state.slopes.data(), dy.size());
    product_.apply_transposed(context.values(centres_).data(), u.data(), dx.data(), x.batch(), context.scratch());
    if (!form(context.parameters()).uses_distance()) return;
    ArrayView<T> total(state.per_window.reserve(x.batch()), x.batch());
    total.setZero();
    for (Index c = 0; c < product_.outputs; ++c) total += u.channel(c);
    dx.matrix().array() -= x.matrix().array().rowwise() * total.transpose();
  }

 private:
  struct State {
    Buffer<T> per_window;
    Buffer<T> slopes;
    Buffer<T> weights;
  };

  template <class Work>
  void for_each_centre(const Context<T>& context, const Work& work) const {
    const auto centres = context.values(centres_);
    context.threads().run(product_.outputs, centres.size() * Threads::cost_of_value,
                          [&](Index c, Index /*thread*/) { work(c, centres.data() + c * product_.inputs); });
  }

  template <class Value>
  [[nodiscard]] T sum_of_squares(Value value) const {
    return static_cast<T>(sum_over<T>(product_.inputs, [value]<class P>(Index i) {
      const P own = value.template operator()<P>(i);
      return own * own;
    }));
  }

  /// Writes ‖x‖² + ‖c‖², shaped like the output.
  void sum_norms(ConstBatch<T> x, T* sums, const Context<T>& context) const {
    ArrayView<T> norms(context.template state<State>().per_window.reserve(x.batch()), x.batch());
    for_each_pack<T>(x.batch(), [&]<class P>(Index window) {
      P sum = P::all(0);
      for (Index at = window; at < x.size(); at += x.batch())
        sum = multiply_add(P::load(x.data() + at), P::load(x.data() + at), sum);
      sum.store(&norms[window]);
    });
    for_each_centre(context, [&](Index c, const T* centre) {
      ArrayView<T>(sums + c * x.batch(), x.batch()) =
          norms + sum_of_squares([=]<class P>(Index i) { return P::load(centre + i); });
    });
  }

  /// One column for each centre.
  [[nodiscard]] Eigen::Map<Eigen::MatrixX<T>> centre_matrix(std::span<T> values) const {
    return {values.data(), product_.inputs, product_.outputs};
  }

  [[nodiscard]] detail::MercerForm form(const Parameters<T>& parameters) const {
    return {options_.kernel, parameter(parameters), options_.offset, options_.degree};
  }

  Options options_;
  detail::Affine product_;
  ParameterId centres_{};
  ParameterId parameter_{};
};

}  // namespace rkhsnet
