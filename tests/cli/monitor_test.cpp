#include <rkhsnet/io/recording_list.hpp>

#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

/// Thirty healthy days in "healthy", and eight later ones in "later", of which the last five are louder.
struct Plant : Shell {
  Plant() {
    Random random(1);
    for (int day = 1; day <= 38; ++day) {
      std::vector<double> samples = noisy_tone(false, random);
      as_array(std::span(samples)) *= day > 33 ? 5 : 1;
      scratch.write(day <= 30 ? concat("healthy/", day, ".npy") : concat("later/", day - 25, ".npy"),
                    format_npy(samples));
    }
    learned = json("baseline healthy --rate 8000 --rpm 1200 -o b.safetensors");
  }

  /// The first letter of each state.
  [[nodiscard]] std::string states(const std::string& arguments, int status) const {
    const Outcome outcome = run("monitor b.safetensors " + arguments + " --json");
    CHECK(outcome.status == status);
    std::string letters;
    for (const auto& entry : nlohmann::json::parse(outcome.out)) letters += entry["state"].get<std::string>().front();
    return letters;
  }

  nlohmann::json learned;
};

TEST_CASE_FIXTURE(Plant, "monitor takes a folder in the order of its numbers, and exits with 3 on an alarm") {
  CHECK(learned["snapshots"] == 30);
  CHECK(json("inspect b.safetensors")["alarm"] == learned["alarm"]);
  CHECK(states("healthy", 0) == std::string(30, 'n'));
  CHECK(states("later --report r.html", 3) == "nnnnwaaa");
  for (const char* part : {"Alarm:", "Health indicator", "Latest spectrum", "later/11.npy", " dB"})
    CHECK(contains(read_file(scratch / "r.html"), part));
  const auto change = json("monitor b.safetensors later/13.npy")[0]["changes"][0];
  CHECK(change["db"].get<double>() == doctest::Approx(20 * std::log10(5)).epsilon(0.05));
  CHECK(run("monitor b.safetensors later --csv")
            .out.starts_with("file,time,hours,state,index,sensor,changes,start,rms\nlater/6.npy,,,normal,"));

  scratch.write("later/7.npy", "damaged");
  CHECK(states("later", 3) == "nnnwaaa");
  CHECK(states("later/7.npy later/8.npy", 1) == "n");
  CHECK(contains(run("monitor b.safetensors later").err, "later/7.npy"));
}

TEST_CASE_FIXTURE(Plant, "runs that share a log give the states of one run, and count no recording twice") {
  std::string letters;
  for (int file = 6; file <= 13; ++file)
    letters += states(concat("later/", file, ".npy --log l.json"), file < 11 ? 0 : 3);
  CHECK(letters == "nnnnwaaa");
  CHECK(states("later --log l.json --report r.html", 3).empty());
  CHECK(contains(read_file(scratch / "r.html"), "<td>recordings</td>\n<td>8</td>"));

  const std::string log = read_file(scratch / "l.json");
  json("baseline later --rate 8000 -o other.safetensors");
  check_fails(1, "monitor other.safetensors later --log l.json", "another baseline");
  CHECK(read_file(scratch / "l.json") == log);
  scratch.write("l.json", log.substr(0, log.size() / 2));
  check_fails(1, "monitor b.safetensors later --log l.json", "damaged");
  check_fails(1, "monitor b.safetensors later --log healthy/1.npy", "not a monitor's log");
}

TEST_CASE_FIXTURE(Plant, "older recordings that arrive late clear no alarm") {
  std::string manifest = "path,time\n";
  for (int day = 11; day <= 13; ++day) manifest += concat("later/", day, ".npy,2024-04-", day, '\n');
  for (int day = 10; day < 30; ++day) manifest += concat("healthy/", day, ".npy,2024-03-", day, '\n');
  scratch.write("m.csv", manifest);
  CHECK(states("m.csv", 3) == "nw" + std::string(21, 'a'));
}

TEST_CASE_FIXTURE(Plant, "monitor follows standard input") {
  std::string bytes;
  for (int file = 6; file <= 13; ++file) {
    const Recording recording = read_recording(scratch / concat("later/", file, ".npy"));
    for (const double sample : recording.channels[0].samples) encode(sample, bytes);
  }
  scratch.write("live", bytes);
  CHECK(states("- --format f64 --rpm 1200 <live", 3) == "nnnnwaaa");
  // The input stays open, and the signal comes once the last snapshot's row is out.
  scratch.write("stop.sh",
                "mkfifo in out\n$1 monitor b.safetensors - --format f64 --log l.json <in >out &\n"
                "exec 3>in 4<out\ncat live >&3\nhead -n 9 <&4\nkill $!\nwait $!\n");
  CHECK(run("", "sh stop.sh ").status == 3);
  CHECK(nlohmann::json::parse(read_file(scratch / "l.json"))["entries"].size() == 8);
  check_fails(1, "monitor b.safetensors later --log l.json", "in use by another job", "flock .l.json.lock ");
  check_fails(1, "monitor b.safetensors - --format f64 </dev/null", "ended before");
}

TEST_CASE_FIXTURE(Plant, "a recording's time comes from its manifest, its own dates or its name") {
  scratch.write("m.csv", "path,time,hours\nlater/6.npy,2024-03-01T10:15:02,\nlater/7.npy,,12.5\n");
  std::filesystem::copy_file(scratch / "later/8.npy", scratch / "pump_20240302_0800.npy");
  Random random(2);
  std::string text = "date,time,x\n";
  for (const double sample : noisy_tone(false, random)) text += concat("2024-03-03,09:30:00,", sample, '\n');
  scratch.write("logged.csv", text);
  const auto entries = json("monitor b.safetensors m.csv pump_20240302_0800.npy logged.csv");
  CHECK(entries[0]["time"] == "2024-03-01 10:15:02");
  CHECK(entries[1]["hours"] == 12.5);
  CHECK(entries[2]["time"] == "2024-03-02 08:00:00");
  CHECK(entries[3]["time"] == "2024-03-03 09:30:00");
}

TEST_CASE_FIXTURE(Plant, "a baseline's file is guarded as a classifier's is, and neither passes for the other") {
  check_fails(1, "baseline healthy/1.npy -o c.safetensors", "needs at least 8");
  check_fails(1, "baseline healthy -o later/6.npy", "must not replace");
  check_fails(1, "predict b.safetensors later/6.npy", "not a classifier");
  check_fails(1, "export b.safetensors -o b.onnx", "only as a header");
  check_fails(1, concat("monitor ", fixture("format-1/cnn.safetensors"), " later"), "not a baseline");
  std::string bytes = read_file(scratch / "b.safetensors");
  bytes.back() ^= 1;
  scratch.write("b.safetensors", bytes);
  check_fails(1, "monitor b.safetensors later", "checksum");
}

}  // namespace
}  // namespace rkhsnet::test
