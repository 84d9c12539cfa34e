#pragma once

#include <algorithm>
#include <any>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// The layers from `first` up to, but without, `last`. Positions count from 0, and a Branches counts as one layer.
struct LayerRange {
  std::size_t first = 0;
  std::size_t last = std::numeric_limits<std::size_t>::max();
};

}  // namespace rkhsnet

namespace rkhsnet::detail {

/// Layers that run one after another: the whole of a Sequential, or one of the Branches.
template <Real T>
class Chain {
 public:
  /// The chain's memory in a workspace.
  struct State {
    LayerRange range;  ///< What the last forward pass ran.
    struct OfLayer {
      Buffer<T> output;
      std::any own;
    };
    std::vector<OfLayer> layers;
    std::array<Buffer<T>, 2> gradients;  ///< Each layer reads one and writes the other.
  };

  explicit Chain(Shape input) : input_(input) { input.validate(); }

  /// A chain inside the layer that `parent` is building, on the same input.
  Chain(const Branch<T>& branch, Builder<T>& parent) : input_(parent.input()) {
    for (const Recipe<T>& recipe : branch.layers) add(recipe, *parent.assembly_, parent.nesting_ + 1);
  }

  /// If the layer throws, the chain and the assembly stay as they were.
  [[gnu::cold]] void add(const Recipe<T>& recipe, Assembly<T>& assembly, int nesting) {
    require(std::ssize(assembly.layers) < limits::layers, "a network has at most ", limits::layers, " layers");
    const std::string& type = recipe.description.type;
    Index same_type = 0;
    for (const LayerEntry<T>& entry : assembly.layers) same_type += entry.description.type == type ? 1 : 0;
    const std::size_t index = assembly.layers.size();
    Step step{.name = concat(type, '_', same_type + 1), .first_parameter = assembly.parameters.ids().size()};
    assembly.layers.push_back({.name = step.name, .description = recipe.description, .nesting = nesting});
    try {
      within(concat(step.name, ", given ", output()), [&] {
        Builder<T> builder(assembly, step.name, output(), nesting);
        step.layer = recipe.build(builder);
        step.output = step.layer->output_shape(output());
        step.output.validate();
      });
    } catch (...) {
      while (assembly.layers.size() > index) assembly.layers.pop_back();
      assembly.parameters.truncate(step.first_parameter);
      throw;
    }
    step.end_parameter = assembly.parameters.ids().size();
    assembly.layers[index].output = step.output;
    assembly.layers[index].layer = step.layer;
    assembly.layers[index].first_parameter = step.first_parameter;
    assembly.layers[index].end_parameter = step.end_parameter;
    step.head = size();
    steps_.push_back(std::move(step));
    extend_epilogue();
  }

  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  [[nodiscard]] Shape input() const { return input_; }
  [[nodiscard]] Shape output() const { return shape_before(size()); }
  [[nodiscard]] Shape shape_before(std::size_t position) const {
    return position == 0 ? input_ : steps_[position - 1].output;
  }

  /// The pass that a layer's own chains take part in.
  static const Pass<T>& pass_of(const Context<T>& context) { return context.pass_; }

  /// The result lies in `state`, or is x itself. A pass with writable parameters calibrates each layer on the way.
  ConstBatch<T> forward(ConstBatch<T> x, State& state, const Pass<T>& pass, LayerRange range = {}) const {
    state.range = {range.first, std::min(range.last, size())};
    state.layers.resize(size());
    for (std::size_t i = range.first; i < state.range.last; i = last_of(i, state) + 1) {
      const Step& step = steps_[i];
      const std::size_t last = last_of(i, state);
      const Shape shape = steps_[last].output;
      const Batch<T> y(state.layers[last].output.reserve(shape.size() * x.batch()), shape, x.batch());
      within(step.name, [&] {
        if (pass.writable && step.awaits_data(*pass.parameters)) {
          step.layer->calibrate(x, *pass.writable);
        }
        step.layer->forward(x, y, Context<T>(pass, state.layers[i].own, last > i ? &step.epilogue : nullptr));
      });
      x = y;
    }
    return x;
  }

  /// Returns dJ/dx if it is needed. If not, the pass stops at the first layer that has something to learn.
  ConstBatch<T> backward(ConstBatch<T> x, ConstBatch<T> dy, State& state, const Pass<T>& pass,
                         bool needs_input_gradient) const {
    std::size_t first = state.range.first;
    while (!needs_input_gradient && first < state.range.last && !steps_[first].learns(*pass.parameters)) {
      ++first;
    }
    for (std::size_t i = state.range.last, turn = 0; i-- > first; ++turn) {
      const std::size_t last = i;
      if (steps_[last].head >= first && last_of(steps_[last].head, state) == last) i = steps_[last].head;
      const ConstBatch<T> input = i == state.range.first ? x : output_of(i - 1, state, x.batch());
      const Batch<T> dx(state.gradients[turn % 2].reserve(input.size()), input.shape(), x.batch());
      steps_[i].layer->backward(input, output_of(last, state, x.batch()), dy, dx,
                                BackwardContext<T>(pass, state.layers[i].own, last > i ? &steps_[i].epilogue : nullptr,
                                                   needs_input_gradient || i > first));
      dy = dx;
    }
    return dy;
  }

  /// Whether the parameter belongs to a layer in a range that has run.
  [[nodiscard]] bool covers(LayerRange range, ParameterId id) const {
    const auto position = static_cast<std::size_t>(id);
    return range.first < range.last && position >= steps_[range.first].first_parameter &&
           position < steps_[range.last - 1].end_parameter;
  }

  /// The position after the last layer that has a parameter to calibrate.
  [[nodiscard]] std::size_t calibration_depth(const Parameters<T>& parameters) const {
    std::size_t depth = size();
    while (depth > 0 && !steps_[depth - 1].awaits_data(parameters)) --depth;
    return depth;
  }

  /// The name of the first layer whose last output held NaN or infinity, or null.
  [[nodiscard]] const std::string* first_non_finite(const State& state, Index batch) const {
    for (std::size_t i = state.range.first; i < state.range.last; i = last_of(i, state) + 1) {
      const ConstBatch<T> y = output_of(last_of(i, state), state, batch);
      if (!all_finite(y.data(), y.size())) return &steps_[i].name;
    }
    return nullptr;
  }

 private:
  struct Step {
    std::string name{};
    std::shared_ptr<const Layer<T>> layer{};
    Shape output{};
    std::size_t first_parameter = 0;  ///< The range includes the parameters of the layer's own chains.
    std::size_t end_parameter = 0;
    std::size_t head = 0;  ///< The position of the layer whose epilogue it is part of, or else its own.
    std::size_t epilogue_layers = 0;
    Epilogue epilogue{};

    [[nodiscard]] bool awaits_data(const Parameters<T>& all) const { return any(all, &Parameter::awaits_data, true); }
    [[nodiscard]] bool learns(const Parameters<T>& all) const { return any(all, &Parameter::frozen, false); }

    [[nodiscard]] bool any(const Parameters<T>& all, bool Parameter::*flag, bool value) const {
      for (std::size_t i = first_parameter; i < end_parameter; ++i) {
        if (all[ParameterId{i}].*flag == value) return true;
      }
      return false;
    }
  };

  /// Makes the newest layer part of an earlier one's epilogue, if it can be.
  void extend_epilogue() {
    const std::optional<Epilogue> part = steps_.back().layer->as_epilogue();
    if (!part || size() < 2) return;
    const std::size_t position = steps_[size() - 2].head;
    Step& head = steps_[position];
    if (!head.layer->takes_epilogue() || head.epilogue.then(*part).pool > Pooling::most_size) return;
    head.epilogue = head.epilogue.then(*part);
    ++head.epilogue_layers;
    steps_.back().head = position;
  }

  /// The last layer that runs together with layer i. A range that ends within an epilogue runs it layer by layer.
  [[nodiscard]] std::size_t last_of(std::size_t i, const State& state) const {
    return i + steps_[i].epilogue_layers < state.range.last ? i + steps_[i].epilogue_layers : i;
  }

  [[nodiscard]] ConstBatch<T> output_of(std::size_t i, const State& state, Index batch) const {
    return {state.layers[i].output.data(), steps_[i].output, batch};
  }

  Shape input_;
  std::vector<Step> steps_;
};

}  // namespace rkhsnet::detail
