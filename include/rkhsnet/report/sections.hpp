#pragma once

// The parts that the reports of training, evaluation and comparison share. `level` is that of their headings.

#include <algorithm>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/training.hpp"
#include "rkhsnet/report/figures.hpp"
#include "rkhsnet/report/page.hpp"
#include "rkhsnet/report/signal_figures.hpp"
#include "rkhsnet/report/wording.hpp"

namespace rkhsnet::detail {

inline void add_classes(Page& page, const Evaluation& evaluation, int level) {
  page.heading("Classes", level);
  constexpr Index most_drawn = 60;
  page.row([&] {
    if (evaluation.confusion.classes() <= most_drawn)
      page.figure({draw_confusion(evaluation, "Confusion matrix")},
                  "Counts of windows, shaded by their share of the row.");
    TextTable scores = class_scores(evaluation);
    if (short_labels(evaluation.labels) != evaluation.labels) {
      for (std::size_t i = 1; i < scores.size(); ++i) scores[i][0] = concat(i, ": ", scores[i][0]);
    }
    page.table(scores);
  });
  page.paragraph("Precision is how often a verdict of this class is right. Recall is how much of this class is found.");
}

inline void add_training(Page& page, const TrainingRecord& record, std::optional<double> rate, int level) {
  if (record.train_loss.size() < 2 && record.denoiser.empty()) return;
  page.heading("Training", level);
  std::vector<Drawing> drawings{draw(loss_chart(record))};
  if (!record.denoiser.empty()) {
    for (const Chart& chart : smoother_charts(smoothers_of(record), rate)) drawings.push_back(draw(chart));
  }
  page.figure(drawings, concat("The model is that of epoch ", record.best_epoch, " of ", record.train_loss.size(),
                               record.closing_epochs > 0        ? concat(", after ", record.closing_epochs,
                                                                         " more on the training and validation sets together.")
                               : record.validation_loss.empty() ? "."
                                                                : ", which had the lowest validation loss."));
}

template <Real T>
Chart noise_chart(const Classifier<T>& model, const Trial& trial, double guessing, Index threads) {
  const std::vector<double> snrs{-10, -5, 0, 5, 10, 15, 20};
  const auto in_percent = [&](const std::vector<double>& levels) {
    std::vector<double> values = accuracy_by_snr(model, trial, levels, threads);
    for (double& value : values) value *= 100;
    return values;
  };
  const double clean = in_percent({no_noise}).front();
  const std::vector<double> ends{snrs.front(), snrs.back()};
  return snr_chart({{"with noise added", snrs, in_percent(snrs)},
                    {"as recorded", ends, {clean, clean}},
                    {.name = "guessing", .x = ends, .y = {100 * guessing, 100 * guessing}, .muted = true}});
}

/// Everything that can be measured on a model and some windows.
template <Real T>
void add_measurements(Page& page, const Classifier<T>& model, const Trial& trial, int level, Index threads) {
  const std::string data = concat("the ",
                                  trial.part == Part::train  ? "training"
                                  : trial.part == Part::test ? "scored"
                                                             : "validation",
                                  " windows");
  const Evaluation own = score(model, trial, threads);
  const std::vector<LabelledRecording> rows = trial.noisy_rows();
  const std::optional<double> rate = model.rate ? model.rate : rows.front().recording->rate;

  add_training(page, model.training, rate, level);
  page.heading("Noise and separation", level);
  std::vector<Drawing> drawings{draw(noise_chart(model, trial, commonest_share(own.confusion), threads))};
  const WindowDataset<T> windows(rows, trial.segments, own.labels, model.window(), trial.hop, model.scaling);
  MiniBatch<T> sample;
  windows.load(
      balanced_sample(windows, std::clamp<Index>((Index{1} << 24) / model.network.input_shape().size(), 2, 600),
                      trial.seed),
      sample);
  const std::size_t depth = model.network.depth();
  if (depth >= 2 && sample.inputs.batch() >= 2 && model.network.layer(depth - 2).output.size() >= 2) {
    Chart chart = pca_chart(model.network, own.labels, TensorDataset<T>(std::move(sample), 0),
                            model.network.layer(depth - 2).name, "PCA of the last layer's input");
    chart.width = 560;
    chart.height = 300;
    drawings.push_back(draw(chart));
  }
  page.figure(drawings,
              concat("On ", data,
                     ". The noise is white, and the model stays as it was trained. Each point of the PCA is a window: "
                     "classes that overlap here may still lie apart in other directions."));

  page.heading("Spectra", level);
  const std::optional<Smoother> smoother = smoother_of(model.network);
  const std::vector<std::string> titles = short_labels(own.labels);
  const auto first_channel_bands = [&](std::size_t label) {
    std::vector<Band> bands;
    for (const ChannelBand& band : label < model.evidence.size() ? model.evidence[label] : std::vector<ChannelBand>()) {
      if (band.channel.value_or(0) == 0) bands.push_back(band);
    }
    return bands;
  };
  drawings.clear();
  for (std::size_t i = 0; i < titles.size(); ++i) {
    if (own.confusion.actual(static_cast<Index>(i)) == 0) continue;
    Chart chart = spectrum_chart(rows, trial.segments, own.labels[i], smoother, rate);
    chart.title = titles[i];
    for (const Band& band : first_channel_bands(i))
      chart.shaded.push_back({band.low * rate.value_or(1), band.high * rate.value_or(1)});
    drawings.push_back(draw(chart));
  }
  page.figure(
      drawings,
      concat("Each class's mean spectrum in ", data, ", from its own peak down to -60 dB. ",
             smoother ? concat("The denoising layer has learned the ", smoother_text(*smoother, rate), '.')
             : model.evidence.empty() ? "This model has no denoising layer."
                                      : "The shaded bands are discriminative: the class has more energy there than "
                                        "the others, also in data that was held out."));
  if (!model.evidence.empty()) page.table(evidence_table(model), false);

  const auto samples_of = [&](const Segment& segment) {
    return rows[segment.row].samples().subspan(to_size(segment.start), to_size(model.window()));
  };
  const Segment loudest = std::ranges::max(
      trial.segments, {}, [&](const Segment& segment) { return level_of(samples_of(segment)).deviation; });
  const auto label = to_size(std::ranges::find(own.labels, rows[loudest.row].label) - own.labels.begin());
  const std::optional<Smoother> shown =
      label < model.evidence.size() ? smoother_for(first_channel_bands(label)) : smoother;
  if (!shown) return;
  const Level level_seen = model.scaling.level_for(samples_of(loudest), 0);
  page.figure({draw(denoising_chart(samples_of(loudest), level_seen.mean, *shown, rate))},
              concat("From ", rows[loudest.row].source, ", of the class ", rows[loudest.row].label,
                     smoother ? "." : ". The filter passes that class's discriminative bands."));
}

}  // namespace rkhsnet::detail
