#include "results.hpp"

#include <iostream>

#include "table.hpp"

namespace rkhsnet::cli {

Json json_of(const Evaluation& evaluation) {
  return {{"accuracy", evaluation.confusion.accuracy()},
          {"macro_f1", evaluation.confusion.macro_f1()},
          {"labels", evaluation.labels},
          {"confusion", evaluation.confusion.rows()},
          {"windows", evaluation.confusion.total()},
          {"split", describe(evaluation.rule).name},
          {"speaks_for", describe(evaluation.scope).name},
          {"held_out", evaluation.held_out},
          {"folds", evaluation.folds.values},
          {"recordings",
           {{"count", evaluation.recordings.count},
            {"right", evaluation.recordings.right},
            {"accuracy", evaluation.recordings.accuracy()},
            {"interval", evaluation.recordings.interval()}}}};
}

Json json_of(const std::vector<Band>& bands, std::optional<double> rate) {
  Json list = Json::array();
  for (const Band& band : bands) {
    list.push_back({{"low", band.low},
                    {"high", band.high},
                    {"low_hz", rate ? Json(band.low * *rate) : Json()},
                    {"high_hz", rate ? Json(band.high * *rate) : Json()}});
  }
  return list;
}

Json evidence_json(const Classifier<float>& model) {
  Json classes;
  for (std::size_t i = 0; i < model.evidence.size(); ++i) {
    const std::vector<ChannelBand>& bands = model.evidence[i];
    Json& list = classes[model.labels[i]] = json_of(std::vector<Band>(bands.begin(), bands.end()), model.rate);
    for (std::size_t b = 0; b < bands.size(); ++b) {
      const std::optional<Index> channel = bands[b].channel;
      list[b]["channel"] = channel ? Json(*channel + 1) : Json();
    }
  }
  return classes;
}

Json json_of(const Smoother& smoother, std::optional<double> rate) {
  const std::optional<double> cutoff = smoother.cutoff();
  return {{"sigma2", smoother.sigma2()},
          {"lambda", smoother.lambda()},
          {"terms", smoother.kernel().terms().size()},
          {"bands", json_of(smoother.bands(), rate)},
          {"gain_at_zero", smoother.gain(0)},
          {"cutoff", json_of(cutoff)},
          {"cutoff_hz", cutoff && rate ? Json(*cutoff * *rate) : Json()}};
}

Json json_of(const std::optional<FaultOrders>& orders) {
  return orders ? Json{{"bpfo", orders->bpfo}, {"bpfi", orders->bpfi}, {"bsf", orders->bsf}, {"ftf", orders->ftf}}
                : Json();
}

Json kernel_json(const Sequential<float>& network) {
  const GramRow<float>* layer = nullptr;
  for (std::size_t i = 0; i < network.depth() && !layer; ++i)
    layer = dynamic_cast<const GramRow<float>*>(network.layer(i).layer.get());
  if (!layer) return {};
  return {{"form", name_of(layer->kernel(), mercer_kernel_names)},
          {"parameter", layer->parameter(network.parameters())}};
}

std::string kernel_text(const Sequential<float>& network) {
  const Json kernel = kernel_json(network);
  return kernel.is_null() ? ""
                          : concat(kernel["form"].get<std::string>(), ", with the parameter ",
                                   rounded(kernel["parameter"].get<double>()));
}

Json json_of(const TrainingResult<float>& result, const TrainingOptions& options) {
  const Classifier<float>& model = result.classifier;
  const Epoch& best = result.history.best();

  Json denoiser;
  if (const auto smoother = smoother_of(model.network)) {
    denoiser = json_of(*smoother, model.rate);
    if (!model.training.denoiser.empty()) denoiser["start"] = json_of(smoothers_of(model.training).front(), model.rate);
  }
  return {{"model", model.name},
          {"test", result.test ? json_of(*result.test) : Json()},
          {"split", describe(result.test ? result.test->rule : SplitRule::none).name},
          {"validation_split", describe(result.split.validation_rule).name},
          {"epochs", result.history.epochs.size()},
          {"best_epoch", best.number},
          {"train_windows", result.train_windows},
          {"validation_windows", result.validation_windows},
          {"validation",
           best.validation ? Json{{"loss", best.validation->loss}, {"accuracy", best.validation->accuracy}} : Json()},
          {"denoiser", denoiser},
          {"evidence", evidence_json(model)},
          {"rpm", json_of(model.rpm)},
          {"orders", json_of(model.orders)},
          {"closing_epochs", model.training.closing_epochs},
          {"kernel", kernel_json(model.network)},
          {"notes", with_advice(result.remarks)},
          {"rate", json_of(model.rate)},
          {"window", model.window()},
          {"scale", name_of(model.scaling.scale, scale_names)},
          {"snr", json_of(options.snr)},
          {"test_snr", json_of(options.test_snr ? options.test_snr : options.snr)},
          {"learning_rate", options.schedule().learning_rate},
          {"seed", options.seed}};
}

Json json_of(const Diagnosis& diagnosis) {
  Json scores;
  for (std::size_t part = 0; part < bearing_part_names.size(); ++part)
    scores[std::string(bearing_part_names[part])] = diagnosis.scores ? Json((*diagnosis.scores)[part]) : Json();
  const auto json_of_family = [](const std::optional<LineFamily>& family) -> Json {
    if (!family) return {};
    return {{"fault", family->part ? Json(name_of(*family->part, bearing_part_names)) : Json()},
            {"strength", name_of(family->strength, strength_names)},
            {"score", family->score},
            {"hz", family->hertz},
            {"order", family->order},
            {"depth", family->depth},
            {"band_hz", family->band_hz}};
  };
  Json findings = Json::array();
  for (const LineFamily& family : diagnosis.findings) findings.push_back(json_of_family(family));
  const Indicators& levels = diagnosis.indicators;
  return {{"fault", fault_name(diagnosis)},
          {"strength", name_of(diagnosis.strength(), strength_names)},
          {"scores", scores},
          {"rpm", diagnosis.rpm},
          {"rpm_source", name_of(diagnosis.speed_source, speed_source_names)},
          {"band_hz", diagnosis.band_hz},
          {"findings", findings},
          {"synchronous", json_of_family(diagnosis.synchronous)},
          {"unexplained", json_of_family(diagnosis.unexplained)},
          {"irregular", diagnosis.irregular},
          {"finding", finding_sentence(diagnosis)},
          {"action", action_sentence(diagnosis)},
          {"indicators",
           {{"rms", levels.rms},
            {"peak", levels.peak},
            {"crest_factor", levels.crest_factor},
            {"kurtosis", levels.kurtosis},
            {"shaft_harmonics", levels.shaft_harmonics},
            {"velocity_mm_s", json_of(levels.velocity)}}},
          {"doubt", diagnosis.doubt == Doubt::none ? Json() : Json(rkhsnet::text_of(diagnosis.doubt))},
          {"notes", with_advice(diagnosis.remarks)}};
}

Json json_of(const Baseline<float>& baseline) {
  return {{"kind", "baseline"},
          {"rate", json_of(baseline.rate)},
          {"window", baseline.window()},
          {"snapshot", baseline.snapshot},
          {"sensors", baseline.sensors},
          {"speeds", baseline.rpm ? Json(baseline.speeds) : Json()},
          {"orders", json_of(baseline.orders)},
          {"warning", 1},
          {"alarm", baseline.alarm},
          {"tolerances_db", baseline.tolerances}};
}

TextTable table_of(const Baseline<float>& baseline) {
  const auto range = [](double low, double high) {
    return high <= low ? rounded(low) : concat(rounded(low), " to ", rounded(high));
  };
  const auto [least, most] = std::ranges::minmax(baseline.tolerances);
  return {{"Sample rate:", rate_text(baseline.rate)},
          {"Channels:", join(baseline.sensors)},
          {"Recordings:",
           concat("at least ", baseline.window(), " samples each; a stream is judged every ", baseline.snapshot)},
          {"Shaft speed:", baseline.rpm ? range(baseline.speeds.front(), baseline.speeds.back()) + " rpm"
                                        : "not known, so the 1x amplitude is not followed"},
          {"Geometry:", baseline.orders ? "known" : "not known"},
          {"Warning:", concat("at an index of 1, which one level reaches by a rise of ",
                              range(std::round(10 * least) / 10, std::round(10 * most) / 10), " dB")},
          {"Alarm:", concat("at an index of ", rounded(baseline.alarm))}};
}

void print_json(const Json& json) { std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; }

std::string split_text(const Evaluation& evaluation) {
  return printable(join(split_sentences(evaluation), "\n"), "\n") + '\n';
}

std::string text_of(const Evaluation& evaluation) {
  const ConfusionMatrix& confusion = evaluation.confusion;
  const TextTable scores = class_scores(evaluation);
  TextTable rows(scores.size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<std::string>& row = rows[to_size(i)];
    row = {i == 0 ? "" : concat('#', i), i == 0 ? "truth \\ predicted" : scores[to_size(i)][0]};
    for (Index guess = 0; guess < confusion.classes(); ++guess)
      row.push_back(i == 0 ? concat('#', guess + 1) : concat(confusion.rows()[to_size(i - 1)][to_size(guess)]));
    row.insert(row.end(), {scores[to_size(i)][3], scores[to_size(i)][2]});
  }
  return concat("accuracy ", percent(confusion.accuracy()), ", macro-F1 ", percent(confusion.macro_f1()), ", over ",
                confusion.total(), " windows",
                evaluation.folds.values.empty() ? ""
                                                : concat("; the ", evaluation.folds.values.size(), " folds scored ",
                                                         percent(evaluation.folds), '%'),
                "\nTaken whole, it gets ", recordings_text(evaluation.recordings), ".\n\n", table(rows, "rlr"));
}

std::string text_of(const TrainingResult<float>& result, const TrainingOptions& options) {
  const Classifier<float>& model = result.classifier;
  const Epoch& best = result.history.best();
  const bool solved = options.model.kind().closed_form;
  std::string text = concat("Trained ", model.name, " on ", result.train_windows, " windows of ", model.window(),
                            " samples, with ", name_of(model.scaling.scale, scale_names), " scaling, ",
                            solved ? "in closed form" : "for " + counted(result.history.epochs.size(), "epoch"), ".\n");
  if (const std::string kernel = kernel_text(model.network); !kernel.empty()) text += "Its kernel is " + kernel + ".\n";
  if (options.snr) text += concat("Noise was added at ", *options.snr, " dB.\n");
  if (options.test_snr) text += concat("Noise added to the test set: ", noise_text(options.test_snr), ".\n");
  if (best.validation) {
    text +=
        concat(solved ? "It scored " : concat("Kept epoch ", best.number, ": "), percent(best.validation->accuracy),
               solved ? " on the validation set (" : concat(" on ", result.validation_windows, " validation windows ("),
               describe(result.split.validation_rule).held_out, ").\n");
  }
  if (model.training.closing_epochs > 0) text += "It then learned from those too.\n";
  text += result.test ? concat('\n', split_text(*result.test), "\nTest ", text_of(*result.test))
                      : concat('\n', untested_text, '\n');
  if (const auto smoother = smoother_of(model.network)) {
    text += "\nDenoiser: learned " + smoother_text(*smoother, model.rate);
    if (!model.training.denoiser.empty())
      text += ",\n          from " + smoother_text(smoothers_of(model.training).front(), model.rate);
    text += ".\n";
  }
  if (!model.evidence.empty()) text += '\n' + table(evidence_table(model), "l");
  if (model.rpm) text += "\nThe model uses the shaft speed, so give predict --rpm.\n";
  if (model.reads_orders())
    text += concat("It uses the fault frequencies, so give predict --geometry or --orders",
                   model.orders ? " for another type of bearing.\n" : ".\n");
  return text;
}

Json json_of(const std::optional<Moment>& time) {
  return {{"time", time && time->dated ? Json(time->text()) : Json()},
          {"hours", time && !time->dated ? Json(time->seconds / 3600) : Json()}};
}

std::string date_cell(const std::optional<Moment>& time) { return time && time->dated ? time->text() : ""; }

std::string hours_cell(const std::optional<Moment>& time) {
  return time && !time->dated ? concat(time->seconds / 3600) : "";
}

}  // namespace rkhsnet::cli
