#include <iostream>
#include <rkhsnet/io/channel_choice.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Predict {
  std::string model_path;
  std::vector<std::string> files;
  ReadOptions reading;
  std::optional<double> rpm;
  std::optional<Index> hop;
  bool per_window = false;
  bool csv = false;
  bool json = false;

  void run() const {
    if (csv && json) throw UsageError("give either --csv or --json");
    const Classifier<float> model = read_model(model_path);
    std::vector<Verdict> verdicts;
    verdicts.reserve(files.size());
    for (const std::string& file : files) verdicts.push_back(classify(model, file));
    if (json) return print_json(json_of_verdicts(model, verdicts));
    const TextTable rows = table_of(model, verdicts);
    std::cout << (csv ? csv_table(rows) : table(rows, per_window ? "lrrlrl" : "lrlrl"));
  }

  [[nodiscard]] Verdict classify(const Classifier<float>& model, const std::string& file) const {
    const auto note = [&](const auto&... text) { print_remarks({concat(file, text...)}); };
    const Recording whole = read_signals(file, reading);
    if (whole.channels.size() > 1 && reading.channel.empty() && !model.sensors.empty())
      print_remarks({concat("the model was trained with --channel ", shell_word(join(model.sensors, ",")))});
    const Recording recording = within(file, [&] { return choose_channels(whole, reading.channel, reading.rate); });
    for (const std::string& remark : recording.remarks) note(": ", remark);
    Verdict verdict = within(file, [&] { return model.classify(recording, rpm, hop); });
    if (model.rate && !recording.rate)
      note(" gives no sample rate, so the model's ", *model.rate, " Hz is assumed; give --rate if that is wrong");
    if (needs_resampling(recording, model.rate))
      note(" was resampled from ", rate_text(recording.rate), " to ", rate_text(model.rate));
    if (!verdict.doubt.empty()) note(' ', verdict.doubt, "; check its sensor, unit and offset");
    return verdict;
  }

  [[nodiscard]] Json json_of_verdicts(const Classifier<float>& model, const std::vector<Verdict>& verdicts) const {
    const auto with = [&](Json entry, const Finding& finding) {
      entry["label"] = finding.label;
      for (std::size_t i = 0; i < model.labels.size(); ++i)
        entry["probabilities"][model.labels[i]] = finding.probabilities[i];
      entry["doubt"] = finding.doubt.empty() ? Json() : Json(finding.doubt);
      return entry;
    };
    Json list = Json::array();
    for (std::size_t i = 0; i < files.size(); ++i) {
      list.push_back(with({{"file", files[i]}, {"windows", verdicts[i].windows.size()}}, verdicts[i]));
      if (!per_window) continue;
      for (const WindowFinding& window : verdicts[i].windows)
        list.back()["per_window"].push_back(
            with({{"start", window.start}, {"seconds", json_of(window.seconds)}}, window));
    }
    return list;
  }

  /// CSV has more digits than a terminal does, and every class's probability.
  [[nodiscard]] TextTable table_of(const Classifier<float>& model, const std::vector<Verdict>& verdicts) const {
    using Row = std::vector<std::string>;
    TextTable rows{per_window ? Row{"file", "start", "seconds"} : Row{"file", "windows"}};
    rows[0].insert(rows[0].end(), {"label", "probability", csv ? "doubt" : ""});
    for (std::size_t i = 0; csv && i < model.labels.size(); ++i) rows[0].push_back(concat("p(", model.labels[i], ')'));
    const auto add = [&](Row row, const Finding& finding) {
      const double best = std::ranges::max(finding.probabilities);
      row.insert(row.end(), {finding.label, csv ? concat(best) : percent(best),
                             csv || finding.doubt.empty() ? finding.doubt : "DOUBTFUL"});
      for (std::size_t i = 0; csv && i < model.labels.size(); ++i) row.push_back(concat(finding.probabilities[i]));
      rows.push_back(std::move(row));
    };
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!per_window) {
        add({files[i], concat(verdicts[i].windows.size())}, verdicts[i]);
        continue;
      }
      for (const WindowFinding& window : verdicts[i].windows) {
        add({files[i], concat(window.start),
             window.seconds ? concat(std::fixed, std::setprecision(csv ? 6 : 3), *window.seconds) : ""},
            window);
      }
    }
    return rows;
  }
};

}  // namespace

void add_predict(Program& program) {
  const auto predict = std::make_shared<Predict>();
  Command command = program.command("predict", "Give a model's verdict on each recording, or on each of its windows",
                                    "rkhsnet predict model.safetensors pump-3.wav pump-4.wav --per-window --csv");
  command.option("MODEL", "", predict->model_path, "A model file")
      .required()
      .option("FILE", "", predict->files, "Recordings: MAT, WAV, FLAC, NPY or text")
      .required();
  add_read_options(command, predict->reading);
  command.option("--rpm", "N", predict->rpm, "The shaft speed, for a model that uses it")
      .positive()
      .option("--hop", "N", predict->hop, "Samples between windows, at the model's rate [a window]")
      .at_least(1)
      .flag("--per-window", predict->per_window, "A verdict for each window, with its time")
      .flag("--csv", predict->csv, "Print the result as CSV")
      .flag("--json", predict->json, "Print the result as JSON")
      .action([predict] { predict->run(); });
}

}  // namespace rkhsnet::cli
