#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/deploy/stream.hpp>
#include <rkhsnet/io/sample_feed.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "findings.hpp"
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
    if (csv && json) throw UsageError("give either --csv or --json");
    const bool piped = std::ranges::count(files, "-") > 0;
    if (piped ? files.size() > 1 : format.has_value())
      throw UsageError("\"-\" reads standard input in place of all files, and only that has a --format");
    const std::optional<FaultOrders> orders = bearing.orders();
    Classifier<float> model = load_model(model_path);
    model.orders = model.orders_for(orders);
    if (model.rpm && !rpm && !model.views.empty())
      print_note(concat("no speed is given, so the model's usual ", rounded(*model.rpm),
                        " rpm is assumed, and no fault line can confirm a verdict; give --rpm"));
    if (piped) return within("standard input", [&] { follow(model); });
    std::vector<Verdict> verdicts;
    verdicts.reserve(files.size());
    for (const std::string& file : files) verdicts.push_back(classify(model, file));
    if (json) return print_json(json_of_verdicts(model, verdicts));
    const TextTable rows = table_of(model, verdicts);
    std::cout << (csv ? csv_table(rows) : table(rows, per_window ? "lrrlrl" : "lrlrl"));
  }

  [[nodiscard]] FindingRows rows_for(const Classifier<float>& model) const { return {csv, !model.views.empty()}; }

  void require_rate(const SampleFeed& feed, const Classifier<float>& model) const {
    if (!feed.rate() || !model.rate || (reading.rate && *feed.rate() < 1000))
      return;  // Times in another unit than seconds.
    require(std::abs(*feed.rate() / *model.rate - 1) < 0.03, "its times give a rate of ", rounded(*feed.rate()),
            " Hz, but a stream must have the model's ", rate_text(model.rate));
  }

  /// Prints each verdict as soon as its window is whole. The JSON is one list, with a line for each.
  void follow(const Classifier<float>& model) const {
    require(!needs_resampling({.rate = reading.rate}, model.rate),
            "a stream is not resampled, so it must have the model's rate of ", rate_text(model.rate));
    const std::optional<double> rate = model.rate ? model.rate : reading.rate;
    std::ios::sync_with_stdio(false);
    std::cin.tie(nullptr);
    SampleFeed feed(std::cin, format.value_or(SampleFormat::text), model.network.input_shape().channels, reading);
    model.require_speed(rpm);  // Before the wait for the first samples, which bring the channels' names.
    std::span<const double> frame = feed.next();
    Stream stream(model, {hop, rpm, feed.names()});
    bool first = true;
    const auto print = [&](const StreamVerdict<float>& verdict) {
      if (first) require_rate(feed, model);
      const WindowFinding finding = verdict.finding(rate);
      if (json) {
        const Json entry{{"file", "stdin"},
                         {"start", finding.start},
                         {"seconds", json_of(finding.seconds)},
                         {"valid", verdict.valid}};
        std::cout << (first ? '[' : ',')
                  << with_finding(entry, model, finding).dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
      } else {
        TextTable rows(first ? 1 : 0, rows_for(model).header(model, true));
        rows.push_back(rows_for(model).row_of("stdin", finding));
        for (std::vector<std::string>& row : rows) {
          if (csv) continue;
          for (std::string& cell : row) cell = printable(cell);
          std::cout << join(row, "\t") << '\n';
        }
        if (csv) std::cout << csv_table(rows);
      }
      first = false;
      require(static_cast<bool>(std::cout.flush()), "cannot write to standard output");
    };
    for (; !frame.empty(); frame = feed.next()) stream.push(frame, print);
    require(!first, "it ended before the model's window of ", model.window(), " samples was whole");
    if (json) std::cout << "]\n";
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
