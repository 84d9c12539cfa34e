#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/rkhs/direct_form.hpp"
#include "rkhsnet/rkhs/kernel_gradient.hpp"
#include "rkhsnet/rkhs/tuning.hpp"

namespace rkhsnet {

/// The paper's settings are {.sigma2 = 10, .alpha = 3, .floor_rule = FloorRule::push_back}.
struct RkhsDenoiserOptions {
  std::optional<double> sigma2{};  ///< σ², in samples². Unset, it is taken from the training data.
  int alpha = 1;                   ///< Odd. Above 1, γ has no gradient at 0 and cannot cross it.
  std::optional<double> gamma{};   ///< The start of γ. Unset, it gives a gain of 0.95 at zero frequency.
  bool train_sigma = false;
  FloorRule floor_rule = FloorRule::clamp;
  /// Above 0, the kernel is a hybrid of so many terms, whose weights, widths and centres all train. They start evenly
  /// spread over the band, or as `start` gives them.
  Index terms = 0;
  HybridKernel start{};

  /// γ is bounded so that |ln λ| stays within this: ±3 at α = 3, the paper's floor.
  static constexpr double log_lambda_bound = 27;

  [[nodiscard]] double gamma_for(double log_lambda) const {
    return std::copysign(std::pow(std::abs(log_lambda), 1.0 / alpha), log_lambda);
  }

  void validate() const {
    require(alpha >= 1 && alpha % 2 == 1, "alpha must be odd and positive, not ", alpha);
    if (sigma2) GaussianKernel{*sigma2}.validate();
    require(terms >= 0 && terms <= HybridKernel::most_terms, "terms must be from 0 to ", HybridKernel::most_terms,
            ", not ", terms);
    const double bound = gamma_for(log_lambda_bound);
    if (gamma)
      require(std::abs(*gamma) <= bound * (1 + 1e-12), "gamma must be from ", -bound, " to ", bound, ", not ", *gamma);
  }

  void fields(auto& field) {
    field("sigma2", sigma2);
    field("alpha", alpha);
    field("gamma", gamma);
    field("train_sigma", train_sigma);
    field("floor_rule", floor_rule, {"clamp", "push_back"});
    if (!start.terms().empty()) terms = std::ssize(start.terms());  // Their values are parameters.
    field("terms", terms);
  }
};

/// The denoising layer of Zhao et al. (2021): the Smoother on each channel of each window, with a trainable λ.
///
///     z = Hx      H = K(K + λI)⁻¹      R = I - H      λ = exp(γ^α)      σ² = sigma2 · exp(stretch)
///     with g = dJ/dz:      dJ/dx = Hg      dJ/d(ln λ) = -(Rg)·z      dJ/dσ² = (Rg)ᵀ (dK/dσ²) (Rx) / λ
///
/// The parameter `sigma2` never trains. With `train_sigma`, `stretch` does, from 0, so that steps are relative. A
/// hybrid kernel's `weight` and `boost` are such a pair too.
template <Real T>
class RkhsDenoiser final : public Layer<T> {
 public:
  static constexpr std::string_view type = "rkhs_denoiser";
  using Options = RkhsDenoiserOptions;

  [[gnu::cold]] RkhsDenoiser(const Options& options, Builder<T>& builder) : options_(options) {
    options.validate();
    const HybridKernel kernel = starting_kernel(options);
    const Index count = std::ssize(kernel.terms());
    hybrid_ = options.terms > 0 || !options.start.terms().empty();
    options_.train_sigma = options.train_sigma || hybrid_;
    const bool from_data = !options.sigma2 && !hybrid_;
    const double bound = options.gamma_for(Options::log_lambda_bound);
    gamma_ = builder.add({.name = "gamma",
                          .lower = -bound,
                          .upper = bound,
                          .floor_rule = options.floor_rule,
                          .awaits_data = from_data && !options.gamma,
                          .stationary_point = options.alpha > 1 ? std::optional(0.0) : std::nullopt},
                         options.gamma.value_or(starting_gamma(kernel)));
    const auto add = [&](Parameter parameter, double KernelTerm::*start) {
      parameter.dimensions = {count};
      const ParameterId id = builder.add(std::move(parameter));
      for (std::size_t j = 0; start && j < to_size(count); ++j)
        builder.values(id)[j] = static_cast<T>(kernel.terms()[j].*start);
      return id;
    };
    sigma2_ = add({.name = "sigma2", .frozen = true, .statistic = true, .awaits_data = from_data}, &KernelTerm::sigma2);
    if (options_.train_sigma) stretch_ = add({.name = "stretch", .lower = -6, .upper = 6}, nullptr);
    if (!hybrid_) return;
    weight_ = add({.name = "weight", .frozen = true, .statistic = true}, &KernelTerm::weight);
    boost_ = add({.name = "boost", .lower = -10, .upper = 10}, nullptr);
    omega_ = add({.name = "omega", .lower = 0, .upper = std::numbers::pi}, &KernelTerm::omega);
  }

  /// The layer's filter as it now stands, with its cut-off and frequency response.
  [[nodiscard]] Smoother smoother(const Parameters<T>& parameters) const { return decoded(parameters).smoother; }

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }

  /// Up to where the gain is 40 dB down.
  [[nodiscard]] double band(const Parameters<T>& parameters) const override {
    return smoother(parameters).edge(0.01).value_or(0.5);
  }

  [[gnu::cold]] void calibrate(ConstBatch<T> x, Parameters<T>& parameters) const override {
    if (parameters[sigma2_].awaits_data) {
      MeanSpectrum spectrum(std::clamp<Index>(static_cast<Index>(std::bit_floor(to_size(x.shape().length))), 4, 128));
      for_each_signal(
          x, [&](Index window, Index channel) { spectrum.add(&x(window, channel), x.shape().length, x.batch()); });
      parameters.set(sigma2_, static_cast<T>(suggest_kernel(spectrum).sigma2));
    }
    if (parameters[gamma_].awaits_data)
      parameters.set(gamma_, static_cast<T>(starting_gamma(smoother(parameters).kernel())));
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& state = context.template state<State>();
    const Smoother filter = smoother(context.parameters());
    // In training λ moves at every step, and the direct form would not repay its set-up.
    if (!context.training() && x.batch() <= 2 && state.direct.suits(problem_of(filter, x))) {
      for (Index c = 0; c < x.shape().channels; ++c)
        state.direct.apply(&x(0, c), &y(0, c), x.batch(), context.scratch());
      return;
    }
    for_each_block(x, filter, state, [&](auto& solver, Index offset, Index lanes) {
      solver.template solve<T>({x.data() + offset, x.batch()}, {y.data() + offset, x.batch()}, lanes, x.shape().length);
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    const Decoded now = decoded(context.parameters());
    const Index length = x.shape().length;
    const Index batch = x.batch();
    const bool for_sigma = hybrid_ || (options_.train_sigma && context.needs_gradient(stretch_));
    if (for_sigma) state.kernel_gradient.start(now.smoother.kernel(), now.smoother.lambda(), length);

    double by_log_lambda = 0;
    for_each_block(x, now.smoother, state, [&](auto& solver, Index offset, Index lanes) {
      if (for_sigma) {
        const auto rx = solver.template solve<T>({x.data() + offset, batch}, {}, lanes, length);
        std::copy_n(rx.data, length * rx.stride, state.residual.reserve(length * rx.stride));
      }
      T* own_dx = context.needs_input_gradient() ? dx.data() + offset : nullptr;
      const auto rg = solver.template solve<T>({dy.data() + offset, batch}, {own_dx, batch}, lanes, length);
      by_log_lambda -= solver.template dot_residual<T>({y.data() + offset, batch}, lanes, length);
      if (for_sigma) state.kernel_gradient.add(rg.data, state.residual.data(), lanes, rg.stride);
    });
    context.gradients(gamma_)[0] += static_cast<T>(by_log_lambda * now.log_lambda_by_gamma);
    for (Index j = 0; for_sigma && j < std::ssize(now.smoother.kernel().terms()); ++j) {
      const KernelTerm& term = now.smoother.kernel().terms()[to_size(j)];
      const KernelTerm::Spectrum total = state.kernel_gradient.total(term);
      const bool saturated = term.sigma2 == GaussianKernel::least_sigma2 || term.sigma2 == GaussianKernel::most_sigma2;
      if (!saturated) context.gradients(stretch_)[j] += static_cast<T>(total.by_sigma2 * term.sigma2);
      if (!hybrid_) continue;
      context.gradients(boost_)[j] += static_cast<T>(total.value);
      context.gradients(omega_)[j] += static_cast<T>(total.by_omega);
    }
  }

 private:
  struct State {
    detail::BandedSolver<T> solver;
    detail::DirectForm<T> direct;
    detail::KernelGradient kernel_gradient;
    Buffer<double> residual;
  };

  /// What the parameters stand for, with the slopes of the chain rule. Past the smoother's range, a value saturates.
  struct Decoded {
    Smoother smoother;
    double log_lambda_by_gamma = 0;
  };

  [[nodiscard]] Decoded decoded(const Parameters<T>& parameters) const {
    const auto value = [&](ParameterId id, std::size_t j = 0) { return static_cast<double>(parameters.values(id)[j]); };
    HybridKernel kernel;
    for (std::size_t j = 0; j < parameters.values(sigma2_).size(); ++j) {
      const double sigma2 = value(sigma2_, j) * (options_.train_sigma ? std::exp(value(stretch_, j)) : 1);
      kernel.add({hybrid_ ? value(weight_, j) * std::exp(value(boost_, j)) : 1,
                  std::clamp(sigma2, GaussianKernel::least_sigma2, GaussianKernel::most_sigma2),
                  hybrid_ ? value(omega_, j) : 0});
    }
    const double log_lambda = std::pow(value(gamma_), options_.alpha);
    const double held_log_lambda = std::clamp(log_lambda, -Smoother::most_log_lambda, Smoother::most_log_lambda);
    return {Smoother(kernel, std::exp(held_log_lambda)),
            held_log_lambda == log_lambda ? options_.alpha * std::pow(value(gamma_), options_.alpha - 1) : 0};
  }

  /// Spread terms overlap, so that all of the band passes. None starts at 0 or π, where ω has no gradient.
  static HybridKernel starting_kernel(const Options& options) {
    if (!options.start.terms().empty()) return options.start;
    if (options.terms == 0) return options.sigma2 ? GaussianKernel{*options.sigma2} : transparent_kernel;
    HybridKernel kernel;
    const double spacing = std::numbers::pi / static_cast<double>(options.terms);
    for (Index j = 0; j < options.terms; ++j)
      kernel.add({1, options.sigma2.value_or(std::pow(3 / spacing, 2)), (static_cast<double>(j) + 0.5) * spacing});
    return kernel;
  }

  [[nodiscard]] double starting_gamma(const HybridKernel& kernel) const {
    const double peak = kernel.spectrum(kernel.terms().front().omega / (2 * std::numbers::pi));
    return options_.gamma_for(std::log(peak * (1 - starting_gain) / starting_gain));
  }

  static detail::SmoothingProblem problem_of(const Smoother& filter, ConstBatch<T> x) {
    return {filter.kernel(), filter.lambda(), x.shape().length};
  }

  /// Calls work(solver, offset of the first sample, number of windows) for each channel and each block of windows.
  template <class Work>
  static void for_each_block(ConstBatch<T> x, const Smoother& filter, State& state, const Work& work) {
    state.solver.with(problem_of(filter, x), [&](auto& solver) {
      for (Index channel = 0; channel < x.shape().channels; ++channel) {
        for (Index window = 0, lanes = 0; window < x.batch(); window += lanes) {
          lanes = solver.lanes_for(x.batch() - window);
          work(solver, &x(window, channel) - x.data(), lanes);
        }
      }
    });
  }

  Options options_;
  bool hybrid_ = false;
  ParameterId gamma_{};
  ParameterId sigma2_{};
  ParameterId stretch_{};
  ParameterId weight_{};
  ParameterId boost_{};
  ParameterId omega_{};
};

template <Real T>
class Sequential;

/// The filter of a network's first denoiser, if it has one.
template <Real T>
std::optional<Smoother> smoother_of(const Sequential<T>& network) {
  const auto* layer = network.template find<RkhsDenoiser>();
  return layer ? std::optional(layer->smoother(network.parameters())) : std::nullopt;
}

}  // namespace rkhsnet
