#include <rkhsnet/io/delimited.hpp>

#include "support/tones.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE_FIXTURE(Tones, "each report has its parts with the verdict first, and the command in it repeats the run") {
  const auto check_report = [&](const std::string& call, const std::vector<std::string>& parts) {
    json(call + " --report 'my report.html'");
    const std::string html = read_file(scratch / "my report.html");
    std::size_t at = 0;
    for (const std::string& part : parts) {
      INFO(call, ": ", part);
      at = html.find(part, at);
      REQUIRE(at != std::string::npos);
    }
    for (const char* outside : {"<script", "src=", "href=", "url(", "@import"}) CHECK_FALSE(contains(html, outside));
    const std::size_t start = html.find("<pre>rkhsnet ") + 13;
    std::filesystem::remove(scratch / "my report.html");
    run(html.substr(start, html.find("</pre>") - start));
    CHECK(read_file(scratch / "my report.html") == html);
  };
  check_report(train, {"100.0% of 32 windows", "2 of 2 recordings right", "Confusion matrix", "frequency, Hz",
                       "discriminative bands", " Hz"});
  check_report(train_rkhs_cnn + " --seed 5 --sigma2 1",
               {"100.0% of 32 windows", "Split: recording", "Tested on unseen recordings", "Confusion matrix",
                "precision", "Loss by epoch", "λ by epoch", "Cut-off by epoch", "Accuracy against SNR", "PCA",
                "frequency, Hz", "learned response", "before and after", "<td>seed</td>\n<td>5</td>"});
  check_report("evaluate m.safetensors data.csv", {"of 96 windows", "nothing new", "Confusion matrix", "Loss by epoch",
                                                   "λ by epoch", "Accuracy against SNR", "learned response", "seed"});
  check_report("compare data.csv --snr 0,-20 --seeds 2 --window 250 --epochs 3",
               {"lead", "Split: recording", "-20 dB", "Accuracy against SNR", "<h2>spectrum", "Loss by epoch",
                "<h2>rkhs-cnn", "λ by epoch", "<h2>rkhs-bands", "seed"});
  check_report(train + " --test-fraction 0 --model sae --hidden 4",
               {"untested", "Loss by epoch", "validation windows", "no denoising layer"});
  check_fails(2, train + " --report data.csv", "ends in .html");
  check_fails(2, "train data.csv -o r.html --report ./r.html", "two names");
  check_fails(1, train + " --report absent/r.html", "No such file");
}

TEST_CASE_FIXTURE(Tones, "labels stay text in HTML, CSV and JSON") {
  const std::vector<std::string> labels{"<script>", "=1+1", "a\"b\\"};
  std::string manifest = "path,label\n";
  for (std::size_t i = 0; i < 6; ++i) manifest += concat(i, ".npy,", detail::quote(labels[i / 2]), '\n');
  scratch.write("data.csv", manifest);
  CHECK(json(train + " --report r.html")["test"]["labels"] == labels);
  CHECK_FALSE(contains(read_file(scratch / "r.html"), "<script"));
  CHECK(contains(read_file(scratch / "r.html"), "<td>&lt;script&gt;</td>"));
  std::filesystem::copy_file(scratch / "5.npy", scratch / "=1+1");
  const std::string csv = run("predict m.safetensors =1+1 --csv").out;
  CHECK(csv.starts_with(
      R"x(file,windows,label,probability,doubt,unfamiliar,novelty,p(<script>),p(=1+1),"p(a""b\)",view,doubt_details,)x"
      "time,hours,rms,start,marked_share"
      "\n'=1+1,16,"));
  CHECK(detail::quote_as_text("-1") == "-1");
  CHECK(detail::quote_as_text("-1+2") == "'-1+2");
}

TEST_CASE_FIXTURE(Tones, "predict follows a change of condition window by window") {
  json(train);
  Random random(2);
  auto samples = noisy_tone(true, random, 1000);
  for (const double sample : noisy_tone(false, random, 750)) samples.push_back(sample);
  samples.resize(2000);
  scratch.write("change.npy", format_npy(samples));
  const auto verdict = json("predict m.safetensors change.npy --rate 8000 --per-window")[0];
  const auto& windows = verdict["per_window"];
  REQUIRE(windows.size() == 8);
  CHECK(windows[3]["label"] == "low");
  CHECK(windows[4]["label"] == "a\"b\\");
  CHECK(windows[4]["start"] == 1000);
  CHECK(windows[4]["seconds"] == 0.125);
  CHECK(windows[6]["doubt"].is_null());
  CHECK(windows[7]["doubt"] == "is flat");
  double mean = 0;
  for (const auto& window : windows) mean += window["probabilities"]["low"].get<double>() / 8;
  CHECK(verdict["probabilities"]["low"].get<double>() == doctest::Approx(mean));
  const std::string csv = run("predict m.safetensors change.npy --per-window --hop 125 --csv").out;
  CHECK(std::ranges::count(csv, '\n') == 1 + 15);
  CHECK(contains(csv, "\nchange.npy,125,0.015625,low,"));
  CHECK(contains(run("predict m.safetensors change.npy --per-window").out, "0.125  a\"b\\"));
}

TEST_CASE_FIXTURE(Tones, "folds test every group once, and the output says so") {
  const auto trained = json(train + " --folds 3 --group load");
  CHECK(trained["split"] == "group");
  CHECK(trained["test"]["windows"] == 96);
  CHECK(trained["test"]["folds"].size() == 3);
  CHECK(json("compare data.csv --models rkhs-bands --window 250 --epochs 15 --batch 16 --folds 3 --group load")
            ["results"][0]["accuracies"] == trained["test"]["folds"]);
  CHECK(contains(run(train + " --folds 3 --group load").out, "folds of whole groups"));
  check_fails(1, train + " --folds 4 --group load", "cannot make 4 folds: these classes have too few groups");
  check_fails(2, train + " --folds 3 --search", "search first");
}

TEST_CASE_FIXTURE(Tones, "the test set can stay clean while training has noise") {
  const auto trained = json(train + " --snr -15 --test-snr none");
  CHECK(trained["test_snr"].is_null());
  CHECK(json("evaluate m.safetensors data.csv --split auto") == trained["test"]);
  CHECK(json("evaluate m.safetensors data.csv --split auto --snr -15") != trained["test"]);
}

}  // namespace
}  // namespace rkhsnet::test
