#pragma once

// A diagnosis as text, the same in a report and on a terminal.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/condition/diagnosis.hpp"
#include "rkhsnet/report/wording.hpp"

namespace rkhsnet {

struct NamedDiagnosis {
  std::string name{};
  Diagnosis diagnosis{};
};

inline constexpr std::array<std::string_view, 4> bearing_part_texts{"outer race", "inner race", "ball", "cage"};

/// "107.4 Hz (3.59 times the shaft speed)"
inline std::string frequency_text(const LineFamily& family) {
  return concat(rounded(family.hertz), " Hz (", std::fixed, std::setprecision(2), family.order,
                " times the shaft speed)");
}

/// "the outer race", "a ball"
inline std::string part_text(BearingPart part) {
  return concat(part == BearingPart::ball ? "a " : "the ", name_of(part, bearing_part_texts));
}

/// Clear impacts that are not a finding, if there are any.
inline const std::optional<LineFamily>& other_impacts(const Diagnosis& diagnosis) {
  return diagnosis.synchronous ? diagnosis.synchronous : diagnosis.unexplained;
}

/// What was found, in one sentence.
inline std::string finding_sentence(const Diagnosis& diagnosis) {
  std::vector<std::string> parts;
  if (const std::optional<LineFamily>& other = other_impacts(diagnosis)) {
    parts.push_back(concat("clear impacts at ", frequency_text(*other),
                           diagnosis.synchronous ? ", in step with the shaft" : ", which fit no part of this bearing"));
  }
  for (const LineFamily& family : diagnosis.findings) {
    if (diagnosis.synchronous && std::abs(family.hertz / diagnosis.synchronous->hertz - 1) < 0.01)
      continue;  // The same.
    const bool clear = family.strength == Strength::clear;
    const std::string what = family.part
                                 ? concat(clear ? "a clear fault on " : "faint lines of ", part_text(*family.part), ',')
                             : clear ? "clear impacts"
                                     : "faint lines";
    parts.push_back(concat(what, " at ", frequency_text(family)));
  }
  if (parts.empty() && diagnosis.irregular) return "There are impacts, but no bearing fault shows in them.";
  if (parts.empty())
    return diagnosis.options.orders ? "There is no sign of a bearing fault."
                                    : "Nothing repeats in the envelope, except with the shaft.";
  return concat(parts.front().starts_with("a ") ? "There is " : "There are ", join(parts, ", and "), '.');
}

/// What to do about it.
inline std::string action_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.doubt != Doubt::none)
    return concat("The recording ", text_of(diagnosis.doubt), ", so check its sensor and record again before you act.");
  if (diagnosis.synchronous) {
    const std::optional<BearingPart> part = diagnosis.synchronous->part;
    return concat("Look for looseness, a rub, or damaged teeth or vanes. ",
                  !diagnosis.options.orders && diagnosis.synchronous->order > 1.5
                      ? "A bearing's fault can have this frequency too."
                  : part ? concat("A fault on ", part_text(*part),
                                  " has this frequency too; a longer recording may tell them apart.")
                         : "They can also hide a bearing's fault.");
  }
  if (diagnosis.unexplained)
    return "Check the geometry and the speed. If they are right, look at other bearings and gears nearby.";
  if (diagnosis.irregular)
    return "Its high kurtosis shows impacts that fit no part clearly. Check the speed and the geometry, and then look "
           "for a damaged ball, dirt or cavitation.";
  if (!diagnosis.options.orders) return "Without the bearing's geometry no part can be named, or ruled out.";
  switch (diagnosis.strength()) {
    case Strength::clear:
      return concat("Plan to inspect or replace this bearing, and measure it more often until then.",
                    diagnosis.speed_source == SpeedSource::shaft_harmonics
                        ? ""
                        : " Confirm the shaft speed: at another, this could be another part.");
    case Strength::faint:
      return "A healthy bearing can show as much, and so can an early fault. Measure again later, and act if the lines "
             "grow.";
    case Strength::none: break;
  }
  return "Keep to the usual measuring interval.";
}

/// A long list is cut short.
inline std::string some_of(const std::vector<std::string>& names) {
  return names.size() <= 6 ? join(names) : concat(join(std::span(names).first(4)), " and ", names.size() - 4, " more");
}

inline std::string band_text(const std::array<double, 2>& hertz) {
  return concat(std::llround(hertz[0]), " to ", std::llround(hertz[1]), " Hz");
}

/// Empty where the unit is not known.
inline std::string unit_text(const Diagnosis& diagnosis, std::string_view before = " ") {
  return diagnosis.options.unit ? concat(before, diagnosis.options.unit == Unit::g ? "g" : "m/s²") : "";
}

/// The measures behind one diagnosis, each with its name.
inline TextTable measures_of(const Diagnosis& diagnosis) {
  const std::string stated = concat(" (", rounded(diagnosis.options.rpm), " stated)");
  TextTable rows{
      {"shaft speed", concat(rounded(diagnosis.rpm), " rpm, ",
                             diagnosis.speed_source == SpeedSource::stated
                                 ? "as stated; the signal does not confirm it"
                                 : concat("from the ", name_of(diagnosis.speed_source, speed_source_names), stated))},
      {"demodulation band", band_text(diagnosis.band_hz)}};
  if (diagnosis.scores) {
    std::vector<std::string> scores;
    for (std::size_t part = 0; part < bearing_part_names.size(); ++part)
      scores.push_back(concat(bearing_part_names[part], ' ', std::llround((*diagnosis.scores)[part])));
    rows.push_back({"scores (noise stays under 4)", join(scores)});
  }
  const Indicators& levels = diagnosis.indicators;
  const std::string unit = unit_text(diagnosis);
  rows.insert(rows.end(), {{"RMS", rounded(levels.rms) + unit},
                           {"peak", rounded(levels.peak) + unit},
                           {"crest factor", rounded(levels.crest_factor)},
                           {"kurtosis", rounded(levels.kurtosis)},
                           {"1×, 2×, 3× amplitudes",
                            concat(rounded(levels.shaft_harmonics[0]), ", ", rounded(levels.shaft_harmonics[1]), ", ",
                                   rounded(levels.shaft_harmonics[2]), unit)}});
  if (levels.velocity) rows.push_back({"RMS velocity, 10 to 1,000 Hz", rounded(*levels.velocity) + " mm/s"});
  return rows;
}

/// The part of the first finding, or "none".
inline std::string_view fault_name(const Diagnosis& diagnosis) {
  const std::optional<BearingPart> fault = diagnosis.fault();
  return fault ? name_of(*fault, bearing_part_names) : "none";
}

/// The remarks of all, with one that several share given once.
inline Remarks remarks_of(std::span<const NamedDiagnosis> all) {
  Remarks remarks;
  std::vector<std::vector<std::string>> names;
  for (const auto& [name, diagnosis] : all) {
    for (const Remark& remark : diagnosis.remarks) {
      const auto place = to_size(std::ranges::find(remarks, remark) - remarks.begin());
      if (place == remarks.size()) remarks.push_back(remark);
      names.resize(remarks.size());
      names[place].push_back(name);
    }
  }
  for (std::size_t i = 0; i < remarks.size(); ++i) remarks[i].text = concat(some_of(names[i]), ": ", remarks[i].text);
  return remarks;
}

/// A row for each diagnosis. A speed that the shaft's own lines do not confirm has a question mark.
inline TextTable diagnosis_table(std::span<const NamedDiagnosis> all) {
  const bool velocity =
      std::ranges::any_of(all, [](const NamedDiagnosis& one) { return one.diagnosis.options.unit.has_value(); });
  TextTable rows{{"recording", "fault", "strength", "Hz", "order", "rpm", "RMS", "kurtosis"}};
  if (velocity) rows.back().emplace_back("mm/s");
  for (const auto& [name, diagnosis] : all) {
    std::vector<std::string> faults;
    for (const LineFamily& family : diagnosis.findings) {
      if (family.part)
        faults.push_back(concat(family.strength == diagnosis.strength() ? "" : "faintly ",
                                name_of(*family.part, bearing_part_names)));
    }
    const bool found = !diagnosis.findings.empty();
    const Indicators& levels = diagnosis.indicators;
    rows.push_back(
        {name,
         !diagnosis.options.orders ? "unknown"
         : found                   ? join(faults, " and ")
                                   : "none",
         concat(name_of(diagnosis.strength(), strength_names), diagnosis.doubt != Doubt::none ? " (check the sensor)"
                                                               : other_impacts(diagnosis)     ? " (other impacts)"
                                                               : diagnosis.irregular          ? " (irregular impacts)"
                                                                                              : ""),
         found ? rounded(diagnosis.findings.front().hertz) : "",
         found ? concat(std::fixed, std::setprecision(2), diagnosis.findings.front().order) : "",
         rounded(diagnosis.rpm) + (diagnosis.speed_source == SpeedSource::shaft_harmonics ? "" : "?"),
         rounded(levels.rms), rounded(levels.kurtosis)});
    if (velocity) rows.back().push_back(levels.velocity ? rounded(*levels.velocity) : "");
  }
  return rows;
}

}  // namespace rkhsnet
