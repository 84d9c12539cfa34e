#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "report_option.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Evaluate {
  std::string model_path;
  DataOptions data;
  std::optional<double> snr;
  ReportOption report;
  bool json = false;

  void run(bool test_part_only) const {
    check_usage([&] {
      data.split.validate();
      Threads::validate(data.threads);
      require_snr(snr.value_or(0));
    });
    check_output(report.path(), std::array{std::filesystem::path(model_path)});
    const Classifier<float> model = load_model(model_path);
    const Trial trial = prepare_trial(model, data.load({report.path()}),
                                      {.hop = data.hop,
                                       .snr = snr,
                                       .split = test_part_only ? std::optional(data.split) : std::nullopt,
                                       .seed = data.seed,
                                       .threads = data.threads});
    const Evaluation result = score(model, trial, data.threads);
    print_remarks(result.remarks);
    report.write(data.threads, [&](const ReportOptions& about) { return evaluation_report(model, trial, about); });
    if (json) return print_json(json_of(result));
    if (snr) std::cout << "Noise was added at " << *snr << " dB.\n";
    std::cout << split_text(result) << "\nThe model has " << text_of(result);
  }
};

}  // namespace

void add_evaluate(Program& program) {
  const auto evaluate = std::make_shared<Evaluate>();
  Command command = program.command(
      "evaluate", "Score a model on labelled recordings: all of them, or with --split the test set that train made",
      "rkhsnet evaluate model.safetensors new-recordings.csv --snr 0");
  command.option("MODEL", "", evaluate->model_path, "A model file")
      .required()
      .option("--snr", "DB", evaluate->snr, "Add white noise at this signal-to-noise ratio");
  evaluate->report.add_to(command, program);
  evaluate->data.add_to(command);
  command.flag("--json", evaluate->json, "Print the result as JSON").action([evaluate, command] {
    evaluate->run(command.given("--split") || command.given("--test-fraction") ||
                  command.given("--validation-fraction"));
  });
}

}  // namespace rkhsnet::cli
