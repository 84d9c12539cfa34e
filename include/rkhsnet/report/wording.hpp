#pragma once

// Figures and findings as text, the same in a report and on a terminal.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/rkhs/smoother.hpp"

namespace rkhsnet {

/// Rows of cells, of which the first is the heading.
using TextTable = std::vector<std::vector<std::string>>;

/// "97.3%"
inline std::string percent(double share) { return concat(std::fixed, std::setprecision(1), 100 * share, '%'); }

/// "97.3 ± 0.4", in %.
inline std::string percent(const Spread& shares) {
  return concat(
      std::fixed, std::setprecision(1), 100 * shares.mean(),
      shares.values.size() == 1 ? "" : concat(std::fixed, std::setprecision(1), " ± ", 100 * shares.deviation()));
}

/// With four significant digits.
inline std::string rounded(double value) {
  if (std::abs(value) >= 1e3 && std::abs(value) < 1e9) return concat(std::llround(value));
  return concat(std::setprecision(4), value);
}

/// "1 epoch", "2 epochs"
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

inline std::string noise_text(std::optional<double> snr) {
  return snr.value_or(no_noise) == no_noise ? "none" : concat(snr.value_or(0), " dB");
}

inline std::string rate_text(std::optional<double> rate) { return rate ? concat(*rate, " Hz") : "unknown"; }

/// "2400 to 3100 Hz, 4000 to 4200 Hz", or in cycles a sample.
inline std::string bands_text(const std::vector<Band>& bands, std::optional<double> rate) {
  std::vector<std::string> parts;
  parts.reserve(bands.size());
  for (const Band& band : bands)
    parts.push_back(
        concat(rounded(band.low * rate.value_or(1)), " to ", rounded(band.high * rate.value_or(1)), rate ? " Hz" : ""));
  return parts.empty() ? "none" : join(parts) + (rate ? "" : " cycles a sample");
}

/// The same, with each band's channel where the model has several.
template <Real T>
std::string bands_text(const std::vector<ChannelBand>& bands, const Classifier<T>& model) {
  const Index channels = model.network.input_shape().channels;
  if (channels == 1 || bands.empty()) return bands_text(std::vector<Band>(bands.begin(), bands.end()), model.rate);
  std::vector<std::string> parts;
  for (const ChannelBand& band : bands) {
    parts.push_back(bands_text({Band{band.low, band.high}}, model.rate));
    if (const auto& channel = band.channel)
      parts.back() += " in channel " +
                      (*channel < std::ssize(model.sensors) ? model.sensors[to_size(*channel)] : concat(*channel + 1));
  }
  return join(parts);
}

/// "8 of 9 recordings right (88.9%, with a 95% interval of 57 to 98%)"
inline std::string recordings_text(const RecordingScore& score) {
  const auto [low, high] = score.interval();
  return concat(score.right, " of ", counted(score.count, "recording"), " right",
                score.repeats > 1 ? concat(" over ", score.repeats, " runs") : "", " (", percent(score.accuracy()),
                ", with a 95% interval of ", std::lround(100 * low), " to ", std::lround(100 * high), "%)");
}

/// Empty for a model that does not explain itself.
template <Real T>
TextTable evidence_table(const Classifier<T>& model) {
  TextTable rows(model.evidence.empty() ? 0 : 1, {"class", "discriminative bands, strongest first"});
  for (std::size_t i = 0; i < model.evidence.size(); ++i)
    rows.push_back({model.labels[i], bands_text(model.evidence[i], model)});
  return rows;
}

/// Its cut-off or its bands are in Hz where the rate is known.
inline std::string smoother_text(const Smoother& smoother, std::optional<double> rate) {
  if (!smoother.kernel().low_pass())
    return concat("bands ", bands_text(smoother.bands(), rate), " (", counted(smoother.kernel().terms().size(), "term"),
                  ')');
  std::string cutoff =
      rate ? concat("above ", rounded(*rate / 2), " Hz, so the whole band passes") : "none: the whole band passes";
  if (const std::optional<double> frequency = smoother.cutoff())
    cutoff = rate ? rounded(*frequency * *rate) + " Hz" : rounded(*frequency) + " cycles a sample";
  return concat("cut-off ", cutoff, " (sigma2 ", rounded(smoother.sigma2()), ", lambda ", rounded(smoother.lambda()),
                ')');
}

/// How the scored data was chosen, and how new it therefore is to the model.
inline std::vector<std::string> split_sentences(const Evaluation& evaluation) {
  const SplitRuleText rule = describe(evaluation.rule);
  std::string how = concat("Split: ", rule.name, ". ");
  if (evaluation.rule == SplitRule::none) {
    how += "Every row was scored.";
  } else if (!evaluation.folds.values.empty()) {
    how += concat("The data was dealt into folds of ",
                  evaluation.rule == SplitRule::time ? "blocks of time" : rule.held_out,
                  ", and each fold was the test set in turn.");
  } else {
    const std::string names = join(evaluation.held_out);
    how += concat("The test set is ", rule.held_out, names.empty() ? "" : ": ",
                  names.size() <= 100 ? names : concat(evaluation.held_out.size(), " of them"), '.');
  }
  const bool blocks = evaluation.scope == SplitRule::time && !evaluation.folds.values.empty();
  return {how, concat("Tested on ",
                      blocks ? "other parts of the training recordings, and not on unseen bearings"
                             : describe(evaluation.scope).tested_on,
                      '.')};
}

inline constexpr std::string_view untested_text = "No test set was held out, so the model is untested on new data.";

/// What it takes to beat guessing.
inline double commonest_share(const ConfusionMatrix& confusion) {
  Index most = 0;
  for (Index c = 0; c < confusion.classes(); ++c) most = std::max(most, confusion.actual(c));
  return static_cast<double>(most) / static_cast<double>(std::max<Index>(confusion.total(), 1));
}

/// Each class's windows, precision, recall and F1. A share of nothing is left blank.
inline TextTable class_scores(const Evaluation& evaluation) {
  const ConfusionMatrix& confusion = evaluation.confusion;
  TextTable rows{{"class", "windows", "precision", "recall", "F1"}};
  for (Index c = 0; c < confusion.classes(); ++c) {
    const auto shown = [](Index whole, double share) { return whole == 0 ? "" : percent(share); };
    rows.push_back({evaluation.labels[to_size(c)], concat(confusion.actual(c)),
                    shown(confusion.predicted(c), confusion.precision(c)),
                    shown(confusion.actual(c), confusion.recall(c)), shown(confusion.actual(c), confusion.f1(c))});
  }
  return rows;
}

}  // namespace rkhsnet
