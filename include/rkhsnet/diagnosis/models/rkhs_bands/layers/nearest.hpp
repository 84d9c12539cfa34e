#pragma once

#include <cmath>
#include <utility>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

/// Σ (a - b)⁴
template <Real T>
T fourth_power_distance(const T* a, const T* b, Index count) {
  using P = Pack<T>;
  const auto term = [=]<class Q>(Index i) {
    const Q difference = Q::load(a + i) - Q::load(b + i);
    return (difference * difference) * (difference * difference);
  };
  P sums = P::all(0);
  Index i = 0;
  for (; i + P::size <= count; i += P::size) sums = sums + term.template operator()<P>(i);
  if (i > 0 && i < count)
    return (sums + term.template operator()<P>(count - P::size).from_lane(i + P::size - count)).sum();
  T sum = sums.sum();
  for (; i < count; ++i) sum += term.template operator()<Pack<T, 1>>(i).raw;
  return sum;
}

struct NearestOptions {
  Index centres = 1;

  void fields(auto& field) { field("centres", centres); }
};

/// The distance from a window to the nearest of some training windows, as [1 x 1]. It is the 4-norm, in which a large
/// change of a few values counts for more than in the 2-norm. Calibration takes the centres.
template <Real T>
class Nearest final : public Layer<T> {
 public:
  static constexpr std::string_view type = "nearest";
  using Options = NearestOptions;

  Nearest(const Options& options, Builder<T>& builder) : count_(options.centres), size_(builder.input().size()) {
    require_count("centres", count_);
    Parameter centres = measured("centres", {count_, size_});
    centres.least_examples = count_;
    centres_ = builder.add(std::move(centres));
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {1, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void calibrate(ConstBatch<T> x, Parameters<T>& parameters) const override {
    T* centres = parameters.values(centres_).data();
    for (Index i = 0; i < count_ * size_; ++i) centres[i] = x.matrix()(i % size_, i / size_ % x.batch());
    parameters[centres_].awaits_data = false;
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    for (Index window = 0; window < x.batch(); ++window)
      y(window, 0) = std::sqrt(std::sqrt(find(x, window, context).first));
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    for (Index window = 0; window < x.batch(); ++window) {
      const T* centre = find(x, window, context).second;
      for (Index i = 0; i < size_; ++i) {
        const T share = y(window, 0) > 0 ? (x.matrix()(i, window) - centre[i]) / y(window, 0) : 0;
        dx.matrix()(i, window) = dy(window, 0) * share * share * share;
      }
    }
  }

 private:
  /// The distance to the fourth power, and the centre.
  [[nodiscard]] std::pair<T, const T*> find(ConstBatch<T> x, Index window, const Context<T>& context) const {
    T* own = context.template state<Buffer<T>>().reserve(size_);
    for (Index i = 0; i < size_; ++i) own[i] = x.matrix()(i, window);
    const T* centre = context.values(centres_).data();
    std::pair best(fourth_power_distance(own, centre, size_), centre);
    for (Index c = 1; c < count_; ++c) {
      centre += size_;
      if (const T distance = fourth_power_distance(own, centre, size_); distance < best.first)
        best = {distance, centre};
    }
    return best;
  }

  Index count_;
  Index size_;
  ParameterId centres_{};
};

}  // namespace rkhsnet
