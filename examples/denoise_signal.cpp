// Uses the smoother by itself, on a million samples of a simulated bearing.

#include <iostream>
#include <rkhsnet/rkhs/smoother.hpp>
#include <rkhsnet/signal/bearing.hpp>
#include <rkhsnet/signal/noise.hpp>

using namespace rkhsnet;

int main() try {
  constexpr double rate = 48000;
  Random random(1);
  const std::vector<double> clean =
      simulate_bearing({.fault = BearingFault::outer_race, .rate = rate, .samples = 1'000'000, .noise = 0}, random);
  const std::vector<double> noisy = add_noise(clean, /*snr=*/0, random);

  const Smoother smoother = Smoother::with_cutoff(4000 / rate);  // Or Smoother({.sigma2 = 10}, /*lambda=*/1).
  const std::vector<double> smooth = smoother.apply(noisy);

  for (const double hertz : {0, 3000, 4000, 5000})
    std::cout << "gain at " << hertz << " Hz: " << smoother.gain(hertz / rate) << '\n';
  const auto truth = as_array(std::span(clean));
  const double snr = 10 * std::log10(truth.square().sum() / (as_array(std::span(smooth)) - truth).square().sum());
  std::cout << "the SNR went from 0 dB to " << snr << " dB\n";
  return snr > 5 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
