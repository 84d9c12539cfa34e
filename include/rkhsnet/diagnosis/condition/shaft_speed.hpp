#pragma once

// Evidence for the shaft's true speed, from its harmonics in a signal's own spectrum and in its envelope spectra.
// Speeds are in turns a sample.

#include <algorithm>
#include <cmath>
#include <vector>

#include "rkhsnet/diagnosis/condition/line_families.hpp"

namespace rkhsnet::detail {

struct ShaftSpeed {
  double speed = 0;
  double spread = 0;    ///< How far it wanders to either side, as a share of it.
  double evidence = 0;  ///< The log likelihood ratio of its harmonics.
  double prior = 0;     ///< The log density of such an error in the stated speed.
};

/// The prominence of the lines in a signal's own spectrum.
class SpectrumLines {
 public:
  template <Real T>
  SpectrumLines(const EnvelopeSpectra<T>& spectra, double highest, double floor_width)
      : step_(2 * spectra.step), resolution_(1 / static_cast<double>(spectra.block)) {
    const Index bins = std::min(static_cast<Index>(highest / step_) + 2, spectra.spectrum.size());
    const Eigen::ArrayXX<T> shares =
        (spectra.spectrum.head(bins) / spectra.spectrum.sum()).transpose().template cast<T>();
    const auto reach = static_cast<Index>(std::max(floor_width, 40 * resolution_) / 2 / step_);
    const Eigen::ArrayXX<T> prominence = prominence_of(shares, reach, spectra.blocks, static_cast<T>(1e-14));
    prominence_.assign(prominence.data(), prominence.data() + bins);
  }

  /// Between bins it follows a parabola through their logarithms, which is close to the main lobe of Hann's window.
  [[nodiscard]] double at(double frequency) const {
    const auto bin = to_size(std::lround(frequency / step_));
    if (bin < 1 || bin + 1 >= prominence_.size()) return 1;
    const double x = frequency / step_ - static_cast<double>(bin);
    const auto level = [&](std::size_t i) { return std::log(std::max(prominence_[i], 1.0)); };
    return std::exp(level(bin - 1) * x * (x - 1) / 2 + level(bin) * (1 - x * x) + level(bin + 1) * x * (x + 1) / 2);
  }

  [[nodiscard]] double resolution() const { return resolution_; }

  /// Lets a line count as floor, as far as the main lobe of Hann's window reaches.
  void explain(double frequency) {
    const auto first = static_cast<std::size_t>(std::max(frequency - 2 * resolution_, 0.0) / step_);
    const auto end = std::min(static_cast<std::size_t>((frequency + 2 * resolution_) / step_) + 2, prominence_.size());
    for (std::size_t bin = first; bin < end; ++bin) prominence_[bin] = std::min(prominence_[bin], 1.0);
  }

 private:
  double step_;
  double resolution_;
  std::vector<double> prominence_;
};

/// The frequency of the mains, if it shows: 50 or 60 Hz within 0.2%. It is a hum, with a line among its first three
/// harmonics, or else a buzz, whose envelope has twice its frequency. A line that peaks beside it does not count.
template <Real T>
std::vector<double> find_mains(const SpectrumLines& spectrum, const LineTable<T>& envelopes, double rate) {
  const auto hum = [&](double f) { return spectrum.at(f) + spectrum.at(2 * f) + spectrum.at(3 * f); };
  const auto buzz = [&](double f) {
    return envelopes.at(2 * f).min(envelopes.at(4 * f)).min(envelopes.at(6 * f)).maxCoeff();
  };
  std::vector<double> found;
  for (const double nominal : {50 / rate, 60 / rate}) {
    const auto add_peak = [&](const auto& level, double tolerance, double aside) {
      double best = nominal;
      for (int step = -10; step <= 10; ++step) {
        const double trial = nominal * (1 + tolerance * step / 10);
        if (level(trial) > level(best)) best = trial;
      }
      const bool peak = level(best) > std::max({25.0, level(best - aside), level(best + aside)});
      if (peak) found.push_back(best);
      return peak;
    };
    // A fault could have the frequency of a buzz, so that must be nearer.
    if (!add_peak(hum, 0.002, spectrum.resolution() / 4)) add_peak(buzz, 0.001, 0.001 * nominal);
  }
  return found;
}

/// The evidence for every speed that the stated one may stand for.
class SpeedScan {
 public:
  static constexpr double lowest = 0.89;  ///< Of the true speed over the stated one: a little over 10% in either.
  static constexpr double highest = 1 / lowest;
  static constexpr int harmonics = 8;

  template <Real T>
  SpeedScan(const LineTable<T>& envelopes, const SpectrumLines& spectrum, double stated)
      : stated_(stated), step_(std::min(envelopes.step() / harmonics, 0.001 * stated)) {
    first_ = static_cast<Index>((1 - lowest) * stated / step_);
    evidence_.resize(to_size(first_ + static_cast<Index>((highest - 1) * stated / step_) + 1));
    fit_.resize(evidence_.size());
    Eigen::ArrayXd ratios;
    for (Index i = 0; i < std::ssize(evidence_); ++i) {
      // As for any family, the high harmonics count only with the low ones. Else a fault's lines would pass for them.
      const double speed = speed_at(i);
      const double most =
          10 + 4 * std::max({spectrum.at(speed), spectrum.at(2 * speed), envelopes.at(speed).maxCoeff() / 4});
      first_line_.push_back(spectrum.at(speed));
      double& evidence = evidence_[to_size(i)];
      double& fit = fit_[to_size(i)];
      ratios = envelopes.weights();
      for (int h = 1; h <= harmonics; ++h) {
        const double line = std::log(likelihood_ratio(std::min(spectrum.at(h * speed), most), h == 1 ? 0.3 : 0.6));
        ratios *= likelihood_ratio(envelopes.at(h * speed).min(most), 0.7);
        // Every rotor has some unbalance, while much else has lines where the higher harmonics would be.
        evidence += (h == 1 ? 2 : 1.0 / h) * line + (h == 3 ? std::log(ratios.sum()) / 2 : 0);
        fit += h < 4 ? line : line / 2;
      }
      fit += std::log(ratios.sum());
    }
  }

  /// The likeliest few, at least 1% apart.
  [[nodiscard]] std::vector<ShaftSpeed> peaks(int count) const {
    std::vector<ShaftSpeed> found;
    while (std::ssize(found) < count) {
      found.push_back(around(speed_at(best(evidence_, [&](double speed) {
        return std::ranges::all_of(found,
                                   [&](const ShaftSpeed& peak) { return std::abs(speed / peak.speed - 1) > 0.01; });
      }))));
    }
    return found;
  }

  /// The peak of the fit that is reached from within 0.5% of a speed, or of the nearest that is in range. A speed that
  /// wanders makes a plateau, whose middle and half width are taken.
  [[nodiscard]] ShaftSpeed around(double target) const {
    target = std::clamp(target, lowest * stated_, highest * stated_);
    Index peak = best(fit_, [&](double speed) { return std::abs(speed / target - 1) <= 0.005; });
    for (const Index step : {-1, 1}) {
      while (peak + step >= 0 && peak + step < std::ssize(fit_) && fit_[to_size(peak + step)] > fit_[to_size(peak)])
        peak += step;
    }
    const double height = fit_[to_size(peak)];
    const auto on_plateau = [&](Index i) {
      return i >= 0 && i < std::ssize(fit_) && height > 0 && fit_[to_size(i)] >= 0.75 * height &&
             fit_[to_size(i)] <= height;
    };
    Index low = peak;
    Index high = peak;
    while (on_plateau(low - 1)) --low;
    while (on_plateau(high + 1)) ++high;
    // A strong first harmonic places it more exactly, and shows that a wide plateau is only for want of high ones.
    const double spread = (speed_at(high) / speed_at(low) - 1) / 2;
    const auto top = std::max_element(first_line_.begin() + low, first_line_.begin() + high + 1);
    const bool by_peak = *top >= 100;
    const double speed = by_peak ? speed_at(top - first_line_.begin()) : (speed_at(low) + speed_at(high)) / 2;
    const bool beyond = peak == 0 || peak + 1 == std::ssize(fit_);  // Only the skirt of a line outside the range.
    return {speed, by_peak ? std::min(spread, 0.005) : spread, beyond ? 0 : evidence_[to_size(peak)], prior_of(speed)};
  }

 private:
  [[nodiscard]] double speed_at(Index i) const { return stated_ + static_cast<double>(i - first_) * step_; }

  /// A stated speed is usually right within 1%. One far from it must be borne out by more than one certain line, which
  /// is worth about 20, since a spectrum also has those of other shafts.
  [[nodiscard]] double prior_of(double speed) const {
    const double error = (speed / stated_ - 1) / 0.01;
    return -std::min(error * error / 2, 20.0);
  }

  template <class Allowed>
  [[nodiscard]] Index best(const std::vector<double>& scores, const Allowed& allowed) const {
    Index peak = first_;
    double most = -HUGE_VAL;
    for (Index i = 0; i < std::ssize(scores); ++i) {
      const double total = allowed(speed_at(i)) ? scores[to_size(i)] + prior_of(speed_at(i)) : -HUGE_VAL;
      if (total > most) peak = i;
      most = std::max(most, total);
    }
    return peak;
  }

  double stated_;
  double step_;
  Index first_ = 0;                 // How many steps lie under the stated speed.
  std::vector<double> evidence_;    // That the shaft turns near a speed, in which the low harmonics count most.
  std::vector<double> first_line_;  // The prominence at the speed itself.
  std::vector<double> fit_;         // Of all its harmonics, of which the high ones place it most exactly.
};

}  // namespace rkhsnet::detail
