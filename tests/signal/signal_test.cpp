#include <rkhsnet/signal/bearing.hpp>
#include <rkhsnet/signal/noise.hpp>
#include <rkhsnet/signal/scaling.hpp>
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
