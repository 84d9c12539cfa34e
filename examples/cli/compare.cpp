#include <iostream>

#include "commands.hpp"
#include "progress.hpp"
#include "report_option.hpp"
#include "results.hpp"
#include "table.hpp"
#include "training_arguments.hpp"

namespace rkhsnet::cli {
namespace {

struct Compare {
  TrainingArguments arguments;
  ComparisonOptions options;
  ReportOption report;
  bool json = false;

  void run(bool seeds_given) {
    TrainingOptions training = arguments.resolve(options.models);
    if (training.split.folds > 0 && !seeds_given) options.seeds = 1;
    const Index runs = options.seeds * std::max<Index>(training.split.folds, 1);
    check_usage([&] { options.validate(training); });
    const std::vector<LabelledRecording> rows = arguments.data.load({report.path()});
    const Comparison<float> result = [&] {
      Progress progress("compare", std::ssize(options.models) * std::ssize(options.snrs) * runs);
      options.on_run = [&](Index done, Index /*total*/) { progress.show("run", done, ""); };
      return compare(rows, training, options);
    }();
    const Classifier<float>& first = result.cells.front().first.value().classifier;
    training.window = first.window();
    training.scale = first.scaling.scale;
    print_remarks(result.remarks);
    report.write(training.threads,
                 [&](const ReportOptions& about) { return comparison_report(result, training, about); });
    if (json) return print_json(json_of_cells(result, training));

    if (training.test_snr)
      std::cout << "The columns give the noise in training. That in the test is " << noise_text(training.test_snr)
                << ".\n";
    std::cout << split_text(result.split()) << "\nTest accuracy in %, "
              << (runs == 1 ? "for one run" : concat("as the mean and deviation of ", runs, " runs"))
              << ", on windows of " << training.window << " with " << name_of(training.scaling(), scale_names)
              << " scaling:\n\n"
              << table(accuracy_table(result), "lr");
  }

  [[nodiscard]] Json json_of_cells(const Comparison<float>& result, const TrainingOptions& training) const {
    Json cells = Json::array();
    for (const ComparisonCell<float>& cell : result.cells) {
      cells.push_back({{"model", cell.model},
                       {"snr", json_of(cell.snr)},
                       {"mean", cell.accuracy.mean()},
                       {"deviation", cell.accuracy.deviation()},
                       {"accuracies", cell.accuracy.values},
                       {"macro_f1", cell.macro_f1.mean()}});
    }
    return {{"results", cells},
            {"split", describe(result.split().rule).name},
            {"speaks_for", describe(result.split().scope).name},
            {"folds", training.split.folds},
            {"seeds", options.seeds},
            {"seed", training.seed},
            {"window", training.window},
            {"scale", name_of(training.scaling(), scale_names)},
            {"test_snr", json_of(training.test_snr)},
            {"notes", with_advice(result.remarks)}};
  }
};

}  // namespace

void add_compare(Program& program) {
  const auto compare = std::make_shared<Compare>();
  Command command =
      program.command("compare", "Train and test several models at several noise levels, with several seeds",
                      "rkhsnet compare recordings.csv --models cnn,rkhs-cnn --snr none,0,-5 --seeds 5");
  command
      .list("--models", "A,B", compare->options.models,
            "From " + join(model_names) + " [" + join(compare->options.models, ",") + "]")
      .list("--snr", "DB,DB", compare->options.snrs,
            "Levels of added noise; \"none\" for the recordings as they are [none]")
      .option("--seeds", "N", compare->options.seeds,
              "Runs of each, with seeds that count up from --seed; 1 with --folds")
      .at_least(1);
  compare->report.add_to(command, program);
  compare->arguments.add_to(command);
  command.flag("--json", compare->json, "Print the result as JSON").action([compare, command] {
    compare->run(command.given("--seeds"));
  });
}

}  // namespace rkhsnet::cli
