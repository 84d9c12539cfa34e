#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "commands.hpp"
#include "files.hpp"
#include "progress.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Demo {
  std::string folder = "rkhsnet-demo";
  std::uint64_t seed = 0;
  bool json = false;

  void run() const {
    namespace fs = std::filesystem;
    const fs::path model_path = fs::path(folder) / "model.safetensors";
    const fs::path report_path = fs::path(folder) / "report.html";
    for (const fs::path& path : {model_path, report_path}) {
      require(!fs::exists(path) || fs::exists(fs::path(folder) / "manifest.csv"), path.string(),
              " is not the demo's, and must not be overwritten; choose a new folder");
    }
    std::vector<LabelledRecording> simulated = simulate_bearing_rig({.seed = seed});
    for (LabelledRecording& row : simulated) row.rpm.reset();  // So that the model asks for nothing but a file.
    const fs::path manifest = write_data(simulated, folder);
    const std::vector<LabelledRecording> rows = read_data(manifest);
    (json ? std::cerr : std::cout) << "The data is SIMULATED: " << rows.size()
                                   << " noisy recordings of type 6205 bearings, healthy or with a fault.\n"
                                      "A plain spectral baseline, a CNN without and with the denoising layer, and the "
                                      "default model are trained on it.\n"
                                   << std::endl;

    TrainingOptions options{.window = 1024, .hop = 512, .patience = 0, .seed = seed, .threads = Threads::of_machine()};
    std::optional<TrainingResult<float>> last;
    Json models = Json::array();
    TextTable scores{{"On simulated bearings held out", "accuracy"}};
    for (const auto& [name, epochs] : {std::pair("spectrum", 60), {"cnn", 60}, {"rkhs-cnn", 60}, {"rkhs-bands", 12}}) {
      Progress progress(name);
      options.model.name = name;
      options.epochs = epochs;
      options.on_epoch = std::ref(progress);
      last = train_classifier(rows, options);
      models.push_back(json_of(*last, options));
      scores.push_back({name, percent(last->test.value_or(Evaluation{}).confusion.accuracy())});
    }
    save_model(last->classifier, model_path);
    write_file(report_path, training_report(*last, options,
                                            {"The data is simulated.",
                                             concat("rkhsnet demo -o ", shell_word(folder), " --seed ", seed),
                                             RKHSNET_VERSION, options.threads}));
    if (json) {
      return print_json({{"simulated", true},
                         {"manifest", manifest.string()},
                         {"model", model_path.string()},
                         {"report", report_path.string()},
                         {"models", models}});
    }
    std::cout << '\n'
              << text_of(*last, options) << '\n'
              << table(scores, "lr") << "\nOpen " << report_path.string()
              << " in a browser for the plots.\nThe recordings, manifest and model are in " << folder
              << ", as a pattern for your own:\n"
              << "  rkhsnet predict " << model_path.string() << ' ' << rows.back().source << '\n'
              << "  rkhsnet train " << manifest.string() << " -o mine.safetensors\n";
  }
};

}  // namespace

void add_demo(Program& program) {
  const auto demo = std::make_shared<Demo>();
  program
      .command("demo", "Train and compare four models on simulated bearings, and write a report",
               "rkhsnet demo -o my-demo")
      .option("-o,--output", "FOLDER", demo->folder,
              "Where to leave the recordings, the manifest, the model and the report")
      .option("--seed", "N", demo->seed, "For the simulation and training")
      .flag("--json", demo->json, "Print the result as JSON")
      .action([demo] { demo->run(); });
}

}  // namespace rkhsnet::cli
