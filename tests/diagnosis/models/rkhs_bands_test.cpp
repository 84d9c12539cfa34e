#include <rkhsnet/diagnosis/models/rkhs_bands/weigh_votes.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/diagnosis/training.hpp>

#include "support/recordings.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("rkhs-bands learns simulated bearings, names their resonances, and marks what it has not seen") {
  const auto rows = simulate_bearing_rig({.bearings = 5, .seconds = 0.4});
  for (const Scale scale : {Scale::dataset, Scale::window}) {
    const auto result = train_classifier(rows, {.window = 1024, .scale = scale});
    const Classifier<float>& model = result.classifier;
    CHECK(result.test->confusion.accuracy() > 0.9);
    for (const auto& [label, hertz] : {std::pair(1U, 3600.0), {2, 2600}, {3, 1600}}) {
      const Band band = model.evidence[label].at(0);
      CHECK(band.low * 48000 < hertz);
      CHECK(band.high * 48000 > hertz);
      CHECK((band.high - band.low) * 48000 < 2000);
    }

    CHECK(model.evidence[0].empty());
    CHECK(model.classify(*rows[0].recording).label == "healthy");
    Random random(9);
    const auto marked_share = [&](const std::vector<double>& samples) {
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
    CHECK(marked_share(ringing_at(2600, 1)) <= 0.05);
    CHECK(marked_share(ringing_at(9000, 2.5)) > 0.9);
    CHECK(marked_share(std::vector(5000, 0.2)) == 1);
    const Verdict faster =
        model.classify({{{.samples = resample(rows.back().samples(), 48000, 96000)}}, 96000}, rows.back().rpm);
    CHECK(faster.label == "ball");
    CHECK(faster.novelty.value() ==
          doctest::Approx(model.classify(*rows.back().recording, rows.back().rpm).novelty.value()).epsilon(0.03));
    for (const double level : {1e-4, 0.25, 100.0}) {
      auto noise = normal_values(20000, random);
      as_array(std::span(noise)) *= level;
      CHECK(marked_share(noise) == 1);
    }
  }
}

using enum BearingFault;

LabelledRecording simulated(const BearingSimulation& setup, Random& random) {
  constexpr std::array labels{"healthy", "inner", "outer", "ball"};
  LabelledRecording row = labelled(concat(random.bits()), labels.at(static_cast<std::size_t>(setup.fault)),
                                   simulate_bearing(setup, random), setup.rate);
  row.rpm = setup.rpm;
  return row;
}

/// Three bearings of each condition, whose resonance gives the condition away.
std::vector<LabelledRecording> home_rig(const std::vector<BearingFault>& faults, Random& random,
                                        const std::optional<FaultOrders>& orders = {}) {
  std::vector<LabelledRecording> rows;
  for (const BearingFault fault : faults) {
    for (const double rpm : {1700.0, 1750.0, 1800.0}) {
      rows.push_back(simulated({.fault = fault,
                                .rpm = rpm,
                                .rate = 12000,
                                .samples = 36000,
                                .resonance = {.frequency = 1000 + 900.0 * static_cast<int>(fault)}},
                               random));
      rows.back().orders = orders;
    }
  }
  return rows;
}

Classifier<float> trained_on(Recordings rows, std::uint64_t seed = 0) {
  return train_classifier(rows, {.split = {.test_fraction = 0}, .seed = seed}).classifier;
}

bool marked(const Verdict& verdict) { return verdict.unfamiliar || verdict.cause != Doubt::none; }

TEST_CASE("with the shaft speed, the whole model carries over to a speed that was never seen") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed);
    std::vector<LabelledRecording> rows;
    for (const double rpm : {1500.0, 1600.0, 1700.0, 2400.0}) {
      for (const BearingFault fault : {inner_race, outer_race}) {
        // The resonance goes with the speed and not with the fault, so only the envelope can tell.
        rows.push_back(simulated(
            {.fault = fault, .rpm = rpm, .rate = 12000, .samples = 60000, .resonance = {.frequency = 1000 + rpm}},
            random));
        rows.back().part = rpm > 2000 ? Part::test : Part::train;
      }
    }
    CHECK(train_classifier(rows, {.seed = seed}).test->confusion.accuracy() > 0.9);
    CHECK(train_classifier(rows, {.seed = seed, .use_rpm = false}).test->confusion.accuracy() < 0.6);  // Chance is 0.5.
  }
}

TEST_CASE("with the geometry, the envelope decides on another type of bearing, in another unit and at a wrong speed") {
  Random random(4);
  const Classifier<float> model = trained_on(home_rig({none, inner_race, outer_race}, random, FaultOrders::of({})));
  CHECK(model.window() == 8192);  // 16 turns are 6,583 samples.
  // Its outer race has about the order of the first type's inner race.
  const BearingGeometry other{13, 8, 48};
  for (const BearingFault fault : {inner_race, outer_race}) {
    const LabelledRecording row = simulated({.fault = fault,
                                             .geometry = other,
                                             .rpm = 1200,
                                             .rate = 24000,
                                             .resonance = {.frequency = 4500},
                                             .severity = 20,
                                             .noise = 1},
                                            random);
    for (const double rpm : {1200.0, 1250.0}) {
      const Verdict verdict = model.classify(*row.recording, rpm, {}, FaultOrders::of(other));
      CHECK(verdict.label == row.label);
      CHECK(verdict.view == "envelope");
      CHECK_FALSE(marked(verdict));
      CHECK(contains(verdict.note, "the machine may be failing"));
    }
    CHECK(model.classify(*row.recording, {}, {}, FaultOrders::of(other)).unfamiliar);
    CHECK(model.classify(*row.recording, 125, {}, FaultOrders::of(other)).cause == Doubt::unusual_speed);
  }
}

TEST_CASE("a fault that training lacked is marked, and is never near certain") {
  for (const BearingFault lacking : {inner_race, outer_race, element}) {
    Random random(5);
    std::vector faults{none, inner_race, outer_race, element};
    std::erase(faults, lacking);
    const Classifier<float> model = trained_on(home_rig(faults, random));
    const auto check_unknown = [&](const LabelledRecording& row) {
      const Verdict verdict = model.classify(*row.recording, row.rpm);
      CHECK(verdict.unfamiliar);
      CHECK(std::ranges::max(verdict.probabilities) < 0.95);
    };
    for (const LabelledRecording& row : home_rig({lacking}, random)) check_unknown(row);
    check_unknown(simulated({.rpm = 1750, .rate = 12000, .unbalance = 0.4}, random));
    for (const LabelledRecording& row : home_rig(faults, random)) {
      const Verdict verdict = model.classify(*row.recording, row.rpm);
      CHECK(verdict.label == row.label);
      CHECK_FALSE(marked(verdict));
    }
  }
}

TEST_CASE("a speed that turns one race's frequency into the other's does not give a wrong label unmarked") {
  Random random(7);
  const Classifier<float> model = trained_on(home_rig({none, inner_race, outer_race}, random));
  for (const LabelledRecording& row : home_rig({inner_race, outer_race}, random)) {
    const Verdict verdict = model.classify(*row.recording, row.rpm.value() * (row.label == "inner" ? 1.51 : 1 / 1.51));
    CHECK((verdict.label == row.label || marked(verdict)));
  }
}

TEST_CASE("a verdict shows a fault that starts late, and judges the level against its own class") {
  Random random(6);
  const Classifier<float> model = trained_on(home_rig({none, outer_race}, random));
  std::vector<double> samples = simulate_bearing({.rpm = 1750, .rate = 12000, .samples = 6L * 8192}, random);
  const std::vector<double> healthy = samples;
  const auto fault = simulate_bearing(
      {.fault = outer_race, .rpm = 1750, .rate = 12000, .samples = 4L * 8192, .resonance = {.frequency = 2800}},
      random);
  samples.insert(samples.end(), fault.begin(), fault.end());
  const Verdict late = model.classify({{{.samples = samples}}, 12000}, 1750);
  CHECK(late.label == "healthy");
  CHECK(late.cause == Doubt::changes);
  CHECK(late.details == "outer from 4.10 to 6.83 s");
  CHECK(late.change.value().start == 6 * 8192);

  // The same in a last part that is shorter than a window.
  samples.resize(6 * 8192 + 7000);
  const Verdict latest = model.classify({{{.samples = samples}}, 12000}, 1750);
  CHECK(latest.windows.size() == 6);
  CHECK(latest.change.value().stop == std::ssize(samples));

  // Louder than healthy ever was, but within the range of the fault.
  const Scaling& scaling = model.scaling;
  const double louder = 2.5 * level_of<double>(healthy).deviation;
  REQUIRE(louder < 2 * scaling.deviations[0][1]);
  CHECK(scaling.doubt({0, louder}, 0, 0) == Doubt::louder);
  CHECK(scaling.doubt({0, louder}, 0, 1) == Doubt::none);
  for (const double gain : {9.81, 1 / 9.81}) {
    samples = healthy;
    as_array(std::span(samples)) *= gain;
    CHECK(model.classify({{{.samples = samples}}, 12000}, 1750).cause == (gain > 1 ? Doubt::louder : Doubt::quieter));
  }
}

TEST_CASE("the default window has sixteen turns, as far as the recordings allow") {
  const auto window = [](Index each, Index samples, std::optional<double> rpm,
                         const std::string& model = "rkhs-bands") {
    auto rows = noise_rows({"a", "b"}, each, samples);
    for (LabelledRecording& row : rows) row.rpm = rpm;
    return prepare_data(rows, {.model = {model}}).window;
  };
  CHECK(window(3, 70000, 60) == 16384);  // At 1,000 Hz, a turn has 1,000 samples.
  CHECK(window(3, 70000, 120) == 8192);
  CHECK(window(3, 70000, {}) == 4096);
  CHECK(window(1, 70000, 60) == 4096);
  CHECK(window(12, 9000, 60) == 8192);
  CHECK(window(12, 1500, 60) == 1024);
  CHECK(window(3, 70000, 60, "cnn") == 2048);
}

TEST_CASE("a kernel head with every example as a centre is kernel ridge regression") {
  // Two examples, 1 apart with σ = 1: (K + λ)α = ±1/2 gives α = ±(1/2) / (1 + λ - k).
  detail::rkhs_bands::KernelHead<double> head;
  const Eigen::MatrixXd examples{{0.0, 1.0}};
  head.learn(examples, {{0}, {1}}, 2, 1, 1);
  const double k = std::exp(-0.5);
  CHECK(head.scores(examples, 1)(0, 0) == doctest::Approx(0.5 * (1 - k) / (2 - k)).epsilon(0.001));
  CHECK(std::abs(head.scores(Eigen::MatrixXd{{9.0}}, 1)(0, 0)) < 1e-9);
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
