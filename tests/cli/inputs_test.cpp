// The files and mistakes that users bring, as the program meets them. tests/io has the readers' own tests.

#include <rkhsnet/io/recording_file.hpp>
#include <rkhsnet/serialize/safetensors.hpp>

#include "support/npy_file.hpp"
#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE_FIXTURE(Shell, "a table is read whatever its name and dialect") {
  const auto clean = json(concat("inspect ", scratch.write("clean.csv", "time,x\n0,3\n0.001,-4.5\n0.002,1\n")));
  CHECK(clean["rate"] == 1000);
  CHECK(clean["channels"].size() == 1);
  CHECK(clean["channels"][0]["peak"] == 4.5);
  for (const char* name : {"a.xls", "a.dat", "2004.02.12.10.32.39"}) {
    auto saved = json(concat(
        "inspect ",
        scratch.write(name,
                      "\xEF\xBB\xBFRig 4\r\n\r\n\"time\";\"x\";\r\nms;g;\r\n0;3;\r\n1;-4,5;\r\n\r\n2;1;\r\n;;\r\n")));
    saved["layout"] = clean["layout"];
    CHECK(saved == clean);
  }
  const auto gapped = json(concat("inspect ", scratch.write("b.csv", "time;x\nms;g\n0;3\n;\n1;-4,5\n2;1\n")));
  CHECK(gapped["channels"] == clean["channels"]);
  CHECK(gapped["notes"] == nlohmann::json{"empty rows among its samples were skipped: 1"});
}

TEST_CASE_FIXTURE(Shell, "a bad recording is refused with its file and cause, and the option that settles it works") {
  const auto refused = [&](const std::string& name, const std::string& bytes, const std::string& cause) {
    scratch.write(name, bytes);
    check_fails(1, "inspect " + name, name + ": " + cause);
    check_fails(1, "denoise " + name + " --sigma2 1 --lambda 1 -o out.npy", name + ": " + cause);
  };
  for (const char* cell : {"", "NaN", "inf", "oops"})
    refused("bad.csv", concat("x,y\n1.5,2\n4.5,", cell, "\n2.5,7\n0.5,1\n"), "line 3, column 2");
  refused("short.csv", "x,y\n1.5,2\n4.5\n2.5,7\n", "line 3, column 2");
  refused("page.mat", "<!DOCTYPE html>\n<p>404</p>", "it is a web page");
  refused("objects.npy", npy_file("|O", "False", "(3,)", "abc"), "it holds Python objects");
  refused("claims.npy", npy_file("<f8", "False", "(999999999999,)", "abcdefgh"), "the file is truncated");
  for (const std::string name : {"cut.wav", "cut.mat", "cut.npy"}) {
    write_recording(scratch / name, std::vector<double>(100, 0.5), 8000);
    refused(name, read_file(scratch / name).substr(0, 300), "the file is truncated");
  }

  refused("gap.csv", "x,y\n1.5,2\n4.5,\n2.5,7\n",
          "line 3, column 2: the sample is missing; the columns without gaps are x; choose with --channel");
  CHECK(json("inspect gap.csv --channel x")["channels"][0]["samples"] == 3);
  refused("open.csv", "7,5\n1,25\n", "its rows could be one column with decimal commas");
  CHECK(json("inspect open.csv --decimal comma")["channels"][0]["peak"] == 7.5);
  CHECK(json("inspect open.csv --decimal point")["channels"][1]["peak"] == 25);
  check_fails(1, "diagnose open.csv --decimal point --rate 1000 --rpm 1500 --geometry 9,8,39",
              ": 1, 2; choose with --channel, or a manifest's channel column");
  CHECK_FALSE(std::filesystem::exists(scratch / "out.npy"));
}

TEST_CASE_FIXTURE(Shell, "other people's files" * doctest::skip(no_external_data())) {
  const auto inspect = [&](const std::string& name, const std::string& options = "") {
    return concat("inspect ", external(name), options);
  };
  for (const std::string name : {"double_4.2c_SOL2", "double_6.1_SOL2", "double_7.4_GLNX86", "hdf5_7.4_GLNX86"})
    CHECK(json(inspect("formats/mat/test" + name + ".mat"))["channels"][0]["mean"].get<double>() ==
          doctest::Approx(std::numbers::pi));
  for (const std::string name : {"objects", "handles-7.3"})
    CHECK(json(inspect("formats/mat/signal-beside-" + name + ".mat"))["channels"][0]["samples"] == 6000);
  check_fails(1, inspect("formats/mat/tables-only.mat"), "table2array");
  CHECK(json(inspect("formats/mat/testcell_7.4_GLNX86.mat"))["channels"].back()["name"] == "testcell{4}");
  for (const std::string kind : {"complex", "sparse"})
    check_fails(1, inspect("formats/mat/test" + kind + "_7.4_GLNX86.mat"), "only " + kind);
  CHECK(json(inspect("data/cwru48/174.mat", " --channel '*_DE_time'"))["channels"][0]["samples"] == 63788);
  check_fails(1,
              concat("denoise ", external("data/cwru48/109.mat"), " --channel '*_time' --sigma2 1 --lambda 1 -o z.npy"),
              "X109_DE_time, X109_FE_time");
  CHECK(json(inspect("formats/wav/test-8000Hz-le-3ch-5S-24bit.wav"))["channels"][0]["peak"] == 1);
  CHECK(json(inspect("formats/text/labview.lvm"))["rate"] == 25600);
  CHECK(json(inspect("formats/text/2004.04.18.02.42.55"))["channels"].size() == 4);
  const Outcome gearbox =
      run(concat("train ", external("data/gearbox.csv"), " --channel a1,a3 --window 500 --epochs 2 -o m"));
  CHECK(contains(gearbox.out, "cycles a sample"));
  CHECK(json("inspect m")["sensors"] == nlohmann::json::array({"a1", "a3"}));
}

TEST_CASE_FIXTURE(Shell, "what is past a limit is refused at once") {
  std::filesystem::resize_file(scratch.write("huge.csv", "1\n2\n"),
                               limits::file_bytes + 1);  // It takes no room on disk.
  check_fails(1, "inspect huge.csv", "the limit is 4294967296");
  std::filesystem::resize_file(scratch / "huge.csv", limits::manifest_bytes + 1);
  check_fails(1, "train huge.csv -o m", "at most 67108864 bytes");
  std::string header;
  encode(limits::model_header_bytes + 8, header);
  std::filesystem::resize_file(scratch.write("m", header + '{'), limits::model_header_bytes + 16);
  check_fails(1, "inspect m", "limit of 16777216 bytes");
  check_fails(2, "train data.csv -o m --window 4194305", "from 1 to 4194304");
  check_fails(2, "train data.csv -o m --model sae --hidden 268435457", "from 1 to 268435456");
}

TEST_CASE_FIXTURE(Tones, "a data set's mistakes are named before any training") {
  const auto refused = [&](const std::string& rows, const std::string& message) {
    scratch.write("bad.csv", "path,label,start,stop\n" + rows);
    check_fails(1, "train bad.csv" + options, message);
  };
  refused("x.wav,a\n0.npy,b\ny.wav,b\n", "x.wav\n  y.wav");
  refused("0.npy,a,0,2000\n0.npy,b,1999,4000\n", "overlap in samples 1999 to 2000");
  std::filesystem::copy_file(scratch / "0.npy", scratch / "copy.npy");
  refused("0.npy,a\ncopy.npy,b\n", "copy.npy is a copy of 0.npy");
  refused("0.npy,a,0,249\n1.npy,b\n", "window of 250: 0.npy (249)");
  refused("0.npy,a,0,300\n1.npy,b\n", "\"a\" has 300");
  refused("0.npy,a\n1.npy,a\n", "has 1: \"a\", in 2 rows");
  CHECK_FALSE(std::filesystem::exists(scratch / "m.safetensors"));
}

TEST_CASE_FIXTURE(Tones, "a spreadsheet's manifest and a folder of classes give what the clean manifest does") {
  std::string clean = "path,label\n";
  std::string saved = "\xEF\xBB\xBF Path ;LABEL;Bemerkung\r\n";
  for (int i = 0; i < 6; ++i) {
    const std::string label = i < 3 ? "-1" : "défaut 外圈";
    scratch.write(concat("set/", label, "/pump ", i, "/x.npy"), read_file(scratch / concat(i, ".npy")));
    clean += concat(i, ".npy,", label, '\n');
    saved += concat("set\\", label, "\\pump ", i, "\\x.npy; ", label, ";größer, lauter\r\n");
  }
  scratch.write("set/-1/photo.JPG", "no recording");
  scratch.write("clean.csv", clean);
  scratch.write("saved.csv", saved);
  CHECK(json("train clean.csv" + options)["test"]["labels"] == nlohmann::json::array({"-1", "défaut 外圈"}));
  const std::string model = read_file(scratch / "m.safetensors");
  for (const std::string data : {"saved.csv", "set"}) {
    CHECK(json("train " + data + options)["split"] == "recording");
    CHECK(read_file(scratch / "m.safetensors") == model);
  }
  const auto groups = json("inspect set --group folder")["groups"];
  CHECK(groups.size() == 6);
  CHECK(groups[5] == nlohmann::json{{"group", "pump 5"}, {"rows", 1}, {"samples", 4000}, {"labels", {"défaut 外圈"}}});
}

TEST_CASE_FIXTURE(Shell, "any unit and offset trains, and flat and clipped recordings are pointed out") {
  for (const auto& [gain, offset] : {std::pair(1e-6, 0.0), std::pair(0.01, 9.81), std::pair(3000.0, 8388608.0)}) {
    Random random(1);
    for (int i = 0; i < 6; ++i) {
      auto samples = noisy_tone(i < 3, random);
      for (double& sample : samples) sample = offset + gain * (i == 0 ? std::min(sample, 2.5) : sample);
      scratch.write(concat("set/", i < 3 ? "low/" : "high/", i, ".npy"), format_npy(samples));
    }
    scratch.write("set/dead/a.npy", format_npy(std::vector<double>(4000, offset)));
    const auto result = json("train set --window 250 --epochs 15 --batch 16 -o m --report r.html");
    CHECK(result["test"]["accuracy"] > 0.9);
    CHECK(result["notes"] == nlohmann::json::array({"set/dead/a.npy is flat", "set/low/0.npy is clipped"}));
    CHECK(json("predict m set/dead/a.npy")[0]["doubt"] == "is flat");
    CHECK_FALSE(contains(read_file(scratch / "r.html"), "nan "));
  }
}

TEST_CASE_FIXTURE(Tones, "other rates are resampled, unless they lack the model's band") {
  Random random(2);
  write_recording(scratch / "fast.wav", noisy_tone(true, random, 16000, 0.25), 32000);
  write_recording(scratch / "slow.wav", noisy_tone(true, random, 2000, 2), 4000);
  scratch.write("data.csv", read_file(scratch / "data.csv") + "fast.wav,low\n");
  CHECK(json(train_rkhs_cnn + " --sigma2 0.25")["notes"][0] ==
        "1 recording was resampled from 32000 Hz to 8000 Hz (low)");
  const Outcome fast = run("predict m.safetensors fast.wav");
  CHECK(contains(fast.err, "resampled from 32000 Hz to 8000 Hz"));
  CHECK(contains(fast.out, " low "));
  check_fails(1, "predict m.safetensors slow.wav", "lacks part of the band that the model uses, which reaches 4000 Hz");
  json(train_rkhs_cnn + " --sigma2 10 --lambda 1");
  CHECK(json("predict m.safetensors slow.wav")[0]["label"] == "low");
}

TEST_CASE_FIXTURE(Tones,
                  "a saved model gives in a new process what evaluation did, and names a label that it never saw") {
  json(train + " --snr -12");
  Random random(3);
  auto faint = noisy_tone(true, random, 20000, 5);  // Between the two tones, so that the windows disagree.
  scratch.write("new.npy", format_npy(faint));
  scratch.write("new.csv", "path,label\nnew.npy,cage\n");
  const auto scored = json("evaluate m.safetensors new.csv");
  CHECK(scored["labels"][2] == "cage");
  CHECK(scored["accuracy"] == 0);
  CHECK(contains(run("evaluate m.safetensors new.csv").err, "never saw the label \"cage\""));
  const auto verdict = json("predict m.safetensors new.npy --per-window")[0];
  const auto lows =
      std::ranges::count_if(verdict["per_window"], [](const auto& window) { return window["label"] == "low"; });
  CHECK(scored["confusion"][2] == nlohmann::json{lows, 80 - lows, 0});

  Safetensors file = Safetensors::from_bytes(read_file(scratch / "m.safetensors"));
  file.tensors.begin()->second.bytes[0] ^= 1;
  check_fails(1, concat("predict ", scratch.write("damaged", file.to_bytes()), " 0.npy"), "damaged: its checksum");
  file.metadata["format_version"] = "99";
  check_fails(1, concat("predict ", scratch.write("newer", file.to_bytes()), " 0.npy"), "newer format version 99");
}

TEST_CASE_FIXTURE(Shell, "several sensors are the channels of one model") {
  Random random(1);
  for (int i = 0; i < 12; ++i) {  // Neither sensor alone tells the four classes apart.
    const auto x = noisy_tone(i % 2 == 0, random);
    const auto y = noisy_tone(i % 4 < 2, random);
    std::string text = "time,x,y\n";
    for (std::size_t t = 0; t < x.size(); ++t)
      text += concat(static_cast<double>(t) / 1000, ',', x[t], ',', 100 * y[t], '\n');
    scratch.write(concat("set/", i % 4, '/', i, ".csv"), text);
  }
  const std::string train = "train set --window 250 --epochs 20 --batch 16 -o m --channel ";
  CHECK(json(train + "x")["test"]["accuracy"] < 0.7);
  CHECK(json("predict m set/2/2.csv --channel y")[0]["doubt_details"] == "it is from y, but the model is for x");
  CHECK(json("evaluate m set --channel y")["speaks_for"] == "seen");
  CHECK(json(train + "x,y")["test"]["accuracy"] > 0.95);
  CHECK(json("predict m set/2/2.csv --channel x+y")[0]["label"] == "2");
  CHECK(json("evaluate m set --channel x,y --split auto")["speaks_for"] == "recording");
  check_fails(1, "predict m set/2/2.csv", "trained with --channel x,y");
  check_fails(1, "predict m set/2/2.csv --channel y,x", "must be in the order x,y");
  check_fails(1, "predict m set/2/2.csv --channel x", "takes 2 channels");
}

}  // namespace
}  // namespace rkhsnet::test
