// The experiments of Zhao et al. (2021): a DBN and a CNN, with and without the denoising layer. See docs/papers.md.

#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "study.hpp"

using namespace rkhsnet;
using namespace rkhsnet::papers;

namespace {

using Noises = std::vector<std::optional<double>>;

std::string noise_name(std::optional<double> snr) { return snr ? concat(*snr, " dB") : "no noise"; }

/// The paper's figure 1. Its four values of λ are not in the text, so these are our choice.
Drawing impulse_responses() {
  std::vector<double> impulse(500);
  impulse[250] = 1;
  std::vector<Drawing> panels;
  for (const double sigma2 : {1, 10, 100}) {
    Chart chart{.title = concat("σ² = ", sigma2), .x = {"sample"}, .y = {"response"}};
    const auto reach = static_cast<std::size_t>(std::min(10 * std::round(std::sqrt(sigma2)), 50.0));
    for (const double lambda : {1e-3, 0.1, 1.0, 10.0}) {
      const std::vector<double> response = Smoother({sigma2}, lambda).apply(impulse);
      Series& series = chart.series.emplace_back(Series{concat("λ = ", lambda)});
      for (std::size_t t = 250 - reach; t <= 250 + reach; ++t) {
        series.x.push_back(static_cast<double>(t));
        series.y.push_back(response[t]);
      }
    }
    panels.push_back(draw(chart));
  }
  return grid(panels, 3);
}

/// Runs each backbone with and without the layer, prints the table, and returns the first run's validation losses.
std::vector<Drawing> experiment(Study& study, const Data& data, Scale scale, const SplitOptions& split,
                                const std::vector<std::string>& backbones, const Noises& noises,
                                const std::vector<std::string>& claims) {
  const TrainingOptions training{
      .model = {.denoiser = {.sigma2 = 10, .alpha = 3, .gamma = 1, .floor_rule = FloorRule::push_back},
                .output_rbm = true},
      .window = 500,
      .hop = 500,
      .scale = scale,
      .split = split,
      .epochs = study.quick() ? 2 : 1000,
      .pretrain_epochs = study.quick() ? 1 : 50,
      .patience = 100,
      .threads = Threads::of_machine()};
  std::vector<std::string> header{"test accuracy, %"};
  for (const auto& snr : noises) header.push_back(noise_name(snr));
  header.emplace_back("the paper");
  study.header(concat(data.name, ", ", name_of(scale, scale_names), " scaling"), header);

  std::vector<Drawing> curves;
  for (std::size_t b = 0; b < backbones.size(); ++b) {
    const std::string& plain = backbones[b];
    const Comparison result = compare(data.rows, training, {{plain, "rkhs-" + plain}, noises, study.quick() ? 1 : 5});
    std::array<std::vector<std::string>, 3> rows{{{plain}, {"rkhs-" + plain}, {"the layer adds"}}};
    for (std::size_t i = 0; i < noises.size(); ++i) {
      const std::array<const ComparisonCell<float>*, 2> pair{&result.cells[i], &result.cells[noises.size() + i]};
      Spread gain = pair[1]->accuracy;  // Run by run, since both had the same split and noise.
      for (std::size_t run = 0; run < gain.values.size(); ++run) gain.values[run] -= pair[0]->accuracy.values[run];
      rows[0].push_back(percent(pair[0]->accuracy));
      rows[1].push_back(percent(pair[1]->accuracy));
      rows[2].push_back(percent(gain));
      if (i > 0 && i + 1 < noises.size() && noises[i] != 5.0) continue;
      Chart chart{.title = concat(plain, ", ", noise_name(noises[i])), .x = {"epoch"}, .y = {"validation loss"}};
      for (const ComparisonCell<float>* cell : pair) {
        chart.series.push_back(
            by_epoch(cell->model, cell->histories.front(), [](const Epoch& epoch) { return epoch.validation->loss; }));
      }
      curves.push_back(draw(chart));
    }
    for (std::size_t r = 0; r < rows.size(); ++r) {
      rows.at(r).push_back(r == 2 ? claims[b] : "");
      study.row(rows.at(r));
    }
  }
  return curves;
}

}  // namespace

int main(int argc, char** argv) try {
  Study study("zhao", argc, argv);
  study.figure("impulse", impulse_responses());

  Data bearings{"CWRU bearings", study.load("cwru-paper.csv")};
  if (bearings.rows.empty()) bearings = {"simulated bearings", simulate_six_bearing_faults()};
  const Data spur{"two-stage gearbox", study.load("gearbox.csv")};
  const Data planetary{"simulated planetary gearbox", simulate_planetary_rig(study.quick() ? 50000 : 500000)};

  for (const Scale scale : {Scale::dataset, Scale::window}) {
    const auto curves =
        experiment(study, bearings, scale, {SplitMethod::random, 500.0 / 1800, 300.0 / 1800}, {"dbn", "cnn"},
                   {std::nullopt, 10, 5, 0, -5}, {"up to 10, in strong noise", "0.44 clean; nearly 4 in strong noise"});
    const std::string_view name = name_of(scale, scale_names);
    study.figure(concat("loss-", name),
                 captioned(concat(bearings.name, ", ", name, " scaling, first run"), grid(curves, 3)));
  }

  std::vector<Drawing> panels;
  for (const Data& data : {planetary, spur}) {
    if (data.rows.empty()) continue;
    const auto curves = experiment(study, data, Scale::dataset, {SplitMethod::random, 0.2, 0.2}, {"cnn"},
                                   {std::nullopt, 10}, {"over 2, on its own gearbox"});
    panels.push_back(captioned(data.name + ", first run", grid(curves, 2)));
  }
  study.figure("loss-gearbox", grid(panels, 1));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
