#include <rkhsnet/diagnosis/search.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

std::vector<LabelledRecording> small_rig() {
  return simulate_bearing_rig({.bearings = 3, .seconds = 0.3, .noise = 0.1});
}

TEST_CASE("a classifier learns simulated bearings, and evaluation repeats its test score") {
  const auto rows = small_rig();
  const auto result = train_classifier(
      rows,
      {.model = {"rkhs-cnn"}, .window = 900, .scale = Scale::dataset, .snr = 10, .epochs = 40, .batch = 16, .seed = 3});
  const Evaluation test = result.test.value_or(Evaluation{});
  CHECK(test.rule == SplitRule::group);
  CHECK(test.confusion.total() == 4 * 16);
  CHECK(test.confusion.accuracy() > 0.85);
  const std::vector<Smoother> smoothers = smoothers_of(result.classifier.training);
  CHECK(smoothers.size() == result.history.epochs.size() + 1);
  CHECK(smoothers.back().lambda() != smoothers.front().lambda());
  CHECK(evaluate(result.classifier, rows, {.snr = 10, .split = SplitOptions{}, .seed = 3}).confusion.rows() ==
        test.confusion.rows());
  CHECK(evaluate(result.classifier, rows).confusion.total() == 12 * 16);
  CHECK(result.classifier.classify(*rows.back().recording).label == "ball");

  const auto doubt = [&](double gain, double offset) {
    Recording changed = *rows.back().recording;
    for (double& sample : changed.channels[0].samples) sample = gain * sample + offset;
    return result.classifier.classify(changed).doubt;
  };
  CHECK(doubt(1, 0).empty());
  CHECK(contains(doubt(9.81, 0), "deviation"));
  CHECK(contains(doubt(1 / 9.81, 0), "deviation"));
  CHECK(contains(doubt(1, 9.81), "mean"));

  auto strangers = rows;
  strangers.resize(1);
  strangers[0].label = "cage";
  const Evaluation unseen = evaluate(result.classifier, strangers);
  CHECK(unseen.labels.back() == "cage");
  CHECK(unseen.confusion.accuracy() == 0);
  CHECK(contains(unseen.remarks.at(0).text, "never saw the label \"cage\""));
}

TEST_CASE("wdcnn has the size that its paper gives, and learns simulated bearings") {
  const Sequential<float> network = make_model<float>({"wdcnn"}, {1, 2048}, 10);
  std::size_t count = 0;
  for (const ParameterId id : network.parameters().ids()) {
    if (network.parameters()[id].trainable()) count += network.parameters().values(id).size();
  }
  CHECK(count == 54510);
  CHECK_ERROR(make_model<float>({"wdcnn"}, {1, 1023}, 10), "at least 1024 samples");
  const auto result = train_classifier(small_rig(), {.model = {"wdcnn"}, .window = 1024, .epochs = 12, .batch = 16});
  CHECK(result.test.value_or(Evaluation{}).confusion.accuracy() > 0.7);  // Chance is 0.25.
}

TEST_CASE("nothing in a model or a search depends on the test rows") {
  auto rows = small_rig();
  for (LabelledRecording& row : rows) row.part = row.source.ends_with('3') ? Part::test : Part::train;
  auto changed = rows;
  Random random(1);
  for (LabelledRecording& row : changed) {
    if (row.part == Part::test)
      row = row.transformed([&](auto samples) { return add_noise(samples, -30, random); }, 48000);
  }
  for (const std::string name : {"rkhs-cnn", "kae", "rkhs-bands"}) {
    const TrainingOptions options{.model = {.name = name, .hidden = {8}, .gram_row = {.centres = 20}},
                                  .window = 300,
                                  .hop = 900,
                                  .epochs = 2,
                                  .pretrain_epochs = 1};
    const auto before = train_classifier(rows, options).classifier;
    const auto after = train_classifier(changed, options).classifier;
    CHECK(std::ranges::equal(before.network.parameters().values(), after.network.parameters().values()));
    CHECK(before.scaling.levels[0].deviation == after.scaling.levels[0].deviation);
    CHECK(before.scaling.deviations == after.scaling.deviations);
    CHECK(before.familiarity.threshold == after.familiarity.threshold);
    if (name == "rkhs-bands") continue;
    const auto loss = [&](Recordings data) {
      return grid_search(prepare_data(data, options), options, {.grid = {5}, .folds = 2}).best().loss;
    };
    CHECK(loss(rows) == loss(changed));
  }
}

/// Three classes of two recordings: a tone each, in noise. The last class is sampled twice as fast.
std::vector<LabelledRecording> tone_rows() {
  Random random(2);
  std::vector<LabelledRecording> rows;
  for (int i = 0; i < 6; ++i) {
    const double rate = i < 4 ? 1000 : 2000;
    const int tone = i / 2;
    auto samples = normal_values(static_cast<Index>(6 * rate), random);
    add_tone(samples, rate, 53 + 120 * tone, 2, random);
    rows.push_back(labelled(concat(i), concat("tone ", tone), samples, rate));
  }
  return rows;
}

TEST_CASE("every dense model learns from every input, at mixed rates") {
  const auto rows = tone_rows();
  for (const char* name : {"dbn", "rkhs-dbn", "sae", "kae"}) {
    for (const Input input : {Input::raw, Input::fft, Input::stats}) {
      INFO(std::string(name), " on input ", static_cast<int>(input));
      const auto result = train_classifier(
          rows, {.model = {.name = name, .input = input, .hidden = {24, 12}, .gram_row = {.centres = 60}},
                 .window = 50,
                 .hop = 25,
                 .epochs = 25,
                 .pretrain_epochs = 5,
                 .batch = 16});
      CHECK(result.test->confusion.accuracy() > 0.9);
      CHECK(result.pretraining.size() == 2);
      CHECK(result.classifier.rate == 1000);
      CHECK(result.remarks == Remarks{{"2 recordings were resampled from 2000 Hz to 1000 Hz (tone 2)"}});
      CHECK(result.classifier.classify(*rows.back().recording).label == "tone 2");
      CHECK(result.classifier.classify(*rows.back().recording).windows.size() == 120);
      Recording clipped = *rows.back().recording;
      for (double& sample : clipped.channels[0].samples) sample = std::min(sample, 2.0);
      CHECK(result.classifier.classify(clipped).doubt == "is clipped");
      CHECK_ERROR(result.classifier.classify({rows[0].recording->channels, 500}), "lacks part of the band");
    }
  }
}

TEST_CASE("a search prefers the width that keeps the signal, and its default grid follows the data") {
  auto rows = tone_rows();
  TrainingOptions options{.model = {.name = "kae", .input = Input::raw, .hidden = {12}, .gram_row = {.centres = 40}},
                          .window = 50,
                          .hop = 50,
                          .epochs = 10,
                          .batch = 16};
  const PreparedData data = prepare_data(rows, options);
  CHECK(grid_search(data, options, {.grid = {0.01, 7}}).best().value == 7);
  options.threads = 2;
  const SearchResult automatic = grid_search(data, options);
  CHECK(automatic.rule == SplitRule::time);
  REQUIRE(automatic.points.size() == 5);
  // Standardised windows of 50 lie about √(2·50) apart, and σ is that over √2.
  CHECK(automatic.points[2].value == doctest::Approx(std::sqrt(50.0)).epsilon(0.1));
  CHECK(automatic.points[4].value == 16 * automatic.points[0].value);

  options.model.name = "rkhs-dbn";
  options.model.hidden = {24};
  options.learning_rate = 0.02;
  options.epochs = 20;
  options.hop = 20;
  CHECK(grid_search(data, options, {.grid = {400, 0.5}}).best().value == 0.5);
  options.model.name = "sae";
  CHECK_ERROR(grid_search(data, options), "to search for");
}

TEST_CASE("a comparison gives what single trainings do") {
  const auto rows = tone_rows();
  const TrainingOptions options{
      .model = {.name = "dbn", .hidden = {8}}, .window = 50, .hop = 50, .epochs = 3, .pretrain_epochs = 1, .seed = 4};
  ComparisonOptions plan{{"sae", "dbn"}, {std::nullopt, -8}, 2};
  const Comparison one = compare(rows, options, plan);

  REQUIRE(one.cells.size() == 4);

  TrainingOptions last = options;
  last.snr = -8;
  last.seed = 5;
  CHECK(one.cells[3].accuracy.values[1] == train_classifier(rows, last).test->confusion.accuracy());
  CHECK(Spread{{1, 2, 6}}.mean() == 3);
  CHECK(Spread{{1, 2, 6}}.deviation() == doctest::Approx(std::sqrt(7.0)));
  plan.models = {"dbn", "cnn"};
  CHECK_ERROR(compare(rows, options, plan), "cnn needs a window");
}

TEST_CASE("windows are cut at the hop and scaled by the pooled training level") {
  std::vector rows{labelled("p", "a", {9, 1, 1, 3, 3, 9}), labelled("q", "b", {5, 5, 7, 7})};
  rows[0].start = 1;
  rows[0].rpm = 600;
  rows[1].rpm = 900;
  const Segments segments{{0, 0, 4}, {1, 0, 4}};
  const Scaling scaling = fit_scaling(Scale::dataset, rows, segments);
  CHECK(scaling.levels[0].mean == 4);
  CHECK(scaling.levels[0].deviation == doctest::Approx(std::sqrt(5.0)));
  const WindowDataset<float> windows(rows, segments, {"b", "a"}, 3, 1, {Scale::dataset, {{1, 2}}});
  CHECK(windows.size() == 4);
  MiniBatch<float> batch;
  windows.load(std::array<Index, 2>{2, 1}, batch);
  CHECK(batch.inputs == Tensor<float>(2, {1, 3}, std::array<float, 6>{2, 2, 3, 0, 1, 1}));
  CHECK(batch.labels == std::vector{0, 1});
  CHECK(batch.facts.at(0).values == std::vector<float>{900, 600});
}

TEST_CASE("training says why it cannot start") {
  CHECK_ERROR(train_classifier(noise_rows({"a"}, 5, 3000), {.window = 300}), "at least 2 classes");
  auto rows = noise_rows({"a", "b"}, 1, 3000);
  CHECK_ERROR(train_classifier(rows, {.model = {"cnn"}, .window = 100}), "needs a window of at least 225");
  CHECK_ERROR(train_classifier(rows, {.model = {.name = "mlp"}, .window = 300}), "no model named \"mlp\"");
  CHECK_ERROR(train_classifier(rows, {.window = 300, .hop = 100, .split = {.method = SplitMethod::random}}),
              "hop must equal");
  rows[1] = labelled("b0", "b", rows[1].recording->channels[0].samples, std::nullopt);
  CHECK_ERROR(train_classifier(rows, {.window = 300}), "b0 has none");
}

}  // namespace
}  // namespace rkhsnet::test
