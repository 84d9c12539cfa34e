#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>

#include "rkhsnet/core/tensor.hpp"
#include "rkhsnet/math/array.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

namespace detail {

inline void require_weights(std::span<const double> weights, Index outputs) {
  require(weights.empty() || std::ssize(weights) == outputs, "the network has ", outputs, " outputs, but there are ",
          weights.size(), " weights");
  for (const double weight : weights)
    require(weight >= 0 && std::isfinite(weight), "a weight must be finite and not negative, unlike ", weight);
}

}  // namespace detail

/// Writes exp(logits) / Σ exp(logits), in place if wanted, and returns ln Σ exp(logits).
template <Real T>
double softmax(std::span<const T> logits, std::span<T> probabilities) {
  T largest = logits[0];
  for (const T logit : logits) largest = std::max(largest, logit);
  T sum = 0;
  for (std::size_t i = 0; i < logits.size(); ++i) sum += probabilities[i] = safe_exp(logits[i] - largest);
  for (T& probability : probabilities) probability /= sum;
  return static_cast<double>(largest) + std::log(static_cast<double>(sum));
}

/// The probabilities of each window's classes.
template <Real T>
Tensor<T> softmax(Tensor<T> logits) {
  for (Index window = 0; window < logits.batch(); ++window) softmax<T>(logits.window(window), logits.window(window));
  return logits;
}

/// Returns the mean over windows of -ln softmax(logits)[label], and writes its gradient. Labels count from 0. With a
/// weight for each class, the mean is a weighted one, as in PyTorch.
template <Real T>
double softmax_cross_entropy(const Tensor<T>& logits, std::span<const int> labels, Tensor<T>& gradient,
                             std::span<const double> class_weights = {}) {
  const Index batch = logits.batch();
  const Index classes = logits.shape().size();
  require(std::ssize(labels) == batch, "the batch has ", batch, " windows, but ", labels.size(), " labels");
  detail::require_weights(class_weights, classes);
  gradient.resize(batch, logits.shape());
  double sum = 0;
  double total = 0;
  for (Index window = 0; window < batch; ++window) {
    const int label = labels[to_size(window)];
    require(label >= 0 && label < classes, "the label ", label, " is outside the network's ", classes, " classes");
    const double weight = class_weights.empty() ? 1 : class_weights[to_size(label)];
    const auto truth = static_cast<double>(logits.window(window)[to_size(label)]);
    sum += weight * (softmax<T>(logits.window(window), gradient.window(window)) - truth);
    total += weight;
    gradient.window(window)[to_size(label)] -= 1;
    for (T& value : gradient.window(window)) value *= static_cast<T>(weight);
  }
  if (total == 0) total = 1;
  for (T& value : gradient.values()) value /= static_cast<T>(total);
  return sum / total;
}

/// The probability of each output by itself, for labels that may occur together.
template <Real T>
Tensor<T> sigmoid(Tensor<T> logits) {
  for (T& value : logits.values()) value = safe_exp(std::min(value, T{0})) / (1 + safe_exp(-std::abs(value)));
  return logits;
}

/// These two for a matrix with one example a row.
template <class Rows>
Eigen::MatrixX<typename Rows::Scalar> softmax(const Eigen::DenseBase<Rows>& logits) {
  return softmax(Tensor<typename Rows::Scalar>(logits)).matrix();
}

template <class Rows>
Eigen::MatrixX<typename Rows::Scalar> sigmoid(const Eigen::DenseBase<Rows>& logits) {
  return sigmoid(Tensor<typename Rows::Scalar>(logits)).matrix();
}

/// Returns the mean over all values of -w·t·ln sigmoid(z) - (1 - t)·ln(1 - sigmoid(z)), and writes its gradient. The
/// targets t lie from 0 to 1. `positive_weights` has a w for each output, as PyTorch's pos_weight does.
template <Real T>
double binary_cross_entropy_with_logits(const Tensor<T>& logits, const std::type_identity_t<Tensor<T>>& targets,
                                        Tensor<T>& gradient, std::span<const double> positive_weights = {}) {
  require(logits.batch() == targets.batch() && logits.size() == targets.size(), "the output is ", logits.batch(),
          " of ", logits.shape(), ", but the targets are ", targets.batch(), " of ", targets.shape());
  const Index outputs = logits.shape().size();
  detail::require_weights(positive_weights, outputs);
  gradient.resize(logits.batch(), logits.shape());
  const auto count = static_cast<double>(logits.size());
  double sum = 0;
  for (Index i = 0; i < logits.size(); ++i) {
    const double z = logits.data()[i];
    const double target = targets.data()[i];
    require(target >= 0 && target <= 1, "a target must lie from 0 to 1, not ", target);
    const double positive = target * (positive_weights.empty() ? 1 : positive_weights[to_size(i % outputs)]);
    const double tail = safe_exp(-std::abs(z));
    sum += (positive + 1 - target) * std::log1p(tail) + (z < 0 ? -positive : 1 - target) * z;
    const double slope = z < 0 ? (1 - target) * tail - positive : 1 - target - positive * tail;
    gradient.data()[i] = flushed(Pack<T, 1>{static_cast<T>(slope / (1 + tail) / count)}).raw;
  }
  return sum / count;
}

/// Cross-entropy for outputs that are logarithms of probabilities already. `smoothing` is the share of each label that
/// is spread over all classes, which stops a network from growing ever more certain.
template <Real T>
double negative_log_likelihood(const Tensor<T>& output, std::span<const int> labels, Tensor<T>& gradient,
                               double smoothing = 0) {
  const Index classes = output.shape().size();
  require(std::ssize(labels) == output.batch(), "the batch has ", output.batch(), " windows, but ", labels.size(),
          " labels");
  gradient.resize(output.batch(), output.shape());
  const auto batch = static_cast<double>(output.batch());
  as_array(gradient.values()) = static_cast<T>(-smoothing / static_cast<double>(classes) / batch);
  for (Index window = 0; const int label : labels) {
    require(label >= 0 && label < classes, "the label ", label, " is outside the network's ", classes, " classes");
    gradient.window(window++)[to_size(label)] -= static_cast<T>((1 - smoothing) / batch);
  }
  return static_cast<double>((as_array(gradient.values()) * as_array(output.values())).sum());
}

/// Returns the mean over all values of (output - target)², and writes its gradient. Windows count as flat vectors, so
/// a dense layer's [n x 1] may be held against a signal's [1 x n].
template <Real T>
double mean_squared_error(const Tensor<T>& output, const std::type_identity_t<Tensor<T>>& target, Tensor<T>& gradient) {
  require(target.size() > 0 || output.size() == 0,
          "the data has neither labels nor targets; for an autoencoder, give the inputs as targets");
  require(output.batch() == target.batch() && output.size() == target.size(), "the output is ", output.batch(), " of ",
          output.shape(), ", but the target is ", target.batch(), " of ", target.shape());
  gradient.resize(output.batch(), output.shape());
  const T factor = 2 / static_cast<T>(output.size());
  const double sum =
      sum_over<T>(output.size(), [=, y = output.data(), t = target.data(), dy = gradient.data()]<class P>(Index i) {
        const P difference = P::load(y + i) - P::load(t + i);
        (difference * P::all(factor)).store(dy + i);
        return difference * difference;
      });
  return sum / static_cast<double>(output.size());
}

}  // namespace rkhsnet
