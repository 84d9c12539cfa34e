#pragma once

// Whole HTML reports, each with its verdict first.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/comparison.hpp"
#include "rkhsnet/report/common_sections.hpp"
#include "rkhsnet/report/sections.hpp"

namespace rkhsnet {

/// Mean accuracy in %, with a row for each model and a column for each noise level.
template <Real T>
TextTable accuracy_table(const Comparison<T>& comparison) {
  TextTable rows{{"added noise"}};
  for (const ComparisonCell<T>& cell : comparison.cells) {
    if (rows.size() == 1 || rows.back().front() != cell.model) rows.push_back({cell.model});
    if (rows.size() == 2) rows.front().push_back(noise_text(cell.snr));
    rows.back().push_back(percent(cell.accuracy));
  }
  return rows;
}

namespace detail {

inline void add_score(Page& page, const Evaluation& test, std::optional<double> snr, const Remarks& remarks,
                      const ReportOptions& report) {
  const ConfusionMatrix& confusion = test.confusion;
  std::vector<std::string> lines = split_sentences(test);
  Index weakest = 0;
  for (Index c = 0; c < confusion.classes(); ++c) {
    if (confusion.actual(weakest) == 0 || (confusion.actual(c) > 0 && confusion.recall(c) < confusion.recall(weakest)))
      weakest = c;
  }
  lines.insert(lines.begin(), concat("Taken whole, it gets ", recordings_text(test.recordings), '.'));
  lines.push_back(concat("Macro-F1 is ", percent(confusion.macro_f1()),
                         ". Always guessing the commonest class would score ", percent(commonest_share(confusion)), '.',
                         confusion.recall(weakest) == 1
                             ? ""
                             : concat(" The weakest class is \"", test.labels[to_size(weakest)], "\", with ",
                                      percent(confusion.recall(weakest)), " found.")));
  if (!test.folds.values.empty())
    lines.push_back(concat("The ", test.folds.values.size(), " folds scored ", percent(test.folds), "%."));
  if (snr.value_or(no_noise) != no_noise)
    lines.push_back(concat("White noise was added to these windows, at an SNR of ", noise_text(snr), '.'));
  add_verdict(
      page,
      concat(percent(confusion.accuracy()), " of ", counted(confusion.total(), "window"), " classified correctly"),
      lines, remarks, report);
  add_classes(page, test, 2);
}

template <Real T>
TextTable model_settings(const Classifier<T>& model) {
  return {{"setting", "value"},
          {"sample rate", rate_text(model.rate)},
          {"channels", model.sensors.empty() ? concat(model.network.input_shape().channels) : join(model.sensors)},
          {"window", counted(model.window(), "sample")},
          {"scaling", std::string(name_of(model.scaling.scale, scale_names))}};
}

template <Real T>
TextTable training_settings(const Classifier<T>& model, const TrainingOptions& options) {
  TextTable rows = model_settings(model);
  const SplitOptions& split = options.split;
  rows.insert(
      rows.end(),
      {{"hop",
        options.hop ? counted(*options.hop, "sample") : "a quarter of a window in training, and otherwise a whole one"},
       {"split", concat(name_of(split.method, split_method_names), "; ",
                        split.folds > 0 ? counted(split.folds, "fold") : concat("test fraction ", split.test_fraction),
                        "; validation fraction ", split.validation_fraction)},
       {"batch", counted(options.batch, "window")},
       {"patience", counted(options.patience, "epoch")},
       {"seed", concat(options.seed)}});
  if (options.test_snr) rows.push_back({"noise added to the test set", noise_text(options.test_snr)});
  return rows;
}

inline std::vector<std::string> schedule_row(TrainingOptions options, const std::string& model) {
  options.model.name = named_or_own(model);
  if (options.model.kind().closed_form) return {model, "solved in closed form"};
  const Schedule schedule = options.schedule();
  return {
      model,
      concat(name_of(schedule.optimizer, method_names), " at a rate of ", schedule.learning_rate,
             ", for at most " + counted(schedule.epochs, "epoch"),
             schedule.pretrain_epochs == 0 ? "" : concat(", after ", schedule.pretrain_epochs, " of pre-training"))};
}

/// Which model leads over all noise levels, and whether by more than the runs differ.
template <Real T>
std::pair<std::string, std::string> leader_text(const Comparison<T>& comparison, std::size_t levels) {
  std::vector<std::pair<std::string, Spread>> models;
  for (std::size_t i = 0; i < comparison.cells.size(); ++i) {
    const std::vector<double>& runs = comparison.cells[i].accuracy.values;
    if (i % levels == 0) models.emplace_back(comparison.cells[i].model, Spread{std::vector<double>(runs.size())});
    for (std::size_t run = 0; run < runs.size(); ++run)
      models.back().second.values[run] += runs[run] / static_cast<double>(levels);
  }
  std::ranges::stable_sort(models, {}, [](const auto& model) { return -model.second.mean(); });
  const std::string mean = concat(percent(models[0].second.mean()), levels > 1 ? " over all noise levels" : "");
  if (models.size() == 1) return {concat(models[0].first, " scores ", mean), "No other model was trained."};
  Spread lead = models[0].second;
  for (std::size_t run = 0; run < lead.values.size(); ++run) lead.values[run] -= models[1].second.values[run];
  if (lead.mean() <= lead.deviation()) {
    return {concat("No clear leader: the best mean is ", mean),
            concat("The lead of ", models[0].first, " over ", models[1].first, ", ", percent(lead),
                   " points, is within the spread of the runs.")};
  }
  return {concat(models[0].first, " leads, with ", mean),
          concat("It is ", percent(lead), " points ahead of ", models[1].first,
                 lead.values.size() == 1 ? ", but one run cannot tell that from luck." : ".")};
}

}  // namespace detail

template <Real T>
std::string training_report(const TrainingResult<T>& result, const TrainingOptions& options,
                            const ReportOptions& report = {}) {
  const Classifier<T>& model = result.classifier;
  Page page("Training report: " + model.name);
  if (result.test) {
    Remarks remarks = result.remarks;
    remarks.insert(remarks.end(), result.test->remarks.begin(), result.test->remarks.end());
    detail::add_score(page, *result.test, options.test_snr ? options.test_snr : options.snr, remarks, report);
    if (!result.test->folds.values.empty())
      page.paragraph("That was the folds' models. What follows is the final one, which was made from all the data.");
  } else {
    detail::add_verdict(page, "This model is untested", {std::string(untested_text)}, result.remarks, report);
  }

  detail::add_measurements(page, model, result.trial, 2, report.threads);
  TextTable settings = detail::training_settings(model, options);
  settings.insert(settings.end(), {{"added noise", noise_text(options.snr)},
                                   detail::schedule_row(options, model.name),
                                   {"trained on", counted(result.train_windows, "window")},
                                   {"validated on", concat(counted(result.validation_windows, "window"), " (",
                                                           describe(result.split.validation_rule).held_out, ')')}});
  if (result.test && !result.test->held_out.empty()) settings.push_back({"tested on", join(result.test->held_out)});
  return detail::with_settings(page, settings, report);
}

template <Real T>
std::string evaluation_report(const Classifier<T>& model, const Trial& trial, const ReportOptions& report = {}) {
  Page page("Evaluation report: " + model.name);
  const Evaluation test = score(model, trial, report.threads);
  detail::add_score(page, test, trial.snr, test.remarks, report);
  detail::add_measurements(page, model, trial, 2, report.threads);
  TextTable settings = detail::model_settings(model);
  settings.insert(
      settings.end(),
      {{"hop", counted(trial.hop, "sample")}, {"added noise", noise_text(trial.snr)}, {"seed", concat(trial.seed)}});
  return detail::with_settings(page, settings, report);
}

/// After the table, each model has its confusion at the first noise level, and the figures of its first run.
template <Real T>
std::string comparison_report(const Comparison<T>& comparison, const TrainingOptions& options,
                              const ReportOptions& report = {}) {
  Page page("Comparison report");
  const std::vector<ComparisonCell<T>>& cells = comparison.cells;
  const TextTable table = accuracy_table(comparison);
  const std::size_t levels = table.front().size() - 1;
  const auto [headline, lead] = detail::leader_text(comparison, levels);
  std::vector<std::string> lines = split_sentences(comparison.split());
  lines.insert(lines.begin(), lead);
  detail::add_verdict(page, headline, lines, comparison.remarks, report);

  page.heading("Test accuracy");
  page.table(table);
  page.paragraph(
      concat("In %, as the mean and deviation of ", counted(cells.front().accuracy.values.size(), "run"), ". ",
             options.test_snr
                 ? "The columns give the noise in training. That in the test is " + noise_text(options.test_snr) + '.'
                 : "Each model was trained and tested at its column's noise."));
  std::vector<Series> curves;
  for (std::size_t first = 0; first < cells.size(); first += levels) {
    std::map<double, double> points;
    for (const ComparisonCell<T>& cell : std::span(cells).subspan(first, levels)) {
      if (cell.snr) points[*cell.snr] = 100 * cell.accuracy.mean();
    }
    curves.push_back({cells[first].model});
    for (const auto& [snr, accuracy] : points) {
      curves.back().x.push_back(snr);
      curves.back().y.push_back(accuracy);
    }
  }
  if (curves.front().x.size() >= 2)
    page.figure({draw(snr_chart(curves))}, "The means of the table, where noise was added.");

  TextTable settings = detail::training_settings(cells.front().first.value().classifier, options);
  for (std::size_t first = 0; first < cells.size(); first += levels) {
    const TrainingResult<T>& run = cells[first].first.value();
    page.heading(cells[first].model);
    page.paragraph(concat("Added noise: ", noise_text(cells[first].snr),
                          ". The classes are counted over all runs, and the rest is from the first."));
    detail::add_classes(page, cells[first].pooled, 3);

    detail::add_measurements(page, run.classifier, run.trial, 3, report.threads);
    settings.push_back(detail::schedule_row(options, cells[first].model));
  }
  return detail::with_settings(page, settings, report);
}

}  // namespace rkhsnet
