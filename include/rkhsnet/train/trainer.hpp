#pragma once

#include <cmath>
#include <functional>
#include <span>

#include "rkhsnet/nn/losses.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/optim/optimizer.hpp"
#include "rkhsnet/train/dataset.hpp"
#include "rkhsnet/train/metrics.hpp"

namespace rkhsnet {

/// Returns the mean loss of a batch, and writes its gradient with respect to the network's output.
template <Real T>
using Loss = std::function<double(const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient)>;

/// Cross-entropy where the batch has labels, and otherwise the mean squared error against its targets.
template <Real T>
double default_loss(const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
  return batch.labels.empty() ? mean_squared_error(output, batch.targets, gradient)
                              : softmax_cross_entropy(output, batch.labels, gradient);
}

/// Means over examples. Without labels the accuracy is 0.
struct Score {
  double loss = 0;
  double accuracy = 0;
};

/// One batch of training, after its backward pass.
struct Step {
  Index epoch = 0;   ///< From 1. `fit` sets this one,
  Index number = 0;  ///< and counts this one through all epochs, from 1.
  double loss = 0;
};

using StepHook = std::function<void(const Step&)>;

/// Runs a network over a data set, batch by batch, with the memory that this takes. `fit` is a loop around it.
template <Real T>
class Trainer {
 public:
  explicit Trainer(std::uint64_t seed = 0, Index threads = 1, Loss<T> loss = default_loss<T>)
      : workspace_(seed, threads), loss_(std::move(loss)) {}

  /// One optimizer step for each batch of `order`. Throws if a loss or a gradient is not finite, and says where.
  Score train(Sequential<T>& network, Optimizer<T>& optimizer, const Dataset<T>& data, std::span<const Index> order,
              Index batch, const StepHook& before_step = {}) {
    return run(network, data, order, batch, &network, &optimizer, before_step);
  }

  /// For dropout and other random layers.
  [[nodiscard]] Random& random() { return workspace_.random(); }

  Score score(const Sequential<T>& network, const Dataset<T>& data, std::span<const Index> order, Index batch) {
    return run(network, data, order, batch, nullptr, nullptr, {});
  }

 private:
  /// In training, `learner` is the network itself.
  Score run(const Sequential<T>& network, const Dataset<T>& data, std::span<const Index> order, Index batch,
            Sequential<T>* learner, Optimizer<T>* optimizer, const StepHook& before_step) {
    const Mode mode = learner ? Mode::training : Mode::inference;
    Score sum;
    Index steps = 0;
    for_each_batch(order, batch, [&](std::span<const Index> indices) {
      data.load(indices, batch_);
      const Tensor<T>& output = network.forward(batch_.inputs, workspace_, mode, batch_.facts, {.first = data.depth()});
      const double loss = loss_(output, batch_, gradient_);
      if (!std::isfinite(loss)) {
        fail("the loss is not finite; that began in ",
             network.first_non_finite(workspace_).value_or("the loss itself"));
      }
      sum.loss += loss * static_cast<double>(indices.size());
      for (Index i = 0; i < std::ssize(batch_.labels); ++i) {
        sum.accuracy += best_class(output.window(i)) == batch_.labels[to_size(i)] ? 1 : 0;
      }
      if (!learner) return;
      learner->backward(gradient_, workspace_);
      if (before_step) before_step({.number = ++steps, .loss = loss});
      optimizer->step(learner->parameters(), workspace_.threads());
    });
    const auto count = static_cast<double>(std::max<std::size_t>(order.size(), 1));
    return {sum.loss / count, sum.accuracy / count};
  }

  Workspace<T> workspace_;
  Loss<T> loss_;
  MiniBatch<T> batch_;
  Tensor<T> gradient_;
};

/// How a network's predictions compare with a data set's labels. `classes` may exceed the network's, for labels that
/// it never saw.
template <Real T>
ConfusionMatrix confusion_matrix(const Sequential<T>& network, const Dataset<T>& data, Index classes = 0,
                                 Index threads = 1) {
  ConfusionMatrix confusion(std::max(classes, network.output_shape().size()));
  const auto count = [&](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& /*gradient*/) {
    require(!batch.labels.empty(), "a confusion matrix needs labels");
    for (Index i = 0; i < output.batch(); ++i) confusion.add(batch.labels[to_size(i)], best_class(output.window(i)));
    return all_finite(output.data(), output.size()) ? 0 : HUGE_VAL;
  };
  Trainer<T>(0, threads, count).score(network, data, data.indices(), 64);
  return confusion;
}

}  // namespace rkhsnet
