#include <iostream>

#include "commands.hpp"
#include "data_options.hpp"
#include "progress.hpp"
#include "results.hpp"

namespace rkhsnet::cli {
namespace {

struct Train {
  DataOptions data;
  TrainingOptions options;
  std::string output;
  std::optional<double> lambda;
  bool json = false;

  void run() {
    options.split = data.split;
    options.hop = data.hop;
    options.snr = data.snr;
    options.seed = data.seed;
    RkhsDenoiserOptions& denoiser = options.model.denoiser;
    check_usage([&] {
      require(!output.empty(), "-o needs the name of a file");
      require(options.model.has_denoiser() || !(denoiser.sigma2 || lambda || denoiser.train_sigma), options.model.name,
              " has no denoiser for --sigma2, --lambda or --train-sigma to set");
      if (lambda) denoiser.gamma = std::log(*lambda);
      require(std::abs(denoiser.gamma.value_or(0)) <= RkhsDenoiserOptions::log_lambda_bound,
              "--lambda must lie between exp(-27) and exp(27)");
      options.validate();
    });

    const std::vector<LabelledRecording> rows = data.load(output);
    const TrainingResult<float> result = [&] {
      Progress progress(options.model.name, options.epochs);
      options.on_epoch = std::ref(progress);
      return train_classifier(rows, options);
    }();
    write_model(result.classifier, output);
    print_remarks(result.remarks);
    if (result.test) print_remarks(result.test->remarks);
    if (json) return print_json(json_of(result, options));
    std::cout << text_of(result, options) << "\nSaved the model as " << printable(output) << '\n';
  }
};

}  // namespace

void add_train(Program& program) {
  const auto train = std::make_shared<Train>();
  TrainingOptions& options = train->options;
  Command command = program.command("train", "Train a model on labelled recordings, and test it on some held out",
                                    "rkhsnet train recordings.csv --window 1024 -o model.safetensors");
  command.option("-o,--output", "MODEL", train->output, "The model file to write")
      .required()
      .choice("--model", model_names, options.model.name, "The network")
      .option("--window", "N", options.window, "Samples in a window")
      .choice("--scale", scale_names, options.scale, "Standardise by the training set, or each window by itself");
  train->data.add_to(command);
  command.option("--test-snr", "DB", options.test_snr, "Another noise level for the test set")
      .option("--epochs", "N", options.epochs, "The most epochs")
      .at_least(1)
      .option("--patience", "N", options.patience, "Stop after this many epochs without progress; 0 never does")
      .at_least(0)
      .option("--batch", "N", options.batch, "Windows in a batch")
      .at_least(1)
      .option("--learning-rate", "R", options.learning_rate, "Adam's learning rate")
      .positive()
      .option("--sigma2", "S", options.model.denoiser.sigma2,
              "The denoiser's width, in samples squared [from the data]")
      .option("--lambda", "L", train->lambda, "The start of the denoiser's lambda [from the data]")
      .positive()
      .flag("--train-sigma", options.model.denoiser.train_sigma, "Train the denoiser's width too")
      .flag("--json", train->json, "Print the result as JSON")
      .action([train] { train->run(); });
}

}  // namespace rkhsnet::cli
