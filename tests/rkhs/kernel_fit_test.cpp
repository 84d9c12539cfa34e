#include <rkhsnet/rkhs/denoise.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a fitted kernel finds two resonances in noise, and comes near the Wiener filter that knows them") {
  constexpr double turn = 2 * std::numbers::pi;
  constexpr double radius = 0.98;
  constexpr std::array centres{0.07, 0.31};
  Random random(4);
  std::vector<double> clean(30000);
  for (const double centre : centres) {
    auto ringing = normal_values(std::ssize(clean), random);
    for (std::size_t t = 2; t < ringing.size(); ++t)
      ringing[t] += 2 * radius * std::cos(turn * centre) * ringing[t - 1] - radius * radius * ringing[t - 2];
    as_array(std::span(clean)) += 0.15 * as_array(std::span(ringing));
  }
  auto noisy = normal_values(std::ssize(clean), random);
  as_array(std::span(noisy)) += as_array(std::span(clean));

  double least_error = 0;  // The mean of S / (S + 1) over frequency.
  for (int step = 0; step < 5000; ++step) {
    const std::complex<double> z = std::polar(radius, turn * step / 10000);
    double spectrum = 0;
    for (const double centre : centres)
      spectrum += 0.15 * 0.15 / std::norm(1.0 - 2 * std::cos(turn * centre) * z + z * z);
    least_error += spectrum / (spectrum + 1) / 5000;
  }
  const Smoother smoother = fit_smoother<double>(noisy).value();
  const std::vector<double> smooth = smoother.apply(noisy);
  CHECK((as_array(std::span(smooth)) - as_array(std::span(clean))).square().mean() < 1.06 * least_error);
  const std::vector<Band> bands = smoother.bands();
  REQUIRE(bands.size() == 2);
  for (std::size_t i = 0; i < 2; ++i) CHECK((bands[i].low < centres[i] && centres[i] < bands[i].high));
}

TEST_CASE("denoising keeps a comb of strong lines, an offset and sharp impacts") {
  for (const int lines : {14, 1}) {
    Random random(2);
    std::vector<double> clean(20000, 7);
    auto noisy = normal_values(20000, random);
    for (std::size_t t = 0; t < clean.size(); ++t) {
      for (int line = 0; line < lines; ++line)
        clean[t] += std::sin((0.105 + 0.21 * line) * static_cast<double>(t) + line * line);
      if (lines == 1 && t % 500 == 250) clean[t] += 5;
      noisy[t] = clean[t] + 0.3 * noisy[t];
    }
    const Denoised result = denoise(noisy);
    CHECK(result.spikes == (lines == 1 ? 40 : 0));
    CHECK(relative_error(result.samples, clean) < 0.6 * relative_error(noisy, clean));
  }
}

TEST_CASE("a drift does not leak into the fit, so a tone on a ramp loses most of its noise") {
  Random random(5);
  std::vector<double> clean(20000);
  auto noisy = normal_values(20000, random);
  for (std::size_t t = 0; t < clean.size(); ++t) {
    clean[t] = std::sin(0.23 * static_cast<double>(t)) + static_cast<double>(t) / 2000;
    noisy[t] = clean[t] + 0.1 * noisy[t];
  }
  // Two bands that keep a sixteenth of the spectrum between them would leave a quarter of the noise.
  CHECK(relative_error(denoise(noisy).samples, clean) < 0.25 * relative_error(noisy, clean));
}

TEST_CASE("no kernel is fitted to white noise or to a flat signal, and a pure tone passes") {
  Random random(1);
  CHECK_FALSE(fit_smoother<double>(normal_values(5000, random)));
  CHECK_FALSE(fit_smoother<double>(std::vector(5000, 3.0)));
  std::vector<double> tone(5000);
  for (std::size_t t = 0; t < tone.size(); ++t) tone[t] = std::sin(0.7 * static_cast<double>(t));
  CHECK(relative_error(fit_smoother<double>(tone).value().apply(tone), tone) < 0.01);
}

}  // namespace
}  // namespace rkhsnet::test
