#include <rkhsnet/deploy/header_export.hpp>
#include <rkhsnet/deploy/onnx_export.hpp>

#include "support/scale_layer.hpp"
#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE_FIXTURE(Tones, "predict follows standard input, as text or binary, and gives what it gives for the file") {
  json(train);
  Random random(2);
  const auto samples = noisy_tone(true, random, 700);
  std::string plain;
  std::string table = "\xEF\xBB\xBFtime;x\r\n";
  std::string binary;
  for (std::size_t t = 0; t < samples.size(); ++t) {
    std::string cell = concat(std::setprecision(17), samples[t]);
    plain += cell + '\n';
    std::ranges::replace(cell, '.', ',');
    table += concat(t, ';', t == 260 ? "" : cell, "\r\n");
    encode(samples[t], binary);
  }
  scratch.write("plain", plain);
  scratch.write("table", table);
  scratch.write("binary", binary);
  const auto expected = json("predict m.safetensors plain --per-window --hop 200")[0]["per_window"];
  for (const std::string input : {"<plain", "--format f64 <binary", "--decimal comma <table", "<table"}) {
    const auto verdicts = json("predict m.safetensors - --hop 200 " + input);
    REQUIRE(verdicts.size() == 3);
    for (std::size_t i = 0; i < 3; ++i) {
      const bool gap = i == 1 && input.ends_with("table");
      CHECK(verdicts[i]["label"] == (gap ? "invalid" : "low"));
      CHECK(verdicts[i]["seconds"] == expected[i]["seconds"]);
      CHECK(verdicts[i]["probabilities"]["low"].get<double>() ==
            doctest::Approx(gap ? 0 : expected[i]["probabilities"]["low"].get<double>()));
    }
  }
  CHECK(contains(run("predict m.safetensors - --csv <plain").out, "\nstdin,250,0.031250,low,"));
  CHECK(contains(run("predict m.safetensors - <table").err, "line 262, column 2: the sample is missing"));
  check_fails(1, "predict m.safetensors - <binary", "give --format");
  check_fails(1, "predict m.safetensors - --rate 4000 <plain", "not resampled");
  check_fails(1, "predict m.safetensors -", "give --decimal comma", "echo 0,5 | ");
  check_fails(1, "predict m.safetensors -", "line 2, column 1: \"x\" is not a finite number", R"(printf '1\nx\n' | )");
  check_fails(1, "predict m.safetensors -", "ended before", "echo 1 | ");
  check_fails(1, "predict m.safetensors - --format s16", "with a header", "echo RIFFxxxx | ");
  check_fails(1, "predict m.safetensors - --channel 1", "give --decimal comma", "echo 0,12 0,34 | ");
  check_fails(1, "predict m.safetensors -", "a rate of 1000 Hz", "(echo time_ms,x; seq -f %g,1 300) | ");
  CHECK(contains(run("predict m.safetensors -", "(echo 1; echo NaN; cat plain) | ").out, "stdin\t0\t0.000\tinvalid"));
  check_fails(2, "predict m.safetensors - plain", "standard input");
}

TEST_CASE_FIXTURE(Tones, "train goes on from a model file, which it never replaces") {
  const auto first = json(train_rkhs_cnn);
  const std::string further = "train data.csv --from m.safetensors --epochs 3 ";
  const auto frozen = json(further + "-o n --freeze rkhs_denoiser_1,conv1d_1");
  CHECK(frozen["model"] == "rkhs-cnn");
  CHECK(frozen["window"] == 250);
  CHECK(frozen["denoiser"]["lambda"] == first["denoiser"]["lambda"]);
  CHECK(json(further + "-o n --report r.html")["denoiser"]["lambda"] != first["denoiser"]["lambda"]);
  check_fails(1, further + "-o m.safetensors", "also an input");
  check_fails(2, further + "-o n --freeze conv", "conv1d_1");
  check_fails(2, further + "-o n --window 300", "does not go with --from");
  check_fails(2, train + " --freeze dense_1", "needs --from");
}

TEST_CASE_FIXTURE(Tones, "export replaces its own header, and no other") {
  json(train_rkhs_cnn);
  for (int round = 0; round < 2; ++round) CHECK(json("export m.safetensors -o pump-3.hpp")["format"] == "header");
  CHECK(contains(read_file(scratch / "pump-3.hpp"), "make_pump_3()"));
  scratch.write("mine.hpp", "int mine;");
  check_fails(1, "export m.safetensors -o mine.hpp", "must not be overwritten");
  check_fails(2, "export m.safetensors -o m.txt", ".onnx or .hpp");
}

TEST_CASE("a layer that cannot be exported is named, and a rule of its own lets it through") {
  const Classifier<float> model{Sequential<float>({1, 2}).add<Relu>().add<Scaler>(), {"a", "b"}};
  CHECK_ERROR(model_to_header(model), "scaler_1 cannot be exported");
  CHECK_ERROR(model_to_onnx(model), "scaler_1 cannot be exported");
  OnnxRules rules = standard_onnx_rules();
  rules["scaler"] = [](OnnxGraph& g, const OnnxLayer& layer) { return g("Softsign", {layer.x}); };
  CHECK(contains(model_to_onnx(model, rules), "Softsign"));
}

}  // namespace
}  // namespace rkhsnet::test
