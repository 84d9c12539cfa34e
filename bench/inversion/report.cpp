#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <rkhsnet/core/file.hpp>

#include "../simd_name.hpp"
#include "measure.hpp"
#include "results.hpp"

namespace rkhsnet::bench {
namespace {

using Json = nlohmann::ordered_json;

/// With three digits, in the unit that leaves it under 1000. Each unit is a thousand of the one before.
std::string in_units(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return std::isnan(value) ? "-" : concat(std::setprecision(3), value, ' ', *unit);
}

std::string time_text(double seconds) { return in_units(seconds * 1e9, {"ns", "µs", "ms", "s"}); }
std::string size_text(double bytes) { return in_units(bytes, {"B", "kB", "MB", "GB"}); }
std::string error_text(double error) {
  return std::isnan(error) ? "fails" : concat(std::scientific, std::setprecision(0), error);
}
std::string fixed_text(double value, int decimals) {
  return std::isnan(value) ? "-" : concat(std::fixed, std::setprecision(decimals), value);
}

/// A line of a Markdown table, padded for the terminal.
void print_row(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) {
    const auto letters = std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
    std::cout << "| " << std::string(to_size(std::max<Index>((&cell == cells.data() ? 12 : 9) - letters, 0)), ' ')
              << cell << ' ';
  }
  std::cout << "|\n";
}

void print_header(const std::string& title, const std::vector<std::string>& cells) {
  std::cout << '\n' << title << "\n\n";
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

/// One series for each route, of a quantity against lengths from `least`.
std::vector<Series> by_length(const Study& study, const std::function<double(const Run&)>& quantity, Index least = 0) {
  std::vector<Series> all;
  for (const Run& run : study.runs) {
    if (all.empty() || all.back().name != run.route) all.push_back({run.route});
    if (run.length < least) continue;
    all.back().x.push_back(static_cast<double>(run.length));
    all.back().y.push_back(quantity(run));
  }
  return all;
}

double step_of(const Run& run) { return run.at[0].step(); }

Json print_runs(const Study& study, const std::string& title) {
  print_header(title + ". A step is a new λ, forward and backward. γ is 0 unless it says -3.",
               {"route", "L", "set-up", "new λ", "forward", "backward", "step", "/ rkhsnet", "step, -3", "memory",
                "error", "error, -3"});
  Json runs = Json::array();
  for (const Run& run : study.runs) {
    const auto ours = std::ranges::find_if(
        study.runs, [&](const Run& each) { return each.route == library_name && each.length == run.length; });
    const Run::AtGamma& easy = run.at[0];
    print_row({run.route, concat(run.length), time_text(run.set_up), time_text(easy.new_lambda),
               time_text(easy.forward), time_text(easy.backward), time_text(easy.step()),
               fixed_text(ours == study.runs.end() ? NAN : easy.step() / step_of(*ours), 1),
               time_text(run.at[1].step()), size_text(run.bytes), error_text(easy.error), error_text(run.at[1].error)});
    Json by_gamma = Json::array();
    for (std::size_t i = 0; i < gammas.size(); ++i) {
      const Run::AtGamma& at = run.at.at(i);
      by_gamma.push_back({{"gamma", gammas.at(i)},
                          {"new_lambda", at.new_lambda},
                          {"forward", at.forward},
                          {"backward", at.backward},
                          {"error", at.error}});
    }
    runs.push_back(
        {{"route", run.route}, {"length", run.length}, {"set_up", run.set_up}, {"bytes", run.bytes}, {"at", by_gamma}});
  }
  return runs;
}

Json print_growth(const Study& study, const std::string& title) {
  constexpr Index least = 500;  // Below that, fixed costs hide the growth.
  print_header(concat(title, ". The fitted power of L, from ", least, " on:"),
               {"route", "set-up", "new λ", "step", "memory"});
  const std::array series{by_length(study, &Run::set_up, least),
                          by_length(
                              study, [](const Run& run) { return run.at[0].new_lambda; }, least),
                          by_length(study, step_of, least), by_length(study, &Run::bytes, least)};
  const std::array keys{"set_up", "new_lambda", "step", "bytes"};
  Json growth;
  for (std::size_t route = 0; route < series[0].size(); ++route) {
    std::vector<std::string> cells{series[0][route].name};
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const double exponent = fitted_exponent(series.at(i)[route]);
      growth[cells[0]][keys.at(i)] = exponent;
      cells.push_back(fixed_text(exponent, 2));
    }
    print_row(cells);
  }
  return growth;
}

Series by_centres(const std::string& name, const std::vector<GramRun>& runs, double GramRun::*quantity) {
  Series series{name};
  for (const GramRun& run : runs) {
    series.x.push_back(static_cast<double>(run.centres));
    series.y.push_back(run.*quantity);
  }
  return series;
}

Json print_gram(const std::vector<GramRun>& gram) {
  print_header("The Gaussian Gram matrix of n windows of 1200 against themselves, in float:",
               {"centres, n", "one row", "n rows", "memory"});
  Json runs = Json::array();
  for (const GramRun& run : gram) {
    print_row({concat(run.centres), time_text(run.one_window), time_text(run.whole_matrix), size_text(run.bytes)});
    runs.push_back({{"centres", run.centres},
                    {"one_window", run.one_window},
                    {"whole_matrix", run.whole_matrix},
                    {"bytes", run.bytes}});
  }
  Json growth;
  std::vector<std::string> cells{"power of n"};
  for (const Series& series :
       {by_centres("one_window", gram, &GramRun::one_window), by_centres("whole_matrix", gram, &GramRun::whole_matrix),
        by_centres("bytes", gram, &GramRun::bytes)}) {
    growth[series.name] = fitted_exponent(series);
    cells.push_back(fixed_text(fitted_exponent(series), 2));
  }
  print_row(cells);
  return {{"runs", runs}, {"exponents", growth}};
}

Drawing log_log(const std::string& title, const std::string& x, const std::string& y,
                const std::vector<Series>& series) {
  return draw({title, {x, true}, {y, true}, Marks::both, series});
}

}  // namespace

void report(const std::vector<Study>& studies, const std::vector<GramRun>& gram, const std::filesystem::path& folder) {
  std::cout << "One thread; σ² = 10, λ = exp(γ³); " << simd_name()
            << "\nThe other routes solve in the signals' type. rkhsnet solves float signals in double where it has to, "
               "as at γ = -3.\n";
  Json all{{"simd", simd_name()}};
  std::vector<Drawing> panels;
  for (const Study& study : studies) {
    const std::string title = concat(study.scalar, ", ", study.batch, study.batch == 1 ? " signal" : " signals");
    const Json runs = print_runs(study, title);
    all["studies"].push_back(
        {{"scalar", study.scalar}, {"batch", study.batch}, {"runs", runs}, {"exponents", print_growth(study, title)}});
    const std::string length = "L, samples";
    panels.push_back(log_log("Step: " + title, length, "seconds", by_length(study, step_of)));
    panels.push_back(log_log("Memory: " + title, length, "bytes", by_length(study, &Run::bytes)));
    panels.push_back(log_log("Error at γ = -3: " + title, length, "relative error",
                             by_length(study, [](const Run& run) { return run.at[1].error; })));
  }
  all["gram"] = print_gram(gram);
  panels.push_back(
      log_log("Gram matrix", "centres, n", "seconds",
              {by_centres("n rows", gram, &GramRun::whole_matrix), by_centres("one row", gram, &GramRun::one_window)}));
  write_file(folder / "inversion.json", all.dump(1) + '\n');
  write_file(folder / "inversion.svg", grid(panels, 3).svg());
  std::cerr << "wrote inversion.json and inversion.svg in " << folder.string() << '\n';
}

}  // namespace rkhsnet::bench
