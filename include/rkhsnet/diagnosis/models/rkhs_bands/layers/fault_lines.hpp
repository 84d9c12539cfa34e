#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct FaultLinesOptions {
  Index bands = 1;        ///< So many channels in a row are bands of one sensor.
  double per_order = 32;  ///< Bins. The first lies one bin above zero.
  double lowest = 2.3;    ///< In orders: the least that a fault frequency can be.
  /// A bearing's usual orders. If they are set, each window gives its own as the facts of these names.
  std::optional<double> bpfo{};
  std::optional<double> bpfi{};
  std::optional<double> bsf{};

  void fields(auto& field) {
    field("bands", bands);
    field("per_order", per_order);
    field("lowest", lowest);
    field("bpfo", bpfo);
    field("bpfi", bpfi);
    field("bsf", bsf);
  }
};

/// Says where a sensor's envelope spectrum has its strongest family of lines, and drops all else about it. It takes
/// powers on an axis of orders, as [sensors · bands x bins]. It gives [sensors · cells x 1], each from 0 to 1. The
/// cells are the outer race, the inner race and the ball if the orders are given, and otherwise 6% apart.
///
///     prominence = ln(1 + power / its running geometric mean)       for the sum of the bands
///     score(f)   = the mean prominence at f, 2f and 3f              best = the highest score
///     cell       = presence(best) · max (score(f) / best)⁶ · closeness(f, the cell's order)
///
/// Closeness falls to 0 at 13%, which allows for slip and for a speed that is somewhat wrong.
template <Real T>
class FaultLines final : public Layer<T> {
 public:
  static constexpr std::string_view type = "fault_lines";
  using Options = FaultLinesOptions;

  static constexpr T least = static_cast<T>(1e-12);  ///< Is added to each sum of powers.
  static constexpr T absent = static_cast<T>(1.25);  ///< The best score of noise. Presence rises from here to 1 higher.
  static constexpr double reach = 0.13;
  static constexpr double cell_spacing = 0.06;
  static constexpr std::array<const char*, 3> fact_names{"bpfo", "bpfi", "bsf"};
  static constexpr std::array<T, 3> impacts_a_cycle{1, 1, 2};

  FaultLines(const Options& options, Builder<T>& builder) : options_(options), bins_(builder.input().length) {
    require(options.bands >= 1 && builder.input().channels % options.bands == 0, "its channels do not divide into ",
            options.bands, " bands");
    require(options.per_order >= 1 && options.per_order <= 1000 && options.lowest * options.per_order >= 1 &&
                3 * options.lowest * options.per_order <= static_cast<double>(bins_),
            "its axis must have a bin at the lowest order, and reach three times that");
    for (const std::optional<double>& order : {options.bpfo, options.bpfi, options.bsf})
      require(order.has_value() == options.bpfo.has_value() && order.value_or(1) > 0,
              "it needs all three orders, or none");
    first_ = static_cast<Index>(std::ceil(3 * options.lowest * options.per_order));
    for (Index i = 0; first_ + i <= bins_; ++i) {
      log_orders_.push_back(static_cast<T>(std::log(static_cast<double>(first_ + i) / 3 / options.per_order)));
      harmonics_.push_back({bin_of(i, 1), bin_of(i, 2), bin_of(i, 3)});
    }
    cells_ =
        options.bpfo
            ? 3
            : 1 + static_cast<Index>(std::log(static_cast<double>(bins_) / static_cast<double>(first_)) / cell_spacing);
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return {input.channels / options_.bands * cells_, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  [[nodiscard]] Facts<T> facts() const override {
    Facts<T> usual;
    for (const std::optional<double>& order : {options_.bpfo, options_.bpfi, options_.bsf}) {
      if (order) usual.push_back({fact_names[usual.size()], {static_cast<T>(*order)}});
    }
    return usual;
  }

  /// The candidates for a fault frequency, as the logarithms of their orders. Each has its third harmonic on a bin.
  [[nodiscard]] const std::vector<T>& log_orders() const { return log_orders_; }
  [[nodiscard]] Index bin_of(Index candidate, Index harmonic) const {
    return ((first_ + candidate) * harmonic + 1) / 3 - 1;
  }
  /// The running mean takes this many bins on either side.
  [[nodiscard]] Index floor_reach() const { return static_cast<Index>(2 * options_.per_order); }
  /// Without the orders.
  [[nodiscard]] T log_order_of(Index cell) const {
    return log_orders_.front() + static_cast<T>(cell_spacing * static_cast<double>(cell));
  }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    auto& state = context.template state<State>();
    for (Index sensor = 0; sensor < x.shape().channels / options_.bands; ++sensor) {
      for (Index window = 0; window < x.batch(); ++window) {
        score(x, window, sensor, state);
        for (Index cell = 0; cell < cells_; ++cell) {
          const T root = state.presence > 0 ? match(state, window, cell, context).second : 0;
          y(window, sensor * cells_ + cell) = state.presence * root * root;
        }
      }
    }
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    auto& state = context.template state<State>();
    for (Index sensor = 0; sensor < x.shape().channels / options_.bands; ++sensor) {
      for (Index window = 0; window < x.batch(); ++window) {
        score(x, window, sensor, state);
        state.gradient.setZero(bins_);
        const auto pass_on = [&](Index candidate, T by_score) {
          for (const Index harmonic : {1, 2, 3}) state.gradient[bin_of(candidate, harmonic)] += by_score / 3;
        };
        for (Index cell = 0; cell < cells_; ++cell) {
          const T by_logarithm = dy(window, sensor * cells_ + cell) * y(window, sensor * cells_ + cell);
          if (by_logarithm == 0) continue;
          const auto [first, root] = match(state, window, cell, context);
          const Index candidate =
              std::find(state.roots.data() + first, state.roots.data() + state.roots.size() - 1, root) -
              state.roots.data();
          pass_on(candidate, 6 * by_logarithm / state.scores[candidate]);
          pass_on(state.best,
                  by_logarithm * ((state.presence < 1 ? 1 / state.presence : 0) - 6 / state.scores[state.best]));
        }
        state.gradient *= 1 - (-state.prominence).exp();
        for (Index k = 0; k < bins_; ++k)
          state.levels[k] = state.gradient[k] / static_cast<T>(span_of(k).second - span_of(k).first);
        accumulate(state);
        for (Index k = 0; k < bins_; ++k) {
          const T by_power = (state.gradient[k] - sum_around(state, k)) / state.power[k];
          for (Index band = sensor * options_.bands; band < (sensor + 1) * options_.bands; ++band)
            dx(window, band, k) = x(window, band, k) < 0 ? -by_power : by_power;
        }
      }
    }
  }

 private:
  struct State {
    Eigen::ArrayX<T> power, levels, prominence, scores, roots, gradient;
    std::vector<double> sums;  ///< Of the levels before each bin.
    Index best = 0;
    T presence = 0;
  };

  [[nodiscard]] std::pair<Index, Index> span_of(Index bin) const {
    return {std::max<Index>(bin - floor_reach(), 0), std::min(bin + floor_reach() + 1, bins_)};
  }

  void accumulate(State& state) const {
    state.sums.resize(to_size(bins_ + 1));
    double sum = 0;
    for (Index k = 0; k < bins_; ++k) state.sums[to_size(k + 1)] = sum += double{state.levels[k]};
  }

  [[nodiscard]] T sum_around(const State& state, Index bin) const {
    return static_cast<T>(state.sums[to_size(span_of(bin).second)] - state.sums[to_size(span_of(bin).first)]);
  }

  void score(ConstBatch<T> x, Index window, Index sensor, State& state) const {
    state.power.setConstant(bins_, least);
    for (Index band = sensor * options_.bands; band < (sensor + 1) * options_.bands; ++band) {
      const T* from = &x(window, band);
      for_each_pack<T>(bins_, [&, to = state.power.data(), step = x.batch()]<class P>(Index k) {
        (P::load(to + k) + abs(step == 1 ? P::load(from + k) : P::gather(from + k * step, step))).store(to + k);
      });
    }
    state.levels = state.power.log();
    accumulate(state);
    for (Index k = 0; k < bins_; ++k)
      state.levels[k] -= sum_around(state, k) / static_cast<T>(span_of(k).second - span_of(k).first);
    state.prominence = (1 + state.levels.exp()).log();
    state.scores.resize(std::ssize(log_orders_));
    state.roots.resize(state.scores.size());
    for (Index i = 0; const auto& [first, second, third] : harmonics_)
      state.scores[i++] = state.prominence[first] + state.prominence[second] + state.prominence[third];
    state.scores /= 3;
    const T* scores = state.scores.data();
    state.best = std::find(scores, scores + state.scores.size() - 1, state.scores.maxCoeff()) - scores;
    state.presence = std::clamp<T>(state.scores[state.best] - absent, 0, 1);
  }

  /// Writes the `roots` of a cell's value, but for the presence, for the candidates near it. Returns the first of
  /// those, and the highest root.
  [[nodiscard]] std::pair<Index, T> match(State& state, Index window, Index cell, const Context<T>& context) const {
    const T centre =
        options_.bpfo
            ? std::log(impacts_a_cycle[to_size(cell)] * context.fact(fact_names[to_size(cell)])[to_size(window)])
            : log_order_of(cell);
    const auto width = static_cast<T>(reach);
    const Index first = std::ranges::lower_bound(log_orders_, centre - width) - log_orders_.begin();
    const Index count = std::ranges::lower_bound(log_orders_, centre + width) - log_orders_.begin() - first;
    if (count <= 0) return {first, 0};
    for_each_pack_overlapping<T>(
        count, [=, scores = &state.scores[first], orders = &log_orders_[to_size(first)], roots = &state.roots[first],
                per_best = 1 / state.scores[state.best]]<class P>(Index i) {
          const P share = P::load(scores + i) * P::all(per_best);
          const P offset = (P::load(orders + i) - P::all(centre)) * P::all(1 / width);
          (share * share * share * (P::all(1) - offset * offset)).store(roots + i);
        });
    return {first, state.roots.segment(first, count).maxCoeff()};
  }

  Options options_;
  Index bins_;
  Index first_ = 0;  ///< The first candidate's third harmonic, in bins from 1.
  Index cells_ = 0;
  std::vector<T> log_orders_;
  std::vector<std::array<Index, 3>> harmonics_;
};

}  // namespace rkhsnet
