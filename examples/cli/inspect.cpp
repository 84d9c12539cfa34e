#include <iostream>
#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/data/copies.hpp>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/nn/summary.hpp>
#include <rkhsnet/serialize/safetensors.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Inspect {
  std::string path;
  SelectionOptions selection;
  Index threads = Threads::of_machine();
  bool json = false;

  void run() const {
    std::error_code ignored;
    const bool regular = std::filesystem::is_regular_file(path, ignored);
    if (regular && Safetensors::recognises(within(path, [&] { return read_file(path, 16); }))) return model();
    if (std::filesystem::is_directory(path, ignored) || is_manifest_file(path) || selection.reading.has_labels())
      return data();
    recording();
  }

  static Json json_of_layout(const FileLayout& layout) {
    const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    return {{"format", layout.format},
            {"heading", layout.heading},
            {"separator", or_null(layout.separator)},
            {"time_column", or_null(layout.time_column)},
            {"time_unit", or_null(layout.time_unit)},
            {"left_out", layout.left_out}};
  }

  static TextTable table_of_layout(const FileLayout& layout) {
    TextTable rows{{"Format:", layout.format}};
    const auto add_lines = [&](std::string title, const std::vector<std::string>& lines) {
      for (const std::string& line : lines)
        rows.push_back(
            {std::exchange(title, ""),
             line.size() > 100 ? line.substr(0, line.rfind(' ', 96) < 96 ? line.rfind(' ', 96) : 96) + " ..." : line});
    };
    if (layout.format == "text") {
      add_lines("Heading:", layout.heading.empty() ? std::vector<std::string>{"none"} : layout.heading);
      rows.push_back({"Separator:", layout.separator.empty() ? "none" : layout.separator});
    }
    if (layout.format == "text" || !layout.time_column.empty())
      rows.push_back({"Time column:",
                      layout.time_column.empty() ? "none" : concat(layout.time_column, "; unit: ", layout.time_unit)});
    add_lines("Left out:", layout.left_out);
    return rows;
  }

  void recording() const {
    const Recording whole = read_signals(input_path(path), selection.reading);
    const detail::ChannelList chosen =
        within(path, [&] { return matching_channels(whole, selection.reading.channel); });
    Remarks remarks = whole.remarks;
    const std::optional<double> rate =
        within(path, [&] { return settle_rate(whole, chosen, selection.reading.rate, remarks); });
    print_remarks(remarks);
    Json channels = Json::array();
    std::vector<std::vector<std::string>> rows{
        {"number", "channel", "samples", "seconds", "mean", "rms", "peak", "problem"}};
    for (const Channel& channel : chosen) {
      const std::optional<double> own_rate = rate ? rate : channel.rate;
      within(path, [&] { require_samples(channel); });
      const Level level = level_of<double>(channel.samples);
      const double peak = as_array(std::span(channel.samples)).abs().maxCoeff();
      const std::string defect(defect_of(channel.samples));
      channels.push_back({{"name", channel.name},
                          {"number", channel.number},
                          {"samples", channel.samples.size()},
                          {"rate", json_of(own_rate)},
                          {"mean", level.mean},
                          {"rms", level.rms()},
                          {"peak", peak},
                          {"problem", defect.empty() ? Json() : Json(defect)}});
      rows.push_back({concat(channel.number), channel.name, concat(channel.samples.size()),
                      own_rate ? rounded(static_cast<double>(channel.samples.size()) / *own_rate) : "?",
                      rounded(level.mean), rounded(level.rms()), rounded(peak), defect.empty() ? "none" : defect});
    }
    const Channel& first = chosen.front();
    if (json)
      return print_json({{"kind", "recording"},
                         {"rate", json_of(rate)},
                         {"window", first.window > 0 ? Json(first.window) : Json()},
                         {"channels", channels},
                         {"layout", json_of_layout(whole.layout)},
                         {"notes", with_advice(remarks)}});
    TextTable about = table_of_layout(whole.layout);
    if (first.window > 0)
      about.push_back({"Windows:", concat(std::ssize(first.samples) / first.window, " of ", first.window, " samples")});
    const bool several =
        !rate && std::ranges::any_of(chosen, [](const Channel& channel) { return channel.rate.has_value(); });
    about.push_back({"Sample rate:", several ? "not the same for all channels" : rate_text(rate)});
    std::cout << table(about, "l") << '\n' << table(rows, "rlrrrrrl");
  }

  void data() const {
    const std::vector<LabelledRecording> recordings = selection.load(path, {}, threads);
    Remarks remarks = check_recordings(recordings);
    with_copies_marked(recordings, remarks, threads);
    print_remarks(remarks);
    Json classes = Json::array();
    TextTable by_class{{"label", "rows", "groups", "samples", "rate"}};
    for (const Tally& count : tally(recordings, &LabelledRecording::label)) {
      classes.push_back({{"label", count.name},
                         {"rows", count.rows},
                         {"groups", count.groups},
                         {"samples", count.samples},
                         {"rates", count.rates}});
      by_class.push_back({count.name, concat(count.rows), concat(count.groups.size()), concat(count.samples),
                          count.rates.empty() ? "unknown" : join(count.rates) + " Hz"});
    }
    Json groups = Json::array();
    TextTable by_group{{"group", "rows", "samples", "labels"}};
    for (const Tally& count : tally(recordings, &LabelledRecording::group)) {
      groups.push_back(
          {{"group", count.name}, {"rows", count.rows}, {"samples", count.samples}, {"labels", count.labels}});
      by_group.push_back({count.name, concat(count.rows), concat(count.samples), join(count.labels)});
    }
    if (json)
      return print_json({{"kind", "data"}, {"classes", classes}, {"groups", groups}, {"notes", with_advice(remarks)}});
    std::cout << table(by_class, "lr") << '\n'
              << (groups.empty() ? "There are no groups, so no model can be tested on unseen bearings. --group names "
                                   "their column, or in a folder, \"folder\".\n"
                                 : table(by_group, "lrrl"));
  }

  void model() const {
    if (within(path, [&] { return is_baseline(read_file(path)); })) {
      const Baseline<float> baseline = load_baseline(path);
      if (json) return print_json(json_of(baseline));
      std::cout << "The baseline of a healthy machine.\n\n" << table(table_of(baseline), "l");
      return;
    }
    const Classifier<float> model = load_model(path);
    const std::optional<Smoother> smoother = smoother_of(model.network);
    const std::string_view scale = name_of(model.scaling.scale, scale_names);
    const std::uintmax_t bytes = std::filesystem::file_size(path);
    if (json) {
      Json layers = Json::array();
      for (const LayerEntry<float>& entry : model.network.layers()) {
        layers.push_back({{"name", entry.name},
                          {"type", entry.description.type},
                          {"output", {entry.output.channels, entry.output.length}}});
      }
      return print_json({{"kind", "model"},
                         {"model", model.name},
                         {"rate", json_of(model.rate)},
                         {"window", model.window()},
                         {"scale", scale},
                         {"labels", model.labels},
                         {"parameters", count_trainable(model.network.parameters())},
                         {"bytes", bytes},
                         {"rpm", json_of(model.rpm)},
                         {"speeds", model.rpm ? Json(model.usual_speeds()) : Json()},
                         {"orders", json_of(model.orders)},
                         {"views", model.views},
                         {"evidence", evidence_json(model)},
                         {"sensors", model.sensors},
                         {"layers", layers},
                         {"kernel", kernel_json(model.network)},
                         {"denoiser", smoother ? json_of(*smoother, model.rate) : Json()}});
    }
    std::vector<std::vector<std::string>> rows{
        {"Model:", model.name},
        {"Sample rate:", rate_text(model.rate)},
        {"Window:", concat(model.window(), " samples, with ", scale, " scaling")},
        {"Labels:", join(model.labels)},
        {"Size:",
         concat(count_trainable(model.network.parameters()), " trained values, in a file of ", bytes, " bytes")}};
    if (!model.sensors.empty()) rows.push_back({"Channels:", join(model.sensors)});
    if (const std::string kernel = kernel_text(model.network); !kernel.empty()) rows.push_back({"Kernel:", kernel});
    if (smoother) rows.push_back({"Denoiser:", smoother_text(*smoother, model.rate)});
    if (model.rpm) rows.push_back({"Shaft speed:", concat("used; about ", rounded(*model.rpm), " rpm in training")});
    if (model.reads_orders()) {
      const auto& orders = model.orders;
      rows.push_back(
          {"Fault orders:", orders ? concat("used; in training ",
                                            join(std::array{orders->bpfo, orders->bpfi, orders->bsf, orders->ftf}, ","))
                                   : "needed; training had several"});
    }
    if (const auto* vote = model.network.find<Vote>()) {
      std::vector<std::string> weights;
      for (const float weight : model.network.parameters().values(vote->weights()))
        weights.push_back(concat(std::setprecision(2), weight));
      rows.push_back({"Members' weights:", join(weights)});
    }
    std::cout << table(rows, "l") << '\n'
              << table(evidence_table(model), "l") << (model.evidence.empty() ? "" : "\n") << model.network;
  }
};

}  // namespace

void add_inspect(Program& program) {
  const auto inspect = std::make_shared<Inspect>();
  Command command =
      program.command("inspect", "Show what a recording, a data set or a model holds", "rkhsnet inspect 105.mat");
  command.option("FILE", "", inspect->path, "A recording, a manifest, a folder of classes or a model").required();
  inspect->selection.add_to(command);
  command.option("--threads", "N", inspect->threads, "The most recordings to work on at once").at_least(1);
  command.flag("--json", inspect->json, "Print the result as JSON").action([inspect] { inspect->run(); });
}

}  // namespace rkhsnet::cli
