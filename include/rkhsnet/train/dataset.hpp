#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "rkhsnet/core/tensor.hpp"
#include "rkhsnet/nn/context.hpp"

namespace rkhsnet {

/// Some examples, ready for a network. A classification has labels, and a regression has targets.
template <Real T>
struct MiniBatch {
  Tensor<T> inputs{};
  std::vector<int> labels{};
  Tensor<T> targets{};
  Facts<T> facts{};
};

/// Examples that can be fetched in any order. They need not be stored one by one.
template <Real T>
class Dataset {
 public:
  virtual ~Dataset() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Fills `batch` with these examples, reusing its memory.
  virtual void load(std::span<const Index> indices, MiniBatch<T>& batch) const = 0;

  /// An example's class, or 0 where there are none.
  [[nodiscard]] virtual int label(Index /*index*/) const { return 0; }

  /// How many of a network's layers the inputs have been through already: see `features`.
  [[nodiscard]] virtual std::size_t depth() const { return 0; }

  /// 0, 1, ... size - 1.
  [[nodiscard]] std::vector<Index> indices() const {
    std::vector<Index> all(to_size(size()));
    std::iota(all.begin(), all.end(), Index{0});
    return all;
  }

 protected:
  Dataset() = default;
  Dataset(const Dataset&) = default;
  Dataset(Dataset&&) noexcept = default;
  Dataset& operator=(const Dataset&) = default;
  Dataset& operator=(Dataset&&) noexcept = default;
};

/// Examples held in memory. The empty one stands for "no validation".
template <Real T>
class TensorDataset final : public Dataset<T> {
 public:
  TensorDataset() = default;

  TensorDataset(Tensor<T> inputs, std::vector<int> labels, Facts<T> facts = {})
      : all_{.inputs = std::move(inputs), .facts = std::move(facts)} {
    all_.labels.swap(labels);
    check_counts("labels", std::ssize(all_.labels));
  }

  /// With labels in an Eigen vector of whole numbers.
  template <class Labels>
    requires std::integral<typename Labels::Scalar>
  TensorDataset(Tensor<T> inputs, const Eigen::DenseBase<Labels>& labels, Facts<T> facts = {})
      : all_{.inputs = std::move(inputs), .facts = std::move(facts)} {
    require(labels.rows() == 1 || labels.cols() == 1,
            "labels are one whole number for each example; give targets as floats");
    for (const auto label : labels.derived().reshaped()) all_.labels.push_back(static_cast<int>(label));
    check_counts("labels", labels.size());
  }

  TensorDataset(Tensor<T> inputs, Tensor<T> targets, Facts<T> facts = {})
      : all_{.inputs = std::move(inputs), .targets = std::move(targets), .facts = std::move(facts)} {
    check_counts("targets", all_.targets.batch());
  }

  /// Inputs alone, for pre-training.
  explicit TensorDataset(Tensor<T> inputs) : all_{.inputs = std::move(inputs)} {}

  /// Examples that have been through a network's first `depth` layers.
  TensorDataset(MiniBatch<T> all, std::size_t depth) : all_(std::move(all)), depth_(depth) {}

  [[nodiscard]] const Tensor<T>& inputs() const { return all_.inputs; }
  [[nodiscard]] const Tensor<T>& targets() const { return all_.targets; }
  [[nodiscard]] Index size() const override { return all_.inputs.batch(); }
  [[nodiscard]] int label(Index index) const override {
    return all_.labels.empty() ? 0 : all_.labels.at(to_size(index));
  }
  [[nodiscard]] std::size_t depth() const override { return depth_; }

  void load(std::span<const Index> indices, MiniBatch<T>& batch) const override {
    for (const Index index : indices) require(index >= 0 && index < size(), "there is no example ", index);
    gather(all_.inputs, indices, batch.inputs);
    gather(all_.targets, indices, batch.targets);
    gather(all_.labels, indices, batch.labels);
    batch.facts.resize(all_.facts.size());
    for (std::size_t i = 0; i < all_.facts.size(); ++i) {
      batch.facts[i].name = all_.facts[i].name;
      gather(all_.facts[i].values, indices, batch.facts[i].values);
    }
  }

 private:
  void check_counts(std::string_view what, Index count) const {
    const Index windows = all_.inputs.batch();
    require(count == windows, "there are ", windows, " windows, but ", count, ' ', what);
    for (const Fact<T>& fact : all_.facts) {
      require(std::ssize(fact.values) == windows, "there are ", windows, " windows, but ", fact.values.size(),
              " values of ", fact.name);
    }
  }

  static void gather(const Tensor<T>& from, std::span<const Index> indices, Tensor<T>& to) {
    to.resize(from.batch() == 0 ? 0 : std::ssize(indices), from.shape());
    for (Index i = 0; i < to.batch(); ++i) std::copy_n(&from(indices[to_size(i)], 0), from.shape().size(), &to(i, 0));
  }

  template <class Value>
  static void gather(const std::vector<Value>& from, std::span<const Index> indices, std::vector<Value>& to) {
    to.resize(from.empty() ? 0 : indices.size());
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[to_size(indices[i])];
  }

  MiniBatch<T> all_;
  std::size_t depth_ = 0;
};

/// Calls work(indices) for each batch of `order`. A last batch of one joins the batch before it, since batch norm
/// cannot train on a single window.
template <class Work>
void for_each_batch(std::span<const Index> order, Index batch, Work work) {
  require_count("the batch size", batch);
  while (!order.empty()) {
    const std::size_t count = batch > 1 && std::ssize(order) <= batch + 1 ? order.size() : to_size(batch);
    work(order.first(count));
    order = order.subspan(count);
  }
}

}  // namespace rkhsnet
