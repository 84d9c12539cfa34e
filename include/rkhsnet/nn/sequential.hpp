#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/math/transpose.hpp"
#include "rkhsnet/nn/workspace.hpp"

namespace rkhsnet {

/// A network: layers in a row, and their parameters. A copy has parameters of its own.
template <Real T>
class Sequential {
 public:
  /// `input` is the shape of one window. The seed sets the starting weights.
  explicit Sequential(Shape input, std::uint64_t seed = 0) : chain_(input), assembly_{.seed = seed} {}

  /// Appends a layer, or throws an Error that names it and the shapes, and leaves the network as it was.
  template <template <class> class L>
  Sequential& add(const typename L<T>::Options& options = {}) {
    return add(make_recipe<L, T>(options));
  }

  Sequential& add(const Recipe<T>& recipe) {
    chain_.add(recipe, assembly_, 0);
    return *this;
  }

  [[nodiscard]] Shape input_shape() const { return chain_.input(); }
  [[nodiscard]] Shape output_shape() const { return chain_.output(); }
  [[nodiscard]] Parameters<T>& parameters() { return assembly_.parameters; }
  [[nodiscard]] const Parameters<T>& parameters() const { return assembly_.parameters; }

  /// Every layer in the order of building, those inside Branches too.
  [[nodiscard]] std::span<const LayerEntry<T>> layers() const { return assembly_.layers; }

  /// How many layers there are in the row. Positions count these, from 0.
  [[nodiscard]] std::size_t depth() const { return chain_.size(); }

  [[nodiscard]] const LayerEntry<T>& layer(std::size_t position) const {
    std::size_t seen = 0;
    for (const LayerEntry<T>& entry : layers()) {
      if (entry.nesting == 0 && seen++ == position) return entry;
    }
    fail("the network has ", depth(), " layers, and none at position ", position);
  }

  [[nodiscard]] std::size_t position(std::string_view name) const {
    for (std::size_t i = 0; i < depth(); ++i) {
      if (layer(i).name == name) return i;
    }
    fail("no layer outside a branch is named ", name);
  }

  /// A layer's parameters in the order of their declaration, with those of any layers within it.
  [[nodiscard]] std::span<const ParameterId> parameters_of(const LayerEntry<T>& entry) const {
    return parameters().ids().subspan(entry.first_parameter, entry.end_parameter - entry.first_parameter);
  }

  /// Stops a layer from learning, with all that lie within it, by a name such as "conv1d_1".
  Sequential& freeze(std::string_view name) {
    std::vector<std::string_view> names;
    for (const LayerEntry<T>& entry : layers()) {
      names.emplace_back(entry.name);
      if (entry.name != name) continue;
      for (const ParameterId id : parameters_of(entry)) parameters()[id].frozen = true;
      return *this;
    }
    fail("no layer is named ", name, "; there are ", join(names));
  }

  /// How many layers at the front are `fixed`.
  [[nodiscard]] std::size_t fixed_depth() const {
    std::size_t count = 0;
    while (count < depth() && layer(count).layer->fixed()) ++count;
    return count;
  }

  /// The frequency, in cycles a sample, above which the input no longer reaches the output in inference.
  [[nodiscard]] double band() const {
    for (const LayerEntry<T>& entry : layers()) {
      if (!entry.layer->training_only()) return entry.layer->band(parameters());
    }
    return 0.5;
  }

  /// The facts that its layers declare, each with a typical value. A name comes once for each layer that reads it.
  [[nodiscard]] Facts<T> facts() const {
    Facts<T> all;
    for (const LayerEntry<T>& entry : layers()) {
      for (Fact<T>& fact : entry.layer->facts()) all.push_back(std::move(fact));
    }
    return all;
  }

  /// The first layer of a type, or null.
  template <template <class> class L>
  [[nodiscard]] const L<T>* find() const {
    for (const LayerEntry<T>& entry : layers()) {
      if (const auto* layer = dynamic_cast<const L<T>*>(entry.layer.get())) return layer;
    }
    return nullptr;
  }

  /// What a Registry needs to build these layers again.
  [[nodiscard]] std::vector<LayerDescription> describe() const {
    std::vector<LayerDescription> descriptions;
    for (const LayerEntry<T>& entry : layers()) {
      if (entry.nesting == 0) descriptions.push_back(entry.description);
    }
    return descriptions;
  }

  /// The result lies in the workspace, until its next forward pass. With a range, the input is that of its first layer.
  const Tensor<T>& forward(const Tensor<T>& input, Workspace<T>& workspace, Mode mode = Mode::inference,
                           const Facts<T>& facts = {}, LayerRange range = {}) const {
    return run(input, workspace, mode, facts, range, nullptr);
  }

  /// Inference in a workspace of its own, which it allocates each time.
  [[nodiscard]] Tensor<T> operator()(const Tensor<T>& input, const Facts<T>& facts = {}) const {
    Workspace<T> workspace;
    return forward(input, workspace, Mode::inference, facts);
  }

  /// The same for an Eigen matrix, with one example a row in both.
  template <class Rows>
  [[nodiscard]] Eigen::MatrixX<T> operator()(const Eigen::DenseBase<Rows>& input, const Facts<T>& facts = {}) const {
    return (*this)(Tensor<T>(input, input_shape()), facts).matrix();
  }

  /// Given dJ/d(output) of the workspace's last forward pass: sets the parameters' gradients, brings running statistics
  /// up to date if that pass was for training, and writes dJ/d(input) if asked to.
  void backward(const Tensor<T>& output_gradient, Workspace<T>& workspace, Tensor<T>* input_gradient = nullptr) {
    require(holds_pass(workspace), "backward needs a forward pass of this network in the same workspace");
    const Index batch = workspace.output_.batch();
    const Shape shape = workspace.output_.shape();
    require(output_gradient.shape() == shape && output_gradient.batch() == batch, "the output is ", batch, " of ",
            shape, ", but its gradient is ", output_gradient.batch(), " of ", output_gradient.shape());
    Threads& threads = workspace.threads();
    clear_gradients(workspace.chain_.range, threads);
    const ConstBatch<T> dx =
        chain_.backward(input_in(workspace), to_batch(output_gradient, workspace.output_gradient_, threads),
                        workspace.chain_, pass_in(workspace, &parameters()), input_gradient != nullptr);
    if (input_gradient) to_tensor(dx, *input_gradient, threads);
  }

  /// Whether any parameter is still to be taken from data.
  [[nodiscard]] bool awaits_data() const { return chain_.calibration_depth(parameters()) > 0; }

  /// Takes those parameters from a sample of the training windows. `fit` calls this; a loop of your own should too.
  void calibrate(const Tensor<T>& sample, const Facts<T>& facts = {}, LayerRange range = {}, Index threads = 1) {
    Workspace<T> workspace(0, threads);
    range.last = std::max(range.first, std::min(range.last, chain_.calibration_depth(parameters())));
    run(sample, workspace, Mode::inference, facts, range, &parameters());
  }

  /// Where NaN or infinity first appeared in the workspace's last forward pass: "the input", or a layer's name.
  [[nodiscard]] std::optional<std::string> first_non_finite(const Workspace<T>& workspace) const {
    if (!holds_pass(workspace)) return std::nullopt;
    const Index batch = workspace.output_.batch();
    if (!all_finite(input_in(workspace).data(), input_in(workspace).size())) return "the input";
    if (const std::string* name = chain_.first_non_finite(workspace.chain_, batch)) return *name;
    return std::nullopt;
  }

 private:
  [[gnu::noinline]] const Tensor<T>& run(const Tensor<T>& input, Workspace<T>& workspace, Mode mode,
                                         const Facts<T>& facts, LayerRange range, Parameters<T>* calibrated) const {
    require(range.first <= std::min(range.last, depth()), "the network has ", depth(), " layers, and no range from ",
            range.first);
    const Shape shape = chain_.shape_before(range.first);
    // A vector of features is a window that has been flattened, as a matrix's row is.
    require(input.shape() == shape || input.shape() == Shape{shape.size(), 1}, "the network takes windows of ", shape,
            ", not ", input.shape());
    require(input.batch() > 0, "the batch has no windows");
    for (const Fact<T>& fact : facts) {
      require(std::ssize(fact.values) == input.batch(), "the batch has ", input.batch(), " windows, but ",
              fact.values.size(), " values of ", fact.name);
    }
    workspace.network_ = nullptr;
    workspace.mode_ = mode;
    workspace.facts_.resize(facts.size());
    for (std::size_t i = 0; i < facts.size(); ++i) {
      workspace.facts_[i].name = facts[i].name;
      workspace.facts_[i].values.resize(facts[i].values.size());
      std::copy_n(facts[i].values.data(), input.batch(), workspace.facts_[i].values.data());
    }
    const ConstBatch<T> x(to_batch(input, workspace.input_, workspace.threads()).data(), shape, input.batch());
    to_tensor(chain_.forward(x, workspace.chain_, pass_in(workspace, calibrated), range), workspace.output_,
              workspace.threads());
    workspace.network_ = this;
    return workspace.output_;
  }

  /// A statistic has no gradient to clear, and may be as large as all the rest, as a Gram row's centres are.
  void clear_gradients(LayerRange range, Threads& threads) {
    for (const ParameterId id : parameters().ids()) {
      const Parameter& parameter = parameters()[id];
      if (parameter.statistic || (parameter.assigned && parameter.trainable() && chain_.covers(range, id))) continue;
      const std::span<T> gradients = parameters().gradients(id);
      threads.split(std::ssize(gradients),
                    [&](Index begin, Index end) { std::fill(gradients.data() + begin, gradients.data() + end, T{0}); });
    }
  }

  [[nodiscard]] bool holds_pass(const Workspace<T>& workspace) const {
    return workspace.network_ == this && workspace.chain_.layers.size() == chain_.size();
  }

  [[nodiscard]] ConstBatch<T> input_in(const Workspace<T>& workspace) const {
    return {workspace.input_.data(), chain_.shape_before(workspace.chain_.range.first), workspace.output_.batch()};
  }

  detail::Pass<T> pass_in(Workspace<T>& workspace, Parameters<T>* writable) const {
    return {&parameters(), writable, workspace.mode_, &workspace.facts_, &workspace.random_, &workspace.scratch_};
  }

  static ConstBatch<T> to_batch(const Tensor<T>& tensor, Buffer<T>& buffer, Threads& threads) {
    detail::transpose(tensor.data(), tensor.batch(), tensor.shape().size(), buffer.reserve(tensor.size()), threads);
    return {buffer.data(), tensor.shape(), tensor.batch()};
  }

  static void to_tensor(ConstBatch<T> batch, Tensor<T>& tensor, Threads& threads) {
    tensor.resize(batch.batch(), batch.shape());
    detail::transpose(batch.data(), batch.shape().size(), batch.batch(), tensor.data(), threads);
  }

  detail::Chain<T> chain_;
  detail::Assembly<T> assembly_;
};

}  // namespace rkhsnet
