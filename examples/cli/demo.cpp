#include <iostream>
#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/condition/diagnose.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/report/diagnosis_report.hpp>
#include <rkhsnet/report/health_report.hpp>

#include "commands.hpp"
#include "files.hpp"
#include "progress.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {
namespace {

struct Demo {
  static constexpr double nominal_rpm = 1800;  // The simulated shafts turn up to 4% slower.

  std::string folder = "rkhsnet-demo";
  std::uint64_t seed = 0;
  bool json = false;

  /// The first bearing of each condition.
  static std::vector<NamedDiagnosis> diagnose_some(Recordings simulated) {
    std::vector<NamedDiagnosis> all;
    for (const std::string& label : labels_of(simulated)) {
      const LabelledRecording& row = *std::ranges::find(simulated, label, &LabelledRecording::label);
      const DiagnosisOptions options{.rpm = nominal_rpm, .orders = FaultOrders::of({}), .keep_spectra = true};
      all.push_back({row.source + ".wav", diagnose(row.samples(), *row.recording->rate, options)});
    }
    return all;
  }

  /// Learns a bearing's first 20 days, and follows the other 40. Leaves the recordings, the baseline and the report.
  [[nodiscard]] HealthLog monitor_one(const ReportOptions& about) const {
    const std::filesystem::path home = folder;
    const std::vector<LabelledRecording> life = simulate_bearing_life({.seed = seed});
    const Recordings healthy = Recordings(life).first(20);
    const Recordings later = Recordings(life).subspan(healthy.size());
    write_data(healthy, home / "first-days");
    write_data(later, home / "later-days");
    const Baseline<float> baseline = learn_baseline(healthy).baseline;
    Monitor<float> monitor(baseline);
    HealthLog log;
    for (const LabelledRecording& row : later) {
      const Health health = monitor.next(row);
      HealthEntry entry{.name = row.source, .time = Moment{86400.0 * static_cast<double>(&row - life.data() + 1)}};
      for (const Rise& rise : rises_of(baseline, health, row.recording->views(), row.recording->rate, row.rpm))
        entry.changes.push_back(rise_text(baseline, rise));
      log.add(std::move(entry), health);
    }
    save_baseline(baseline, home / "baseline.safetensors");
    write_file(home / "health.html", health_report(baseline, log, {}, about));
    return log;
  }

  void run() const {
    namespace fs = std::filesystem;
    const fs::path model_path = fs::path(folder) / "model.safetensors";
    const fs::path report_path = fs::path(folder) / "report.html";
    const fs::path diagnosis_path = fs::path(folder) / "diagnosis.html";
    for (const fs::path& path : {model_path, report_path, diagnosis_path, fs::path(folder) / "baseline.safetensors",
                                 fs::path(folder) / "health.html"}) {
      require(!fs::exists(path) || fs::exists(fs::path(folder) / "manifest.csv"), path.string(),
              " is not the demo's, and must not be overwritten; choose a new folder");
    }
    std::vector<LabelledRecording> simulated = simulate_bearing_rig({.seed = seed});
    for (LabelledRecording& row : simulated) row.rpm.reset();  // So that the model asks for nothing but a file.
    const fs::path manifest = write_data(simulated, folder);
    const std::vector<LabelledRecording> rows = read_data(manifest);
    const std::vector<NamedDiagnosis> diagnoses = diagnose_some(simulated);
    const ReportOptions about{"The data is simulated.",
                              concat("rkhsnet demo -o ", shell_word(folder), " --seed ", seed), RKHSNET_VERSION,
                              Threads::of_machine()};
    write_file(diagnosis_path, diagnosis_report(diagnoses, {}, about));
    const HealthLog health = monitor_one(about);
    (json ? std::cerr : std::cout) << "The data is SIMULATED: " << rows.size()
                                   << " noisy recordings of type 6205 bearings, healthy or with a fault.\n\n"
                                      "With no training, from the bearing's geometry and a stated speed of "
                                   << nominal_rpm << " rpm:\n\n"
                                   << table(diagnosis_table(diagnoses), "lllr")
                                   << "\nFrom healthy recordings alone, on a bearing that is recorded daily, and whose "
                                      "outer race cracks on day 36:\n\n"
                                   << table(state_changes(health), "llrl")
                                   << "\nNow four models learn from the labels: a spectral baseline, a CNN, that CNN "
                                      "with the denoising layer, and the default.\n"
                                   << std::endl;

    TrainingOptions options{.window = 1024, .hop = 512, .patience = 0, .seed = seed, .threads = Threads::of_machine()};
    std::optional<TrainingResult<float>> last;
    Json models = Json::array();
    TextTable scores{{"On simulated bearings held out", "accuracy"}};
    for (const auto& [name, epochs] : {std::pair("spectrum", 60), {"cnn", 60}, {"rkhs-cnn", 60}, {"rkhs-bands", 1}}) {
      Progress progress(name);
      options.model.name = name;
      options.epochs = epochs;
      options.on_epoch = nullptr;
      if (!options.model.kind().closed_form) options.on_epoch = std::ref(progress);
      last = train_classifier(rows, options);
      models.push_back(json_of(*last, options));
      scores.push_back({name, percent(last->test.value_or(Evaluation{}).confusion.accuracy())});
    }
    save_model(last->classifier, model_path);
    write_file(report_path, training_report(*last, options, about));
    if (json) {
      Json untrained = Json::array();
      for (const auto& [name, diagnosis] : diagnoses) {
        untrained.push_back({{"file", name}});
        untrained.back().update(json_of(diagnosis));
      }
      return print_json({{"simulated", true},
                         {"manifest", manifest.string()},
                         {"model", model_path.string()},
                         {"report", report_path.string()},
                         {"models", models},
                         {"diagnosis_report", diagnosis_path.string()},
                         {"diagnoses", untrained},
                         {"health_report", (fs::path(folder) / "health.html").string()},
                         {"health", name_of(health.entries.back().state, health_state_names)}});
    }
    std::cout << '\n'
              << text_of(*last, options) << '\n'
              << table(scores, "lr") << "\nOpen " << diagnosis_path.string() << ", "
              << (fs::path(folder) / "health.html").string() << " and " << report_path.string()
              << " in a browser for the plots.\nThe recordings, manifest and model are in " << folder
              << ", as a pattern for your own:\n"
              << "  rkhsnet diagnose " << rows.back().source << " --rpm " << nominal_rpm << " --geometry 9,7.94,39.04\n"
              << "  rkhsnet monitor " << folder << "/baseline.safetensors " << folder << "/later-days/manifest.csv\n"
              << "  rkhsnet predict " << model_path.string() << ' ' << rows.back().source << '\n'
              << "  rkhsnet train " << manifest.string() << " -o mine.safetensors\n";
  }
};

}  // namespace

void add_demo(Program& program) {
  const auto demo = std::make_shared<Demo>();
  program
      .command("demo", "Diagnose and monitor simulated bearings, train four models on them, and write reports",
               "rkhsnet demo -o my-demo")
      .option("-o,--output", "FOLDER", demo->folder,
              "Where to leave the recordings, the manifest, the model and the reports")
      .option("--seed", "N", demo->seed, "For the simulation and training")
      .flag("--json", demo->json, "Print the result as JSON")
      .action([demo] { demo->run(); });
}

}  // namespace rkhsnet::cli
