// Prints the seconds that kernel regression takes at uneven times, for regression.py: LENGTH SIGMA2 values|bars

#include <iostream>
#include <rkhsnet/rkhs/kernel_regression.hpp>

#include "inversion/measure.hpp"
#include "inversion/uneven_signal.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const rkhsnet::bench::UnevenSignal signal(std::stol(words.at(0)));
  const rkhsnet::GaussianKernel kernel{std::stod(words.at(1))};
  const bool error_bars = words.at(2) == "bars";
  std::cout << rkhsnet::bench::least_seconds(0.5, [&] {
    const rkhsnet::KernelRegression regression(signal.times, signal.values, kernel, 1);
    const double last = error_bars ? regression.deviations_at(signal.times).back() : regression.fitted().back();
    rkhsnet::require(std::isfinite(last), "the result is not finite");
  }) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
