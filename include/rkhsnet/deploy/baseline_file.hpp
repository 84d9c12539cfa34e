#pragma once

// A baseline's file: its network's, with the rest as metadata. And a monitor's log, as JSON. Needs nlohmann/json. See
// docs/model-format.md.

#include <filesystem>
#include <string>

#include "rkhsnet/deploy/model_json.hpp"
#include "rkhsnet/deploy/model_layers.hpp"
#include "rkhsnet/diagnosis/condition/health_log.hpp"

namespace rkhsnet {

template <Real T>
std::string baseline_to_bytes(const Baseline<T>& baseline) {
  baseline.validate();
  nlohmann::json json{{"gains", baseline.gains},           {"sensors", detail::lenient_json(baseline.sensors)},
                      {"snapshot", baseline.snapshot},     {"speeds", baseline.speeds},
                      {"medians", baseline.medians},       {"lowest", baseline.lowest},
                      {"tolerances", baseline.tolerances}, {"alarm", baseline.alarm},
                      {"white", baseline.white},           {"fault_scores", baseline.fault_scores}};
  if (baseline.rate) json["rate"] = *baseline.rate;
  if (baseline.rpm) json["rpm"] = *baseline.rpm;
  if (baseline.orders) json["orders"] = *baseline.orders;
  NetworkMetadata metadata{{{"baseline", json}}};
  metadata.tensors["baseline.limits"] = Safetensors::Entry::of<double>(
      {std::ssize(baseline.speeds), static_cast<Index>(baseline.level_count())}, baseline.limits);
  return network_to_bytes(baseline.network, {}, std::move(metadata));
}

/// Whether a model file's bytes are those of a baseline. It checks nothing else.
inline bool is_baseline(std::string_view bytes) {
  return Safetensors::from_bytes(bytes).tensors.contains("baseline.limits");
}

template <Real T = float>
Baseline<T> baseline_from_bytes(std::string_view bytes) {
  NetworkFile<T> file = parse_network_file(bytes, model_layers<T>());
  require(file.metadata.values.contains("baseline"),
          "it is not a baseline of a healthy machine, but another kind of model");
  return Safetensors::reading_json([&] {
    const nlohmann::json& json = file.metadata.values.at("baseline");
    Baseline<T> baseline{.network = std::move(file.network),
                         .snapshot = Safetensors::whole<Index>(json.at("snapshot"))};
    json.at("gains").get_to(baseline.gains);
    json.at("sensors").get_to(baseline.sensors);
    json.at("speeds").get_to(baseline.speeds);
    json.at("medians").get_to(baseline.medians);
    json.at("lowest").get_to(baseline.lowest);
    json.at("tolerances").get_to(baseline.tolerances);
    json.at("alarm").get_to(baseline.alarm);
    json.at("white").get_to(baseline.white);
    json.at("fault_scores").get_to(baseline.fault_scores);
    if (json.contains("rate")) baseline.rate = json.at("rate").get<double>();
    if (json.contains("rpm")) baseline.rpm = json.at("rpm").get<double>();
    if (json.contains("orders")) baseline.orders = json.at("orders").get<FaultOrders>();
    baseline.limits = take_tensor<double>(file.metadata.tensors, "baseline.limits",
                                          {std::ssize(baseline.speeds), static_cast<Index>(baseline.level_count())});
    baseline.validate();
    return baseline;
  });
}

/// Writes atomically: whatever goes wrong, a file that was there stays whole.
template <Real T>
void save_baseline(const Baseline<T>& baseline, const std::filesystem::path& path) {
  write_file(path, baseline_to_bytes(baseline));
}

template <Real T = float>
Baseline<T> load_baseline(const std::filesystem::path& path) {
  return within(path.string(), [&] { return baseline_from_bytes<T>(read_file(path)); });
}

namespace detail {

template <Real T>
std::uint64_t checksum_of(const Baseline<T>& baseline) {
  return Checksum().add(baseline.limits).add(baseline.tolerances).value();
}

}  // namespace detail

template <Real T>
std::string log_to_text(const HealthLog& log, const Baseline<T>& baseline) {
  nlohmann::json entries = nlohmann::json::array();
  for (const HealthEntry& entry : log.entries) {
    entries.push_back({{"name", entry.name},
                       {"checksum", entry.checksum},
                       {"index", entry.index},
                       {"state", name_of(entry.state, health_state_names)},
                       {"sensor", entry.sensor},
                       {"changes", entry.changes}});
    if (entry.time) entries.back().update({{"seconds", entry.time->seconds}, {"dated", entry.time->dated}});
  }
  const nlohmann::json json{{"rkhsnet_log", 1},
                            {"baseline", detail::checksum_of(baseline)},
                            {"state", name_of(log.tracker.state, health_state_names)},
                            {"above", log.tracker.above},
                            {"below", log.tracker.below},
                            {"recent", log.tracker.recent},
                            {"levels", log.levels},
                            {"limits", log.limits},
                            {"entries", entries}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

/// Throws unless it was written with this baseline.
template <Real T>
HealthLog log_from_text(std::string_view text, const Baseline<T>& baseline) try {
  const nlohmann::json json = nlohmann::json::parse(text);
  require(json.at("rkhsnet_log") == 1, "it is the log of a newer rkhsnet");
  require(json.at("baseline") == detail::checksum_of(baseline), "it is the log of another baseline; start a new one");
  const auto state_in = [](const nlohmann::json& owner) {
    const auto place =
        std::ranges::find(health_state_names, owner.at("state").get<std::string>()) - health_state_names.begin();
    require(place < std::ssize(health_state_names), "it has an unknown state");
    return static_cast<HealthState>(place);
  };
  HealthLog log{{state_in(json), json.at("above"), json.at("below"), json.at("recent")},
                {},
                json.at("levels"),
                json.at("limits")};
  require(log.levels.size() == log.limits.size() && (log.levels.empty() || log.levels.size() == baseline.level_count()),
          "its levels do not fit the baseline");
  for (const nlohmann::json& entry : json.at("entries")) {
    log.entries.push_back({entry.at("name"),
                           entry.at("checksum"),
                           {},
                           entry.at("index"),
                           state_in(entry),
                           entry.at("sensor"),
                           entry.at("changes")});
    if (entry.contains("seconds"))
      log.entries.back().time = {std::clamp(entry.at("seconds").get<double>(), 0.0, 1e13), entry.at("dated")};
  }
  return log;
} catch (const nlohmann::json::exception&) {
  fail("it is not a monitor's log, or it is damaged");
}

}  // namespace rkhsnet
