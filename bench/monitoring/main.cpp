// Runs the monitor on public runs to failure, beside other indicators, and on labelled recordings that are cut into
// snapshots. It prints the tables of docs/accuracy.md.

#include <iostream>
#include <rkhsnet/io/recording_list.hpp>
#include <rkhsnet/report/health_report.hpp>

#include "indicators.hpp"

namespace rkhsnet::bench {
namespace {

using Rows = std::vector<LabelledRecording>;
using States = std::vector<HealthState>;

constexpr std::array others{mahalanobis, kernel_autoencoder, free_energy};

void print_row(const std::vector<std::string>& cells) { std::cout << "| " << join(cells, " | ") << " |\n"; }

void print_heading(const std::vector<std::string>& cells) {
  std::cout << '\n';
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

States states_of(const std::vector<double>& indices, double alarm) {
  StateTracker tracker;
  States states;
  for (const double index : indices) states.push_back(tracker.next(index, alarm));
  return states;
}

/// "535, 658, 2": the first warning, the first alarm, and the changes of state.
std::string course(const States& states, std::span<const Manifest::Row> listed) {
  const auto first = [&](HealthState least) -> std::string {
    const auto found = std::ranges::find_if(states, [&](HealthState state) { return state >= least; });
    return found == states.end() ? "none" : listed[to_size(found - states.begin())]["snapshot"];
  };
  int changes = 0;
  for (std::size_t i = 0; i < states.size(); ++i)
    changes += states[i] != (i == 0 ? HealthState::normal : states[i - 1]) ? 1 : 0;
  return concat(first(HealthState::warning), ", ", first(HealthState::alarm), ", ", changes);
}

/// The textbook's: a warning above three deviations and an alarm at twice the mean, each after three in a row.
States rms_states(Recordings healthy, Recordings later) {
  Spread usual;
  for (const LabelledRecording& row : healthy) usual.values.push_back(level_of(row.samples()).deviation);
  States states;
  std::array<int, 2> runs{};
  for (const LabelledRecording& row : later) {
    const double rms = level_of(row.samples()).deviation;
    runs = {rms > usual.mean() + 3 * usual.deviation() ? runs[0] + 1 : 0, rms > 2 * usual.mean() ? runs[1] + 1 : 0};
    states.push_back(runs[1] >= 3 ? HealthState::alarm : runs[0] >= 3 ? HealthState::warning : HealthState::normal);
  }
  return states;
}

void run_to_failure(const std::filesystem::path& path, const std::string& group) {
  const DataSelection selection{.where = {{"group", {group}}}};
  const std::vector<Manifest::Row> listed = detail::select_rows(read_manifest(path), selection);
  Rows rows;
  for (const ListedRecording& each : list_recordings(std::array{path}, selection)) rows.push_back(read_recording(each));
  const Recordings healthy = Recordings(rows).first(rows.size() / 5);
  const Recordings later = Recordings(rows).subspan(healthy.size());
  const auto after = std::span(listed).subspan(healthy.size());

  const BaselineResult<float> learned = learn_baseline(healthy);
  Monitor<float> monitor(learned.baseline);
  States states;
  Snapshots levels;
  std::map<std::string, Index> named;
  std::string first_named;
  for (const LabelledRecording& row : later) {
    const Health health = monitor.next(row);
    for (const Rise& rise : rises_of(learned.baseline, health, row.recording->views(), row.recording->rate, row.rpm)) {
      if (!rise.lines) continue;
      if (named.empty()) first_named = concat("from ", after[states.size()]["snapshot"], ':');
      ++named[std::string(name_of(rise.lines->part.value_or(BearingPart::outer), bearing_part_names))];
    }
    states.push_back(health.state);
    levels.emplace_back(as_array(health.levels));
  }
  for (const auto& [part, count] : named) first_named += concat(' ', part, " in ", count);
  std::vector<std::string> cells{group,
                                 listed.back()["snapshot"],
                                 course(states, after),
                                 std::string(name_of(states.back(), health_state_names)),
                                 first_named,
                                 course(rms_states(healthy, later), after)};
  for (const auto fit : others) cells.push_back(course(states_of(indices_by(fit, learned.levels, levels), 2.5), after));
  print_row(cells);
}

/// Those from `first` up to `end` of each row's `count` pieces.
Rows pieces(const Rows& rows, Index count, Index first, Index end) {
  Rows cut;
  for (const LabelledRecording& row : rows) {
    for (Index i = first; i < end; ++i) {
      cut.push_back(row);
      cut.back().start = i * (row.length() / count);
      cut.back().stop = (i + 1) * (row.length() / count);
    }
  }
  return cut;
}

/// Follows each series with a monitor of its own, and counts those that stay normal, reach a warning and reach an
/// alarm.
void follow(const std::string& name, const Rows& healthy, const std::vector<Rows>& all_series) {
  const BaselineResult<float> learned = learn_baseline(healthy);
  std::array<std::array<Index, 3>, 1 + others.size()> worst{};
  Index at_shaft = 0;
  Index count = 0;
  for (const Rows& series : all_series) {
    Monitor<float> monitor(learned.baseline);
    States states;
    Snapshots levels;
    for (const LabelledRecording& row : series) {
      const Health health = monitor.next(row);
      states.push_back(health.state);
      levels.emplace_back(as_array(health.levels));
      at_shaft += std::ranges::count(rises_of(learned.baseline, health), Rise::Kind::shaft, &Rise::kind);
    }
    count += std::ssize(series);
    for (std::size_t i = 0; i < worst.size(); ++i) {
      if (i > 0) states = states_of(indices_by(others.at(i - 1), learned.levels, levels), 2.5);
      ++worst.at(i).at(static_cast<std::size_t>(std::ranges::max(states)));
    }
  }
  print_row({name, join(worst[0]), concat(at_shaft, " of ", count), join(worst[1]), join(worst[2]), join(worst[3])});
}

void labelled(const std::filesystem::path& folder) {
  const auto load = [&](const char* name, std::map<std::string, std::set<std::string>> where) {
    return load_recordings(read_manifest(folder / name), {.where = std::move(where)});
  };
  print_heading({"Data", "rkhsnet", "Snapshots with a rise at 1×", "Mahalanobis", "Kernel autoencoder", "RBM"});
  const Rows balanced = load("rotor.csv", {{"label", {"healthy"}}});
  const Rows early(balanced.begin(), balanced.begin() + 12);
  follow("rotor, later healthy recordings", early, {{balanced.begin() + 12, balanced.end()}});
  for (const std::string label : {"unbalance-1", "unbalance-2"})
    follow("rotor, " + label, early, {load("rotor.csv", {{"label", {label}}})});
  for (const std::string name : {"uestc", "hit"}) {
    Rows healthy;
    std::array<std::vector<Rows>, 2> series;
    for (const LabelledRecording& row : load((name + ".csv").c_str(), {})) {
      if (row.label == "healthy") healthy.push_back(row);
      series.at(row.label == "healthy" ? 0 : 1).push_back(pieces({row}, 16, 8, 16));
    }
    follow(name + ", later halves of the healthy recordings", pieces(healthy, 16, 0, 8), series[0]);
    follow(name + ", faults", pieces(healthy, 16, 0, 8), series[1]);
  }
  for (const std::string end : {"drive", "fan"}) {
    for (const auto& [load_between, other] : {std::pair("1", "2"), {"2", "1"}}) {
      const auto at = [&](std::set<std::string> loads) {
        return pieces(load("cwru-healthy.csv", {{"end", {end}}, {"load", std::move(loads)}}), 7, 0, 7);
      };
      follow(concat("CWRU, healthy, ", end, " end, load ", load_between, " between the others"), at({"0", other, "3"}),
             {at({load_between})});
    }
  }
}

}  // namespace
}  // namespace rkhsnet::bench

int main(int argc, char** argv) try {
  using namespace rkhsnet;
  require(argc == 2, "usage: ./run monitoring DATA_FOLDER");
  const std::filesystem::path folder = argv[1];
  bench::print_heading({"Bearing", "Last snapshot", "rkhsnet", "Ends in", "Fault named", "RMS", "Mahalanobis",
                        "Kernel autoencoder", "RBM"});
  for (const char* name : {"ims.csv", "femto.csv"}) {
    std::set<std::string> groups;
    const Manifest manifest = read_manifest(folder / name);
    for (const Manifest::Row& row : manifest.rows) groups.insert(row["group"]);
    for (const std::string& group : groups) bench::run_to_failure(folder / name, group);
  }
  bench::labelled(folder);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
