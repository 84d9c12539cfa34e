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

namespace detail {
template <Real T>
class ContrastiveDivergence;
}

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
    return through(v, visible(), hidden(), &Rbm::up);
  }

  /// E[v | h] = Wᵀh + b, or its sigmoid for binary units.
  [[nodiscard]] Tensor<T> visible_means(const Tensor<T>& h) const {
    return through(h, hidden(), visible(), &Rbm::down);
  }

  [[nodiscard]] Tensor<T> sample_hidden(const Tensor<T>& v, Random& random) const {
    Tensor<T> h = hidden_probabilities(v);
    draw(h.values(), Units::binary, random);
    return h;
  }

  [[nodiscard]] Tensor<T> sample_visible(const Tensor<T>& h, Random& random) const {
    Tensor<T> v = visible_means(h);
    draw(v.values(), units_, random);
    return v;
  }

  /// Runs a Gibbs chain from each window. After enough steps, the results are samples from the model.
  [[nodiscard]] Tensor<T> gibbs(Tensor<T> v, Index steps, Random& random) const {
    for (Index step = 0; step < steps; ++step) v = sample_visible(sample_hidden(v, random), random);
    return v;
  }

  /// F(v) = -ln Σ_h exp(-E(v, h)) of each window, so that P(v) is proportional to exp(-F).
  [[nodiscard]] std::vector<double> free_energy(const Tensor<T>& v) const {
    const Tensor<T> input = through(v, visible(), hidden(), &Rbm::hidden_input);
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

 private:
  friend class detail::ContrastiveDivergence<T>;
  using Scratch = detail::Scratch<T>;

  // These work on arrays that are stored as [value][window].

  void hidden_input(const T* v, T* sums, Index batch, Scratch& scratch) const {
    product_.apply(data(weight_), data(hidden_bias_), v, sums, batch, scratch);
  }

  void up(const T* v, T* h, Index batch, Scratch& scratch) const {
    hidden_input(v, h, batch, scratch);
    apply_sigmoid(h, hidden() * batch);
  }

  void down(const T* h, T* v, Index batch, Scratch& scratch) const {
    product_.apply_transposed(data(weight_), h, v, batch, scratch);
    for (Index i = 0; i < visible(); ++i) as_array(std::span(v + i * batch, to_size(batch))) += data(visible_bias_)[i];
    if (units_ == Units::binary) apply_sigmoid(v, visible() * batch);
  }

  /// Adds `factor` times the mean of ∂F/∂θ to the gradients, for windows v with hidden probabilities h. It leaves out
  /// the term b of real units' ∂F/∂b, which cancels between the data and the model.
  void add_energy_gradient(const T* v, const T* h, Index batch, T factor, Scratch& scratch) {
    const T scale = -factor / static_cast<T>(batch);
    T* scaled = scratch.output.reserve(hidden() * batch);
    for_each_pack_overlapping<T>(hidden() * batch,
                                 [=]<class P>(Index i) { (P::load(h + i) * P::all(scale)).store(scaled + i); });
    product_.outer(scaled, v, parameters_.gradients(weight_).data(), true, batch, scratch);
    for (auto [id, values] : {std::pair(hidden_bias_, h), std::pair(visible_bias_, v)}) {
      for (T& gradient : parameters_.gradients(id)) {
        gradient += scale * static_cast<T>(sum_of(values, batch));
        values += batch;
      }
    }
  }

  /// Replaces each unit's mean by a draw.
  static void draw(std::span<T> means, Units units, Random& random) {
    for (T& value : means) {
      value = units == Units::real ? value + static_cast<T>(random.normal())
                                   : static_cast<T>(random.uniform() < static_cast<double>(value));
    }
  }

  static void apply_sigmoid(T* values, Index count) {
    for_each_pack<T>(count, [values]<class P>(Index i) { Sigmoid<T>::value(P::load(values + i)).store(values + i); });
  }

  [[nodiscard]] const T* data(ParameterId id) const { return parameters_.values(id).data(); }

  /// Runs one of those on a tensor.
  [[nodiscard]] Tensor<T> through(const Tensor<T>& input, Index inputs, Index outputs,
                                  void (Rbm::*work)(const T*, T*, Index, Scratch&) const) const {
    require_windows(input, inputs);
    Scratch scratch;
    Buffer<T> from;
    Buffer<T> to;
    Tensor<T> output(input.batch(), {outputs, 1});
    detail::transpose(input.data(), input.batch(), inputs, from.reserve(input.size()), scratch.threads);
    (this->*work)(from.data(), to.reserve(output.size()), input.batch(), scratch);
    detail::transpose(to.data(), outputs, input.batch(), output.data(), scratch.threads);
    return output;
  }

  static void require_windows(const Tensor<T>& input, Index size) {
    require(input.batch() > 0 && input.shape().size() == size, "the RBM takes windows of ", size, " values here, not ",
            input.batch(), " of ", input.shape());
  }

  detail::Affine product_;
  Units units_;
  Parameters<T> parameters_;
  ParameterId weight_;
  ParameterId hidden_bias_;
  ParameterId visible_bias_;
};

}  // namespace rkhsnet
