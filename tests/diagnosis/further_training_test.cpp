#include <rkhsnet/diagnosis/further_training.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/report/reports.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

std::vector<LabelledRecording> small_rig(std::uint64_t seed) {
  return simulate_bearing_rig({.bearings = 3, .seconds = 0.2, .noise = 0.1, .seed = seed});
}

TEST_CASE("further training fits other recordings, and leaves frozen layers as they were") {
  const auto rows = small_rig(0);
  auto swapped = small_rig(1);
  for (LabelledRecording& row : swapped)
    row.label = row.label == "ball" ? "healthy" : row.label == "healthy" ? "ball" : row.label;
  for (const auto& [name, frozen] : {std::pair("rkhs-cnn", "conv1d_1"), {"rkhs-bands", "dense_2"}}) {
    CAPTURE(name);
    const TrainingOptions options{.model = {name}, .window = 600, .epochs = 12, .batch = 16};
    Classifier<float> before = train_classifier(rows, options).classifier;
    CHECK(evaluate(before, swapped).confusion.accuracy() < 0.55);
    before.network.freeze(frozen);
    const Classifier<float> after = train_further(before, swapped, {.epochs = 25, .batch = 16}).classifier;
    CHECK(evaluate(after, swapped).confusion.accuracy() > 0.8);
    const Parameters<float>& old = before.network.parameters();
    for (const ParameterId id : old.ids()) {
      CAPTURE(old[id].name);
      const bool same = std::ranges::equal(old.values(id), after.network.parameters().values(id));
      if (old[id].name.starts_with(frozen)) CHECK(same);
      if (old[id].trainable() && old[id].name.ends_with("weight")) CHECK_FALSE(same);
    }
    CHECK(after.scaling.levels[0].deviation == before.scaling.levels[0].deviation);
    CHECK(evaluate(after, rows).scope == SplitRule::seen);
    CHECK(train_further(before, rows, {.epochs = 1, .seed = 1}).test->scope == SplitRule::seen);
  }
}

TEST_CASE("rkhs-bands learns a second rig, and keeps the first") {
  const auto first = small_rig(0);
  auto second = small_rig(1);
  for (LabelledRecording& row : second) {  // The spectrum upside down.
    row = row.transformed(
        [](std::span<const double> samples) {
          std::vector<double> mirrored(samples.begin(), samples.end());
          for (std::size_t t = 0; t < mirrored.size(); t += 2) mirrored[t] = -mirrored[t];
          return mirrored;
        },
        48000);
  }
  const auto known = [](const Classifier<float>& model, Recordings rows) {
    return std::ranges::count_if(rows, [&](const LabelledRecording& row) {
      const Verdict verdict = model.classify(*row.recording, row.rpm);
      return verdict.label == row.label && !verdict.unfamiliar;
    });
  };
  const Classifier<float> before = train_classifier(first, {.window = 600}).classifier;
  CHECK(known(before, second) == 3);  // The healthy bearings, whose spectrum is flat.
  const Classifier<float> after = train_further(before, second).classifier;
  CHECK(known(after, first) == 12);
  CHECK(known(after, second) == 12);
}

TEST_CASE("further training refuses what would spoil the model") {
  auto rows = simulate_bearing_rig({.bearings = 3, .seconds = 0.05});
  Classifier<float> model = train_classifier(rows, {.window = 600, .epochs = 1}).classifier;
  CHECK_ERROR(train_further(model, Recordings(rows).first(9)), "would forget ball");
  CHECK_ERROR(model.network.freeze("dense"), "no layer is named dense");
  Classifier<float> frozen = model;
  frozen.network.freeze("dense_1").freeze("dense_2");
  CHECK_ERROR(train_further(frozen, rows), "every layer is frozen");
  rows[0].label = "cage";
  CHECK_ERROR(train_further(model, rows), "no class \"cage\"");
}

TEST_CASE("a network of the user's own trains further, whichever layers it has") {
  const auto rows = simulate_bearing_rig({.bearings = 3, .seconds = 0.2, .noise = 0.1});
  Sequential<float> network({1, 200});
  network.add<FftMagnitude>().add<BatchNorm1d>().add<Dense>({.units = 9}).add<Gate>().add<Vote>({2});
  const Classifier<float> model{.network = network, .labels = labels_of(rows), .name = "mine"};
  const TrainingOptions options{.epochs = 15};
  const TrainingResult<float> result = train_further(model, rows, options);
  CHECK(result.test->confusion.accuracy() > 0.7);  // Chance is 0.25.
  CHECK(result.classifier.name == "mine");
  CHECK(contains(training_report(result, options), "adam at a rate of 0.003"));
}

}  // namespace
}  // namespace rkhsnet::test
