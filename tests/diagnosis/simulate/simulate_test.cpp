#include <numeric>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "support/checks.hpp"
#include "support/spectra.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a 6205 bearing has its published fault frequencies") {
  const BearingFrequencies orders = bearing_frequencies({}, 1);
  CHECK(orders.outer_race == doctest::Approx(3.585).epsilon(2e-4));
  CHECK(orders.inner_race == doctest::Approx(5.415).epsilon(2e-4));
  CHECK(orders.cage == doctest::Approx(0.398).epsilon(5e-4));
  CHECK(2 * orders.spin == doctest::Approx(4.7135).epsilon(2e-4));
}

TEST_CASE("a simulated fault shows its kinematic line, its modulation and its resonance") {
  constexpr double rate = 12000;
  Random random(1);
  const auto simulate = [&](BearingFault fault, double slip = 0.002) {
    return simulate_bearing({.fault = fault, .rate = rate, .samples = 12000, .slip = slip, .unbalance = 0}, random);
  };
  const auto outer = squared(simulate(BearingFault::outer_race));
  const auto inner = squared(simulate(BearingFault::inner_race));
  const auto ball = squared(simulate(BearingFault::element));
  CHECK(std::abs(strongest(outer, rate, 90, 200, 0.5) - 3.585 * 30) < 1);
  CHECK(std::abs(strongest(inner, rate, 90, 200, 0.5) - 5.415 * 30) < 1);
  CHECK(std::abs(strongest(ball, rate, 90, 200, 0.5) - 4.7135 * 30) < 1);
  CHECK(std::abs(strongest(inner, rate, 5, 60, 0.5) - 30) < 1);
  CHECK(std::abs(strongest(ball, rate, 5, 60, 0.5) - 0.398 * 30) < 1);
  CHECK(amplitude_at(outer, 30, rate) < amplitude_at(inner, 30, rate) / 5);  // A fixed defect is not modulated.
  CHECK(amplitude_at(squared(simulate(BearingFault::none)), 107.5, rate) < amplitude_at(outer, 107.5, rate) / 20);

  // Slip smears the harmonics, and leaves the resonance.
  const auto slipping = simulate(BearingFault::outer_race, 0.02);
  MeanSpectrum spectrum(64);
  spectrum.add(slipping.data(), std::ssize(slipping));
  const auto power = spectrum.power();
  CHECK(std::ranges::max_element(power) - power.begin() == 16);  // 3 kHz
  const double harmonic = 28 * bearing_frequencies({}, 30).outer_race;
  CHECK(amplitude_at(slipping, harmonic, rate) <
        amplitude_at(simulate(BearingFault::outer_race, 0), harmonic, rate) / 3);
  CHECK_ERROR(simulate_bearing({.fault = BearingFault::element, .rate = 4000}, random), "half the rate");
}

TEST_CASE("the simulated planetary gearbox has its kinematic lines") {
  // With the sun at 25 Hz: the carrier turns at 25 · 28/128, and 100 ring teeth pass in each of its turns.
  constexpr double carrier = 25.0 * 28 / 128;
  constexpr double rate = 10240;
  Random random(1);
  const auto simulate = [&](PlanetarySimulation setup) {
    setup.samples = 20480;
    return simulate_planetary(setup, random);
  };
  const auto healthy = simulate({});
  for (const int harmonic : {1, 2, 3}) {
    CHECK(std::abs(strongest(healthy, rate, harmonic * 547 - 30, harmonic * 547 + 30, 0.5) - harmonic * 100 * carrier) <
          0.5);
  }
  // Four evenly spaced planets cancel every sideband but those at four times the carrier.
  CHECK(amplitude_at(healthy, 104 * carrier, rate) > 0.02);
  CHECK(amplitude_at(healthy, 96 * carrier, rate) > 0.02);
  CHECK(amplitude_at(healthy, 101 * carrier, rate) < 0.006);

  // The same seed without the fault leaves the fault's own signal as the difference.
  const auto line_of = [&](PlanetarySimulation setup, double low, double high) {
    setup.samples = 20480;
    setup.noise = 0;
    Random first(7);
    Random second(7);
    auto fault = simulate_planetary(setup, first);
    const auto rest = simulate_planetary({.samples = 20480, .noise = 0}, second);
    as_array(std::span(fault)) -= as_array(std::span(rest));
    return strongest(squared(fault), rate, low, high, 0.25);
  };
  CHECK(std::abs(line_of({.broken_ring = true}, 8, 35) - 4 * carrier) < 0.3);
  CHECK(std::abs(line_of({.broken_sun = true}, 40, 120) - 4 * (25 - carrier)) < 0.3);
  CHECK(std::abs(line_of({.broken_planet = true}, 22, 40) - 2 * 100 * carrier / 36) < 0.3);
  CHECK(std::abs(line_of({.broken_planet = true}, 12, 19) - 100 * carrier / 36) < 0.3);
  CHECK(std::abs(strongest(squared(simulate({.outer_race = true, .severity = 20})), rate, 70, 110, 0.25) - 3.585 * 25) <
        0.6);
  CHECK(simulate_planetary_rig(100).size() == 5);
}

TEST_CASE("the simulated intershaft bearing has its kinematic lines in all ten conditions") {
  constexpr double ratio = 7.5 / 55;
  const auto rows = simulate_intershaft_rig(25600);
  REQUIRE(rows.size() == 10);
  for (const LabelledRecording& row : std::span(rows).subspan(1)) {
    CAPTURE(row.label);
    const double between = row.label.ends_with("HLR") ? 40 : 20;
    const double order = row.label.starts_with("inner")   ? 7.5 * (1 + ratio)
                         : row.label.starts_with("outer") ? 7.5 * (1 - ratio)
                                                          : (1 - ratio * ratio) / ratio;
    // The first difference removes the shaft lines, whose products would crowd the envelope.
    std::vector<double> signal(row.samples().size());
    std::adjacent_difference(row.samples().begin(), row.samples().end(), signal.begin());
    CHECK(strongest(squared(signal), 25600, 6 * between, 9 * between, 0.5) ==
          doctest::Approx(order * between).epsilon(0.005));
  }
  // Against each other, the cage creeps along with the outer race.
  CHECK(bearing_frequencies(intershaft_bearing, 20, -20).cage == doctest::Approx(-20 * ratio));
}

}  // namespace
}  // namespace rkhsnet::test
