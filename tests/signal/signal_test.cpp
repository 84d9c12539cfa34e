#include <numeric>
#include <rkhsnet/diagnosis/data/scaling.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/signal/noise.hpp>
#include <rkhsnet/signal/resample.hpp>
#include <rkhsnet/signal/spectrum.hpp>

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

TEST_CASE("resampling keeps the band that both rates have, in phase, and lets nothing alias") {
  const auto sine = [](double frequency, double rate, Index count) {
    std::vector<double> samples(to_size(count));
    for (Index i = 0; i < count; ++i)
      samples[to_size(i)] = std::sin(2 * std::numbers::pi * frequency * static_cast<double>(i) / rate);
    return samples;
  };
  const auto middle = [](const std::vector<double>& samples) {
    return std::span(samples).subspan(300, samples.size() - 600);
  };
  for (const auto& [from, to] :
       {std::pair(48000.0, 12000.0), std::pair(25600.0, 20000.0), std::pair(12000.0, 44100.0)}) {
    const double nyquist = std::min(from, to) / 2;
    for (const double share : {0.01, 0.5, 0.91}) {
      const auto result = resample(sine(share * nyquist, from, 4000), from, to);
      CHECK(std::ssize(result) == std::lround(4000 * to / from));
      CHECK(relative_error(middle(result), middle(sine(share * nyquist, to, std::ssize(result)))) < 2e-4);
    }
    for (const double share : {1.001, 1.05, 1.25}) {
      if (to > from) continue;
      const auto result = resample(sine(share * nyquist, from, 4000), from, to);
      CHECK(as_array(middle(result)).abs().maxCoeff() < 1e-4);
    }
  }
  CHECK(resample(std::vector<double>(9, 9.81), 3, 1) == std::vector<double>(3, 9.81));
  CHECK_ERROR(resample(std::vector<double>(9), 0, 1), "cannot resample");
}

TEST_CASE("added noise has the ratio asked for, whatever the offset") {
  Random random(2);
  auto clean = normal_values(500, random);
  const double power = std::pow(level_of<double>(clean).deviation, 2);
  for (double& sample : clean) sample += 9.81;
  for (const double snr : {-10.0, 0.0, 25.0}) {
    const auto noisy = add_noise(clean, snr, random);
    const double noise = (as_array(std::span(noisy)) - as_array(std::span(clean))).square().mean();
    CHECK(10 * std::log10(power / noise) == doctest::Approx(snr));
  }
}

TEST_CASE("scaling gives the same input for any unit and offset, and zeros for a dead sensor") {
  const auto scaled = [](const Scaling& scaling, const std::vector<double>& raw) {
    std::vector<float> result(raw.size());
    scaling.apply<double>(raw, 0, result.data());
    return result;
  };
  CHECK(scaled({}, {1e9 + 1, 1e9 + 3}) == std::vector<float>{-1, 1});
  CHECK(scaled({}, {2e-9, 4e-9}) == std::vector<float>{-1, 1});
  CHECK(scaled({}, {0.1, 0.1, 0.1}) == std::vector<float>{0, 0, 0});
  CHECK(scaled({Scale::dataset, {{10, 2}}}, {10, 16}) == std::vector<float>{0, 3});
}

TEST_CASE("flat and clipped signals are told from sound and coarse ones") {
  Random random(3);
  auto signal = normal_values(5000, random);
  auto coarse = signal;
  for (double& sample : coarse) sample = std::round(sample / 2);
  CHECK(defect_of(signal).empty());
  CHECK(defect_of(coarse).empty());
  for (double& sample : signal) sample = std::min(sample, 1.5);
  CHECK(defect_of(signal) == "clipped");
  CHECK(defect_of(std::vector<double>(10, 9.81)) == "flat");
}

TEST_CASE("white noise has a flat spectrum of 1") {
  Random random(4);
  auto noise = normal_values<float>(200000, random);
  for (float& sample : noise) sample = 5 * sample + 100;
  MeanSpectrum spectrum(32);
  spectrum.add(noise.data(), 100000, 2);
  for (const double bin : spectrum.power()) CHECK(std::abs(bin - 1) < 0.07);
}

}  // namespace
}  // namespace rkhsnet::test
