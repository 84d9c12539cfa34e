#include <rkhsnet/diagnosis/comparison.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("training gives the same bits on any number of threads") {
  const auto rows = simulate_bearing_rig({.bearings = 3, .seconds = 0.2});
  // Each is large enough for its products, its optimizer or its batch norm to be shared out.
  for (const ModelOptions& model : {ModelOptions{}, ModelOptions{.name = "wdcnn"},
                                    ModelOptions{.name = "kae", .hidden = {900, 30}, .gram_row = {.centres = 150}},
                                    ModelOptions{.name = "rkhs-dbn", .hidden = {130}}}) {
    CAPTURE(model.name);
    TrainingOptions options{
        .model = model, .window = 1100, .hop = 220, .epochs = 1, .pretrain_epochs = 1, .batch = 125};
    const auto alone = train_classifier(rows, options);
    REQUIRE(alone.train_windows > 150);
    for (const Index threads : {2, 5}) {
      options.threads = threads;
      const auto shared = train_classifier(rows, options);
      CHECK(std::ranges::equal(shared.classifier.network.parameters().values(),
                               alone.classifier.network.parameters().values()));
      CHECK(shared.history.best().train.loss == alone.history.best().train.loss);
    }
  }
}

TEST_CASE("a comparison gives the same losses with fewer threads than runs, and with more") {
  const auto rows = simulate_bearing_rig({.bearings = 3, .seconds = 0.1});
  const auto losses = [&](Index threads) {
    const TrainingOptions options{.window = 1024, .epochs = 1, .threads = threads};
    std::vector<double> all;
    for (const ComparisonCell<float>& cell :
         compare(rows, options, {.models = {"rkhs-cnn", "wdcnn"}, .seeds = 2}).cells) {
      for (const History& history : cell.histories) all.push_back(history.best().train.loss);
    }
    return all;
  };
  const std::vector<double> alone = losses(1);
  CHECK(std::set(alone.begin(), alone.end()).size() == 4);
  CHECK(losses(3) == alone);
  CHECK(losses(8) == alone);
}

}  // namespace
}  // namespace rkhsnet::test
