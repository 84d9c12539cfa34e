#pragma once

// Losses with settings, in the form that `fit` takes.

#include <algorithm>
#include <vector>

#include "rkhsnet/train/trainer.hpp"

namespace rkhsnet {

/// Cross-entropy with a weight for each class.
struct CrossEntropy {
  std::vector<double> class_weights{};

  template <Real T>
  double operator()(const Tensor<T>& logits, const MiniBatch<T>& batch, Tensor<T>& gradient) const {
    return softmax_cross_entropy(logits, batch.labels, gradient, class_weights);
  }
};

/// For labels that may occur together. Each has an output, and a target from 0 to 1.
struct BinaryCrossEntropy {
  std::vector<double> positive_weights{};

  template <Real T>
  double operator()(const Tensor<T>& logits, const MiniBatch<T>& batch, Tensor<T>& gradient) const {
    require(batch.targets.size() > 0,
            "binary cross-entropy takes targets as floats; with labels, give each class an output");
    return binary_cross_entropy_with_logits(logits, batch.targets, gradient, positive_weights);
  }
};

/// Weights that give every class the same say: examples / (classes · its examples), and 0 for a class with none.
template <Real T>
std::vector<double> balanced_class_weights(const Dataset<T>& data, Index classes = 0) {
  std::vector<double> weights(to_size(classes));
  for (Index i = 0; i < data.size(); ++i) {
    require_count("a label", data.label(i), 0);
    weights.resize(std::max(weights.size(), to_size(data.label(i)) + 1));
    ++weights[to_size(data.label(i))];
  }
  const auto present = static_cast<double>(std::ssize(weights) - std::ranges::count(weights, 0));
  require(present >= 2, "class weights need labels of at least two classes");
  for (double& weight : weights) weight = weight == 0 ? 0 : static_cast<double>(data.size()) / (present * weight);
  return weights;
}

}  // namespace rkhsnet
