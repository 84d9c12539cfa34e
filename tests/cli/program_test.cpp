#include <iomanip>

#include <rkhsnet/io/text.hpp>

#include "support/golden.hpp"
#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE_FIXTURE(Tones, "train, evaluate, predict and inspect agree with each other") {
  const auto trained = json(train_rkhs_cnn);
  CHECK(trained["split"] == "recording");
  CHECK(trained["epochs"] == 15);
  CHECK(trained["train_windows"] == 2 * ((4000 - 250) / 63 + 1));
  CHECK(trained["validation_windows"] == 32);
  CHECK(trained["test"]["confusion"] == nlohmann::json{{16, 0}, {0, 16}});
  CHECK(trained["test"]["labels"] == nlohmann::json::array({"low", "a\"b\\"}));
  CHECK(json("evaluate m.safetensors data.csv --split auto") == trained["test"]);
  CHECK(json("evaluate m.safetensors data.csv --where load=0,2")["windows"] == 64);
  CHECK(json("evaluate m.safetensors data.csv --snr -40")["accuracy"] < 0.7);

  const auto verdicts = json("predict m.safetensors 0.npy 5.npy --rate 8000");
  CHECK(verdicts[0]["file"] == "0.npy");
  CHECK(verdicts[0]["label"] == "low");
  CHECK(verdicts[1]["probabilities"]["a\"b\\"] > 0.8);
  CHECK(json("inspect m.safetensors")["denoiser"]["cutoff_hz"] == trained["denoiser"]["cutoff_hz"]);
  CHECK(json("inspect data.csv")["classes"][0]["samples"] == 12000);
  CHECK(contains(run("inspect m.safetensors").out, "rkhs_denoiser_1"));

  const std::string model = read_file(scratch / "m.safetensors");
  const Outcome text = run(train_rkhs_cnn);
  CHECK(read_file(scratch / "m.safetensors") == model);
  for (const char* part : {"Split: recording", "Test accuracy 100.0%", "truth \\ predicted", "learned cut-off", " Hz"})
    CHECK(contains(text.out, part));
  CHECK(contains(text.err, "epoch 14/15"));
  CHECK_FALSE(contains(text.err, "\r"));
}

TEST_CASE_FIXTURE(Tones, "the options of train take effect") {
  const auto result =
      json(train + " --model cnn --split random --test-fraction 0.5 --scale window --test-snr -40 --patience 0");
  CHECK(result["split"] == "random");
  CHECK(result["test"]["windows"] == 48);
  CHECK(result["test"]["accuracy"] < 0.75);
  CHECK(result["validation"]["accuracy"] > 0.9);
  CHECK(result["denoiser"].is_null());
  const auto whole = json(train_rkhs_cnn + " --test-fraction 0 --group load --hop 250 --sigma2 2 --lambda 0.5");
  CHECK(whole["test"].is_null());
  CHECK(whole["validation_split"] == "group");
  CHECK(whole["train_windows"] == 64);
  CHECK(whole["denoiser"]["sigma2"] == 2);
  CHECK(whole["denoiser"]["start"]["lambda"].get<double>() == doctest::Approx(0.5));
}

TEST_CASE_FIXTURE(Tones, "the default model explains itself, does without the speed, and marks the unfamiliar") {
  CHECK(json(train)["model"] == "rkhs-bands");
  const auto band = json("inspect m.safetensors")["evidence"]["low"][0];
  const double tone = 0.1 / (2 * std::numbers::pi) * 8000;
  CHECK((band["low_hz"] < tone && band["high_hz"] > tone));
  Random random(3);
  scratch.write("other.npy", format_npy(noisy_tone(false, random, 4000, 2)));
  const auto verdicts = json("predict m.safetensors 0.npy other.npy");
  CHECK(verdicts[0]["unfamiliar"] == false);
  CHECK(verdicts[1]["unfamiliar"] == true);
  CHECK(contains(run("predict m.safetensors other.npy").out, "UNFAMILIAR"));

  const auto timed = json(train + " --rpm 900");
  CHECK(contains(run("predict m.safetensors 0.npy").err, "usual 900 rpm is assumed"));
  CHECK(json("evaluate m.safetensors data.csv")["accuracy"] == 1);
  CHECK(json("predict m.safetensors 0.npy --rpm 94")[0]["doubt"] == "is at a speed far from any in training");
  check_fails(1, concat("predict ", fixture("format-1/rkhs-bands.safetensors"), " 0.npy"), "needs --rpm");
  CHECK(json("predict m.safetensors 0.npy --rpm 900")[0]["label"] == "low");
  CHECK(json("evaluate m.safetensors data.csv --split auto --rpm 900") == timed["test"]);
  json(train + " --rpm 900 --ignore-rpm");
  CHECK(json("predict m.safetensors 0.npy")[0]["label"] == "low");
}

TEST_CASE_FIXTURE(Tones, "every command takes a geometry, whether or not its model reads one") {
  const std::string geometry = " --rpm 900 --geometry 9,7.94,39.04";
  CHECK(json(train_rkhs_cnn + geometry)["orders"].is_null());
  CHECK(json("predict m.safetensors 0.npy" + geometry)[0]["view"].is_null());
  CHECK(json(train + geometry)["orders"]["bpfo"].get<double>() == doctest::Approx(3.5848).epsilon(1e-4));
  CHECK(json("predict m.safetensors 0.npy --rpm 900")[0]["view"] == "spectrum");
  CHECK(json("evaluate m.safetensors data.csv --rpm 900 --orders 3.053,4.947,1.994,0.382")["recordings"]["right"] == 6);

  std::string manifest = "path,label,rate,rpm,bpfo,bpfi,bsf,ftf\n";
  for (int i = 0; i < 6; ++i)
    manifest +=
        concat(i, ".npy,", i / 3, ",8000,900,", i < 3 ? "3.585,5.415,2.357,0.398\n" : "3.053,4.947,1.994,0.382\n");
  scratch.write("data.csv", manifest);
  json(train);
  for (const std::string call : {"predict m.safetensors 0.npy --rpm 900", "export m.safetensors -o m.onnx"}) {
    check_fails(1, call, "several types of bearing, and none was named; give --geometry");
    json(call + " --geometry 9,7.94,39.04");
  }
}

TEST_CASE_FIXTURE(Tones, "denoise with no settings keeps the band of a tone") {
  const auto fitted = json("denoise 5.npy --rate 8000 -o z.npy");
  const double tone = 1 / (2 * std::numbers::pi) * 8000;
  REQUIRE(fitted["bands"].size() == 1);
  CHECK((fitted["bands"][0]["low_hz"] < tone && fitted["bands"][0]["high_hz"] > tone));
  CHECK(fitted["rms_after"].get<double>() == doctest::Approx(3 / std::sqrt(2)).epsilon(0.02));
  CHECK(contains(run("denoise 5.npy --rate 8000 -o z.npy").out, " Hz"));
}

TEST_CASE_FIXTURE(Tones, "each dense model gives its test score again from its file") {
  for (const std::string model :
       {"dbn --input stats", "rkhs-dbn --input fft", "sae --input raw", "kae --centres 30 --kernel power-exponent"}) {
    CAPTURE(model);
    const auto trained = json(train + " --snr -12 --hidden 16,8 --pretrain-epochs 2 --model " + model);
    CHECK(json("evaluate m.safetensors data.csv --split auto --snr -12") == trained["test"]);
  }
}

TEST_CASE_FIXTURE(Tones, "a search reports its grid, and the model takes the best of it") {
  const auto result = json(train + " --model kae --hidden 8 --centres 20 --hop 250 --grid 0.01,9 --search-folds 2");
  CHECK(result["search"]["points"].size() == 2);
  CHECK(result["search"]["best"] == 9);
  CHECK(result["kernel"]["parameter"] == 9);
}

TEST_CASE_FIXTURE(Tones, "compare prints a mean and a deviation for each model and noise level") {
  const std::string call =
      "compare data.csv --models cnn,sae --hidden 8 --snr none,-40 --seeds 2 --window 250 --epochs 15 --batch 16";
  const auto result = json(call + " --threads 2");
  CHECK(result == json(call + " --threads 1"));
  REQUIRE(result["results"].size() == 4);
  CHECK(result["results"][2]["model"] == "sae");
  CHECK(result["results"][2]["snr"].is_null());
  CHECK(result["results"][2]["mean"] > 0.9);
  CHECK(result["results"][3]["mean"] < 0.8);
  CHECK(contains(run(call).out,
                 concat(std::fixed, std::setprecision(1), 100 * result["results"][2]["mean"].get<double>(), " ± ")));
  check_fails(2, "compare data.csv --models cnn,mlp", "no model named \"mlp\"");
}

TEST_CASE_FIXTURE(Tones, "bad input exits with 1, and loses nothing") {
  json(train);
  const std::string model = read_file(scratch / "m.safetensors");
  const auto files = scratch.files();
  check_fails(1, train_rkhs_cnn + " --learning-rate 1e30", "training stopped in epoch");
  check_fails(1, train, "File too large", "ulimit -f 4; ");
  check_fails(1, "train data.csv -o ./data.csv", "also an input");
  check_fails(1, "train data.csv -o 3.npy --where load=1", "also an input");
  check_fails(1, "train data.csv -o absent/m", "No such file");
  check_fails(1, "train data.csv --window 5000 -o m.safetensors", "fewer samples than the window");
  check_fails(1, "train data.csv -o other.wav", "must not replace", "touch other.wav; ");
  std::filesystem::remove(scratch / "other.wav");
  check_fails(1, "denoise 0.npy -o 0.npy --sigma2 1 --lambda 1", "also an input");
  check_fails(1, "denoise 0.npy -o out.npy --cutoff 100", "needs --rate");
  check_fails(1, "predict m.safetensors absent.wav", "absent.wav: cannot read it");
  check_fails(1, "predict 0.npy 0.npy", "not a safetensors file");
  CHECK(read_file(scratch / "m.safetensors") == model);
  CHECK(scratch.files() == files);
  scratch.write("cut.safetensors", model.substr(0, model.size() - 1));
  check_fails(1, "inspect cut.safetensors", "truncated");
  scratch.write("short.csv", "1\n3\n2\n");
  check_fails(1, "predict m.safetensors short.csv", "3 samples, fewer than the model's window of 250");
}

TEST_CASE_FIXTURE(Shell, "a wrong call exits with 2, and help with 0") {
  check_fails(2, "", "Usage");
  check_fails(2, "fly", "fly");
  check_fails(2, "train data.csv", "--output is required");
  for (const std::string option :
       {"--model mlp", "--window 0", "--epochs ten", "--batch 0", "--snr nan", "--seed -1", "--test-fraction 1",
        "--where load", "--split random --hop 7", "--model cnn --sigma2 3", "--colour", "--input fft",
        "--model dbn --kernel linear", "--model sae --search", "--grid 1,x", "--model dbn --hidden 5,0"}) {
    check_fails(2, "train data.csv -o m " + option, "rkhsnet train --help");
  }
  check_fails(2, "denoise x.wav -o y.wav --sigma2 1", "--sigma2 and --lambda");
  check_fails(2, "denoise x.wav -o y.wav --sigma2 1 --lambda -1", "lambda must be");
  for (const std::string command :
       {"demo", "train", "evaluate", "predict", "denoise", "inspect", "compare", "export"}) {
    const Outcome help = run(command + " --help");
    CHECK(help.status == 0);
    CHECK(contains(help.out, "Example:\n  rkhsnet " + command));
  }
}

TEST_CASE_FIXTURE(Shell, "denoise gives the golden vector, and inspect measures a recording") {
  const std::string input = concat(fixture("golden/input_L500.csv"));
  json("denoise " + input + " --channel x --sigma2 10 --lambda 1 -o z.csv");
  std::vector<double> expected = GoldenTable("vectors/L500_s10_g0").numbers("z");
  const double mean = level_of<double>(GoldenTable("input_L500").numbers("x")).mean;
  const std::vector<double> of_mean = Smoother(GaussianKernel{10}, 1).apply(std::vector(500, mean));
  for (std::size_t i = 0; i < 500; ++i) expected[i] += mean - of_mean[i];
  CHECK(relative_error(parse_text(read_file(scratch / "z.csv")).channels[0].samples, expected) < 1e-14);
  CHECK(json("denoise " + input + " --channel g --cutoff 300 --rate 2000 -o z.wav")["cutoff_hz"].get<double>() ==
        doctest::Approx(300));
  CHECK(json("inspect z.wav")["rate"] == 2000);

  scratch.write("pair.txt", "a;b\n3;1\n-3;7\n");
  const auto pair = json("inspect pair.txt");
  CHECK(pair["rate"].is_null());
  CHECK(pair["channels"][1]["name"] == "b");
  CHECK(pair["channels"][1]["samples"] == 2);
  CHECK(pair["channels"][1]["rms"] == 5);
  CHECK(json("inspect pair.txt --channel a")["channels"].size() == 1);
}

TEST_CASE_FIXTURE(Shell,
                  "the demo says that it is simulated, and leaves files that work" * doctest::test_suite("slow")) {
  const Outcome demo = run("demo -o out");
  CHECK(demo.status == 0);
  CHECK(contains(demo.out, "SIMULATED"));
  CHECK(contains(read_file(scratch / "out/report.html"), "The data is simulated."));
  CHECK(json("evaluate out/model.safetensors out/manifest.csv --split auto")["accuracy"] > 0.9);
  CHECK(json("predict out/model.safetensors out/recordings/outer-race-1.wav")[0]["label"] == "outer-race");
  scratch.write("out/manifest.csv", "path,label\nmine.wav,edited\n");
  check_fails(1, "demo -o out", "must not be overwritten");
}

TEST_CASE_FIXTURE(Shell,
                  "real bearings are diagnosed" * doctest::test_suite("slow") * doctest::skip(no_external_data())) {
  const auto paper = json(concat("train ", external("data/cwru-paper.csv"), " --model rkhs-cnn --window 500 -o m"));
  CHECK(paper["test"]["accuracy"] >= 0.93);
  CHECK(std::abs(std::log(paper["denoiser"]["lambda"].get<double>() /
                          paper["denoiser"]["start"]["lambda"].get<double>())) > 0.05);
  // Single runs on this split differ by several points either way, so means are compared.
  const auto at_12k =
      json(concat("compare ", external("data/cwru-12k.csv"), " --models cnn,rkhs-cnn --seeds 8"))["results"];
  CHECK(at_12k[1]["mean"] >= at_12k[0]["mean"].get<double>() - 0.02);
}

TEST_CASE_FIXTURE(Shell, "the papers' main effects appear on real bearings" * doctest::test_suite("slow") *
                             doctest::skip(no_external_data())) {
  for (const char* pair : {"dbn,rkhs-dbn --scale dataset", "cnn,rkhs-cnn --scale window"}) {
    const auto results = json(concat("compare ", external("data/cwru-paper.csv"),
                                     " --window 500 --split random --snr -5 --seeds 5 --models ", pair))["results"];
    CHECK(results[1]["mean"] >= results[0]["mean"].get<double>() + 0.08);
  }
  const auto kae = [&](const char* input) {
    return json(concat("train ", external("data/cwru-10.csv"), " -o m --model kae --input ", input))["test"]["accuracy"]
        .get<double>();
  };
  CHECK(kae("fft") >= 0.99);
  CHECK(kae("stats") >= 0.98);
}

}  // namespace
}  // namespace rkhsnet::test
