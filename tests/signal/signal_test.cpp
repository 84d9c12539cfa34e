#include <numeric>
#include <rkhsnet/signal/noise.hpp>
#include <rkhsnet/signal/resample.hpp>
#include <rkhsnet/signal/spectrum.hpp>

#include "support/checks.hpp"
#include "support/spectra.hpp"

namespace rkhsnet::test {
namespace {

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
