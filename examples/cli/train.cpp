#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/rkhsnet.hpp>

#include "commands.hpp"
#include "files.hpp"
#include "progress.hpp"
#include "report_option.hpp"
#include "results.hpp"
#include "table.hpp"
#include "training_arguments.hpp"

namespace rkhsnet::cli {
namespace {

Json json_of_search(const SearchResult& search) {
  Json points = Json::array();
  for (const SearchResult::Point& point : search.points) {
    points.push_back({{"value", point.value},
                      {"accuracy", point.accuracy.mean()},
                      {"deviation", point.accuracy.deviation()},
                      {"loss", point.loss}});
  }
  return {{"setting", search.setting},
          {"split", describe(search.rule).name},
          {"best", search.best().value},
          {"points", points}};
}

std::string text_of_search(const SearchResult& search) {
  std::vector<std::vector<std::string>> rows{{std::string(search.setting), "accuracy, %", "loss"}};
  for (const SearchResult::Point& point : search.points) {
    rows.push_back(
        {rounded(point.value), percent(point.accuracy), rounded(point.loss), &point == &search.best() ? "chosen" : ""});
  }
  return concat("Cross-validation within the training set, by ", describe(search.rule).name, ":\n", table(rows, "r"),
                '\n');
}

struct Train {
  TrainingArguments arguments;
  std::string model = ModelOptions().name;
  std::string output;
  std::string from;
  std::vector<std::string> frozen;
  std::optional<double> snr;
  bool search = false;
  SearchOptions search_options;
  ReportOption report;
  bool json = false;

  [[nodiscard]] TrainingResult<float> train(const std::optional<Classifier<float>>& earlier, Recordings rows,
                                            const PreparedData& data, TrainingOptions options,
                                            Progress& progress) const {
    options.on_stage = [&](std::string_view stage) { progress.begin(stage); };
    progress.begin(options.split.folds == 0 ? "setting up the model" : "cross-validating");
    if (!options.model.kind().closed_form) options.on_epoch = std::ref(progress);
    if (earlier) return train_further(*earlier, rows, options);
    if (options.split.folds == 0) return train_classifier(data, options);
    return cross_validate(rows, options, [&](Index done, Index total) {
      std::cerr << model << " fold " << done << '/' << total
                << (done == total ? "; now training on all the data\n" : "\n");
    });
  }

  /// The model to go on from, if there is one.
  [[nodiscard]] std::optional<Classifier<float>> earlier_model(const Command& command) const {
    check_usage([&] {
      require(frozen.empty() || !from.empty(), "--freeze needs --from");
      for (const char* name :
           {"--model", "--window", "--scale", "--augment", "--ignore-rpm", "--folds", "--search", "--grid",
            "--search-folds", "--sigma2", "--lambda", "--train-sigma", "--terms", "--input", "--hidden",
            "--pretrain-epochs", "--kernel", "--kernel-parameter", "--centres"})
        require(from.empty() || !command.given(name), name, " does not go with --from, whose model is settled");
    });
    if (from.empty()) return std::nullopt;
    for (const std::filesystem::path& path : {std::filesystem::path(output), report.path()})
      check_output(path, std::array{std::filesystem::path(from)});
    Classifier<float> earlier = load_model(from);
    check_usage([&] {
      for (const std::string& name : frozen) earlier.network.freeze(name);
    });
    return earlier;
  }

  void run(const Command& command) {
    const std::optional<Classifier<float>> earlier = earlier_model(command);
    TrainingOptions options = arguments.resolve({model});
    if (earlier) options = options_for(*earlier, options);
    options.snr = snr;
    search = search || command.given("--search-folds") || !search_options.grid.empty();
    check_usage([&] {
      options.validate();
      require(!output.empty(), "-o needs the name of a file");
      require(report.path().empty() || std::filesystem::weakly_canonical(std::filesystem::absolute(output)) !=
                                           std::filesystem::weakly_canonical(std::filesystem::absolute(report.path())),
              "the model and the report need two names");
      require(!search || options.split.folds == 0,
              "a search would choose its value from data that --folds then tests on; search first, and give the value");
      require(!search || !searched_setting(options.model),
              "a search chooses --sigma2 or --kernel-parameter, so neither can be given");
      for (const double value : search_options.grid) {
        ModelOptions trial = options.model;
        searched_setting(trial) = value;
        trial.validate(options.window);
      }
    });

    Progress progress(earlier ? printable(earlier->name) : model);
    progress.begin("reading the recordings");
    const std::vector<LabelledRecording> rows = arguments.data.load({output, report.path()});
    check_model_output(output);
    progress.begin("checking and splitting the recordings");
    const PreparedData data = earlier ? PreparedData() : prepare_data(rows, options);
    print_remarks(data.remarks);
    std::optional<SearchResult> searched;
    if (search) {
      std::cerr << "Searching, with one training for each value and each of " << search_options.folds << " folds\n";
      progress.begin("searching");
      searched = grid_search(data, options, search_options);
      const double best = searched->best().value;
      searched_setting(options.model) = best;
      const auto [lowest, highest] = std::ranges::minmax(searched->points, {}, &SearchResult::Point::value);
      if (best == lowest.value || best == highest.value)
        print_note("the best value lies at an end of the grid, so a better one may lie beyond");
    }
    const TrainingResult<float> result = train(earlier, rows, data, options, progress);
    Remarks later = result.remarks;
    for (const Remark& printed : data.remarks) std::erase(later, printed);
    print_remarks(later);
    save_model(result.classifier, output);
    if (result.test) print_remarks(result.test->remarks);
    progress.begin("writing the report");
    report.write(options.threads, [&](const ReportOptions& about) { return training_report(result, options, about); });
    if (json) {
      Json all = json_of(result, options);
      all["search"] = searched ? json_of_search(*searched) : Json();
      return print_json(all);
    }
    std::cout << (searched ? text_of_search(*searched) : "") << text_of(result, options) << "\nSaved the model as "
              << printable(output) << '\n';
  }
};

}  // namespace

void add_train(Program& program) {
  const auto train = std::make_shared<Train>();
  Command command = program.command("train", "Train a model on labelled recordings, and test it on some held out",
                                    "rkhsnet train recordings/ -o model.safetensors --report report.html");
  command.option("-o,--output", "MODEL", train->output, "The model file to write")
      .required()
      .choice("--model", model_names, train->model, "The network")
      .option("--snr", "DB", train->snr, "Add white noise at this signal-to-noise ratio");
  train->report.add_to(command, program);
  train->arguments.add_to(command);
  command.flag("--json", train->json, "Print the result as JSON")
      .section("Training a model further")
      .option("--from", "MODEL", train->from, "Start from this model file, and keep its window, scaling and classes")
      .list("--freeze", "LAYER,LAYER", train->frozen, "Layers that stay as they are, by the names that inspect shows")
      .section("Grid search")
      .flag("--search", train->search, "Choose the kernel's parameter or the denoiser's sigma2 by cross-validation")
      .list("--grid", "V,V", train->search_options.grid, "The values to try [five around what the data suggests]")
      .option("--search-folds", "K", train->search_options.folds, "The number of its folds")
      .at_least(2)
      .action([train, command] { train->run(command); });
}

}  // namespace rkhsnet::cli
