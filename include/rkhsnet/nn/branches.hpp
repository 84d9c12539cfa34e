#pragma once

#include <vector>

#include "rkhsnet/nn/chain.hpp"

namespace rkhsnet {

/// How Branches puts its outputs together.
enum class Join {
  channels,  ///< One after another as channels. They must have one length.
  features,  ///< Flattened, one after another, into [n x 1].
  sum        ///< Added. They must have one shape. With an empty branch this is a residual connection.
};

/// Runs several sequences of layers on one input, and joins their outputs.
template <Real T>
class Branches final : public Layer<T> {
 public:
  static constexpr std::string_view type = "branches";

  struct Options {
    std::vector<Branch<T>> branches{};
    Join join = Join::channels;

    void fields(auto& field) {
      field("branches", branches);
      field("join", join, {"channels", "features", "sum"});
    }
  };

  Branches(const Options& options, Builder<T>& builder) : join_(options.join) {
    require(!options.branches.empty(), "it needs at least one branch");
    for (const Branch<T>& branch : options.branches) chains_.emplace_back(branch, builder);
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override {
    const Shape first = chains_.front().output();
    Index size = 0;
    for (const Chain& chain : chains_) {
      const Shape shape = chain.output();
      require(join_ != Join::sum || shape == first, "it cannot add ", first, " and ", shape);
      require(join_ != Join::channels || shape.length == first.length, "it cannot join ", first, " and ", shape,
              " as channels");
      size += shape.size();
    }
    if (join_ == Join::sum) return first;
    return join_ == Join::channels ? Shape{size / first.length, first.length} : Shape{size, 1};
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& states = context.template state<States>();
    states.resize(chains_.size());
    y.array().setZero();
    Index offset = 0;
    for (std::size_t i = 0; i < chains_.size(); ++i) {
      const ConstBatch<T> part = chains_[i].forward(x, states[i], Chain::pass_of(context));
      y.array().segment(offset, part.size()) += part.array();
      if (join_ != Join::sum) offset += part.size();
    }
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& states = context.template state<States>();
    const bool needed = context.needs_input_gradient();
    if (needed) dx.array().setZero();
    Index offset = 0;
    for (std::size_t i = 0; i < chains_.size(); ++i) {
      const ConstBatch<T> part(dy.data() + offset, chains_[i].output(), x.batch());
      const ConstBatch<T> share = chains_[i].backward(x, part, states[i], Chain::pass_of(context), needed);
      if (needed) dx.array() += share.array();
      if (join_ != Join::sum) offset += part.size();
    }
  }

 private:
  using Chain = detail::Chain<T>;
  using States = std::vector<typename Chain::State>;

  Join join_;
  std::vector<Chain> chains_;
};

}  // namespace rkhsnet
