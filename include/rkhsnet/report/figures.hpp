#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/math/pca.hpp"
#include "rkhsnet/report/chart.hpp"
#include "rkhsnet/train/fit.hpp"

namespace rkhsnet {

/// `value(epoch)` against the epoch's number.
template <class Value>
Series by_epoch(std::string name, const History& history, Value value) {
  Series series{std::move(name)};
  for (const Epoch& epoch : history.epochs) {
    series.x.push_back(static_cast<double>(epoch.number));
    series.y.push_back(value(epoch));
  }
  return series;
}

/// The training and validation loss, and the epoch that was kept.
inline Chart loss_chart(const TrainingRecord& record) {
  Chart chart{.title = "Loss by epoch",
              .x = {.label = "epoch", .whole = true},
              .y = {.label = "cross-entropy, nats", .low = 0}};
  double highest = 0;
  for (Series series : {Series{"training", {}, record.train_loss}, Series{"validation", {}, record.validation_loss}}) {
    if (series.y.empty()) continue;
    while (series.x.size() < series.y.size()) series.x.push_back(static_cast<double>(series.x.size() + 1));
    highest = std::max(highest, std::ranges::max(series.y));
    chart.series.push_back(std::move(series));
  }
  const auto kept = static_cast<double>(record.best_epoch);
  chart.series.push_back({"kept", {kept, kept}, {0, highest}, true});
  return chart;
}

/// For series of accuracy in % against the SNR.
inline Chart snr_chart(std::vector<Series> series) {
  return {"Accuracy against SNR",
          {"SNR of the added noise, dB"},
          {.label = "accuracy, %", .low = 0, .high = 100},
          Marks::both,
          std::move(series),
          340,
          300};
}

/// Labels that fit a figure. If any has to be shortened, all get their number, so that they stay distinct.
inline std::vector<std::string> short_labels(std::vector<std::string> labels) {
  constexpr double room = 220;
  if (std::ranges::all_of(labels, [](const std::string& label) { return Drawing::text_width(label) <= room; }))
    return labels;
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = concat(i + 1, ": ", shortened(labels[i], room));
  return labels;
}

/// A confusion matrix, with each count shaded by its share of its row.
inline Drawing draw_confusion(const Evaluation& evaluation, const std::string& title) {
  const ConfusionMatrix& confusion = evaluation.confusion;
  const std::vector<std::string> labels = short_labels(evaluation.labels);
  double names = 0;
  double cell = std::clamp(200 / static_cast<double>(confusion.classes()), 26.0, 60.0);
  const bool numbered = labels != evaluation.labels;
  for (Index i = 0; i < confusion.classes(); ++i) {
    names = std::max(names, Drawing::text_width(labels.at(to_size(i))));
    cell = std::max(cell, Drawing::text_width(concat(confusion.actual(i))) + 6);
  }
  const double left = names + 34;
  const double below = numbered ? 12 : names;
  constexpr double top = 32;
  const double side = cell * static_cast<double>(confusion.classes());
  Drawing drawing{std::max(left + side, 14 + 1.1 * Drawing::text_width(title)) + 24, top + side + below + 34};
  drawing.text(14, 14, title, "start", 0, R"(font-weight="bold")");
  drawing.text(14, top + side / 2, "true class", "middle", -90);
  drawing.text(left + side / 2, top + side + below + 20, "predicted class", "middle");
  const auto middle = [&](Index i) { return cell * (static_cast<double>(i) + 0.5); };
  for (Index truth = 0; truth < confusion.classes(); ++truth) {
    drawing.text(left - 6, top + middle(truth), labels[to_size(truth)], "end");
    if (numbered) {
      drawing.text(left + middle(truth), top + side + 12, concat(truth + 1), "middle");
    } else {
      drawing.text(left + middle(truth), top + side + 6, labels[to_size(truth)], "end", -90);
    }
    for (Index guess = 0; guess < confusion.classes(); ++guess) {
      const Index count = confusion.rows()[to_size(truth)][to_size(guess)];
      const double share = count == 0 ? 0 : static_cast<double>(count) / static_cast<double>(confusion.actual(truth));
      drawing.rectangle(left + middle(guess) - cell / 2, top + middle(truth) - cell / 2, cell, cell,
                        concat(R"(stroke="#ddd" fill="#00588a" fill-opacity=")", std::round(100 * share) / 100, '"'));
      if (count > 0)
        drawing.text(left + middle(guess), top + middle(truth), concat(count), "middle", 0,
                     share > 0.6 ? R"(fill="#fff")" : "");
    }
  }
  return drawing;
}

/// The first two principal components of a layer's output, with one series for each class.
template <Real T>
Chart pca_chart(const Sequential<T>& network, const std::vector<std::string>& labels, const Dataset<T>& data,
                std::string_view layer, const std::string& title) {
  const PrincipalComponents<T> components = principal_components(layer_output(network, data, layer), 2);
  const auto axis = [&](std::size_t i) {
    return Axis{concat("component ", i + 1, " (", std::lround(100 * components.explained[i]), "% of variance)")};
  };
  Chart chart{.title = title, .x = axis(0), .y = axis(1), .marks = Marks::points, .height = 240};
  for (const std::string& label : short_labels(labels)) chart.series.push_back({label});
  for (Index i = 0; i < data.size(); ++i) {
    Series& series = chart.series.at(to_size(data.label(i)));
    series.x.push_back(static_cast<double>(components.scores(i, 0)));
    series.y.push_back(static_cast<double>(components.scores(i, 1)));
  }
  return chart;
}

}  // namespace rkhsnet
