#include <iomanip>
#include <rkhsnet/io/labelled_data.hpp>
#include <rkhsnet/rkhs/regression_fit.hpp>

#include <rkhsnet/io/text.hpp>

#include "support/golden.hpp"
#include "support/program.hpp"

namespace rkhsnet::test {
namespace {

double two_tones(double seconds) { return std::sin(300 * seconds) + 0.5 * std::sin(1500 * seconds); }

/// 2,000 rows of `two_tones`, at time(row) seconds, which are written with so many decimals.
std::string logged(const std::function<double(int)>& time, int decimals = 7) {
  std::string text = "time_s,accel\n";
  for (int i = 0; i < 2000; ++i) {
    const double seconds = time(i);
    text +=
        concat(std::fixed, std::setprecision(decimals), seconds, ',', std::setprecision(7), two_tones(seconds), '\n');
  }
  return text;
}

double error_on_grid(const Recording& recording) {
  std::vector<double> expected(to_size(recording.length()));
  for (Index i = 0; i < recording.length(); ++i)
    expected[to_size(i)] = two_tones(recording.steps_to(i) / recording.rate.value_or(0));
  return relative_error(recording.channels[0].samples, expected);
}

TEST_CASE_FIXTURE(Shell, "jitter and dropped samples are put on an even grid, and rounded times are not") {
  Random random(1);
  const Recording jitter = read_recording(scratch.write(
      "a.csv", logged([&](int i) { return (i + (i % 1999 == 0 ? 0 : random.uniform(-0.3, 0.3))) / 1000; })));
  CHECK(jitter.rate == 1000);
  CHECK(error_on_grid(jitter) < 1e-3);
  CHECK(contains(jitter.remarks.at(0).text, "even grid"));

  const Recording dropped = read_recording(scratch.write(
      "b.csv",
      logged([](int i) { return (i + (i > 700 ? 1 : 0) + (i > 900 ? 2 : 0) + (i > 950 ? 1 : 0)) / 1000.0; }, 3)));
  CHECK(dropped.length() == 2004);
  CHECK(error_on_grid(dropped) < 1e-4);

  for (const double rate : {1600, 700, 300}) {
    const Recording rounded = read_recording(scratch.write("c.csv", logged([&](int i) { return i / rate; }, 3)));
    CHECK(rounded.remarks.empty());
    CHECK(rounded.channels[0].samples[1777] == doctest::Approx(two_tones(1777 / rate)));
  }
}

TEST_CASE_FIXTURE(Shell, "denoise keeps uneven times in seconds, also beside a stated rate that is near theirs") {
  Random random(1);
  scratch.write("a.csv", logged([&](int i) { return (i + (i % 1999 == 0 ? 0 : random.uniform(-0.3, 0.3))) / 1000; }));
  json("denoise a.csv --rate 940 --sigma2 1 --lambda 0.1 -o b.csv");
  const auto times = [&](const char* name) { return read_all_channels(scratch / name).channels[0].times->values; };
  CHECK(relative_error(times("b.csv"), times("a.csv")) < 1e-12);
}

TEST_CASE_FIXTURE(Shell,
                  "the grid has the logger's rate and a broad band's level, under jitter, drops and one early time") {
  Random random(3);
  std::vector<std::array<double, 2>> waves(200);
  for (auto& wave : waves) wave = {random.uniform(0, 2.8), random.uniform(0, 7)};
  std::string text = "time_s,x\n";
  double time = 0;
  for (int i = 0; i < 6000; ++i) {
    if (random.below(25) == 0) continue;
    time = i == 3000 ? time - 0.05 : i + random.uniform(-0.3, 0.3);
    double value = 0;
    for (const auto& [omega, phase] : waves) value += 0.1 * std::cos(omega * time + phase);
    text += concat(std::setprecision(9), time / 6400, ',', value, '\n');
  }
  const Recording recording = read_recording(scratch.write("a.csv", text));
  CHECK(recording.rate.value_or(0) == doctest::Approx(6400).epsilon(1e-4));
  CHECK(std::abs(level_of<double>(recording.channels[0].samples).deviation - 1) < 0.05);
}

TEST_CASE_FIXTURE(Shell, "training leaves out a stretch that holds no window") {
  for (const int tone : {1, 2})
    scratch.write(concat("set/", tone, "/a.csv"),
                  logged([&](int i) { return i / 1000.0 + tone + (i >= 1000 ? 5 : 0) + (i >= 1003 ? 5 : 0); }));
  const Outcome outcome = run("train set --model spectrum --window 100 --epochs 1 -o m");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "short stretches between gaps were left out: 2"));
}

TEST_CASE_FIXTURE(Shell, "no window spans a long gap, and a manifest's range counts the file's samples") {
  scratch.write("gap.csv", logged([](int i) { return i / 1600.0 + (i >= 900 ? 5 : 0); }, 3));
  const auto rows = load_recordings(read_manifest(scratch.write("m.csv", "path,label,start\ngap.csv,a,100\n")));
  REQUIRE(rows.size() == 2);
  CHECK(std::pair(rows[0].start, rows[0].length()) == std::pair<Index, Index>(100, 800));
  CHECK(std::pair(rows[1].start, rows[1].length()) == std::pair<Index, Index>(900, 1100));

  const Classifier<float> model{Sequential<float>({1, 400}).add<Dense>({.units = 2}), {"a", "b"}};
  const Verdict verdict = model.classify(*rows[0].recording);
  std::vector<Index> starts(verdict.windows.size());
  std::ranges::transform(verdict.windows, starts.begin(), &WindowFinding::start);
  CHECK(starts == std::vector<Index>{0, 400, 900, 1300});
  CHECK(verdict.windows.at(2).seconds.value_or(0) == doctest::Approx(5.5625).epsilon(2e-3));
}

TEST_CASE_FIXTURE(Shell, "denoise uses a file's own times, and keeps them, its names and its mean") {
  const GoldenTable table("regression");
  const std::vector<double> times = table.numbers("t");
  std::string text = "time_s,fan,\"a,b\"\n";
  for (std::size_t i = 0; i < times.size(); ++i)
    text += concat(table.text("t")[i], ',', table.text("x")[i], ',', std::setprecision(17),
                   32768 + table.numbers("x")[i], '\n');
  scratch.write("in.csv", text);
  const std::string command =
      concat("denoise in.csv --lambda 0.2 --sigma2 ", std::setprecision(17), 6 / std::pow(median_step(times), 2));
  json(command + " --error-bars -o out.csv");
  const Recording out = read_all_channels(scratch / "out.csv");
  REQUIRE(out.names() == std::vector<std::string>{"fan", "fan_sd", "a,b", "a,b_sd"});
  const KernelRegression expected(times, table.numbers("x"), GaussianKernel{6}, 0.2);
  CHECK(out.channels[0].times->values == times);
  CHECK(relative_error(out.channels[0].samples, expected.fitted()) < 1e-12);
  CHECK(relative_error(out.channels[3].samples, expected.deviations_at(times)) < 1e-9);
  CHECK(std::abs(out.channels[2].samples[0] - 32768 - expected.fitted()[0]) < 1e-9);

  check_fails(1, command + " -o out.npy", "cannot hold uneven times");
  for (const std::string name : {"even.wav", "even.mat", "even.csv"}) {
    json(concat(command, " --output-rate 4 -o ", name));
    const Recording even = read_all_channels(scratch / name);
    CHECK(even.rate == 4);
    CHECK(even.channels.size() == 2);
    CHECK(even.channels[0].samples.at(41) == doctest::Approx(expected.values_at(std::array{times[0] + 10.25})[0]));
  }
}

TEST_CASE_FIXTURE(Shell, "denoise with no settings finds two tones at uneven times") {
  Random random(2);
  std::string text = "time_s,x\n";
  std::vector<double> clean;
  for (int i = 0; i < 3000; ++i) {
    const double seconds = (i + random.uniform(-0.45, 0.45)) / 1000;
    text += concat(std::setprecision(9), seconds, ',', clean.emplace_back(two_tones(seconds)) + 0.5 * random.normal(),
                   '\n');
  }
  scratch.write("in.csv", text);
  json("denoise in.csv -o out.csv");
  CHECK(relative_error(read_all_channels(scratch / "out.csv").channels[0].samples, clean) < 0.25);  // 0.63 before
}

}  // namespace
}  // namespace rkhsnet::test
