#include <rkhsnet/diagnosis/condition/diagnose.hpp>
#include <rkhsnet/diagnosis/simulate/planetary.hpp>
#include <rkhsnet/report/diagnosis_report.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

/// A simulated machine at 1,470 rpm, with noise and unbalance, to which a test adds its sources.
struct Machine {
  static constexpr double rate = 12000;
  static constexpr double shaft = 24.5;
  static constexpr FaultOrders orders{3.585, 5.415, 2.357, 0.398};  // As published for type 6205.

  Random random;
  std::vector<double> samples;

  explicit Machine(std::uint64_t seed, double noise = 0.1)
      : random(seed),
        samples(simulate_bearing({.rpm = 60 * shaft, .rate = rate, .samples = 40000, .noise = noise}, random)) {}

  Machine& strike(const Impacts& impacts) {
    add_impacts(samples, rate, impacts, random);
    return *this;
  }

  [[nodiscard]] Diagnosis diagnosis(double error = 0, std::optional<FaultOrders> stated = orders) const {
    return diagnose(samples, rate, {.rpm = 60 * shaft * (1 + error), .orders = stated, .keep_spectra = true});
  }
};

Impacts impacts_on(BearingPart part) {
  const std::array<double, 4> carried_at{0, 1, Machine::orders.ftf, 0};
  const auto index = static_cast<std::size_t>(part);
  return {.frequency = 0.993 * orders_by_part(Machine::orders)[index] * Machine::shaft,
          .amplitude = part == BearingPart::cage ? 3.0 : 1.0,
          .modulation_frequency = carried_at[index] * Machine::shaft,
          .modulation_depth = carried_at[index] > 0 ? 0.8 : 0,
          .resonance = {part == BearingPart::inner ? 4200.0 : 2300.0}};
}

TEST_CASE("the orders of a geometry are the published ones, and the usual slips are refused") {
  const FaultOrders orders = FaultOrders::of({9, 7.94, 39.04});
  CHECK(relative_error(std::array{orders.bpfo, orders.bpfi, orders.bsf, orders.ftf},
                       std::array{3.5848, 5.4152, 2.3567, 0.3983}) < 1e-4);
  CHECK(FaultOrders::of({16, 0.331, 2.815, 15.17 * std::numbers::pi / 180}).bpfo ==
        doctest::Approx(7.092).epsilon(1e-4));
  CHECK_ERROR(FaultOrders::of({9, 0.3126, 39.04}), "different units");
  CHECK_ERROR(FaultOrders::of({9, 0.3126, 0.5}), "do not fit");
  CHECK_ERROR((FaultOrders{107.4, 162.2, 70.6, 11.9}.validate()), "not Hz");
  CHECK_ERROR((FaultOrders{5.415, 3.585, 2.357, 0.398}.validate()), "swapped");
  CHECK_ERROR((FaultOrders{3.585, 5.415, 4.714, 0.398}.validate()), "twice");
}

TEST_CASE("each simulated fault is named, with its frequency, its band and the true speed") {
  for (const BearingPart part : {BearingPart::outer, BearingPart::inner, BearingPart::ball, BearingPart::cage}) {
    std::uint64_t seed = 0;
    for (const double error : {-0.09, 0.0, 0.05, 0.1}) {
      CAPTURE(part);
      CAPTURE(error);
      const Impacts impacts = impacts_on(part);
      const Diagnosis result = Machine(++seed).strike(impacts).diagnosis(error);
      REQUIRE(result.findings.size() == 1);
      CHECK(result.fault() == part);
      CHECK(result.strength() == Strength::clear);
      CHECK(std::abs(result.findings.front().hertz / impacts.frequency - 1) < 0.005);
      CHECK(std::abs(result.rpm / 1470 - 1) < 0.003);
      CHECK(result.band_hz[0] < impacts.resonance.frequency);
      CHECK(result.band_hz[1] > impacts.resonance.frequency);
    }
  }
}

TEST_CASE("two faults are both listed") {
  const Diagnosis result =
      Machine(1).strike(impacts_on(BearingPart::outer)).strike(impacts_on(BearingPart::inner)).diagnosis();
  REQUIRE(result.findings.size() == 2);
  for (const BearingPart part : {BearingPart::outer, BearingPart::inner})
    CHECK(std::ranges::count(result.findings, part, &LineFamily::part) == 1);
}

TEST_CASE("a fault deep in noise is faint, and still the right one") {
  const Diagnosis result = Machine(2, 1.3).strike(impacts_on(BearingPart::outer)).diagnosis();
  CHECK(result.fault() == BearingPart::outer);
  CHECK(result.strength() == Strength::faint);
}

TEST_CASE("the unit and the offset do not change a diagnosis") {
  Machine machine(3);
  const Diagnosis plain = machine.strike(impacts_on(BearingPart::inner)).diagnosis();
  for (const double scale : {1e-25, 1e25}) {
    Machine scaled = machine;
    for (double& sample : scaled.samples) sample = scale * (sample + 1000);
    const Diagnosis result = scaled.diagnosis();
    CHECK(relative_error(*result.scores, *plain.scores) < 1e-3);
    CHECK(result.indicators.rms / scale == doctest::Approx(plain.indicators.rms));
    CHECK(std::ranges::max(result.envelope.amplitudes) / scale ==
          doctest::Approx(std::ranges::max(plain.envelope.amplitudes)).epsilon(1e-3));
  }
}

TEST_CASE("noise alone passes a score of t less often than exp(-t)") {
  constexpr int trials = 50;
  int above = 0;
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    Random random(seed);
    std::vector<double> noise(8000);
    for (double& sample : noise) sample = random.normal();
    const Diagnosis result = diagnose(noise, 8000, {.rpm = 1800, .orders = Machine::orders});
    above += static_cast<int>(std::ranges::count_if(*result.scores, [](double score) { return score > 2; }));
    CHECK(result.strength() != Strength::clear);
    CHECK(result.speed_source == SpeedSource::stated);
  }
  CHECK(above < 4 * trials * std::exp(-2));
}

TEST_CASE("hum, an electrical buzz and gears are no clear fault") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    // At this speed, 100 Hz is within 1% of the outer race's frequency.
    const DiagnosisOptions options{.rpm = 1470, .orders = FaultOrders{4.05, 5.95, 2.5, 0.405}};
    Machine hum(seed);
    for (int h = 1; h <= 20; ++h) add_tone(hum.samples, Machine::rate, 50.0 * h, 2.0 / h, hum.random);
    CHECK(diagnose(hum.samples, Machine::rate, options).strength() != Strength::clear);
    CHECK(diagnose(Machine(seed).strike({.frequency = 100, .slip = 0}).samples, Machine::rate, options).strength() !=
          Strength::clear);
    const PlanetarySimulation gears;
    CHECK(diagnose(simulate_planetary(gears, hum.random), gears.rate, {.rpm = gears.rpm, .orders = Machine::orders})
              .strength() != Strength::clear);
  }
}

TEST_CASE("impacts in step with the shaft are reported as such, even beside a fault's frequency") {
  const FaultOrders nearby{3.053, 4.947, 1.994, 0.382};
  for (const double order : {1, 3, 5}) {
    CAPTURE(order);
    const Diagnosis result =
        Machine(4).strike({.frequency = order * Machine::shaft, .amplitude = 2, .slip = 0}).diagnosis(0.01, nearby);
    CHECK(result.strength() != Strength::clear);
    REQUIRE(result.synchronous);
    CHECK(result.synchronous->order == doctest::Approx(order).epsilon(0.003));
    CHECK(result.synchronous->part.has_value() == (order > 1));
    CHECK(contains(finding_sentence(result), "in step with the shaft"));
  }
  CHECK(Machine(4).strike({.frequency = 3.053 * Machine::shaft}).diagnosis(0.01, nearby).strength() == Strength::clear);
}

TEST_CASE("without the geometry, or with a wrong one, the family is still found") {
  Machine machine(5);
  machine.strike(impacts_on(BearingPart::inner));
  const Diagnosis free = machine.diagnosis(0.04, std::nullopt);
  REQUIRE(free.strength() == Strength::clear);
  CHECK(!free.fault());
  CHECK(free.findings.front().order == doctest::Approx(0.993 * 5.415).epsilon(0.004));
  const Diagnosis wrong = machine.diagnosis(0, FaultOrders{7.092, 8.908, 4.197, 0.443});
  CHECK(wrong.strength() != Strength::clear);
  REQUIRE(wrong.unexplained);
  CHECK(wrong.unexplained->order == doctest::Approx(0.993 * 5.415).epsilon(0.004));
  CHECK(contains(action_sentence(wrong), "Check the geometry"));
}

TEST_CASE("impacts at random times are no fault, and no clean bill either") {
  Machine machine(8);
  for (int i = 0; i < 40; ++i) {
    const auto start = static_cast<std::size_t>(machine.random.uniform(0, 39000));
    add_impacts(std::span(machine.samples).subspan(start, 200), Machine::rate, {.frequency = 61, .amplitude = 2},
                machine.random);
  }
  CHECK(machine.diagnosis().strength() != Strength::clear);
  CHECK(machine.diagnosis().irregular);

  Machine settling(8);
  for (std::size_t i = 0; i < settling.samples.size(); ++i)
    settling.samples[i] += 3 * std::exp(-static_cast<double>(i) / 2000);
  CHECK(settling.diagnosis().indicators.kurtosis > 6);
  CHECK(!settling.diagnosis().irregular);
}

TEST_CASE("the indicators of tones are their closed forms") {
  constexpr double rate = 12000;
  constexpr double shaft = 23.37;
  Random random(0);
  std::vector<double> signal(60000, 7);
  add_tone(signal, rate, shaft, 2, random);
  const Indicators one = diagnose(signal, rate, {.rpm = 60 * shaft, .unit = Unit::metres_per_second2}).indicators;
  CHECK(relative_error(std::array{one.rms, one.peak, one.crest_factor, one.kurtosis},
                       std::array{std::sqrt(2.0), 2.0, std::sqrt(2.0), 1.5}) < 3e-3);
  const double velocity = 1000 * std::sqrt(2.0) / (2 * std::numbers::pi * shaft);
  CHECK(one.velocity.value_or(0) == doctest::Approx(velocity).epsilon(1e-3));

  // Those at 4 Hz and 2 kHz lie outside the velocity's band.
  for (const auto& [hertz, amplitude] : {std::pair(2 * shaft, 1.0), {3 * shaft, 0.3}, {4, 5}, {2000, 50}})
    add_tone(signal, rate, hertz, amplitude, random);
  const Indicators several = diagnose(signal, rate, {.rpm = 63 * shaft, .unit = Unit::g}).indicators;
  CHECK(relative_error(several.shaft_harmonics, std::array{2.0, 1.0, 0.3}) < 3e-3);
  CHECK(several.velocity.value_or(0) == doctest::Approx(9.80665 * velocity * std::hypot(1, 0.25, 0.05)).epsilon(1e-3));
  CHECK(!diagnose(signal, rate, {.rpm = 60 * shaft}).indicators.velocity);
}

TEST_CASE("a recording that cannot be diagnosed gets an error that says what is needed") {
  Machine machine(6);
  const DiagnosisOptions options{.rpm = 1200, .orders = Machine::orders};
  CHECK_ERROR(diagnose(std::span(machine.samples).first(5999), 12000, options),
              "at least 10 are needed, which take 0.5 s");
  CHECK_NOTHROW(diagnose(std::span(machine.samples).first(6000), 12000, options));
  CHECK_ERROR(diagnose(machine.samples, 866, options), "at least 867 Hz");
  CHECK_NOTHROW(diagnose(std::span(machine.samples).first(434), 867, options));
  CHECK_ERROR(diagnose(machine.samples, 12000, {}), "rpm must be above 0");
  CHECK_ERROR(diagnose(std::vector<double>(9000, 1), 12000, options), "is flat");
  for (double& sample : machine.samples) sample = std::clamp(sample, -0.1, 0.1);
  CHECK(machine.diagnosis().doubt == Doubt::clipped);
  machine.samples[9] = NAN;
  CHECK_ERROR(machine.diagnosis(), "not finite");
}

TEST_CASE("a report draws its recordings on one scale, and keeps their names as text") {
  Machine loud(7);
  loud.strike(impacts_on(BearingPart::outer));
  const std::vector<NamedDiagnosis> all{{"<b>quiet", Machine(7).diagnosis()}, {"loud", loud.diagnosis()}};
  std::vector<Chart> charts{detail::envelope_chart(all[0].diagnosis), detail::envelope_chart(all[1].diagnosis)};
  detail::share_scale(charts, 1e-4);
  CHECK(charts[0].y.high == std::ranges::max(charts[1].series.front().y));
  const std::string page = diagnosis_report(all);
  CHECK(contains(page, "1 of 2 recordings shows a clear bearing fault"));
  CHECK(page.find("<h2>loud") < page.find("<h2>&lt;b&gt;quiet"));
  CHECK(contains(page, "<h2>&lt;b&gt;quiet"));
  CHECK(contains(page, "There is a clear fault on the outer race, at 87."));
}

}  // namespace
}  // namespace rkhsnet::test
