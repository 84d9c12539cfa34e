#include <rkhsnet/diagnosis/condition/learn_baseline.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

/// A second of a healthy machine at 12 kHz: noise with a resonance at 3 kHz, and the shaft's tone.
struct HealthyMachine {
  Random random{11};

  LabelledRecording record(double gain = 1, double rpm = 1500, double unbalance = 0.3) {
    std::vector<double> samples = normal_values(12000, random);
    for (std::size_t t = 2; t < samples.size(); ++t) samples[t] -= 0.6 * samples[t - 2];
    for (std::size_t t = 0; t < samples.size(); ++t)
      samples[t] =
          gain * (samples[t] + unbalance * std::sin(2 * std::numbers::pi * rpm / 60 / 12000 * static_cast<double>(t)));
    LabelledRecording row = labelled("machine", "", samples, 12000);
    row.rpm = rpm;
    return row;
  }

  std::vector<LabelledRecording> series(Index count, double gain = 1, double rpm = 1500) {
    std::vector<LabelledRecording> rows(to_size(count));
    std::ranges::generate(rows, [&] { return record(gain, rpm); });
    return rows;
  }

  template <class Change>
  LabelledRecording changed(Change change) {
    return record().transformed(
        [&](std::span<const double> samples) {
          std::vector<double> result(samples.size());
          for (std::size_t t = 0; t < result.size(); ++t)
            result[t] = change(samples[t], static_cast<double>(t) / 12000);
          return result;
        },
        12000);
  }
};

/// A letter for each state: n, w or a.
std::string letters_for(const std::vector<double>& indices) {
  StateTracker tracker;
  std::string letters;
  for (const double index : indices) letters += name_of(tracker.next(index, 3), health_state_names).front();
  return letters;
}

TEST_CASE("a state needs persistence to rise, and falls only well below its threshold") {
  CHECK(letters_for({0, 99, 0, 99, 0, 2, 2, 0}) == "nnnnnnnn");
  CHECK(letters_for({9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0}) == "nnnnnnnnwwwwwwaa");
  CHECK(letters_for({2, 2, 2, 9, 9, 9}) == "nnwwwa");
  CHECK(letters_for({9, 9, 9, 2.9, 2.2, 2.9, 2.2, 2.9, 2.2, 2.9, 2.2, 2.9}) == "nwaaaaaaaaaa");
  CHECK(letters_for({9, 9, 9, 2, 2, 2, 2, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0}) == "nwaaaaaaaawwwwwwwwn");
}

TEST_CASE_FIXTURE(HealthyMachine,
                  "a healthy machine stays normal, also as its levels fall and after a knock in its baseline") {
  std::vector<LabelledRecording> healthy = series(24);
  healthy[10] = record(30);
  const Baseline<float> baseline = learn_baseline(healthy).baseline;
  Monitor monitor(baseline);
  for (int day = 0; day < 100; ++day)
    CHECK(monitor.next(record(day == 50 ? 30 : 1 - day / 200.0)).state == HealthState::normal);
  monitor.next(record(3));
  monitor.next(record(3));
  CHECK(monitor.next(record(3)).state == HealthState::alarm);
}

TEST_CASE_FIXTURE(HealthyMachine, "each rise is named, with its size") {
  const Baseline<float> baseline = learn_baseline(series(24)).baseline;
  Monitor monitor(baseline);
  CHECK(rises_of(baseline, monitor.next(record())).empty());

  // The limit lies a little above the mean, so each rise is a little less than what was added.
  const Rise louder = rises_of(baseline, monitor.next(record(10))).at(0);
  CHECK(louder.kind == Rise::Kind::band);
  CHECK(louder.decibels == doctest::Approx(20).epsilon(0.03));
  const Rise shaft = rises_of(baseline, monitor.next(record(1, 1500, 1.2))).at(0);
  CHECK(shaft.kind == Rise::Kind::shaft);
  CHECK(shaft.decibels == doctest::Approx(20 * std::log10(4)).epsilon(0.06));
  const auto whine =
      rises_of(baseline,
               monitor.next(changed([](double x, double t) { return x + std::sin(2 * std::numbers::pi * 4500 * t); })));
  REQUIRE(whine.size() == 1);
  CHECK((whine[0].band.low * 12000 < 4500 && whine[0].band.high * 12000 > 4500 &&
         whine[0].band.high - whine[0].band.low < 0.05));
  // A tenth of the time at three times the amplitude, and with the same power, gives a kurtosis of 3 · 9 / 1.8².
  const auto bursts = rises_of(baseline, monitor.next(changed([](double x, double t) {
    return x * (std::fmod(t, 0.01) < 0.001 ? 3 : 1) / std::sqrt(1.8);
  })));
  CHECK(bursts.at(0).kind == Rise::Kind::impulsiveness);
  CHECK(bursts[0].decibels == doctest::Approx(10 * std::log10(9 / (1.8 * 1.8))).epsilon(0.1));
}

TEST_CASE("a crack gives a warning and then an alarm, and its race is named") {
  const std::vector<LabelledRecording> life = simulate_bearing_life({.seed = 3});
  const Baseline<float> baseline = learn_baseline(Recordings(life).first(20)).baseline;
  Monitor monitor(baseline);
  std::vector<HealthState> states;
  for (const LabelledRecording& row : life) {
    const Health health = monitor.next(row);
    states.push_back(health.state);
    if (row.label == "healthy") CHECK(health.state == HealthState::normal);
    if (health.state != HealthState::alarm) continue;
    CHECK(rises_of(baseline, health, row.recording->views(), {}, row.rpm).at(0).lines.value().part ==
          BearingPart::outer);
  }
  CHECK(std::ranges::is_sorted(states));
  CHECK(std::ranges::count(states, HealthState::warning) > 2);
  CHECK(states.back() == HealthState::alarm);
}

TEST_CASE_FIXTURE(HealthyMachine,
                  "a slow machine is held to its own speed's limits, and one between two speeds to the faster's") {
  std::vector<LabelledRecording> healthy = series(12, 1, 1000);
  std::ranges::copy(series(12, 4, 2000), std::back_inserter(healthy));
  const Baseline<float> baseline = learn_baseline(healthy).baseline;
  Monitor monitor(baseline);
  CHECK(monitor.next(record(4, 2000)).index < 1);
  CHECK(monitor.next(record(2.5, 1500)).index < 1);
  CHECK(monitor.next(record(2.5, 1000)).index > baseline.alarm);
}

TEST_CASE_FIXTURE(HealthyMachine, "a sensor at fault is named at once, is never normal, and clears no alarm") {
  const Baseline<float> baseline = learn_baseline(series(24)).baseline;
  const std::vector<std::pair<Doubt, LabelledRecording>> faults{
      {Doubt::flat, changed([](double /*x*/, double /*t*/) { return 0.5; })},
      {Doubt::flat_in_part, changed([](double x, double t) { return t < 0.5 ? x : 0; })},
      {Doubt::clipped, changed([](double x, double /*t*/) { return std::clamp(x, -1.5, 1.5); })},
      {Doubt::silent,
       changed([](double x, double t) { return x / 100 + std::sin(2 * std::numbers::pi * 50 * t) / 10; })},
      {Doubt::white_noise, changed([&](double /*x*/, double /*t*/) { return random.normal() / 2; })},
      {Doubt::not_finite, changed([](double x, double t) { return t == 0 ? NAN : x; })}};
  for (const auto& fault : faults) {
    Monitor monitor(baseline);
    const Health health = monitor.next(fault.second);
    CHECK(health.sensor == fault.first);
    CHECK(health.state == HealthState::warning);
    CHECK(monitor.next(record()).state == HealthState::normal);
    Monitor alarmed(baseline, {.tracker = {HealthState::alarm}});
    for (int i = 0; i < 20; ++i) CHECK(alarmed.next(fault.second).state == HealthState::alarm);
  }
}

TEST_CASE_FIXTURE(HealthyMachine,
                  "a baseline leaves out a stopped machine, and names recordings that may not be healthy") {
  std::vector<LabelledRecording> rows = series(24);
  for (const auto& [day, gain] : {std::pair(3U, 0.01), {4, 0.01}, {17, 8}, {18, 8}}) {
    rows[day] = record(gain);
    rows[day].source = concat("day-", day);
  }
  const BaselineResult<float> result = learn_baseline(rows);
  REQUIRE(result.remarks.size() == 3);
  CHECK(result.remarks[1].text.starts_with("day-4 is nearly silent"));
  CHECK(result.remarks[2].text.ends_with("not healthy: day-17, day-18"));
  CHECK(Monitor(result.baseline).next(record(0.01)).sensor == Doubt::silent);
}

TEST_CASE_FIXTURE(HealthyMachine, "a stream, and a monitor that is restarted, give the states of one run") {
  const Baseline<float> baseline = learn_baseline(series(24)).baseline;
  REQUIRE(baseline.snapshot == 12000);
  Monitor whole(baseline);
  Monitor live(baseline, {.rpm = 1500});
  StateTracker kept;
  for (const double gain : {1.0, 1.4, 1.4, 1.4, 4.0, 4.0, 4.0, 1.0}) {
    const LabelledRecording row = record(gain);
    const Health expected = whole.next(row);
    Monitor restarted(baseline, {.tracker = kept});
    CHECK(restarted.next(row).state == expected.state);
    kept = restarted.tracker();
    std::vector<std::pair<HealthState, double>> heard;
    for (const std::span<const double> block : {row.samples().first(777), row.samples().subspan(777)})
      live.push(block, [&](const Health& health) { heard.emplace_back(health.state, health.index); });
    CHECK(heard == std::vector{std::pair(expected.state, expected.index)});
  }
  CHECK(kept.state == HealthState::alarm);
}

TEST_CASE_FIXTURE(HealthyMachine, "a baseline says how much data it needs, and a monitor what it cannot take") {
  std::vector<LabelledRecording> rows = series(7);
  for (LabelledRecording& row : rows) row.stop = 1500;
  CHECK_ERROR(learn_baseline(rows), "needs at least 8 healthy recordings of 1024 samples each");
  rows = series(2);
  rows.push_back(changed([](double /*x*/, double /*t*/) { return 0; }));
  const BaselineResult<float> cut = learn_baseline(rows);
  CHECK(cut.levels.size() == 16);
  CHECK(cut.remarks.at(0).text == "machine is flat, and is left out");
  Monitor monitor(cut.baseline);
  CHECK_ERROR(monitor.next(labelled("a", "", normal_values(500, random), 12000)),
              "fewer than the baseline's window of 1024");
  CHECK_ERROR(monitor.next(labelled("a", "", normal_values(5000, random), 6000)), "below the baseline's 12000 Hz");
  CHECK(monitor.next(labelled("a", "", resample(record().samples(), 12000, 24000), 24000)).index < 1);
}

TEST_CASE("a date is read only with its year first") {
  for (const char* text :
       {"2004-02-12T10:32:39Z", "2004.02.12.10.32.39", "pump7_20040212_103239.wav", "2004/2/12 10:32:39.5"})
    CHECK(Moment::in(text).value().seconds == 1076581959);  // From `date -u +%s`.
  CHECK(Moment::in("2024-02-29").value().text() == "2024-02-29 00:00:00");
  for (const char* text : {"12/02/2004 10:15", "12.02.2004.10.15", "45352.43", "2023-02-29", "b1_2004.npy",
                           "Bearing1_1_2002.npy", "acc_00001", ""})
    CHECK_FALSE(Moment::in(text));
}

}  // namespace
}  // namespace rkhsnet::test
