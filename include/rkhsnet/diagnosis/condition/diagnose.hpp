#pragma once

// Diagnoses a bearing from one recording by envelope analysis, with no training. docs/diagnose.md has the method.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "rkhsnet/diagnosis/condition/diagnosis.hpp"
#include "rkhsnet/diagnosis/condition/speed_choice.hpp"

namespace rkhsnet {
namespace detail {

/// Frequencies and speeds are in cycles a sample here.
template <Real T>
class EnvelopeDiagnosis {
 public:
  static constexpr double least_turns = 10;
  static constexpr double most_turns = 256;  ///< In a block. Over more, a drifting speed would only smear the lines.

  EnvelopeDiagnosis(std::span<const double> samples, double rate, const DiagnosisOptions& options)
      : samples_(samples),
        rate_(rate),
        options_(options),
        stated_(options.rpm / 60 / rate),
        bands_(PassBand::dyadic(std::clamp(std::ilogb(0.5 / (2 * top_order(options.orders) * stated_)), 0, 4))),
        analysis_{
            .highest = std::min(4.6 * (options.orders ? top_order(options.orders) : free_orders[1] / 2) * stated_, 0.3),
            .longest_block = static_cast<Index>(std::min(most_turns / stated_, 1e15)),
            .smoothing = 4 * stated_},
        spectra_(envelope_spectra<T>(samples, bands_, analysis_)),
        finder_(spectra_, bands_, options.orders, rate, stated_) {}

  Diagnosis run() {
    SpectrumLines lines(spectra_, std::max(9 * stated_, 200 / rate_), stated_);
    mains_ = find_mains(lines, finder_.table(), rate_);
    for (const double mains : mains_) {
      finder_.explain_harmonics(mains, 0);
      for (double h = 1; h * mains < 9 * stated_; ++h) lines.explain(h * mains);
    }
    const auto [shaft, source] = choose_speed(finder_, lines, stated_);
    Diagnosis result{.rpm = shaft.speed * rate_ * 60, .speed_source = source, .options = options_};
    result.indicators = indicators_of(samples_, rate_, spectra_, shaft.speed, shaft.spread, options_.unit);
    // A settling sensor raises the kurtosis too, but not that of the whitened signal.
    const bool impulsive = result.indicators.kurtosis > 6 && spectra_.kurtosis[0] >= clear_kurtosis;
    std::optional<Found> synchronous = finder_.synchronous_impacts(shaft.speed);
    // The shaft modulates healthy gears and drives too, so where no part could be meant it must be twice as deep.
    if (synchronous && !synchronous->family.part && !impulsive && synchronous->family.depth < 2 * clear_depth)
      synchronous.reset();
    finder_.explain_harmonics(shaft.speed, shaft.spread);
    const std::vector<Found> families =
        options_.orders ? finder_.find_faults(shaft) : std::vector{finder_.find_any_family(shaft)};
    Found chosen = keep_findings(families, result);
    const bool deep = spectra_.power.maxCoeff() > clear_depth * clear_depth / 4;  // Else the search can be saved.
    if (result.strength() != Strength::clear && (synchronous || (options_.orders && deep))) {
      const Found other = synchronous ? *synchronous : finder_.find_any_family(shaft);
      if (other.family.strength == Strength::clear) {
        (synchronous ? result.synchronous : result.unexplained) = other.family;
        chosen = other;
      }
    }
    result.band_hz = chosen.family.band_hz;
    result.irregular = impulsive && chosen.family.strength != Strength::clear;
    add_remarks(shaft, result);
    if (options_.keep_spectra) keep_spectra(chosen.band, result);
    return result;
  }

 private:
  /// Every part leaves faint lines beside another's fault. So one after the first counts only if it is at least half
  /// way to clear. Returns the first.
  static const Found& keep_findings(const std::vector<Found>& families, Diagnosis& result) {
    const auto rank = [](const LineFamily& family) { return std::pair(family.strength, family.score); };
    const Found& first =
        *std::ranges::max_element(families, {}, [&](const Found& found) { return rank(found.family); });
    for (const Found& found : families) {
      const LineFamily& family = found.family;
      if (family.part)
        (result.scores ? *result.scores : result.scores.emplace())[static_cast<std::size_t>(*family.part)] =
            family.score;
      if (&found == &first ? family.strength != Strength::none : found.impulsive && family.depth >= clear_depth / 2)
        result.findings.push_back(family);
    }
    std::ranges::sort(result.findings, std::greater(), rank);
    return first;
  }

  void add_remarks(const ShaftSpeed& shaft, Diagnosis& result) const {
    Remarks& remarks = result.remarks;
    if (result.speed_source == SpeedSource::fault_lines)
      remarks.push_back(
          {"the shaft's own lines do not show near the stated speed, so it is inferred from the fault's; measure it"});
    if (result.irregular && !mains_.empty())
      remarks.push_back(
          {concat("lines at multiples of ", std::lround(mains_.front() * rate_), " Hz were taken for the mains")});
    if (options_.unit && rate_ < 2000)
      remarks.push_back({concat("the velocity lacks the frequencies above ", rate_ / 2, " Hz")});
    for (std::size_t part = 0; options_.orders && result.strength() != Strength::clear && part < 4; ++part) {
      const double frequency = orders_by_part(*options_.orders)[part] * shaft.speed;
      const auto hidden_by = [&](double source) {
        const double width = std::max(finder_.table().resolution(), std::max(shaft.spread, 0.0025) * frequency);
        return std::abs(frequency - std::max(std::round(frequency / source), 1.0) * source) < 1.5 * width;
      };
      const bool by_shaft = hidden_by(shaft.speed);
      if (!by_shaft && std::ranges::none_of(mains_, hidden_by)) continue;
      if (std::ranges::count(result.findings, static_cast<BearingPart>(part), &LineFamily::part) > 0) continue;
      remarks.push_back({concat("the ", bearing_part_names[part], " frequency lies on a harmonic of the ",
                                by_shaft ? "shaft" : "mains", ", which could hide that fault")});
    }
  }

  void keep_spectra(Index band, Diagnosis& result) const {
    const Index merged = divide_up(spectra_.spectrum.size(), 1024);
    result.spectrum.step_hz = 2 * spectra_.step * rate_ * static_cast<double>(merged);
    for (Index first = 0; first + merged <= spectra_.spectrum.size(); first += merged)
      result.spectrum.amplitudes.push_back(
          std::sqrt(spectra_.spectrum.segment(first, merged).sum() / result.spectrum.step_hz));
    EnvelopeOptions in_units = analysis_;
    in_units.as_depth = false;
    const EnvelopeSpectra<T> own = envelope_spectra<T>(samples_, std::span(bands_).subspan(to_size(band), 1), in_units);
    result.envelope.step_hz = own.step * rate_;
    for (const T power : own.power.row(0))
      result.envelope.amplitudes.push_back(own.scale * std::sqrt(static_cast<double>(power)));
  }

  std::span<const double> samples_;
  double rate_;
  DiagnosisOptions options_;
  double stated_;
  std::vector<PassBand> bands_;
  EnvelopeOptions analysis_;
  EnvelopeSpectra<T> spectra_;
  FamilyFinder<T> finder_;
  std::vector<double> mains_;
};

}  // namespace detail

/// Looks for a bearing's fault frequencies in the envelope of one signal, whose rate is in Hz. The speed must be
/// steady. T is the precision of the transforms.
template <Real T = float>
Diagnosis diagnose(std::span<const double> samples, double rate, const DiagnosisOptions& options) {
  using Analysis = detail::EnvelopeDiagnosis<T>;
  require(rate > 0 && std::isfinite(rate), Remedy::rate, "the sample rate must be above 0, not ", rate);
  require(options.rpm > 0 && std::isfinite(options.rpm), "the rpm must be above 0, not ", options.rpm);
  if (options.orders) options.orders->validate();
  const double hertz = options.rpm / 60;
  const double least_rate = std::ceil(8 * detail::top_order(options.orders) * hertz);
  require(rate >= least_rate, "its rate of ", rate, " Hz is too low to show the harmonics of a fault at ", options.rpm,
          " rpm; that needs at least ", least_rate, " Hz");
  const double seconds = static_cast<double>(samples.size()) / rate;
  require(seconds * hertz >= Analysis::least_turns * (1 - 1e-9), "its ", seconds, " s hold only ",
          std::floor(10 * seconds * hertz) / 10, " turns of the shaft; at least ", Analysis::least_turns,
          " are needed, which take ", Analysis::least_turns / hertz, " s at ", options.rpm, " rpm");
  require(std::isfinite(level_of(samples).rms()), "it has samples that are not finite, or are too large");
  const Doubt defect = find_defect(samples);
  require(defect != Doubt::flat, "it ", text_of(defect), "; check its sensor");
  Diagnosis result = Analysis(samples, rate, options).run();
  result.doubt = defect;
  return result;
}

}  // namespace rkhsnet
