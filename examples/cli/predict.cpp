#include <iostream>
#include <rkhsnet/core/parallel.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/deploy/stream.hpp>
#include <set>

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
  SelectionOptions selection;
  Index threads = Threads::of_machine();
  std::optional<Index> hop;
  std::optional<SampleFormat> format;
  bool per_window = false;
  bool csv = false;
  bool json = false;

  struct Result {
    std::string file{};
    std::string name{};  ///< With its range or row.
    Index start = 0;
    std::optional<Moment> time{};
    Verdict verdict{};
    std::vector<std::string> notes{};
  };

  void run() const {
    check_live_usage(files, format, csv, json);
    const DataSelection chosen = selection.selection();
    Classifier<float> model = load_model(model_path);
    if (files.front() == "-") {
      note_facts(model, {{.rpm = chosen.rpm, .orders = chosen.orders}});
      model.orders = model.orders_for(chosen.orders);
      return within("standard input", [&] { follow(model); });
    }
    const std::vector<ListedRecording> list = list_data(files, chosen, {});
    note_facts(model, list);
    std::vector<Result> results(list.size());
    std::vector<Workspace<float>> workspaces;
    for (Index i = 0; i < std::min(threads, std::ssize(list)); ++i)
      workspaces.emplace_back(0, threads_for_each(std::ssize(list), threads));
    const Remarks failures =
        for_each_recording(list, threads, [&](std::size_t i, const LabelledRecording& row, Index thread) {
          results[i] = within(row.name(), [&] { return classify(workspaces[to_size(thread)], model, list[i], row); });
        });
    std::erase_if(results, [](const Result& result) { return result.verdict.windows.empty(); });
    std::set<std::string_view> noted;
    for (const Result& result : results) {
      for (const std::string& note : result.notes) {
        if (noted.insert(note).second) print_note(note);
      }
    }
    if (json && !results.empty()) {
      print_json(json_of_results(model, results));
    } else if (!results.empty()) {
      const TextTable rows = table_of(model, results);
      std::cout << (csv ? csv_table(rows) : table(rows, per_window ? "lrrlrl" : "lrlrl"));
    }
    const auto about_channels = [](const Remark& failure) {
      return failure.text.find("choose with --channel") != std::string::npos;
    };
    if (chosen.reading.channel.empty() && !model.sensors.empty() && std::ranges::any_of(failures, about_channels))
      print_note(concat("the model was trained with --channel ", shell_word(join(model.sensors, ","))));
    require_no_failures(failures, list.size(), "classified");
  }

  static void note_facts(const Classifier<float>& model, const std::vector<ListedRecording>& list) {
    const auto with_orders =
        std::ranges::count_if(list, [](const ListedRecording& listed) { return listed.orders.has_value(); });
    if (model.orders && with_orders < std::ssize(list))
      print_note("no geometry is given, so the bearing is taken to be of the type in training");
    if (with_orders > 0 && !model.reads_orders())
      print_note("the model was trained without a geometry, so it suits only the type of bearing in training");
    if (model.rpm && !model.views.empty() &&
        std::ranges::any_of(list, [](const ListedRecording& listed) { return !listed.rpm; }))
      print_note(concat("no speed is given, so the model's usual ", rounded(*model.rpm),
                        " rpm is assumed, and no fault line can confirm a verdict; give --rpm"));
  }

  [[nodiscard]] FindingRows rows_for(const Classifier<float>& model) const { return {csv, !model.views.empty()}; }

  /// Prints each verdict as soon as its window is whole.
  void follow(const Classifier<float>& model) const {
    LiveInput input(format, model.network.input_shape().channels, selection.reading, model.rate);
    LiveOutput output(csv, json, rows_for(model).header(model, true));
    model.require_speed(selection.rpm);  // Before the wait for the first samples, which bring the channels' names.
    std::span<const double> frame = input.next();
    Stream stream(model, {hop, selection.rpm, input.names()});
    const auto print = [&](const StreamVerdict<float>& verdict) {
      input.require_rate();
      const WindowFinding finding = verdict.finding(input.rate());
      const Json entry{
          {"file", "stdin"}, {"start", finding.start}, {"seconds", json_of(finding.seconds)}, {"valid", verdict.valid}};
      output.print(json ? with_finding(entry, model, finding) : Json(), rows_for(model).row_of("stdin", finding));
    };
    for (; !frame.empty(); frame = input.next(4096)) stream.push(frame, print);
    require(!output.empty(), "it ended before the model's window of ", model.window(), " samples was whole");
    output.finish();
  }

  [[nodiscard]] Result classify(Workspace<float>& workspace, const Classifier<float>& model,
                                const ListedRecording& listed, const LabelledRecording& row) const {
    const Recording& recording = *row.recording;
    const auto copy = [](std::span<const double> samples) { return std::vector(samples.begin(), samples.end()); };
    const auto range =
        row.length() == recording.length() ? row.recording : row.transformed(copy, recording.rate).recording;
    Result result{row.source, row.name(), row.start, listed.time_of(recording),
                  model.classify(workspace, *range, row.rpm, hop, row.orders)};
    const Verdict& verdict = result.verdict;
    std::string name = row.source;
    const auto note = [&](const auto&... text) { result.notes.push_back(concat(name, text...)); };
    for (const std::string& remark : with_advice(recording.remarks)) note(": ", remark);
    if (model.rate && !recording.rate)
      note(" gives no sample rate, so the model's ", *model.rate, " Hz is assumed; give --rate if that is wrong");
    if (!model.rate && recording.rate)
      note(" is at ", rate_text(recording.rate),
           ", which is taken to be the rate of the training data; that gave none");
    if (needs_resampling(recording, model.rate))
      note(" was resampled from ", rate_text(recording.rate), " to ", rate_text(model.rate));
    name = row.name();
    if (verdict.cause != Doubt::none)
      note(' ', rkhsnet::text_of(verdict.cause, verdict.details), advice_for(verdict.cause));
    if (!verdict.note.empty()) note(' ', verdict.note);
    if (const auto strange = std::ranges::count(verdict.windows, true, &Finding::unfamiliar); strange > 0)
      note(": ", strange, " of its ", verdict.windows.size(), " windows are unlike anything in training");
    return result;
  }

  [[nodiscard]] Json json_of_results(const Classifier<float>& model, const std::vector<Result>& results) const {
    Json list = Json::array();
    for (const auto& [file, name, start, time, verdict, notes] : results) {
      list.push_back(
          with_finding({{"file", file}, {"start", start}, {"windows", verdict.windows.size()}}, model, verdict));
      list.back().update(json_of(time));
      list.back()["unfamiliar_windows"] = std::ranges::count(verdict.windows, true, &Finding::unfamiliar);
      list.back()["marked_share"] = verdict.marked_share();
      Json& changed = list.back()["change"];
      if (const std::optional<Change>& change = verdict.change) {
        changed = {{"label", change->label.empty() ? Json() : Json(change->label)},
                   {"start", change->start},
                   {"stop", change->stop},
                   {"seconds", change->seconds ? Json(*change->seconds) : Json()}};
      }
      if (!per_window) continue;
      for (const WindowFinding& window : verdict.windows)
        list.back()["per_window"].push_back(
            with_finding({{"start", window.start}, {"seconds", json_of(window.seconds)}}, model, window));
    }
    return list;
  }

  [[nodiscard]] TextTable table_of(const Classifier<float>& model, const std::vector<Result>& results) const {
    TextTable rows{rows_for(model).header(model, per_window)};
    for (const auto& [file, name, start, time, verdict, notes] : results) {
      if (per_window) {
        for (const WindowFinding& window : verdict.windows) rows.push_back(rows_for(model).row_of(name, window, time));
        continue;
      }
      rows.push_back(rows_for(model).row_with({csv ? file : name, concat(verdict.windows.size())}, verdict, time));
      if (csv) rows.back().insert(rows.back().end(), {concat(start), concat(verdict.marked_share())});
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
      .option("FILE", "", predict->files,
              "Recordings, or folders or manifests of them. Or \"-\", to follow standard input")
      .required();
  predict->selection.add_unlabelled_to(command);
  command.option("--hop", "N", predict->hop, "Samples between windows, at the model's rate [a window]")
      .at_least(1)
      .option("--threads", "N", predict->threads, "The most threads to use; results do not depend on it")
      .at_least(1)
      .choice("--format", sample_format_names, predict->format, "Of the samples on standard input [text]")
      .flag("--per-window", predict->per_window, "A verdict for each window, with its time")
      .flag("--csv", predict->csv, "Print the result as CSV")
      .flag("--json", predict->json, "Print the result as JSON")
      .action([predict] { predict->run(); });
}

}  // namespace rkhsnet::cli
