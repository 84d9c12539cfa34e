#include <iostream>
#include <rkhsnet/deploy/safetensors.hpp>
#include <rkhsnet/io/channel_choice.hpp>
#include <rkhsnet/nn/summary.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

std::string rate_text(std::optional<double> rate) { return rate ? concat(*rate, " Hz") : "unknown"; }

struct Inspect {
  std::string path;
  SignalOptions signal;
  bool json = false;

  void run() const {
    const std::string start =
        std::filesystem::is_directory(path) ? "" : within(path, [&] { return read_file(path, 1 << 14); });
    if (Safetensors::recognises(start)) return model();
    if (std::filesystem::is_directory(path) || is_manifest(start)) return data();
    recording();
  }

  void recording() const {
    const Recording whole = read_signals(path);
    const std::optional<double> rate = within(path, [&] { return settle_rate(whole, signal.rate); });
    print_remarks(whole.remarks);
    Json channels = Json::array();
    std::vector<std::vector<std::string>> rows{{"number", "channel", "samples", "seconds", "mean", "rms", ""}};
    for (const Channel& channel : within(path, [&] { return matching_channels(whole, signal.channel); })) {
      within(path, [&] { require_finite(channel); });
      const Level level = level_of<double>(channel.samples);
      const std::string defect(defect_of(channel.samples));
      channels.push_back({{"name", channel.name},
                          {"number", channel.number},
                          {"samples", channel.samples.size()},
                          {"mean", level.mean},
                          {"rms", level.rms()},
                          {"problem", defect.empty() ? Json() : Json(defect)}});
      rows.push_back({concat(channel.number), channel.name, concat(channel.samples.size()),
                      rate ? rounded(static_cast<double>(channel.samples.size()) / *rate) : "?", rounded(level.mean),
                      rounded(level.rms()), defect});
    }
    if (json) return print_json({{"kind", "recording"}, {"rate", json_of(rate)}, {"channels", channels}});
    std::cout << "Sample rate: " << rate_text(rate) << "\n\n" << table(rows, "rlrrrrl");
  }

  void data() const {
    const std::vector<LabelledRecording> recordings = DataOptions{.path = path, .signal = signal}.load();
    print_remarks(check_recordings(recordings));
    Json classes = Json::array();
    std::vector<std::vector<std::string>> rows{{"label", "rows", "groups", "samples", "rate"}};
    for (const ClassCount& count : count_classes(recordings)) {
      classes.push_back({{"label", count.label},
                         {"rows", count.rows},
                         {"groups", count.groups},
                         {"samples", count.samples},
                         {"rates", count.rates}});
      rows.push_back({count.label, concat(count.rows), concat(count.groups.size()), concat(count.samples),
                      count.rates.empty() ? "unknown" : join(count.rates) + " Hz"});
    }
    if (json) return print_json({{"kind", "data"}, {"classes", classes}});
    std::cout << table(rows, "lr");
  }

  void model() const {
    const Classifier<float> model = read_model(path);
    const std::optional<Smoother> smoother = smoother_of(model.network);
    const std::string_view scale = scale_names.at(static_cast<std::size_t>(model.scaling.scale));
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
                         {"layers", layers},
                         {"kernel", kernel_json(model.network)},
                         {"denoiser", smoother ? json_of(*smoother, model.rate) : Json()}});
    }
    std::vector<std::vector<std::string>> rows{
        {"Model:", model.name},
        {"Sample rate:", rate_text(model.rate)},
        {"Window:", concat(model.window(), " samples, with ", scale, " scaling")},
        {"Labels:", join(model.labels)}};
    if (const std::string kernel = kernel_text(model.network); !kernel.empty()) rows.push_back({"Kernel:", kernel});
    if (smoother) rows.push_back({"Denoiser:", text_of(*smoother, model.rate)});
    std::cout << table(rows, "l") << '\n' << model.network;
  }
};

}  // namespace

void add_inspect(Program& program) {
  const auto inspect = std::make_shared<Inspect>();
  Command command =
      program.command("inspect", "Show what a recording, a data set or a model holds", "rkhsnet inspect 105.mat");
  command.option("FILE", "", inspect->path, "A recording, a manifest, a folder of classes or a model").required();
  inspect->signal.add_to(command);
  command.flag("--json", inspect->json, "Print the result as JSON").action([inspect] { inspect->run(); });
}

}  // namespace rkhsnet::cli
