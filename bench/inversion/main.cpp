// The cost and the accuracy of inverting K + λI in eight ways, and the cost of a Gram matrix. See docs/inversion.md.

#include <CLI/CLI.hpp>
#include <iostream>
#include <rkhsnet/core/error.hpp>

#include "results.hpp"

int main(int argc, char** argv) try {
  namespace bench = rkhsnet::bench;
  std::string folder = "results";
  double seconds = 0;
  bench::Case given;
  CLI::App app("Times the ways to invert K + λI. With any of the last four options, it does so for that case alone.",
               "./run bench");
  app.add_option("-o", folder, "Where to write inversion.json and inversion.svg")->capture_default_str();
  app.add_option("--seconds", seconds,
                 "Leave out a route whose set-up and step would take longer [0.3; 5 for one case]")
      ->check(CLI::Range(1e-6, 1e6));
  const std::array own{
      app.add_option("--length", given.length, "L")->check(CLI::Range(2, 10'000'000)),
      app.add_option("--sigma2", given.sigma2, "σ², in samples squared")->check(CLI::Range(0.01, 1000.0)),
      app.add_option("--lambda", given.lambda, "λ")->check(CLI::Range(2e-12, 5e11)),
      app.add_option("--batch", given.batch, "Signals at a time")->check(CLI::Range(1, 100'000))};
  for (CLI::Option* option : own) option->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  if (std::ranges::any_of(own, [](const CLI::Option* option) { return option->count() > 0; })) {
    rkhsnet::require(given.length * given.batch <= 100'000'000, "--length times --batch may be 100000000 at the most");
    bench::report(bench::measure_case(given, seconds > 0 ? seconds : 5));
    return 0;
  }
  if (seconds == 0) seconds = 0.3;
  std::filesystem::create_directories(folder);
  const auto studies = bench::measure_routes(seconds);
  std::vector<bench::CaseResult> widths;
  for (const double sigma2 : {1, 100, 1000}) widths.push_back(bench::measure_case({.sigma2 = sigma2}, seconds));
  const auto uneven = bench::measure_uneven_times(seconds);
  bench::report(studies, widths, uneven, bench::measure_gram_matrix(5 * seconds), folder);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
