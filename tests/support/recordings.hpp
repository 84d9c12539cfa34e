#pragma once

#include <rkhsnet/diagnosis/data/recording.hpp>

#include "checks.hpp"

namespace rkhsnet::test {

inline LabelledRecording labelled(const std::string& source, const std::string& label, std::vector<double> samples,
                                  std::optional<double> rate = 1000) {
  return {
      .source = source,
      .recording = std::make_shared<const Recording>(Recording{{{.name = "x", .samples = std::move(samples)}}, rate}),
      .label = label};
}

/// `each` recordings of noise for each label, named a0, a1, b0 and so on.
inline std::vector<LabelledRecording> noise_rows(const std::vector<std::string>& labels, Index each, Index samples) {
  Random random(5);
  std::vector<LabelledRecording> rows;
  for (const std::string& label : labels) {
    for (Index i = 0; i < each; ++i) rows.push_back(labelled(concat(label, i), label, normal_values(samples, random)));
  }
  return rows;
}

}  // namespace rkhsnet::test
