#include "results.hpp"

#include <iomanip>
#include <iostream>

#include "table.hpp"

namespace rkhsnet::cli {

Json json_of(const Evaluation& evaluation) {
  return {{"accuracy", evaluation.confusion.accuracy()},
          {"macro_f1", evaluation.confusion.macro_f1()},
          {"labels", evaluation.labels},
          {"confusion", evaluation.confusion.rows()},
          {"windows", evaluation.confusion.total()},
          {"split", describe(evaluation.rule).name}};
}

Json json_of(const Smoother& smoother, std::optional<double> rate) {
  const std::optional<double> cutoff = smoother.cutoff();
  return {{"sigma2", smoother.kernel().sigma2},
          {"lambda", smoother.lambda()},
          {"gain_at_zero", smoother.gain(0)},
          {"cutoff", json_of(cutoff)},
          {"cutoff_hz", cutoff && rate ? Json(*cutoff * *rate) : Json()}};
}

Json kernel_json(const Sequential<float>& network) {
  const auto* layer = network.find<GramRow>();
  if (!layer) return {};
  return {{"form", mercer_kernel_names.at(static_cast<std::size_t>(layer->kernel()))},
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
    denoiser["start"] = json_of(result.smoothers.front(), model.rate);
  }
  return {{"model", model.name},
          {"test", result.test ? json_of(*result.test) : Json()},
          {"split", describe(result.split.test_rule).name},
          {"validation_split", describe(result.split.validation_rule).name},
          {"epochs", result.history.epochs.size()},
          {"best_epoch", best.number},
          {"train_windows", result.train_windows},
          {"validation_windows", result.validation_windows},
          {"validation",
           best.validation ? Json{{"loss", best.validation->loss}, {"accuracy", best.validation->accuracy}} : Json()},
          {"denoiser", denoiser},
          {"kernel", kernel_json(model.network)},
          {"notes", result.remarks},
          {"rate", json_of(model.rate)},
          {"window", model.window()},
          {"scale", scale_names.at(static_cast<std::size_t>(model.scaling.scale))},
          {"snr", json_of(options.snr)},
          {"test_snr", json_of(options.test_snr ? options.test_snr : options.snr)},
          {"learning_rate", options.schedule().learning_rate},
          {"seed", options.seed}};
}

void print_json(const Json& json) { std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; }

std::string split_text(SplitRule rule) {
  if (rule == SplitRule::none) return "No test set was held out.\n";
  return concat("Split: ", describe(rule).name, ". The test set is ", describe(rule).held_out,
                ".\nIts score speaks for ", describe(rule).speaks_for, ".\n");
}

std::string text_of(const Spread& shares) {
  if (shares.values.size() == 1) return concat(std::fixed, std::setprecision(1), 100 * shares.mean());
  return concat(std::fixed, std::setprecision(1), 100 * shares.mean(), " ± ", 100 * shares.deviation());
}

std::string text_of(const Evaluation& evaluation) {
  const ConfusionMatrix& confusion = evaluation.confusion;
  std::vector<std::vector<std::string>> rows{{"", "truth \\ predicted"}};
  for (Index truth = 0; truth < confusion.classes(); ++truth) {
    rows.front().push_back(concat('#', truth + 1));
    std::vector<std::string> row{concat('#', truth + 1), evaluation.labels[to_size(truth)]};
    for (const Index count : confusion.rows()[to_size(truth)]) row.push_back(concat(count));
    row.push_back(confusion.actual(truth) == 0 ? "" : percent(confusion.recall(truth)));
    rows.push_back(std::move(row));
  }
  rows.front().emplace_back("recall");
  return concat("accuracy ", percent(confusion.accuracy()), ", macro-F1 ", percent(confusion.macro_f1()), ", over ",
                confusion.total(), " windows\n\n", table(rows, "rlr"));
}

std::string text_of(const Smoother& smoother, std::optional<double> rate) {
  return concat("cut-off ", frequency_text(smoother.cutoff(), rate), " (sigma2 ", rounded(smoother.kernel().sigma2),
                ", lambda ", rounded(smoother.lambda()), ')');
}

std::string text_of(const TrainingResult<float>& result, const TrainingOptions& options) {
  const Classifier<float>& model = result.classifier;
  const Epoch& best = result.history.best();
  std::string text =
      concat("Trained ", model.name, " on ", result.train_windows, " windows of ", model.window(), " samples, with ",
             scale_names.at(static_cast<std::size_t>(model.scaling.scale)), " scaling, for ",
             result.history.epochs.size(), result.history.epochs.size() == 1 ? " epoch.\n" : " epochs.\n");
  if (const std::string kernel = kernel_text(model.network); !kernel.empty()) text += "Its kernel is " + kernel + ".\n";
  if (options.snr) text += concat("Noise was added at ", *options.snr, " dB.\n");
  if (options.test_snr) text += concat("The test set has noise added at ", *options.test_snr, " dB.\n");
  if (best.validation) {
    text +=
        concat("Kept epoch ", best.number, ": ", percent(best.validation->accuracy), " on ", result.validation_windows,
               " validation windows (", describe(result.split.validation_rule).held_out, ").\n");
  }
  text += '\n' + split_text(result.split.test_rule);
  if (result.test) text += "\nTest " + text_of(*result.test);
  if (const auto smoother = smoother_of(model.network)) {
    text += concat("\nDenoiser: learned ", text_of(*smoother, model.rate), ",\n          from ",
                   text_of(result.smoothers.front(), model.rate), ".\n");
  }
  return text;
}

}  // namespace rkhsnet::cli
