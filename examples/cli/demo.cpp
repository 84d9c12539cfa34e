#include <iostream>
#include <rkhsnet/signal/rigs.hpp>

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
    const fs::path manifest = write_data(simulate_bearing_rig({.seed = seed}), folder);
    const std::vector<LabelledRecording> rows = read_data(manifest);
    (json ? std::cerr : std::cout) << "The data is SIMULATED: " << rows.size()
                                   << " noisy recordings of type 6205 bearings, healthy or with a fault.\n"
                                      "The same CNN is trained on it without and with the denoising layer.\n"
                                   << std::endl;

    TrainingOptions options{
        .window = 1024, .hop = 512, .epochs = 60, .patience = 0, .seed = seed, .threads = Threads::of_machine()};
    const auto train = [&](const std::string& name) {
      Progress progress(name, options.schedule().epochs);
      options.model.name = name;
      options.on_epoch = std::ref(progress);
      return train_classifier(rows, options);
    };
    const TrainingResult<float> plain = train("cnn");
    const TrainingResult<float> denoised = train("rkhs-cnn");
    write_model(denoised.classifier, model_path);
    write_file(report_path, training_report(denoised, options,
                                            {"The data is simulated.",
                                             concat("rkhsnet demo -o ", shell_word(folder), " --seed ", seed),
                                             RKHSNET_VERSION, options.threads}));
    if (json) {
      return print_json({{"simulated", true},
                         {"manifest", manifest.string()},
                         {"model", model_path.string()},
                         {"report", report_path.string()},
                         {"models", {json_of(plain, options), json_of(denoised, options)}}});
    }
    const auto accuracy = [](const TrainingResult<float>& result) {
      return percent(result.test.value_or(Evaluation{}).confusion.accuracy());
    };
    std::cout << '\n'
              << text_of(denoised, options) << '\n'
              << table({{"On simulated bearings held out", "accuracy"},
                        {"cnn", accuracy(plain)},
                        {"rkhs-cnn, with the layer", accuracy(denoised)}},
                       "lr")
              << "\nOpen " << report_path.string()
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
      .command("demo", "Compare the CNN with and without the denoising layer on simulated bearings",
               "rkhsnet demo -o my-demo")
      .option("-o,--output", "FOLDER", demo->folder,
              "Where to leave the recordings, the manifest, the model and the report")
      .option("--seed", "N", demo->seed, "For the simulation and training")
      .flag("--json", demo->json, "Print the result as JSON")
      .action([demo] { demo->run(); });
}

}  // namespace rkhsnet::cli
