#include <iostream>

#include "commands.hpp"
#include "data_options.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Predict {
  std::string model_path;
  std::vector<std::string> files;
  SignalOptions signal;
  std::optional<double> rpm;
  bool json = false;

  void run() const {
    const Classifier<float> model = read_model(model_path);
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows{{"file", "label", "probability", "windows"}};
    for (const std::string& file : files) {
      const Recording recording = signal.load(file);
      const Verdict verdict = within(file, [&] { return model.classify(recording, rpm); });
      if (model.rate && !recording.rate) {
        print_remarks({concat(file, " gives no sample rate, so the model's ", *model.rate,
                              " Hz is assumed; give --rate if that is wrong")});
      }
      if (needs_resampling(recording, model.rate)) {
        print_remarks({concat(file, " was resampled from ", *recording.rate, " Hz to ", *model.rate, " Hz")});
      }
      if (!verdict.doubt.empty())
        print_remarks({concat(file, ' ', verdict.doubt, "; check its sensor, unit and offset")});

      Json shares = Json::object();
      for (std::size_t i = 0; i < model.labels.size(); ++i) shares[model.labels[i]] = verdict.probabilities[i];
      list.push_back({{"file", file},
                      {"label", verdict.label},
                      {"probabilities", shares},
                      {"windows", verdict.windows},
                      {"doubt", verdict.doubt.empty() ? Json() : Json(verdict.doubt)}});
      rows.push_back({file, verdict.label, percent(std::ranges::max(verdict.probabilities)), concat(verdict.windows),
                      verdict.doubt.empty() ? "" : "DOUBTFUL"});
    }
    if (json) return print_json(list);
    std::cout << table(rows, "llr");
  }
};

}  // namespace

void add_predict(Program& program) {
  const auto predict = std::make_shared<Predict>();
  Command command = program.command("predict", "Give a model's verdict on each recording",
                                    "rkhsnet predict model.safetensors pump-3.wav pump-4.wav");
  command.option("MODEL", "", predict->model_path, "A model file")
      .required()
      .option("FILE", "", predict->files, "Recordings: MAT, WAV, FLAC, NPY or text")
      .required();
  predict->signal.add_to(command);
  command.option("--rpm", "N", predict->rpm, "The shaft speed, for a model that uses it")
      .positive()
      .flag("--json", predict->json, "Print the result as JSON")
      .action([predict] { predict->run(); });
}

}  // namespace rkhsnet::cli
