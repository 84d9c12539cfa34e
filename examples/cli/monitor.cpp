#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/report/health_report.hpp>
#include <set>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "live.hpp"
#include "report_option.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

Json json_of_rise(const Baseline<float>& baseline, const Rise& rise) {
  Json json{{"what", name_of(rise.kind, Rise::kind_names)},
            {"text", rise_text(baseline, rise)},
            {"channel", rise.channel + 1}};
  if (const auto& lines = rise.lines) {
    json.update(
        {{"fault", name_of(lines->part.value_or(BearingPart::outer), bearing_part_names)}, {"hz", lines->hertz}});
  } else {
    json["db"] = rise.decibels;
  }
  if (rise.kind == Rise::Kind::band) json.update(json_of(std::vector{rise.band}, baseline.rate).front());
  return json;
}

/// Keeps a second job off a log for as long as the program runs. The log itself is replaced as it is saved, so the lock
/// is on a hidden file beside it.
void lock_log(const std::filesystem::path& log) {
  const std::filesystem::path lock = log.parent_path() / concat('.', log.filename().string(), ".lock");
  const int file = creat(lock.c_str(), 0666);
  require(file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK, log.string(),
          " is in use by another job; run this one again when that has ended");
}

volatile std::sig_atomic_t interrupted = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// A live stream ends by a signal. That then acts as the end of the input, so that the log and the report are written.
void end_input_on_signal() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    static_cast<void>(std::signal(number, [](int /*number*/) {
      interrupted = 1;
      dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    }));
  }
}

struct MonitorArguments {
  std::string model_path;
  std::vector<std::string> paths;
  std::string log_path;
  SelectionOptions selection;
  std::optional<SampleFormat> format;
  ReportOption report;
  Index threads = 1;
  bool csv = false;
  bool json = false;
};

/// One run of the command.
class Watch {
 public:
  explicit Watch(const MonitorArguments& given)
      : given_(&given),
        selection_(given.selection.selection()),
        baseline_(load_baseline(given.model_path)),
        log_(earlier_log()),
        monitor_(baseline_, {piped() ? selection_.rpm : std::nullopt, log_.tracker}) {}

  /// Returns the exit code.
  int run() {
    check_output(given_->report.path(), std::array<std::filesystem::path, 2>{given_->model_path, given_->log_path});
    if (piped()) {
      within("standard input", [&] { follow(); });
    } else {
      read_files();
    }
    print_remarks(remarks_);
    for (const Remark& failure : failures_) remarks_.push_back({"Not read: " + failure.text});
    if (!log_.entries.empty())
      given_->report.write(1,
                           [&](const ReportOptions& about) { return health_report(baseline_, log_, remarks_, about); });
    for (const Remark& failure : failures_) std::cerr << "rkhsnet: " << printable(failure.text, "\n") << '\n';
    return !log_.entries.empty() && log_.entries.back().state == HealthState::alarm ? 3 : failures_.empty() ? 0 : 1;
  }

 private:
  [[nodiscard]] bool piped() const { return given_->paths.front() == "-"; }

  [[nodiscard]] HealthLog earlier_log() const {
    const std::filesystem::path path = given_->log_path;
    check_output(path, std::array<std::filesystem::path, 1>{given_->model_path});
    if (!path.empty()) lock_log(path);
    if (path.empty() || !std::filesystem::exists(path) || std::filesystem::is_empty(path)) return {};
    return within(given_->log_path, [&] { return log_from_text(read_file(path), baseline_); });
  }

  void save_log() {
    log_.tracker = monitor_.tracker();
    if (!given_->log_path.empty()) write_file(given_->log_path, log_to_text(log_, baseline_));
  }

  /// Adds it to the log, and returns it as JSON.
  Json record(HealthEntry entry, Json json, const Health& health, const std::vector<Rise>& rises) {
    entry.sensor = sensor_text(baseline_, health);
    json.update(json_of(entry.time));
    json.update({{"state", name_of(health.state, health_state_names)},
                 {"index", health.index},
                 {"sensor", entry.sensor.empty() ? Json() : Json(entry.sensor)},
                 {"changes", Json::array()}});
    for (const Rise& rise : rises) {
      entry.changes.push_back(rise_text(baseline_, rise));
      json["changes"].push_back(json_of_rise(baseline_, rise));
    }
    log_.add(std::move(entry), health);
    return json;
  }

  [[nodiscard]] std::vector<std::string> heading() const {
    if (given_->csv) return {"file", "time", "hours", "state", "index", "sensor", "changes", "start", "rms"};
    return {"file", "time", "state", "index", "what changed"};
  }

  /// `json` is what `record` gave for it.
  [[nodiscard]] std::vector<std::string> last_row(const Json& json) const {
    const HealthEntry& entry = log_.entries.back();
    const std::string state(name_of(entry.state, health_state_names));
    if (!given_->csv)
      return {entry.name, entry.time ? entry.time->text() : "", state,
              concat(std::fixed, std::setprecision(2), entry.index), findings_text(entry)};
    return {entry.name,
            date_cell(entry.time),
            hours_cell(entry.time),
            state,
            concat(entry.index),
            entry.sensor,
            join(entry.changes, "; "),
            json["start"].dump(),
            concat(json["rms"].get<double>())};
  }

  void remark_once(const Remark& remark) {
    if (remarked_.insert(remark.text).second) remarks_.push_back(remark);
  }

  void check_conditions(const std::vector<std::string>& sensors, std::optional<double> rpm) {
    if (other_sensors(sensors, baseline_.sensors))
      remark_once({concat("a recording is from ", join(sensors, ","), ", but the baseline from ",
                          join(baseline_.sensors, ","))});
    if (!baseline_.rpm) return;
    if (!rpm)
      remark_once({concat("without a speed, the limits are those of the loudest one, so a fault shows later at the "
                          "others, and the 1x amplitude is taken at ",
                          rounded(*baseline_.rpm), " rpm"),
                   Remedy::row_rpm});
    if (rpm > 1.1 * baseline_.speeds.back())
      remark_once({"some recordings are faster than any in the baseline, and may be louder for that alone"});
    if (rpm && *rpm < 0.9 * baseline_.speeds.front())
      remark_once({"some recordings are slower than any in the baseline, so a fault shows later in them"});
  }

  void read_files() {
    std::vector<ListedRecording> list = list_data(given_->paths, selection_, given_->report.path());
    std::erase_if(list, [&](const ListedRecording& listed) {
      std::error_code absent;
      return std::filesystem::equivalent(listed.path, given_->log_path, absent);
    });
    for (ListedRecording& listed : list) {
      if (listed.reading.channel.empty() && baseline_.channels() > 1)
        listed.reading.channel = join(baseline_.sensors, ",");
    }
    note_groups(list, remarks_);
    std::set<std::uint64_t> seen;
    double latest = 0;
    const auto note_time = [&](const HealthEntry& entry) {
      const Moment time = entry.time.value_or(Moment());
      const bool late = time.dated && time.seconds < latest;
      latest = std::max(latest, time.dated ? time.seconds : 0);
      return late;
    };
    for (const HealthEntry& entry : log_.entries) {
      seen.insert(entry.checksum);
      note_time(entry);
    }
    std::uint64_t previous = 0;
    Json all = Json::array();
    TextTable rows{heading()};
    failures_ = for_each_recording(list, 1, [&](std::size_t i, const LabelledRecording& whole, Index /*thread*/) {
      const ListedRecording& listed = list[i];
      const LabelledRecording row = whole.longest_stretch();
      for (const auto& [text, remedy] : row.recording->remarks) remark_once({concat(row.source, ": ", text), remedy});
      const auto signals = row.recording->views(row.start, row.length());
      Checksum checksum;
      for (const std::span<const double> signal : signals) checksum.add(std::array{quick_hash(signal)});
      if (std::exchange(previous, checksum.value()) == checksum.value())
        remark_once({"some recordings have the very samples of the one before; the logger may be frozen"});
      checksum.add(listed.path.filename().string());
      if (seen.contains(checksum.value())) {
        remark_once({"recordings that the log already has were passed over"});
        return;
      }
      const std::string range = listed.start > 0 ? concat(" from sample ", listed.start) : "";
      HealthEntry entry{row.source + range, checksum.value(), listed.time_of(*row.recording)};
      const bool late = note_time(entry);
      if (late)
        remark_once({"some recordings are older than one before them; they can raise the state, but not lower it"});
      if (!listed.time && !listed.time_text.empty())
        remark_once(
            {"the manifest has times that are not understood; write them with the year first, as 2024-03-01 10:15"});
      const Health health = within(row.beside_gap ? row.name() : row.source, [&] { return monitor_.next(row, late); });
      check_conditions(row.recording->names(), row.rpm);
      all.push_back(record(std::move(entry),
                           {{"file", row.source}, {"start", row.start}, {"rms", vibration_rms(signals)}}, health,
                           rises_of(baseline_, health, signals, row.recording->rate, row.rpm, row.orders)));
      rows.push_back(last_row(all.back()));
    });
    save_log();
    if (!log_.entries.empty()) {
      const HealthEntry& last = log_.entries.back();
      if (all.empty())
        print_note(concat("nothing is new, and the state is still ", name_of(last.state, health_state_names)));
      if (last.state == HealthState::normal && last.index > 1)
        print_note(
            "the latest recording lies above the baseline, but one cannot tell a fault from a knock; measure again "
            "now");
    }
    if (given_->json) return print_json(all);
    if (given_->csv || rows.size() > 1) std::cout << (given_->csv ? csv_table(rows) : table(rows, "lllrl"));
  }

  void follow() {
    LiveInput input(given_->format, baseline_.channels(), selection_.reading, baseline_.rate);
    LiveOutput output(given_->csv, given_->json, heading());
    std::span<const double> frame = input.next();
    require_same_order(input.names(), baseline_.sensors);
    check_conditions(input.names(), selection_.rpm);
    print_remarks(std::exchange(remarks_, {}));
    Index start = 0;
    auto saved = std::chrono::steady_clock::now();
    const auto on_health = [&](const Health& health) {
      input.require_rate();
      HealthEntry entry{concat("stdin from sample ", start)};
      if (input.rate()) entry.time = {static_cast<double>(start) / input.rate().value_or(1)};
      const Json json = record(
          std::move(entry), {{"file", "stdin"}, {"start", start}, {"rms", vibration_rms(monitor_.snapshot())}}, health,
          rises_of(baseline_, health, monitor_.snapshot(), input.rate(), selection_.rpm, selection_.orders));
      output.print(json, last_row(json));
      start += baseline_.snapshot;
      // A stream may never end, so the log is saved as it goes, and only what will be read is kept.
      const auto now = std::chrono::steady_clock::now();
      if (monitor_.tracker().state != log_.tracker.state || now - saved > std::chrono::minutes(1)) {
        save_log();
        saved = now;
      }
      if (given_->log_path.empty() && given_->report.path().empty())
        log_.entries.erase(log_.entries.begin(), log_.entries.end() - 1);
    };
    end_input_on_signal();
    try {
      for (; !frame.empty() && interrupted == 0; frame = input.next()) monitor_.push(frame, on_health);
    } catch (const Error& error) {
      if (start == 0) throw;
      if (interrupted == 0) failures_.push_back({concat("standard input: ", with_advice(error))});
    }
    require(start > 0, "it ended before the baseline's snapshot of ", baseline_.snapshot, " samples was whole");
    output.finish();
    save_log();
  }

  const MonitorArguments* given_;
  DataSelection selection_;
  Baseline<float> baseline_;
  HealthLog log_;
  Monitor<float> monitor_;
  Remarks remarks_;
  std::set<std::string> remarked_;
  Remarks failures_;
};

}  // namespace

void add_monitor(Program& program) {
  const auto given = std::make_shared<MonitorArguments>();
  Command command =
      program.command("monitor", "Follow a machine's health against its baseline: normal, warning or alarm",
                      "rkhsnet monitor pump.safetensors today/ --rpm 1480 --log pump.json --report pump.html");
  command.option("MODEL", "", given->model_path, "A file that baseline wrote")
      .required()
      .option("FILE", "", given->paths,
              "Recordings, or folders or manifests of them, oldest first. Or \"-\", to follow standard input")
      .required()
      .option("--log", "FILE.json", given->log_path,
              "Go on from the runs in this file, if it exists, and add this one to it");
  given->selection.add_unlabelled_to(command);
  given->report.add_to(command, program);
  command.choice("--format", sample_format_names, given->format, "Of the samples on standard input [text]")
      .option("--threads", "N", given->threads, "The most threads to use; one keeps up with reading")
      .at_least(1)
      .flag("--csv", given->csv, "Print the result as CSV")
      .flag("--json", given->json, "Print the result as JSON")
      .action([given, &program] {
        check_live_usage(given->paths, given->format, given->csv, given->json);
        program.exit_with(Watch(*given).run());
      });
}

}  // namespace rkhsnet::cli
