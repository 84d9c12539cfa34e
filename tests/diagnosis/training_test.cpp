#include <rkhsnet/diagnosis/training.hpp>
#include <rkhsnet/signal/bearing_rig.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

std::vector<LabelledRecording> small_rig() {
  return simulate_bearing_rig({.bearings = 3, .seconds = 0.3, .noise = 0.1});
}

TEST_CASE("a classifier learns simulated bearings, and evaluation repeats its test score") {
  const auto rows = small_rig();
  const auto result = train_classifier(rows, {.window = 900, .snr = 10, .epochs = 40, .batch = 16, .seed = 3});
  const Evaluation test = result.test.value_or(Evaluation{});
  CHECK(test.rule == SplitRule::group);
  CHECK(test.confusion.total() == 4 * 16);
  CHECK(test.confusion.accuracy() > 0.85);
  CHECK(result.smoothers.size() == result.history.epochs.size() + 1);
  CHECK(result.smoothers.back().lambda() != result.smoothers.front().lambda());
  CHECK(evaluate(result.classifier, rows, {.snr = 10, .split = SplitOptions{}, .seed = 3}).confusion.rows() ==
        test.confusion.rows());
  CHECK(evaluate(result.classifier, rows).confusion.total() == 12 * 16);
  CHECK(result.classifier.classify(*rows.back().recording).label == "ball");

  auto strangers = rows;
  strangers.resize(1);
  strangers[0].label = "cage";
  const Evaluation unseen = evaluate(result.classifier, strangers);
  CHECK(unseen.labels.back() == "cage");
  CHECK(unseen.confusion.accuracy() == 0);
  CHECK(contains(unseen.remarks.at(0), "never saw the label \"cage\""));
}

TEST_CASE("nothing in the model depends on the test rows") {
  auto rows = small_rig();
  for (LabelledRecording& row : rows) row.part = row.source.ends_with('3') ? Part::test : Part::train;
  const TrainingOptions options{.window = 300, .hop = 300, .scale = Scale::dataset, .epochs = 2};
  const auto before = train_classifier(rows, options).classifier;
  Random random(1);
  for (LabelledRecording& row : rows) {
    if (row.part == Part::test)
      row = row.transformed([&](auto samples) { return add_noise(samples, -30, random); }, 48000);
  }
  const auto after = train_classifier(rows, options).classifier;
  CHECK(std::ranges::equal(before.network.parameters().values(), after.network.parameters().values()));
  CHECK(before.scaling.levels[0].deviation == after.scaling.levels[0].deviation);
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
  CHECK_ERROR(train_classifier(rows, {.window = 100}), "needs a window of at least 225");
  CHECK_ERROR(train_classifier(rows, {.model = {.name = "mlp"}, .window = 300}), "no model named \"mlp\"");
  CHECK_ERROR(train_classifier(rows, {.window = 300, .hop = 100, .split = {.method = SplitMethod::random}}),
              "hop must equal");
  rows[1] = labelled("b0", "b", rows[1].recording->channels[0].samples, std::nullopt);
  CHECK_ERROR(train_classifier(rows, {.window = 300}), "b0 has none");
}

}  // namespace
}  // namespace rkhsnet::test
