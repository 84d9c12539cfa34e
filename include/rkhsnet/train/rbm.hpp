#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "rkhsnet/core/parameters.hpp"
#include "rkhsnet/core/random.hpp"
#include "rkhsnet/core/tensor.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/math/affine.hpp"
#include "rkhsnet/train/encoder.hpp"

namespace rkhsnet {

/// A restricted Boltzmann machine with binary hidden units h, and visible units v that are binary or Gaussian with unit
/// variance. Its parameters are `weight` W[hidden][visible], `hidden_bias` c and `visible_bias` b.
///
///     binary:  E = -b·v - c·h - hᵀWv            real:  E = ‖v - b‖²/2 - c·h - hᵀWv
///
/// Tensors hold one flat vector for each window.
template <Real T>
class Rbm {
 public:
  /// The weights start normal with a deviation of 0.01, and the biases at 0.
  Rbm(Index visible, Index hidden, Units units, std::uint64_t seed = 0)
      : product_{hidden, visible},
        units_(units),
        weight_(parameters_.add({.name = "weight", .dimensions = {hidden, visible}, .decays = true})),
        hidden_bias_(parameters_.add({.name = "hidden_bias", .dimensions = {hidden}})),
        visible_bias_(parameters_.add({.name = "visible_bias", .dimensions = {visible}})) {
    Random random(seed);
    for (T& value : parameters_.values(weight_)) value = static_cast<T>(0.01 * random.normal());
  }

  [[nodiscard]] Index visible() const { return product_.inputs; }
  [[nodiscard]] Index hidden() const { return product_.outputs; }
  [[nodiscard]] Units units() const { return units_; }
  [[nodiscard]] Parameters<T>& parameters() { return parameters_; }
  [[nodiscard]] const Parameters<T>& parameters() const { return parameters_; }
  [[nodiscard]] EncoderWeights<T> encoder() const {
    return {parameters_.values(weight_), parameters_.values(hidden_bias_)};
  }

  /// P(h = 1 | v) = sigmoid(Wv + c)
  [[nodiscard]] Tensor<T> hidden_probabilities(const Tensor<T>& v) const {
    Tensor<T> h = hidden_input(v);
    squash(h);
    return h;
  }

  /// E[v | h] = Wᵀh + b, or its sigmoid for binary units.
  [[nodiscard]] Tensor<T> visible_means(const Tensor<T>& h) const {
    Tensor<T> v = through(h, hidden(), visible(), [&](const T* from, T* to) {
      product_.apply_transposed(data(weight_), data(visible_bias_), from, to, h.batch());
    });
    if (units_ == Units::binary) squash(v);
    return v;
  }

  [[nodiscard]] Tensor<T> sample_hidden(const Tensor<T>& v, Random& random) const {
    return draw(hidden_probabilities(v), Units::binary, random);
  }
  [[nodiscard]] Tensor<T> sample_visible(const Tensor<T>& h, Random& random) const {
    return draw(visible_means(h), units_, random);
  }

  /// Runs a Gibbs chain from each window. After enough steps, the results are samples from the model.
  [[nodiscard]] Tensor<T> gibbs(Tensor<T> v, Index steps, Random& random) const {
    for (Index step = 0; step < steps; ++step) v = sample_visible(sample_hidden(v, random), random);
    return v;
  }

  /// F(v) = -ln Σ_h exp(-E(v, h)) of each window, so that P(v) is proportional to exp(-F).
  [[nodiscard]] std::vector<double> free_energy(const Tensor<T>& v) const {
    const Tensor<T> input = hidden_input(v);
    const auto bias = as_array(parameters_.values(visible_bias_)).template cast<double>();
    std::vector<double> energies;
    for (Index i = 0; i < v.batch(); ++i) {
      const auto x = as_array(v.window(i)).template cast<double>();
      double energy = units_ == Units::binary ? -(bias * x).sum() : (x - bias).square().sum() / 2;
      for (const double sum : input.window(i)) energy -= std::max(sum, 0.0) + std::log1p(std::exp(-std::abs(sum)));
      energies.push_back(energy);
    }
    return energies;
  }

  /// The mean squared difference between v and the visible means given its hidden probabilities.
  [[nodiscard]] double reconstruction_error(const Tensor<T>& v) const {
    const Tensor<T> again = visible_means(hidden_probabilities(v));
    return (as_array(again.values()) - as_array(v.values())).template cast<double>().square().mean();
  }

  /// Adds `factor` times the mean of ∂F/∂θ to the gradients, for windows v with hidden probabilities h. It leaves out
  /// the term b of real units' ∂F/∂b, which cancels between the data and the model.
  void add_energy_gradient(const Tensor<T>& v, const Tensor<T>& h, T factor) {
    const Index batch = v.batch();
    const T scale = -factor / static_cast<T>(batch);
    Tensor<T> scaled = h;
    as_array(scaled.values()) *= scale;
    // Tensors are [window][value], which is the order that this product reads without a copy.
    detail::multiply<T>(
        {.rows = hidden(),
         .output_stride = visible(),
         .weight_stride = 1,
         .inner = {batch, visible(), hidden()},
         .width = visible()},
        {.weight = scaled.data(), .input = v.data(), .output = parameters_.gradients(weight_).data(), .add = true});
    for (Index i = 0; i < batch; ++i) {
      as_array(parameters_.gradients(hidden_bias_)) += as_array(scaled.window(i));
      as_array(parameters_.gradients(visible_bias_)) += scale * as_array(v.window(i));
    }
  }

  /// One draw of each unit, given its mean.
  static Tensor<T> draw(Tensor<T> means, Units units, Random& random) {
    for (T& value : means.values()) {
      value = units == Units::real ? value + static_cast<T>(random.normal())
                                   : static_cast<T>(random.uniform() < static_cast<double>(value));
    }
    return means;
  }

 private:
  [[nodiscard]] const T* data(ParameterId id) const { return parameters_.values(id).data(); }

  [[nodiscard]] Tensor<T> hidden_input(const Tensor<T>& v) const {
    return through(v, visible(), hidden(), [&](const T* from, T* to) {
      product_.apply(data(weight_), data(hidden_bias_), from, to, v.batch());
    });
  }

  /// Runs a product, which wants the windows innermost.
  template <class Product>
  static Tensor<T> through(const Tensor<T>& input, Index inputs, Index outputs, Product product) {
    require(input.batch() > 0 && input.shape().size() == inputs, "the RBM takes windows of ", inputs,
            " values here, not ", input.batch(), " of ", input.shape());
    Buffer<T> from;
    Buffer<T> to;
    Tensor<T> output(input.batch(), {outputs, 1});
    transpose(input.data(), input.batch(), inputs, from.reserve(input.size()));
    product(from.data(), to.reserve(output.size()));
    transpose(to.data(), outputs, input.batch(), output.data());
    return output;
  }

  static void squash(Tensor<T>& tensor) {
    for_each_pack<T>(tensor.size(),
                     [at = tensor.data()]<class P>(Index i) { Sigmoid<T>::value(P::load(at + i)).store(at + i); });
  }

  detail::Affine product_;
  Units units_;
  Parameters<T> parameters_;
  ParameterId weight_;
  ParameterId hidden_bias_;
  ParameterId visible_bias_;
};

}  // namespace rkhsnet
