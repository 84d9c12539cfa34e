#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/report/chart.hpp"
#include "rkhsnet/report/common_sections.hpp"
#include "rkhsnet/report/diagnosis_wording.hpp"

namespace rkhsnet {
namespace detail {

/// Up to `highest` Hz, and by the peaks of at most 600 groups of bins.
inline Series series_of(std::string name, const AmplitudeSpectrum& spectrum, double highest = HUGE_VAL) {
  Series series{std::move(name)};
  const auto bins =
      static_cast<Index>(std::min(highest / spectrum.step_hz, static_cast<double>(spectrum.amplitudes.size())));
  const Index group = std::max<Index>(divide_up(bins, 600), 1);
  const auto zero = spectrum.amplitudes.begin();
  for (Index first = 0; first < bins; first += group) {
    const auto peak = std::max_element(zero + first, zero + std::min(first + group, bins));
    series.x.push_back(static_cast<double>(peak - zero) * spectrum.step_hz);
    series.y.push_back(*peak);
  }
  return series;
}

inline Chart band_chart(const Diagnosis& diagnosis) {
  const std::string unit = diagnosis.options.unit ? unit_text(diagnosis, "") : "file's unit";
  return {.title = "Spectrum, with the demodulation band shaded",
          .x = {"frequency, Hz"},
          .y = {concat("density, ", unit, "/√Hz"), true},
          .series = {series_of("", diagnosis.spectrum)},
          .width = 360,
          .shaded = {diagnosis.band_hz}};
}

inline Chart envelope_chart(const Diagnosis& diagnosis) {
  const double shaft = diagnosis.rpm / 60;
  std::vector<std::pair<std::string_view, double>> marks;
  for (std::size_t part = 0; diagnosis.options.orders && part < bearing_part_texts.size(); ++part)
    marks.emplace_back(bearing_part_texts[part], orders_by_part(*diagnosis.options.orders)[part] * shaft);
  for (const LineFamily& family : diagnosis.findings) {  // Where it was found, which is after any slip.
    if (family.part) marks[static_cast<std::size_t>(*family.part)].second = family.hertz;
    if (!family.part) marks.emplace_back("strongest family", family.hertz);
  }
  if (const std::optional<LineFamily>& other = other_impacts(diagnosis))
    marks.emplace_back("other impacts", other->hertz);
  double highest = marks.empty() ? 20 * shaft : 6 * shaft;
  for (const auto& mark : marks) highest = std::max(highest, 3.2 * mark.second);
  Chart chart{.title = "Envelope spectrum of that band",
              .x = {"frequency, Hz"},
              .y = {.label = concat("amplitude, ", diagnosis.options.unit ? unit_text(diagnosis, "") : "file's unit"),
                    .low = 0},
              .series = {series_of("envelope", diagnosis.envelope, highest)},
              .width = 560};
  for (const auto& [name, hertz] : marks)
    chart.series.push_back(
        {.name = concat(name, ", ", rounded(hertz), " Hz"), .x = {hertz, 2 * hertz, 3 * hertz}, .upright = true});
  chart.series.push_back({.name = concat("shaft, ", rounded(shaft), " Hz"),
                          .x = {shaft, 2 * shaft, 3 * shaft},
                          .muted = true,
                          .upright = true});
  return chart;
}

/// The scale is logarithmic where a linear one would flatten some chart. It then ends at the share `range` of the
/// highest level, and what is lower is drawn there.
inline void share_scale(std::vector<Chart>& charts, double range) {
  double low = HUGE_VAL;
  double high = 0;
  double lowest_peak = HUGE_VAL;
  for (const Chart& chart : charts) {
    const auto [least, peak] = std::ranges::minmax(chart.series.front().y);
    low = std::min(low, least);
    high = std::max(high, peak);
    lowest_peak = std::min(lowest_peak, peak);
  }
  for (Chart& chart : charts) {
    chart.y.high = high;
    chart.y.logarithmic = chart.y.logarithmic || high > 5 * lowest_peak;
    if (!chart.y.logarithmic) continue;
    chart.y.low = std::max(low, range * high);
    for (double& level : chart.series.front().y) level = std::max(level, range * high);
  }
}

/// From 0 for nothing, over faint lines and anything else that needs a look, to 3 for a clear finding.
inline std::size_t urgency_of(const Diagnosis& diagnosis) {
  if (diagnosis.strength() == Strength::clear) return 3;
  if (other_impacts(diagnosis) || diagnosis.irregular || diagnosis.doubt != Doubt::none) return 2;
  return diagnosis.strength() == Strength::faint ? 1 : 0;
}

inline void add_diagnosis_summary(Page& page, std::span<const NamedDiagnosis> all, const Remarks& remarks,
                                  const ReportOptions& report) {
  if (all.size() == 1)
    return add_verdict(page, finding_sentence(all.front().diagnosis), {action_sentence(all.front().diagnosis)}, remarks,
                       report);
  std::array<std::vector<std::string>, 4> groups;  // By urgency.
  for (const auto& [name, diagnosis] : all) groups.at(urgency_of(diagnosis)).push_back(name);
  const auto& [rest, faint, doubtful, clear] = groups;
  std::vector<std::string> lines;
  if (!clear.empty()) lines.push_back(concat("Plan to inspect: ", some_of(clear), '.'));
  if (!doubtful.empty())
    lines.push_back(concat("Look into other impacts, or a faulty sensor: ", some_of(doubtful), '.'));
  if (!faint.empty())
    lines.push_back(
        concat("Measure again later, for faint lines that can be healthy or an early fault: ", some_of(faint), '.'));
  if (!rest.empty()) lines.push_back(concat("No sign of a fault: ", some_of(rest), '.'));
  const bool named =
      std::ranges::all_of(all, [](const NamedDiagnosis& one) { return one.diagnosis.options.orders.has_value(); });
  add_verdict(page,
              concat(clear.empty() ? "None" : concat(clear.size()), " of ", all.size(), " recordings ",
                     clear.size() > 1 ? "show " : "shows ",
                     named ? "a clear bearing fault." : "clear impacts that are not the shaft's."),
              lines, remarks, report);
  page.table(diagnosis_table(all), false);
  if (std::ranges::any_of(
          all, [](const NamedDiagnosis& one) { return one.diagnosis.speed_source != SpeedSource::shaft_harmonics; }))
    page.paragraph("A speed with a question mark is not confirmed by the shaft's own lines.");
}

}  // namespace detail

/// An HTML page with each finding, and the spectra of the 24 strongest on common scales. The diagnoses must have been
/// made with `keep_spectra`. `remarks` are shown before their own.
inline std::string diagnosis_report(std::span<const NamedDiagnosis> all, Remarks remarks = {},
                                    const ReportOptions& report = {}) {
  constexpr std::size_t most_shown = 24;
  require(!all.empty(), "a report needs a diagnosis");
  std::vector<const NamedDiagnosis*> shown;
  for (const NamedDiagnosis& one : all) {
    require(!one.diagnosis.envelope.amplitudes.empty(), "a report needs diagnoses that were made with keep_spectra");
    shown.push_back(&one);
  }
  std::ranges::move(remarks_of(all), std::back_inserter(remarks));
  std::ranges::stable_sort(shown, std::greater(), [](const NamedDiagnosis* one) {
    const Diagnosis& diagnosis = one->diagnosis;
    return std::pair(detail::urgency_of(diagnosis), diagnosis.findings.empty() ? 0 : diagnosis.findings.front().score);
  });
  shown.resize(std::min(shown.size(), most_shown));
  std::vector<Chart> spectra;
  std::vector<Chart> envelopes;
  for (const NamedDiagnosis* one : shown) {
    spectra.push_back(detail::band_chart(one->diagnosis));
    envelopes.push_back(detail::envelope_chart(one->diagnosis));
  }
  detail::share_scale(spectra, 1e-6);
  detail::share_scale(envelopes, 1e-4);

  Page page("Bearing diagnosis");
  detail::add_diagnosis_summary(page, all, remarks, report);
  if (all.size() > 1)
    page.paragraph(concat(all.size() > most_shown ? concat("The ", most_shown, " strongest findings follow")
                                                  : "The recordings follow, strongest finding first",
                          ". All are drawn on the same scales."));
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const Diagnosis& diagnosis = shown[i]->diagnosis;
    page.heading(shown[i]->name);
    if (all.size() > 1) page.paragraph(concat(finding_sentence(diagnosis), ' ', action_sentence(diagnosis)));
    page.figure({draw(spectra[i]), draw(envelopes[i])},
                "A fault's impacts ring in the shaded band. Each part is marked at 1, 2 and 3 times its fault "
                "frequency, which for a ball is twice BSF. Peaks on those marks point to that part.");
    TextTable rows = measures_of(diagnosis);
    rows.insert(rows.begin(), {"measure", "value"});
    page.table(rows, false);
  }
  TextTable settings{{"setting", "value"}};
  if (const std::optional<FaultOrders>& orders = all.front().diagnosis.options.orders;
      orders &&
      std::ranges::all_of(all, [&](const NamedDiagnosis& one) { return one.diagnosis.options.orders == orders; })) {
    settings.push_back(
        {"BPFO, BPFI, BSF, FTF", concat(rounded(orders->bpfo), ", ", rounded(orders->bpfi), ", ", rounded(orders->bsf),
                                        ", ", rounded(orders->ftf), " times the shaft speed")});
  }
  return detail::with_settings(page, settings, report);
}

}  // namespace rkhsnet
