#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/diagnosis/training.hpp>

#include "support/recordings.hpp"
#include "support/remedy.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("rkhs-bands learns simulated bearings, names their resonances, and marks what it has not seen") {
  const auto rows = simulate_bearing_rig({.bearings = 5, .seconds = 0.4});
  for (const Scale scale : {Scale::dataset, Scale::window}) {
    const auto result = train_classifier(rows, {.window = 1024, .scale = scale, .epochs = 6, .batch = 32});
    const Classifier<float>& model = result.classifier;
    CHECK(result.test->confusion.accuracy() > 0.9);
    for (const auto& [label, hertz] : {std::pair(1U, 3600.0), {2, 2600}, {3, 1600}}) {
      const Band band = model.evidence[label].at(0);
      CHECK(band.low * 48000 < hertz);
      CHECK(band.high * 48000 > hertz);
      CHECK((band.high - band.low) * 48000 < 2000);
    }

    CHECK_REMEDY(model.classify(*rows[0].recording), rpm);
    Random random(9);
    const auto marked = [&](const std::vector<double>& samples) {
      const Verdict verdict = model.classify({{{.samples = samples}}}, 1770);
      const auto share = static_cast<double>(std::ranges::count(verdict.windows, true, &Finding::unfamiliar)) /
                         static_cast<double>(verdict.windows.size());
      CHECK(verdict.unfamiliar == (share > 0.5));
      return share;
    };
    const auto ringing_at = [&](double hertz, double severity) {
      return simulate_bearing({.fault = BearingFault::outer_race,
                               .rpm = 1770,
                               .rate = 48000,
                               .resonance = {.frequency = hertz},
                               .severity = severity,
                               .noise = 0.25},
                              random);
    };
    CHECK(marked(ringing_at(2600, 1)) <= 0.05);
    CHECK(marked(ringing_at(9000, 2.5)) > 0.9);
    CHECK(marked(std::vector(5000, 0.2)) == 1);
    const Verdict faster =
        model.classify({{{.samples = resample(rows.back().samples(), 48000, 96000)}}, 96000}, rows.back().rpm);
    CHECK(faster.label == "ball");
    CHECK(faster.novelty.value() ==
          doctest::Approx(model.classify(*rows.back().recording, rows.back().rpm).novelty.value()).epsilon(0.03));
    for (const double level : {1e-4, 0.25, 100.0}) {
      auto noise = normal_values(20000, random);
      as_array(std::span(noise)) *= level;
      CHECK(marked(noise) == 1);
    }
  }
}

TEST_CASE("with the shaft speed, the envelope spectrum carries over to a speed that was never seen") {
  Random random(1);
  std::vector<LabelledRecording> rows;
  for (const double rpm : {1500.0, 1600.0, 1700.0, 2400.0}) {
    for (const BearingFault fault : {BearingFault::inner_race, BearingFault::outer_race}) {
      // The resonance goes with the speed and not with the fault, so only the envelope can tell.
      const auto samples = simulate_bearing(
          {.fault = fault, .rpm = rpm, .rate = 12000, .samples = 60000, .resonance = {.frequency = 1000 + rpm}},
          random);
      rows.push_back(labelled(concat(rows.size()), concat(static_cast<int>(fault)), samples, 12000));
      rows.back().rpm = rpm;
      rows.back().group = rows.back().source;
      rows.back().part = rpm > 2000 ? Part::test : Part::train;
    }
  }
  const auto envelope_alone = [&](bool use_rpm) {
    TrainingOptions options{.window = 8192, .scale = Scale::window, .epochs = 10, .batch = 8};
    options.use_rpm = use_rpm;
    Classifier<float> model = train_classifier(rows, options).classifier;
    model.network.parameters().set(model.network.find<Vote>()->weights(), std::vector<float>{0, 0, 0, 1});
    return evaluate(model, Recordings(rows).last(2)).confusion.accuracy();
  };
  CHECK(envelope_alone(true) > 0.9);
  CHECK(envelope_alone(false) < 0.6);  // Chance is 0.5.
}

TEST_CASE("a member that fails on the validation set loses its weight") {
  Sequential<float> network({4, 1});
  network.add<Vote>({2});
  const Tensor<float> logits(2, {4, 1}, std::array<float, 8>{1, -1, -3, 3, -1, 1, 3, -3});
  weigh_votes(network, TensorDataset<float>(logits, std::vector{0, 1}), {{1, 1}});
  CHECK(network.parameters().values()[0] > 1);
  CHECK(network.parameters().values()[1] < 0.1);
}

}  // namespace
}  // namespace rkhsnet::test
