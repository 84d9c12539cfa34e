#include <iostream>
#include <rkhsnet/diagnosis/condition/diagnose.hpp>
#include <rkhsnet/report/diagnosis_report.hpp>

#include "commands.hpp"
#include "data_options.hpp"
#include "files.hpp"
#include "report_option.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Diagnose {
  std::vector<std::string> paths;
  SelectionOptions selection;
  std::optional<Unit> unit;
  ReportOption report;
  Index threads = Threads::of_machine();
  bool csv = false;
  bool json = false;

  struct Result {
    const ListedRecording* listed = nullptr;
    std::string channel{};
    NamedDiagnosis named{};
    std::optional<Moment> time{};
  };

  void run() const {
    if (csv && json) throw UsageError("give either --csv or --json");
    const DiagnosisOptions options{.unit = unit, .keep_spectra = !report.path().empty()};
    const std::vector<ListedRecording> list = list_data(paths, selection.selection(), report.path());
    if (std::ranges::none_of(list, [](const ListedRecording& listed) { return listed.rpm.has_value(); }))
      throw UsageError("the shaft speed is missing: give --rpm, or fill in a manifest's rpm column");

    std::vector<std::vector<Result>> by_row(list.size());
    const Remarks failures =
        for_each_recording(list, threads, [&](std::size_t i, const LabelledRecording& row, Index /*thread*/) {
          diagnose_channels(list[i], row, options, by_row[i]);
        });
    std::vector<Result> results;
    for (std::vector<Result>& channels : by_row) std::ranges::move(channels, std::back_inserter(results));
    if (!results.empty()) print(results, failures);
    require_no_failures(failures, list.size(), "diagnosed");
  }

  /// A dead sensor must not hide the others, so it throws only after them.
  static void diagnose_channels(const ListedRecording& listed, const LabelledRecording& row, DiagnosisOptions options,
                                std::vector<Result>& results) {
    within(row.name(), [&] {
      require(row.recording->rate.has_value(), rate_remedy(*row.recording), "it gives no sample rate");
      require(row.rpm.has_value(), Remedy::row_rpm, "it has no shaft speed");
    });
    options.rpm = *row.rpm;
    options.orders = listed.orders;
    const LabelledRecording stretch = row.longest_stretch();
    std::vector<std::string> errors;
    for (Index c = 0; c < row.channels(); ++c) {
      const std::string& channel = row.recording->channels[to_size(c)].name;
      const std::string name = concat(stretch.name(), row.channels() > 1 ? ", channel " + channel : "");
      try {
        Diagnosis diagnosis = diagnose(stretch.samples(c), *row.recording->rate, options);
        diagnosis.remarks.insert(diagnosis.remarks.begin(), row.recording->remarks.begin(),
                                 row.recording->remarks.end());
        results.push_back({&listed, channel, {name, std::move(diagnosis)}, listed.time_of(*row.recording)});
      } catch (const Error& error) {
        errors.push_back(concat(name, ": ", with_advice(error)));
      }
    }
    require(errors.empty(), join(errors, "\n  "));
  }

  static Remedy rate_remedy(const Recording& recording) {
    return std::ranges::count(recording.remarks, Remedy::time_unit, &Remark::remedy) > 0 ? Remedy::time_unit
                                                                                         : Remedy::rate;
  }

  void print(const std::vector<Result>& results, const Remarks& failures) const {
    std::vector<NamedDiagnosis> all;
    for (const Result& result : results) {
      const auto& [name, diagnosis] = all.emplace_back(result.named);
      if (diagnosis.doubt != Doubt::none)
        print_note(concat(name, ' ', rkhsnet::text_of(diagnosis.doubt), "; check its sensor"));
      if (results.size() > 1 && other_impacts(diagnosis))
        print_note(concat(name, ": ", finding_sentence(diagnosis), ' ', action_sentence(diagnosis)));
    }
    print_remarks(remarks_of(all));
    if (std::ranges::any_of(all, [](const NamedDiagnosis& one) { return !one.diagnosis.options.orders; }))
      print_note("to name the faulty part, give --geometry or --orders");
    if (json) {
      print_json(json_of_results(results));
    } else if (csv) {
      std::cout << csv_table(rows_of(results));
    } else if (all.size() > 1) {
      std::cout << table(diagnosis_table(all), "lllr");
    } else {
      const Diagnosis& only = all.front().diagnosis;
      std::cout << finding_sentence(only) << '\n' << action_sentence(only) << "\n\n" << table(measures_of(only), "ll");
    }
    Remarks left_out;
    for (const Remark& failure : failures) left_out.push_back({"Not diagnosed: " + failure.text});
    report.write(threads, [&](const ReportOptions& options) { return diagnosis_report(all, left_out, options); });
  }

  static Json json_of_results(const std::vector<Result>& results) {
    Json list = Json::array();
    for (const Result& result : results) {
      list.push_back(
          {{"file", result.listed->path.string()}, {"channel", result.channel}, {"start", result.listed->start}});
      list.back().update(json_of(result.time));
      list.back().update(json_of(result.named.diagnosis));
    }
    return list;
  }

  static TextTable rows_of(const std::vector<Result>& results) {
    TextTable rows{{"file",     "channel",      "start",        "fault",        "strength",      "other_faults",
                    "hz",       "order",        "rpm",          "band_low_hz",  "band_high_hz",  "outer",
                    "inner",    "ball",         "cage",         "rms",          "peak",          "crest_factor",
                    "kurtosis", "amplitude_1x", "amplitude_2x", "amplitude_3x", "velocity_mm_s", "rpm_source",
                    "doubt",    "finding",      "action",       "time",         "hours"}};
    for (const auto& [listed, channel, named, time] : results) {
      const Diagnosis& diagnosis = named.diagnosis;
      const std::vector<LineFamily>& findings = diagnosis.findings;
      std::vector<std::string_view> others;
      for (std::size_t i = 1; i < findings.size(); ++i)
        others.push_back(name_of(*findings[i].part, bearing_part_names));
      rows.push_back({listed->path.string(), channel, concat(listed->start), std::string(fault_name(diagnosis)),
                      std::string(name_of(diagnosis.strength(), strength_names)), join(others, " ")});
      const auto add = [&](std::initializer_list<double> values) {
        for (const double value : values) rows.back().push_back(std::isnan(value) ? "" : concat(value));
      };
      const LineFamily absent{.hertz = NAN, .order = NAN};
      const LineFamily first = findings.empty() ? absent : findings.front();
      const auto [outer, inner, ball, cage] = diagnosis.scores.value_or(std::array<double, 4>{NAN, NAN, NAN, NAN});
      const Indicators& levels = diagnosis.indicators;
      add({first.hertz, first.order, diagnosis.rpm, diagnosis.band_hz[0], diagnosis.band_hz[1], outer, inner, ball,
           cage});
      add({levels.rms, levels.peak, levels.crest_factor, levels.kurtosis, levels.shaft_harmonics[0],
           levels.shaft_harmonics[1], levels.shaft_harmonics[2], levels.velocity.value_or(NAN)});
      rows.back().insert(rows.back().end(),
                         {std::string(name_of(diagnosis.speed_source, speed_source_names)),
                          std::string(rkhsnet::text_of(diagnosis.doubt)), finding_sentence(diagnosis),
                          action_sentence(diagnosis), date_cell(time), hours_cell(time)});
    }
    return rows;
  }
};

}  // namespace

void add_diagnose(Program& program) {
  const auto options = std::make_shared<Diagnose>();
  Command command =
      program.command("diagnose", "Find a bearing's fault from its speed and geometry, with no training",
                      "rkhsnet diagnose pump.wav --rpm 1480 --geometry 9,7.94,39.04 --unit g --report pump.html");
  command.option("FILE", "", options->paths, "Recordings, or folders or manifests of them").required();
  options->selection.add_unlabelled_to(command);
  command.choice("--unit", unit_names, options->unit,
                 "Of the samples, for the RMS velocity. An integer WAV's full scale is 1");
  options->report.add_to(command, program);
  command.option("--threads", "N", options->threads, "The most recordings to work on at once")
      .at_least(1)
      .flag("--csv", options->csv, "Print the result as CSV")
      .flag("--json", options->json, "Print the result as JSON")
      .action([options] { options->run(); });
}

}  // namespace rkhsnet::cli
