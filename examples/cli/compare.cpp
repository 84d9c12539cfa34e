#include <iostream>

#include "commands.hpp"
#include "progress.hpp"
#include "results.hpp"
#include "training_arguments.hpp"

namespace rkhsnet::cli {
namespace {

struct Compare {
  TrainingArguments arguments;
  ComparisonOptions options;
  bool json = false;

  void run() {
    const TrainingOptions training = arguments.resolve(options.models);
    check_usage([&] { options.validate(training); });
    const std::vector<LabelledRecording> rows = arguments.data.load();
    const Comparison result = [&] {
      Progress progress("compare", std::ssize(options.models) * std::ssize(options.snrs) * options.seeds);
      options.on_run = [&](Index done, Index /*total*/) { progress.show("run", done, ""); };
      return compare(rows, training, options);
    }();
    print_remarks(result.remarks);
    if (json) return print_json(json_of_cells(result, training));

    std::vector<std::vector<std::string>> lines{{training.test_snr ? "noise in training" : "added noise"}};
    for (const std::optional<double> snr : options.snrs) lines.front().push_back(snr ? concat(*snr, " dB") : "none");
    for (std::size_t i = 0; i < result.cells.size(); ++i) {
      if (i % options.snrs.size() == 0) lines.push_back({result.cells[i].model});
      lines.back().push_back(text_of(result.cells[i].accuracy));
    }
    if (training.test_snr) std::cout << "The test set has noise added at " << *training.test_snr << " dB.\n";
    std::cout << split_text(result.rule) << "\nTest accuracy in %, "
              << (options.seeds == 1 ? "for one seed"
                                     : concat("as the mean and deviation of ", options.seeds, " seeds"))
              << ", on windows of " << training.window << " with "
              << scale_names.at(static_cast<std::size_t>(training.scale)) << " scaling:\n\n"
              << table(lines, "lr");
  }

  [[nodiscard]] Json json_of_cells(const Comparison& result, const TrainingOptions& training) const {
    Json cells = Json::array();
    for (const ComparisonCell& cell : result.cells) {
      cells.push_back({{"model", cell.model},
                       {"snr", json_of(cell.snr)},
                       {"mean", cell.accuracy.mean()},
                       {"deviation", cell.accuracy.deviation()},
                       {"accuracies", cell.accuracy.values},
                       {"macro_f1", cell.macro_f1.mean()}});
    }
    return {{"results", cells},
            {"split", describe(result.rule).name},
            {"seeds", options.seeds},
            {"seed", training.seed},
            {"window", training.window},
            {"scale", scale_names.at(static_cast<std::size_t>(training.scale))},
            {"test_snr", json_of(training.test_snr)},
            {"notes", result.remarks}};
  }
};

}  // namespace

void add_compare(Program& program) {
  const auto compare = std::make_shared<Compare>();
  Command command =
      program.command("compare", "Train and test several models at several noise levels, with several seeds",
                      "rkhsnet compare recordings.csv --models cnn,rkhs-cnn --snr none,0,-5 --seeds 5");
  command.list("--models", "A,B", compare->options.models, "From " + join(model_names) + " [cnn,rkhs-cnn]")
      .list("--snr", "DB,DB", compare->options.snrs,
            "Levels of added noise; \"none\" for the recordings as they are [none]")
      .option("--seeds", "N", compare->options.seeds, "Runs of each, with seeds that count up from --seed")
      .at_least(1);
  compare->arguments.add_to(command);
  command.flag("--json", compare->json, "Print the result as JSON").action([compare] { compare->run(); });
}

}  // namespace rkhsnet::cli
