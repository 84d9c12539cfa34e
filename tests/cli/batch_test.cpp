// Many recordings in one call, windows in rows, and pipes.

#include <rkhsnet/io/recording_file.hpp>

#include "support/npy_file.hpp"
#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE_FIXTURE(Tones, "a bad file is named, and the good ones of its folder still get their results") {
  json(train);
  json("baseline data.csv --where label=low -o b.safetensors");
  std::vector<double> square(4000, 3);
  for (std::size_t t = 0; t < square.size(); t += 2) square[t] = 7;
  scratch.write("day/2024-03-01_1015.npy", format_npy(square));
  scratch.write("day/a.npy", read_file(scratch / "0.npy").substr(0, 500));
  scratch.write("day/b.npy", read_file(scratch / "1.npy"));
  scratch.write("day/caf\xE9.npy", "");
  scratch.write("day/c.csv", "x\n1.5\n9.9e37\n2\n");
  for (const std::string command : {"predict m.safetensors", "monitor b.safetensors", "diagnose --rpm 3000"}) {
    CAPTURE(command);
    const Outcome outcome = run(command + " day --rate 8000 --csv");
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "day/a.npy: the file is truncated"));
    CHECK(contains(outcome.err, "day/c.csv: line 3"));
    CHECK(contains(outcome.out, "\nday/b.npy,"));
    CHECK(contains(outcome.out, ",2024-03-01 10:15:00,"));
    CHECK(contains(outcome.out, ",rms"));
  }
  const auto verdicts = nlohmann::json::parse(run("predict m.safetensors day --json").out);
  REQUIRE(verdicts.size() == 2);
  CHECK(verdicts[0]["rms"] == 2);
  CHECK(verdicts[0]["marked_share"] == 1);
  CHECK(verdicts[1]["marked_share"] < 0.2);
  CHECK(json("predict m.safetensors data.csv --threads 1") == json("predict m.safetensors data.csv --threads 2"));
}

TEST_CASE_FIXTURE(Shell, "windows in rows train, from a table, an array or a manifest") {
  Random random(1);
  std::string table;
  std::string array;
  std::string labels;
  std::string manifest = "path,label,start,stop\n";
  std::vector<double> joined;
  for (int i = 0; i < 120; ++i) {
    const std::string label = i % 2 == 0 ? "-1" : "1";
    std::vector<double> window = noisy_tone(i % 2 == 0, random, 100);
    table += label;
    for (const double sample : window) {
      table += '\t';
      detail::append_number(sample, table);
      encode(sample, array);
    }
    table += '\n';
    labels += label + '\n';
    joined.insert(joined.end(), window.begin(), window.end());
    manifest += concat("long.npy,", label, ',', 100 * i, ',', 100 * i + 100, '\n');
  }
  scratch.write("rows.tsv", table);
  scratch.write("x.npy", npy_file("<f8", "False", "(120, 100, 1)", array));
  scratch.write("y.txt", labels);
  scratch.write("long.npy", format_npy(joined));
  scratch.write("ranges.csv", manifest);
  const auto trained = json("train rows.tsv --label-column 1 -o m");
  CHECK(trained["window"] == 100);
  CHECK(trained["test"]["windows"] == 24);
  CHECK(trained["test"]["accuracy"] == 1);
  CHECK(trained["test"]["labels"] == nlohmann::json::array({"-1", "1"}));
  for (const std::string data : {"x.npy --labels y.txt", "ranges.csv"}) {
    json("train -o n " + data);
    CHECK(read_file(scratch / "n") == read_file(scratch / "m"));
  }
  CHECK(json("train rows.tsv --label-column 1 --folds 3 --model spectrum --epochs 2 -o n")["test"]["windows"] == 120);
  const auto verdicts = json("predict m x.npy --window-per-row");
  REQUIRE(verdicts.size() == 120);
  CHECK(verdicts[119]["label"] == "1");
  CHECK(verdicts[119]["start"] == 11900);
  check_fails(1, "train rows.tsv -o n", "--label-column");
  check_fails(1, "predict m rows.tsv --window-per-row", "seem to be labels");
  scratch.write("y.txt", "label\n" + labels);
  CHECK(json("evaluate m x.npy --labels y.txt")["recordings"]["right"] == 120);
  scratch.write("y.txt", "1\n" + labels);
  check_fails(1, "train x.npy --labels y.txt -o n", "y.txt: it has 121 lines, but there are 120 windows");
}

TEST_CASE_FIXTURE(Tones, "every format can be read from a pipe") {
  const std::vector<double> samples = read_recording(scratch / "0.npy").channels[0].samples;
  for (const std::string name : {"x.csv", "x.wav", "x.mat", "x.npy"}) {
    write_recording(scratch / name, samples, 8000);
    CHECK(run("inspect - --json", "cat " + name + " | ").out == run("inspect --json " + name).out);
  }
  CHECK(contains(run("inspect /dev/stdin", concat("cat ", fixture("instruments/plain.h5"), " | ")).out, "2000 Hz"));
  CHECK(run("train - " + options, "cat data.csv | ").status == 0);
  CHECK(contains(run("predict m.safetensors /dev/stdin", "cat x.wav | ").out, " low "));
}

TEST_CASE_FIXTURE(Tones, "train says what it is doing while it waits") {
  // The manifest comes only once the first line of progress has.
  scratch.write("wait.sh",
                "mkfifo in err\n$1 train in -o m 2>err >/dev/null &\nexec 4<err\nhead -n 1 <&4\ncat data.csv >in\ncat "
                "<&4\nwait $!\n");
  const Outcome outcome = run("", "sh wait.sh ");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.out, "rkhs-bands: reading the recordings ("));
}

TEST_CASE_FIXTURE(Shell, "inspect shows how a file was understood") {
  const std::string call = concat("inspect ", fixture("instruments/logger-closing-comment.csv"));
  CHECK(json(call)["layout"] ==
        nlohmann::json{{"format", "text"},
                       {"heading", {";Unit, bench logger", ";SampleRate, 400,Hz", ";Headers, time,Ax,Ay,Az"}},
                       {"separator", "comma"},
                       {"time_column", "time"},
                       {"time_unit", "s, assumed"},
                       {"left_out", {"lines of comment below the heading: 1"}}});
  CHECK(json(call)["channels"][0]["rms"].get<double>() == doctest::Approx(1467).epsilon(1e-4));
  for (const char* part : {"Heading:", ";Unit, bench logger", "Separator:", "Time column:", "Left out:"})
    CHECK(contains(run(call).out, part));
}

TEST_CASE_FIXTURE(Tones, "a saved model knows a converted copy of its training data") {
  json(train + " --test-fraction 0");
  std::string text;
  const Recording original = read_recording(scratch / "0.npy");
  for (const double sample : original.channels[0].samples) text += concat(std::lround(1000 * sample), '\n');
  scratch.write("export.csv", text.substr(text.find('\n', 3000) + 1));
  scratch.write("new.csv", "path,label\nexport.csv,low\n");
  CHECK(json("evaluate m.safetensors new.csv")["speaks_for"] == "seen");
}

}  // namespace
}  // namespace rkhsnet::test
