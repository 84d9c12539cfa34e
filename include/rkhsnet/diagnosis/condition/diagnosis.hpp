#pragma once

// What `diagnose` takes and gives.

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "rkhsnet/diagnosis/condition/indicators.hpp"
#include "rkhsnet/diagnosis/data/doubt.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/remedy.hpp"

namespace rkhsnet {

struct DiagnosisOptions {
  double rpm = 0;                       ///< As stated. It may be wrong by 10%.
  std::optional<FaultOrders> orders{};  ///< Without them no part is named, and the strongest family of lines is given.
  std::optional<Unit> unit{};           ///< Of the samples, for the velocity.
  bool keep_spectra = false;            ///< For a report.
};

enum class BearingPart { outer, inner, ball, cage };
inline constexpr std::array<std::string_view, 4> bearing_part_names{"outer", "inner", "ball", "cage"};

/// The order at which a fault on each part shows.
inline std::array<double, 4> orders_by_part(const FaultOrders& orders) {
  return {orders.bpfo, orders.bpfi, 2 * orders.bsf, orders.ftf};
}

enum class Strength {
  none,
  faint,  ///< The lines are there, but as a healthy bearing's may be, or an early fault's, or one deep in noise.
  clear   ///< Impacts at this frequency carry much of a band's power.
};
inline constexpr std::array<std::string_view, 3> strength_names{"none", "faint", "clear"};

/// The harmonics of one frequency in an envelope spectrum.
struct LineFamily {
  std::optional<BearingPart> part{};  ///< Unset without a geometry.
  Strength strength = Strength::none;
  double score = 0;  ///< The evidence, in nats. Noise alone passes t less often than exp(-t).
  double hertz = 0;
  double order = 0;  ///< Of the speed that was found.
  /// The fundamental's amplitude in the squared envelope, over that envelope's mean. For short impacts it is twice
  /// their share of the band's power.
  double depth = 0;
  std::array<double, 2> band_hz{};  ///< Where it shows best.
};

enum class SpeedSource { stated, shaft_harmonics, fault_lines };
inline constexpr std::array<std::string_view, 3> speed_source_names{"stated", "shaft harmonics", "fault lines"};

/// Levels at multiples of a step.
struct AmplitudeSpectrum {
  double step_hz = 0;
  std::vector<double> amplitudes{};
};

struct Diagnosis {
  /// Those that are at least faint, with the clear ones first, and then by their scores.
  std::vector<LineFamily> findings{};
  /// Where no finding is clear: clear impacts at a harmonic of the shaft. Looseness, vanes or teeth make such, and so
  /// would a fault on its `part`, if it has one.
  std::optional<LineFamily> synchronous{};
  /// Or else clear impacts that fit neither the shaft nor a part. The geometry or the speed may be wrong.
  std::optional<LineFamily> unexplained{};
  bool irregular = false;  ///< Or else the kurtosis is over twice that of noise, but no rate of impacts is clear.
  std::optional<std::array<double, 4>> scores{};  ///< For each BearingPart, with a geometry.
  double rpm = 0;                                 ///< As found.
  SpeedSource speed_source = SpeedSource::stated;
  std::array<double, 2> band_hz{};  ///< That of the clearest impacts, or else of the best score.
  Indicators indicators{};
  Doubt doubt = Doubt::none;  ///< A defect of the signal itself.
  Remarks remarks{};
  DiagnosisOptions options{};
  /// With `keep_spectra`: the signal's density in its unit over √Hz, and the band's envelope spectrum in its unit.
  AmplitudeSpectrum spectrum{};
  AmplitudeSpectrum envelope{};

  [[nodiscard]] Strength strength() const { return findings.empty() ? Strength::none : findings.front().strength; }
  [[nodiscard]] std::optional<BearingPart> fault() const {
    return findings.empty() ? std::nullopt : findings.front().part;
  }
};

}  // namespace rkhsnet
