#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/deploy/stream.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "findings.hpp"
#include "live.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

std::string_view advice_for(Doubt doubt) {
  if (doubt == Doubt::louder) return "; inspect it, unless the unit or the gain has changed";
  if (doubt == Doubt::undecided) return "; check --rpm, or train on more recordings like it";
  if (doubt == Doubt::unusual_speed) return "; check that --rpm is in turns a minute";
  return doubt == Doubt::changes ? "; --per-window shows it" : "; check its sensor, unit and offset";
}

struct Predict {
  std::string model_path;
  std::vector<std::string> files;
  ReadOptions reading;
  std::optional<double> rpm;
  BearingOptions bearing;
  std::optional<Index> hop;
  std::optional<SampleFormat> format;
  bool per_window = false;
  bool csv = false;
  bool json = false;

  void run() const {
    check_live_usage(files, format, csv, json);
    const std::optional<FaultOrders> orders = bearing.orders();
    Classifier<float> model = load_model(model_path);
    if (model.orders && !orders)
      print_note("no geometry is given, so the bearing is taken to be of the type in training");
    if (orders && !model.reads_orders())
      print_note("the model was trained without a geometry, so it suits only the type of bearing in training");
    model.orders = model.orders_for(orders);
    if (model.rpm && !rpm && !model.views.empty())
      print_note(concat("no speed is given, so the model's usual ", rounded(*model.rpm),
                        " rpm is assumed, and no fault line can confirm a verdict; give --rpm"));
    if (files.front() == "-") return within("standard input", [&] { follow(model); });
    std::vector<Verdict> verdicts;
    verdicts.reserve(files.size());
    for (const std::string& file : files) verdicts.push_back(classify(model, file));
    if (json) return print_json(json_of_verdicts(model, verdicts));
    const TextTable rows = table_of(model, verdicts);
    std::cout << (csv ? csv_table(rows) : table(rows, per_window ? "lrrlrl" : "lrlrl"));
  }

  [[nodiscard]] FindingRows rows_for(const Classifier<float>& model) const { return {csv, !model.views.empty()}; }

  /// Prints each verdict as soon as its window is whole.
  void follow(const Classifier<float>& model) const {
    LiveInput input(format, model.network.input_shape().channels, reading, model.rate);
    LiveOutput output(csv, json, rows_for(model).header(model, true));
    model.require_speed(rpm);  // Before the wait for the first samples, which bring the channels' names.
    std::span<const double> frame = input.next();
    Stream stream(model, {hop, rpm, input.names()});
    const auto print = [&](const StreamVerdict<float>& verdict) {
      input.require_rate();
      const WindowFinding finding = verdict.finding(input.rate());
      const Json entry{
          {"file", "stdin"}, {"start", finding.start}, {"seconds", json_of(finding.seconds)}, {"valid", verdict.valid}};
      output.print(json ? with_finding(entry, model, finding) : Json(), rows_for(model).row_of("stdin", finding));
    };
    for (; !frame.empty(); frame = input.next()) stream.push(frame, print);
    require(!output.empty(), "it ended before the model's window of ", model.window(), " samples was whole");
    output.finish();
  }

  [[nodiscard]] Verdict classify(const Classifier<float>& model, const std::string& file) const {
    const auto note = [&](const auto&... text) { print_note(concat(file, text...)); };
    const Recording whole = read_signals(file, reading);
    if (whole.channels.size() > 1 && reading.channel.empty() && !model.sensors.empty())
      print_note(concat("the model was trained with --channel ", shell_word(join(model.sensors, ","))));
    const Recording recording = within(file, [&] { return choose_channels(whole, reading.channel, reading.rate); });
    for (const std::string& remark : with_advice(recording.remarks)) note(": ", remark);
    Verdict verdict = within(file, [&] { return model.classify(recording, rpm, hop); });
    if (model.rate && !recording.rate)
      note(" gives no sample rate, so the model's ", *model.rate, " Hz is assumed; give --rate if that is wrong");
    if (!model.rate && recording.rate)
      note(" is at ", rate_text(recording.rate),
           ", which is taken to be the rate of the training data; that gave none");
    if (needs_resampling(recording, model.rate))
      note(" was resampled from ", rate_text(recording.rate), " to ", rate_text(model.rate));
    if (verdict.cause != Doubt::none)
      note(' ', rkhsnet::text_of(verdict.cause, verdict.details), advice_for(verdict.cause));
    if (!verdict.note.empty()) note(' ', verdict.note);
    if (const auto strange = std::ranges::count(verdict.windows, true, &Finding::unfamiliar); strange > 0)
      note(": ", strange, " of its ", verdict.windows.size(), " windows are unlike anything in training");
    return verdict;
  }

  [[nodiscard]] Json json_of_verdicts(const Classifier<float>& model, const std::vector<Verdict>& verdicts) const {
    Json list = Json::array();
    for (std::size_t i = 0; i < files.size(); ++i) {
      list.push_back(with_finding({{"file", files[i]}, {"windows", verdicts[i].windows.size()}}, model, verdicts[i]));
      list.back()["unfamiliar_windows"] = std::ranges::count(verdicts[i].windows, true, &Finding::unfamiliar);
      Json& changed = list.back()["change"];
      if (const std::optional<Change>& change = verdicts[i].change) {
        changed = {{"label", change->label.empty() ? Json() : Json(change->label)},
                   {"start", change->start},
                   {"stop", change->stop},
                   {"seconds", change->seconds ? Json(*change->seconds) : Json()}};
      }
      if (!per_window) continue;
      for (const WindowFinding& window : verdicts[i].windows)
        list.back()["per_window"].push_back(
            with_finding({{"start", window.start}, {"seconds", json_of(window.seconds)}}, model, window));
    }
    return list;
  }

  [[nodiscard]] TextTable table_of(const Classifier<float>& model, const std::vector<Verdict>& verdicts) const {
    TextTable rows{rows_for(model).header(model, per_window)};
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!per_window) {
        rows.push_back(rows_for(model).row_with({files[i], concat(verdicts[i].windows.size())}, verdicts[i]));
        continue;
      }
      for (const WindowFinding& window : verdicts[i].windows) rows.push_back(rows_for(model).row_of(files[i], window));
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
      .option("FILE", "", predict->files, "Recordings: MAT, WAV, FLAC, NPY or text. Or \"-\", to follow standard input")
      .required();
  add_read_options(command, predict->reading);
  command.option("--rpm", "N", predict->rpm, "The shaft speed, for a model that uses it").positive();
  predict->bearing.add_to(command);
  command.option("--hop", "N", predict->hop, "Samples between windows, at the model's rate [a window]")
      .at_least(1)
      .choice("--format", sample_format_names, predict->format, "Of the samples on standard input [text]")
      .flag("--per-window", predict->per_window, "A verdict for each window, with its time")
      .flag("--csv", predict->csv, "Print the result as CSV")
      .flag("--json", predict->json, "Print the result as JSON")
      .action([predict] { predict->run(); });
}

}  // namespace rkhsnet::cli
