#include <rkhsnet/signal/envelope.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

/// amplitude · (1 + share · cos(2π modulation t)) · sin(2π carrier t)
std::vector<double> modulated_tone(Index length, double amplitude, double carrier, double modulation, double share) {
  std::vector<double> signal(to_size(length));
  for (std::size_t i = 0; i < signal.size(); ++i) {
    const double turn = 2 * std::numbers::pi * static_cast<double>(i);
    signal[i] = 100 + amplitude * (1 + share * std::cos(turn * modulation)) * std::sin(turn * carrier);
  }
  return signal;
}

TEST_CASE("the envelope spectrum of a modulated tone has the closed form's lines in every band that holds it") {
  constexpr double modulation = 1.0 / 1024;
  constexpr double share = 0.6;
  const std::vector<double> signal = modulated_tone(60000, 3, 0.172, modulation, share);
  const std::vector<PassBand> bands{{0, 0}, {1, 0}, {2, 2}, {3, 4}, {4, 10}};
  for (const Index longest_block : {Index{60000}, Index{20000}}) {
    EnvelopeOptions options{.highest = 0.003, .longest_block = longest_block};
    const EnvelopeSpectra<float> depths = envelope_spectra<float>(signal, bands, options);
    options.as_depth = false;
    const EnvelopeSpectra<float> levels = envelope_spectra<float>(signal, bands, options);
    const Index bin = std::lround(modulation / depths.step);
    for (Index band = 0; band < std::ssize(bands); ++band) {
      CAPTURE(band);
      // (1 + m cos)² = 1 + m²/2 + 2m cos + m²/2 cos 2
      const double mean = 1 + share * share / 2;
      CHECK(std::abs(std::sqrt(depths.power(band, bin)) / (2 * share / mean) - 1) < 0.01);
      CHECK(std::abs(std::sqrt(depths.power(band, 2 * bin)) / (share * share / 2 / mean) - 1) < 0.02);
      const double fourth = 1 + 3 * share * share + 3 * std::pow(share, 4) / 8;
      CHECK(std::abs(depths.kurtosis[band] - (fourth / (mean * mean) - 2)) < 0.02);
      CHECK(std::sqrt(depths.power(band, 3 * bin / 2)) < 0.01);
      const PassBand& own = bands[to_size(band)];
      const double x = 2 * 0.172 / own.span() - static_cast<double>(own.position + 1);
      const double gain = std::exp(-8 * x * x) / (std::exp(-8 * x * x) + std::exp(PassBand::log_lambda));
      CHECK(std::abs(levels.scale * std::sqrt(levels.power(band, bin)) / (3 * share * gain) - 1) < 0.01);
    }
    CHECK(depths.spectrum.sum() == doctest::Approx(4.5 * (1 + share * share / 2)).epsilon(1e-3));
  }
}

TEST_CASE("a band keeps out the modulation of a tone outside it") {
  std::vector<double> signal = modulated_tone(32768, 1, 0.1, 1.0 / 512, 0.5);
  const std::vector<double> other = modulated_tone(32768, 1, 0.4, 3.0 / 1024, 0.5);
  std::ranges::transform(signal, other, signal.begin(), std::plus());
  const EnvelopeSpectra<float> spectra = envelope_spectra<float>(signal, std::vector<PassBand>{{1, 0}, {1, 2}}, {});
  const Index low = std::lround(1.0 / 512 / spectra.step);
  CHECK(spectra.power(0, low) > 1e4 * spectra.power(1, low));
  CHECK(spectra.power(1, 3 * low / 2) > 1e4 * spectra.power(0, 3 * low / 2));
  CHECK_ERROR(envelope_spectra<float>(signal, std::vector<PassBand>{{1, 3}}, {}), "under half the rate");
  CHECK_ERROR(envelope_spectra<float>(std::span(signal).first(63), PassBand::dyadic(1), {}), "64 samples");
}

}  // namespace
}  // namespace rkhsnet::test
