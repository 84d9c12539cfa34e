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

/// The quickest of the runs at a length whose error is within `tolerance`, other than the library's. May be null.
const Run* quickest_rival(const Study& study, Index length, double tolerance) {
  const Run* best = nullptr;
  for (const Run& run : study.runs) {
    if (run.length != length || run.route == library_name || !(run.at[0].error <= tolerance)) continue;
    if (!best || step_of(run) < step_of(*best)) best = &run;
  }
  return best;
}

double tolerance_of(const Study& study) { return study.scalar == "float" ? 1e-5 : 1e-10; }

Json print_rival(const Study& study, const Run& ours, const std::string& setting) {
  const Run* rival = quickest_rival(study, ours.length, tolerance_of(study));
  if (!rival) return {};
  const double ratio = step_of(*rival) / step_of(ours);
  print_row({study.scalar, concat(study.batch), setting, time_text(step_of(ours)), rival->route,
             time_text(step_of(*rival)), fixed_text(ratio, 1)});
  return {{"scalar", study.scalar},
          {"batch", study.batch},
          {"length", ours.length},
          {"rival", rival->route},
          {"ratio", ratio}};
}

void print_rivals(const std::vector<Study>& studies, const std::vector<CaseResult>& widths, Json& all) {
  print_header("A step at λ = 1, against the quickest other route that is exact:",
               {"type", "signals", "L", "rkhsnet", "rival", "its step", "/ rkhsnet"});
  for (const Study& study : studies) {
    for (const Run& run : study.runs) {
      if (run.route != library_name) continue;
      if (const Json row = print_rival(study, run, concat(run.length)); !row.is_null()) all["rivals"].push_back(row);
    }
  }
  print_header(concat("The same at L = ", widths.front().given.length, ", for other kernels:"),
               {"type", "signals", "σ²", "rkhsnet", "rival", "its step", "/ rkhsnet"});
  for (const CaseResult& result : widths) {
    for (const Study& study : result.studies) {
      Json row = print_rival(study, study.runs.back(), concat(result.given.sigma2));
      row["sigma2"] = result.given.sigma2;
      all["widths"].push_back(row);
    }
  }
}

Json print_uneven(const std::vector<UnevenRun>& runs) {
  print_header("One signal at uneven times, in double, at λ = 1:",
               {"result", "L", "σ²", "rkhsnet", "banded", "/ rkhsnet", "apart by"});
  Json all = Json::array();
  for (const UnevenRun& run : runs) {
    print_row({run.error_bars ? "error bars" : "values", concat(run.length), concat(run.sigma2), time_text(run.library),
               time_text(run.banded), fixed_text(run.banded / run.library, 1), error_text(run.difference)});
    all.push_back({{"length", run.length},
                   {"sigma2", run.sigma2},
                   {"error_bars", run.error_bars},
                   {"rkhsnet", run.library},
                   {"banded", run.banded}});
  }
  return all;
}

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

void report(const CaseResult& result) {
  const Case& given = result.given;
  for (const Study& study : result.studies) {
    print_header(concat(study.scalar, ", L = ", given.length, ", σ² = ", given.sigma2, ", λ = ", given.lambda,
                        ", batch ", given.batch, ". Routes that would take over --seconds are left out."),
                 {"route", "set-up", "new λ", "forward", "backward", "step", "memory", "error"});
    for (const Run& run : study.runs) {
      const Run::AtGamma& at = run.at[0];
      print_row({run.route, time_text(run.set_up), time_text(at.new_lambda), time_text(at.forward),
                 time_text(at.backward), time_text(at.step()), size_text(run.bytes), error_text(at.error)});
    }
    const Run& ours = study.runs.back();
    const double tolerance = std::max(tolerance_of(study), ours.at[0].error);
    const Run* rival = quickest_rival(study, given.length, tolerance);
    const auto [first, second] =
        rival && step_of(*rival) < step_of(ours) ? std::pair(rival, &ours) : std::pair(&ours, rival);
    std::cout << "\nWithin an error of " << error_text(tolerance) << ", " << first->route << " wins: "
              << (second
                      ? concat(fixed_text(step_of(*second) / step_of(*first), 1), " times as fast as ", second->route)
                      : "no other route that was run gets there")
              << ".\n";
  }
}

void report(const std::vector<Study>& studies, const std::vector<CaseResult>& widths,
            const std::vector<UnevenRun>& uneven, const std::vector<GramRun>& gram,
            const std::filesystem::path& folder) {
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
  all["uneven"] = print_uneven(uneven);
  print_rivals(studies, widths, all);
  panels.push_back(
      log_log("Gram matrix", "centres, n", "seconds",
              {by_centres("n rows", gram, &GramRun::whole_matrix), by_centres("one row", gram, &GramRun::one_window)}));
  write_file(folder / "inversion.json", all.dump(1) + '\n');
  write_file(folder / "inversion.svg", grid(panels, 3).svg());
  std::cerr << "wrote inversion.json and inversion.svg in " << folder.string() << '\n';
}

}  // namespace rkhsnet::bench
