#pragma once

#include <algorithm>
#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct VoteOptions {
  Index members = 0;

  void fields(auto& field) { field("members", members); }
};

/// Joins the logits of several members, which lie one after another: y = Σ weight · ln softmax(a member's logits).
/// Under `negative_log_likelihood` each member then trains as if alone, and so none can lean on another. The weights
/// start equal, and do not train: `weigh_votes` sets them.
template <Real T>
class Vote final : public Layer<T> {
 public:
  static constexpr std::string_view type = "vote";
  using Options = VoteOptions;

  Vote(const Options& options, Builder<T>& builder) : members_(options.members) {
    require_count("members", members_);
    require(builder.input().size() % members_ == 0, "its input does not divide among ", members_, " members");
    weight_ = builder.add({.name = "weight", .dimensions = {members_}, .frozen = true, .statistic = true},
                          1 / static_cast<double>(members_));
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return {input.size() / members_, 1}; }
  [[nodiscard]] ParameterId weights() const { return weight_; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    y.array().setZero();
    for_each_member(x, [&](Index member, Index window, auto logits, T log_sum) {
      y.matrix().col(window).array() += context.values(weight_)[member] * (logits - log_sum);
    });
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    for_each_member(x, [&](Index member, Index window, auto logits, T log_sum) {
      const T total = dy.matrix().col(window).sum();
      for (Index c = 0; c < logits.size(); ++c)
        dx.matrix()(member * logits.size() + c, window) =
            context.values(weight_)[member] * (dy(window, c) - total * safe_exp(logits[c] - log_sum));
    });
  }

 private:
  template <class Work>
  void for_each_member(ConstBatch<T> x, Work work) const {
    const Index classes = x.shape().size() / members_;
    for (Index member = 0; member < members_; ++member) {
      for (Index window = 0; window < x.batch(); ++window) {
        const Eigen::Map<const Eigen::ArrayX<T>, 0, Eigen::InnerStride<>> logits(
            x.data() + member * classes * x.batch() + window, classes, Eigen::InnerStride<>(x.batch()));
        const T highest = logits.maxCoeff();
        T sum = 0;
        for (Index c = 0; c < classes; ++c) sum += safe_exp(logits[c] - highest);
        work(member, window, logits, highest + std::log(sum));
      }
    }
  }

  Index members_;
  ParameterId weight_{};
};

}  // namespace rkhsnet
