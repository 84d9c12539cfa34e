#pragma once

// What a model makes of a recording or a window, as JSON and as rows of a table.

#include <iomanip>

#include "results.hpp"

namespace rkhsnet::cli {

inline Json with_finding(Json entry, const Classifier<float>& model, const Finding& finding) {
  entry["label"] = finding.label;
  for (std::size_t i = 0; i < model.labels.size(); ++i)
    entry["probabilities"][model.labels[i]] = finding.probabilities[i];
  entry["doubt"] = finding.doubt.empty() ? Json() : Json(finding.doubt);
  entry["doubt_details"] = finding.details.empty() ? Json() : Json(finding.details);
  entry["unfamiliar"] = finding.unfamiliar;
  entry["novelty"] = json_of(finding.novelty);
  entry["rms"] = finding.rms;
  entry["view"] = finding.view.empty() ? Json() : Json(finding.view);
  entry["note"] = finding.note.empty() ? Json() : Json(finding.note);
  return entry;
}

struct FindingRows {
  bool csv = false;
  bool views = false;  ///< Whether the model has any.

  using Row = std::vector<std::string>;

  /// CSV has more digits than a terminal does, and every class's probability.
  [[nodiscard]] Row header(const Classifier<float>& model, bool windows) const {
    Row row = windows ? Row{"file", "start", "seconds"} : Row{"file", "windows"};
    row.insert(row.end(), {"label", "probability"});
    if (!csv && views) row.emplace_back("decided by");
    row.emplace_back(csv ? "doubt" : "");
    if (!csv) return row;
    row.insert(row.end(), {"unfamiliar", "novelty"});
    for (const std::string& label : model.labels) row.push_back(concat("p(", label, ')'));
    row.insert(row.end(), {"view", "doubt_details", "time", "hours", "rms"});
    if (!windows) row.insert(row.end(), {"start", "marked_share"});
    return row;
  }

  [[nodiscard]] Row row_with(Row row, const Finding& finding, const std::optional<Moment>& time) const {
    const double best = std::ranges::max(finding.probabilities);
    if (!csv) {
      row.insert(row.end(), {finding.label, percent(best)});
      if (views) row.push_back(finding.view);
      row.push_back(concat(finding.unfamiliar ? "UNFAMILIAR" : "",
                           finding.unfamiliar && !finding.doubt.empty() ? ", " : "",
                           finding.doubt.empty() ? "" : "DOUBTFUL"));
      return row;
    }
    row.insert(row.end(), {finding.label, concat(best), finding.doubt, finding.unfamiliar ? "1" : "0",
                           finding.novelty ? concat(*finding.novelty) : ""});
    for (const double share : finding.probabilities) row.push_back(concat(share));
    row.insert(row.end(), {finding.view, finding.details, date_cell(time), hours_cell(time), concat(finding.rms)});
    return row;
  }

  [[nodiscard]] Row row_of(const std::string& file, const WindowFinding& window,
                           std::optional<Moment> time = {}) const {
    if (time) time->seconds += window.seconds.value_or(0);
    return row_with({file, concat(window.start),
                     window.seconds ? concat(std::fixed, std::setprecision(csv ? 6 : 3), *window.seconds) : ""},
                    window, time);
  }
};

}  // namespace rkhsnet::cli
