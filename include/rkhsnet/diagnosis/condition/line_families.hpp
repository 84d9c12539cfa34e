#pragma once

// Evidence for families of lines in envelope spectra. docs/diagnose.md has the method.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rkhsnet/signal/envelope.hpp"

namespace rkhsnet::detail {

/// Each row over its own running geometric mean. For noise that gives a mean of 1, and a tail no heavier than exp(-z),
/// also where `blocks` spectra were averaged. The floor counts as `least` where it is lower.
template <Real T>
Eigen::ArrayXX<T> prominence_of(const Eigen::ArrayXX<T>& power, Index reach, Index blocks, T least) {
  const auto count = static_cast<double>(blocks);
  double log_bias = std::log(count) + std::numbers::egamma;  // ln K - ψ(K), for a mean of K exponentials.
  for (Index k = 1; k < blocks; ++k) log_bias -= 1 / static_cast<double>(k);
  const auto spread = static_cast<T>(std::sqrt(count));
  const Eigen::ArrayXX<T> logs = (power + least).log();
  Eigen::ArrayXX<T> result(power.rows(), power.cols());
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(power.rows());
  for (Index bin = 0, first = 0, end = 0; bin < power.cols(); ++bin) {
    for (; end < std::min(bin + reach + 1, power.cols()); ++end) sum += logs.col(end).template cast<double>();
    for (; first < bin - reach; ++first) sum -= logs.col(first).template cast<double>();
    auto own = result.col(bin);
    own = (sum / static_cast<double>(first - end) - log_bias).template cast<T>();
    own = (1 + spread * (power.col(bin) * own.exp() - 1)).max(0).min(T{1e7});
  }
  return result;
}

/// How much likelier a prominence z is if a line should be there than under noise, where the line goes missing with
/// the probability `miss`. Under noise its mean is 1, since that of z⁴ is 24. So is that of a product over lines, and
/// of a mean over places, which therefore passes exp(t) less often than exp(-t), however many places were tried.
template <class Value>
auto likelihood_ratio(const Value& z, double miss) {
  return miss + (1 - miss) / 24 * (z * z * z * z);
}

/// For a wide search: noise reaches this prominence in some band at about one frequency in eight.
inline constexpr double likely_line = 6;

/// Where to look for the harmonics of one frequency. All is in cycles a sample.
struct FamilySearch {
  double low = 0;
  double high = 0;
  double deviation = HUGE_VAL;  ///< Of the frequency about the middle of that range.
  double sidebands = 0;         ///< Their distance from the harmonics, or 0 if none are expected.
  double least_line = 0;  ///< To save time, a frequency counts for nothing unless some band has this prominence there.
};

struct FamilyMatch {
  double score = 0;  ///< The logarithm of the mean likelihood ratio over the range and the bands.
  double frequency = 0;
  Index band = 0;
};

/// The prominence of every bin in the envelope spectrum of every band.
template <Real T>
class LineTable {
 public:
  static constexpr Index harmonics = 4;

  /// The floor is taken over at least `floor_width`.
  LineTable(const EnvelopeSpectra<T>& spectra, std::span<const PassBand> bands, double floor_width)
      : step_(spectra.step),
        resolution_(1 / static_cast<double>(spectra.block)),
        // A modulation of under 0.1% is no line, even where a signal has no noise to hide it.
        prominence_(prominence_of(spectra.power, bin_of(std::max(floor_width, 40 * resolution_) / 2), spectra.blocks,
                                  static_cast<T>(1e-7))),
        weights_(std::ssize(bands)) {
    for (Index b = 0; b < weights_.size(); ++b) {
      const PassBand& band = bands[to_size(b)];
      weights_[b] = 1 / static_cast<double>((Index{2} << band.halvings) - 1);  // Each width counts alike.
      // A band's envelope has next to nothing at frequencies near its width.
      prominence_.row(b).tail(std::max<Index>(prominence_.cols() - bin_of(0.6 * band.span()), 0)) = 1;
    }
    weights_ /= weights_.sum();
  }

  [[nodiscard]] Index bin_of(double frequency) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and lround is a call
    return static_cast<Index>(frequency / step_ + 0.5);
  }

  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] double resolution() const { return resolution_; }
  [[nodiscard]] double highest() const { return step_ * static_cast<double>(prominence_.cols() - 1); }
  [[nodiscard]] const Eigen::ArrayXd& weights() const { return weights_; }

  /// In each band. Beyond the table it is that of the bin at zero, where the envelopes have nothing.
  [[nodiscard]] auto at(double frequency) const {
    const Index bin = bin_of(std::abs(frequency));
    return prominence_.col(bin < prominence_.cols() ? bin : 0).template cast<double>();
  }

  /// Lets a line at this frequency, which is otherwise explained, count as floor, with its skirts. It may wander by
  /// the share `spread`. A neighbour keeps what stands above those skirts.
  void explain(double frequency, double spread) {
    const double width = std::max(resolution_, std::max(spread, 0.0025) * frequency);
    const Index first = bin_of(frequency - width / 2);
    const Index count = bin_of(frequency + width / 2) + 1 - first;
    if (frequency < width || first + count > prominence_.cols()) return;
    const Eigen::ArrayX<T> excess = (prominence_.middleCols(first, count).rowwise().maxCoeff() - 3).max(0);
    const Index end = std::min(bin_of(frequency + 12 * width), prominence_.cols());
    for (Index bin = bin_of(std::max(frequency - 12 * width, 0.0)); bin < end; ++bin) {
      const double distance = (static_cast<double>(bin) * step_ - frequency) / width;
      prominence_.col(bin) /= 1 + excess * static_cast<T>(1 / (1 + distance * distance * distance * distance));
    }
  }

  /// The likelihood ratio of a family in each band. An envelope's harmonics do not rise, so a line counts for little
  /// more than the fundamental does, and a sideband for little more than its harmonic. Otherwise one chance coincidence
  /// with another family would carry the score.
  void weigh(double frequency, double sidebands, Eigen::ArrayXd& ratios, Eigen::ArrayXd& line) const {
    constexpr std::array<double, harmonics> misses{0.1, 0.3, 0.5, 0.7};
    ratios.setOnes(weights_.size());
    for (Index h = 1; h <= harmonics; ++h) {
      const double centre = static_cast<double>(h) * frequency;
      line = at(centre).min(4 * at(frequency) + 10);
      ratios *= likelihood_ratio(line, misses[to_size(h - 1)]);
      if (h > 2 || sidebands == 0) continue;
      for (const double side : {-sidebands, sidebands})
        ratios *= likelihood_ratio(at(centre + side).min(line + 3), 0.6);
    }
  }

  /// Calls work(frequency) over a search's range, in steps that move the last harmonic by a bin.
  template <class Work>
  void for_each_frequency(const FamilySearch& search, const Work& work) const {
    const double middle = (search.low + search.high) / 2;
    const auto steps = static_cast<Index>((search.high - middle) * harmonics / step_);
    for (Index i = -steps; i <= steps; ++i) work(middle + static_cast<double>(i) * step_ / harmonics);
  }

  [[nodiscard]] FamilyMatch find(const FamilySearch& search) const {
    FamilyMatch match{.frequency = (search.low + search.high) / 2};
    Eigen::ArrayXd ratios;
    Eigen::ArrayXd line;
    double best = -1;
    double sum = 1e-9;
    double priors = 0;
    for_each_frequency(search, [&](double frequency) {
      const double offset = (frequency - (search.low + search.high) / 2) / search.deviation;
      const double prior = std::exp(-offset * offset / 2);
      priors += prior;
      if (search.least_line > 0 && at(frequency).maxCoeff() < search.least_line) return;
      weigh(frequency, search.sidebands, ratios, line);
      ratios *= prior * weights_;
      sum += ratios.sum();
      if (ratios.maxCoeff() <= best) return;
      best = ratios.maxCoeff(&match.band);
      match.frequency = frequency;
    });
    match.score = std::log(sum / priors);
    return match;
  }

 private:
  double step_;
  double resolution_;
  Eigen::ArrayXX<T> prominence_;
  Eigen::ArrayXd weights_;
};

}  // namespace rkhsnet::detail
