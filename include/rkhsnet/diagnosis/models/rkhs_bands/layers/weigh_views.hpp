#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "rkhsnet/nn/recipe.hpp"

namespace rkhsnet {

struct WeighViewsOptions {
  double familiar = 1;  ///< The distance of a spectrum beyond which it is unfamiliar.
  double fading = 1;    ///< The distance at which its vote counts half.
  /// For each class, "1" if clear lines settle it, and otherwise "0". They do so where the fact "rpm" is above 0.
  std::string confirms{};

  void fields(auto& field) {
    field("familiar", familiar);
    field("fading", fading);
    field("confirms", confirms);
  }
};

/// Joins the scores of the spectrum and of the envelope, as docs/bands.md explains.
///
///     in:   the spectrum's scores, the envelope's, the five values of `Measure`
///     out:  the logits, the novelty, and how far each of the two views put the best class ahead of the next
///
///     logits = temper(novelty) · (12 spectrum / (1 + (distance / fading)⁴) + 6 envelope)
template <Real T>
class WeighViews final : public Layer<T> {
 public:
  static constexpr std::string_view type = "weigh_views";
  using Options = WeighViewsOptions;

  /// The distances of the spectrum from clean and from noisy training windows, that of the fault lines from those of
  /// training, the strength of those lines, and the impulsiveness.
  enum Measure : Index { clean_distance, noisy_distance, lines_distance, presence, impulsiveness, measures };

  static constexpr T spectrum_gain = 12;
  static constexpr T envelope_gain = 6;
  static constexpr T familiar_lines = static_cast<T>(0.6);
  static constexpr T confirming_presence = static_cast<T>(0.35);
  static constexpr T contradicting_presence = static_cast<T>(0.8);
  static constexpr T least_margin = static_cast<T>(0.25);  ///< Of the envelope's scores, for either.
  static constexpr T least_impulsiveness =
      static_cast<T>(0.42);                                   ///< Healthy machines have lines too, but shallow ones.
  static constexpr T disputed_margin = static_cast<T>(0.01);  ///< Of the spectrum's scores.
  static constexpr T least_confirmation = static_cast<T>(1e-9);
  /// The temper falls from 1 to `least_temper` as the novelty rises from `tempered_from` to 1.
  static constexpr T tempered_from = static_cast<T>(0.7);
  static constexpr T least_temper = static_cast<T>(0.25);
  static constexpr T temper_slope = (least_temper - 1) / (1 - tempered_from);

  WeighViews(const Options& options, Builder<T>& builder)
      : options_(options), classes_((builder.input().size() - measures) / 2) {
    require(classes_ >= 2 && builder.input().size() % 2 == 1,
            "it needs two scores for each of 2 classes or more, and 5 values");
    require(options.confirms.empty() || std::ssize(options.confirms) == classes_,
            "confirms needs a digit for each class");
    require(options.familiar > 0 && options.fading > 0, "its distances must be above 0");
  }

  [[nodiscard]] Shape output_shape(Shape /*input*/) const override { return {classes_ + 3, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }
  [[nodiscard]] const Options& options() const { return options_; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    for (Index window = 0; window < x.batch(); ++window) {
      const Column in{x, window};
      const Weighing found = weigh(in, context);
      for (Index c = 0; c < classes_; ++c) y(window, c) = found.temper * total(in, found.weight, c);
      y(window, classes_) = found.novelty.value;
      y(window, classes_ + 1) = found.weight * (in[found.best] - in[found.next]);
      y(window, classes_ + 2) = envelope_gain * (in[classes_ + found.best] - in[classes_ + found.next]);
    }
  }

  void backward(ConstBatch<T> x, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    dx.array().setZero();
    for (Index window = 0; window < x.batch(); ++window) {
      const Column in{x, window};
      const Weighing found = weigh(in, context);
      const auto by = [&](Index row) -> T& { return dx.matrix()(row, window); };
      T by_weight = 0;
      T by_novelty = dy(window, classes_);
      for (Index c = 0; c < classes_; ++c) {
        const auto lead = static_cast<T>((c == found.best ? 1 : 0) - (c == found.next ? 1 : 0));
        const T by_spectrum = found.temper * dy(window, c) + lead * dy(window, classes_ + 1);
        by(c) = found.weight * by_spectrum;
        by(classes_ + c) = envelope_gain * (found.temper * dy(window, c) + lead * dy(window, classes_ + 2));
        by_weight += by_spectrum * in[c];
        if (found.temper > least_temper && found.temper < 1)
          by_novelty += temper_slope * dy(window, c) * total(in, found.weight, c);
      }
      const T ratio = in[found.nearer] / static_cast<T>(options_.fading);
      by(found.nearer) -= by_weight * found.weight * found.weight / spectrum_gain * 4 * ratio * ratio * ratio /
                          static_cast<T>(options_.fading);
      by(found.novelty.row) += by_novelty * found.novelty.slope;
      if (found.novelty.less_row >= 0) by(found.novelty.less_row) -= by_novelty * found.novelty.slope;
    }
  }

 private:
  /// One window's input.
  struct Column {
    ConstBatch<T> x;
    Index window;

    T operator[](Index row) const { return x.matrix()(row, window); }
  };

  /// A function of one input, or of the difference of two, with its derivative.
  struct Term {
    T value = 0;
    T slope = 0;
    Index row = 0;
    Index less_row = -1;

    friend bool operator<(const Term& a, const Term& b) { return a.value < b.value; }
  };

  struct Weighing {
    Index nearer = 0;  ///< The row of the distance that sets the weight.
    T weight = 0;      ///< Of the spectrum.
    Index best = 0;
    Index next = 0;
    Term novelty{};
    T temper = 1;
  };

  [[nodiscard]] T total(Column in, T weight, Index c) const {
    return weight * in[c] + envelope_gain * in[classes_ + c];
  }

  /// The class other than `excluded` with the highest score.
  template <class Score>
  [[nodiscard]] Index best_but(Index excluded, Score score) const {
    Index best = excluded == 0 ? 1 : 0;
    for (Index c = 0; c < classes_; ++c) {
      if (c != excluded && score(c) > score(best)) best = c;
    }
    return best;
  }

  [[nodiscard]] Weighing weigh(Column in, const Context<T>& context) const {
    const Index first = 2 * classes_;
    Weighing found;
    found.nearer = first + (in[first + noisy_distance] < in[first + clean_distance] ? noisy_distance : clean_distance);
    const T ratio = in[found.nearer] / static_cast<T>(options_.fading);
    found.weight = spectrum_gain / (1 + ratio * ratio * ratio * ratio);
    const auto sum = [&](Index c) { return total(in, found.weight, c); };
    found.best = best_but(-1, sum);
    found.next = best_but(found.best, sum);

    const auto squared = [&](Index row, T unit) {
      return Term{in[row] * in[row] / (unit * unit), 2 * in[row] / (unit * unit), row};
    };
    const Term distant = squared(first + clean_distance, static_cast<T>(options_.familiar));
    found.novelty = distant;
    if (!options_.confirms.empty() && context.fact("rpm")[to_size(in.window)] > 0) {
      const Index own = classes_ + found.best;
      const Index rival = classes_ + best_but(found.best, [&](Index c) { return in[classes_ + c]; });
      const auto over = [&](Index row, T unit) { return Term{in[row] / unit, 1 / unit, row}; };
      const auto support = [&](T enough, Index ahead, Index behind) {
        if (options_.confirms[to_size(ahead - classes_)] != '1') return Term{};
        return std::min({over(first + presence, enough), over(first + impulsiveness, least_impulsiveness),
                         Term{(in[ahead] - in[behind]) / least_margin, 1 / least_margin, ahead, behind}});
      };
      const Term confirmed = std::max(support(confirming_presence, own, rival), Term{least_confirmation});
      const Term inverse{1 / confirmed.value, -confirmed.slope / (confirmed.value * confirmed.value), confirmed.row,
                         confirmed.less_row};
      found.novelty = std::max(std::min(found.novelty, inverse), support(contradicting_presence, rival, own));
    }
    // A known spectrum that the envelope outvotes is most often at a wrong speed, which moves the lines to another
    // class.
    const Index other = best_but(found.best, [&](Index c) { return in[c]; });
    const Term disputed =
        std::min(Term{2 - distant.value, -distant.slope, distant.row},
                 Term{(in[other] - in[found.best]) / disputed_margin, 1 / disputed_margin, other, found.best});
    found.novelty = std::max({found.novelty, disputed, squared(first + lines_distance, familiar_lines)});
    found.temper = std::clamp(1 + temper_slope * (found.novelty.value - tempered_from), least_temper, T{1});
    return found;
  }

  Options options_;
  Index classes_;
};

}  // namespace rkhsnet
