// The experiments of Wang et al. (2018): three inputs, and five methods on each. See docs/papers.md.

#include <rkhsnet/diagnosis/search.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>

#include "study.hpp"

using namespace rkhsnet;
using namespace rkhsnet::papers;

namespace {

struct Contender {
  const char* title;
  const char* model;
  MercerKernel kernel;
  Index pretrain_epochs;
  std::array<const char*, 3> reported;  ///< For the raw, FFT and statistics inputs.
};

// With the paper's 10 epochs of pre-training, the DBN stays at chance on the statistics. It gets 50, to be a fair
// baseline.
constexpr std::array<Contender, 5> contenders{{
    {"Gaussian", "kae", MercerKernel::gaussian, 10, {"83.6 to 90.4", "99.50", "98.00"}},
    {"power exponent", "kae", MercerKernel::power_exponent, 10, {"60 to 77", "98.80", "97.15"}},
    {"polynomial", "kae", MercerKernel::polynomial, 10, {"18 to 30.2", "87.30", "86.15"}},
    {"stacked AE", "sae", {}, 10, {"under 50", "96.35", "43.45"}},
    {"DBN", "dbn", {}, 50, {"10 to 27.4", "92.55", "12.50"}},
}};

struct Run {
  PreparedData data;
  std::optional<TrainingResult<float>> result;
};

/// The paper's settings. It has no validation set, so the last epoch's weights are tested.
Run run_trial(const Study& study, const Data& data, const Contender& contender, Input input, std::uint64_t seed) {
  TrainingOptions options{.model = {.name = contender.model,
                                    .input = input,
                                    .hidden = {800, 100, 20},
                                    .gram_row = {.kernel = contender.kernel}},
                          .window = 1200,
                          .hop = 1200,
                          .scale = Scale::dataset,
                          .split = {SplitMethod::random, 0.25, 0},
                          .optimizer = Method::sgd,
                          .learning_rate = 0.3,
                          .epochs = study.quick() ? 2 : 50,
                          .pretrain_epochs = study.quick() ? 1 : contender.pretrain_epochs,
                          .seed = seed};
  const bool kernel = options.model.kind().gram_row;
  if (study.quick() || (!kernel && input == Input::stats)) options.model.hidden = {30, 20, 10};
  Run trial{prepare_data(data.rows, options), {}};
  if (kernel) {
    // Fifteen full trainings for each trial would take hours, so the search trains a narrower network.
    TrainingOptions narrow = options;
    narrow.model.hidden = {50, 20};
    narrow.epochs = study.quick() ? 1 : 25;
    options.model.gram_row.parameter = grid_search(trial.data, narrow, {.folds = study.quick() ? 2 : 3}).best().value;
  }
  trial.result = train_classifier(trial.data, options);
  return trial;
}

Drawing last_code(const Run& trial, const std::string& title) {
  const Classifier<float>& model = trial.result->classifier;
  const WindowDataset<float> test(trial.data.rows, trial.data.split.test, model.labels, 1200, 1200, model.scaling);
  return draw(pca_chart(model.network, model.labels, test, "sigmoid_3", title));
}

void experiment(Study& study, const Data& data, const std::string& file) {
  std::vector<std::string> header{"test accuracy, %"};
  for (const Contender& contender : contenders) header.emplace_back(contender.title);
  study.header(data.name, header);

  const Index trials = study.quick() ? 1 : 4;
  std::vector<Drawing> losses;
  std::vector<Drawing> accuracies;
  std::vector<Drawing> confusions;
  std::array<std::vector<Drawing>, 2> codes;
  for (std::size_t input = 0; input < input_names.size(); ++input) {
    std::vector<Run> runs(contenders.size() * to_size(trials));
    parallel_for(std::ssize(runs), Threads::of_machine(), [&](Index job) {
      runs[to_size(job)] = run_trial(study, data, contenders.at(to_size(job / trials)), static_cast<Input>(input),
                                     to_size(job % trials));
    });

    const std::string name(input_names.at(input));
    std::vector<std::string> ours{name};
    std::vector<std::string> theirs{"*the paper, on its own rig*"};
    Chart loss{.title = name, .x = {"epoch of fine-tuning"}, .y = {"training loss", true}};
    Chart accuracy{.title = name, .x = loss.x, .y = {"training accuracy, %"}};
    for (std::size_t c = 0; c < contenders.size(); ++c) {
      const auto own = std::span(runs).subspan(c * to_size(trials), to_size(trials));
      Spread scores;
      for (const Run& trial : own) scores.values.push_back(trial.result->test->confusion.accuracy());
      ours.push_back(percent(scores));
      theirs.push_back(concat('*', contenders.at(c).reported.at(input), '*'));
      const History& history = own.front().result->history;
      loss.series.push_back(
          by_epoch(contenders.at(c).title, history, [](const Epoch& epoch) { return epoch.train.loss; }));
      accuracy.series.push_back(
          by_epoch(contenders.at(c).title, history, [](const Epoch& epoch) { return 100 * epoch.train.accuracy; }));
    }
    study.row(ours);
    study.row(theirs);
    losses.push_back(draw(loss));
    accuracies.push_back(draw(accuracy));
    confusions.push_back(draw_confusion(*runs.front().result->test, "Gaussian, " + name));
    codes[0].push_back(last_code(runs.front(), "Gaussian, " + name));
    codes[1].push_back(last_code(runs.at(3 * to_size(trials)), "stacked AE, " + name));
  }
  const std::string caption = data.name + ", first trial";
  study.figure(file + "-curves", captioned(caption, grid({grid(losses, 3), grid(accuracies, 3)}, 1)));
  study.figure(file + "-confusion", captioned(caption, grid(confusions, 3)));
  study.figure(file + "-pca", captioned(caption + ": the test windows in the last hidden layer",
                                        grid({grid(codes[0], 3), grid(codes[1], 3)}, 1)));
}

}  // namespace

int main(int argc, char** argv) try {
  Study study("wang", argc, argv);
  const Data cwru{"CWRU bearings, ten classes", study.load("cwru-10.csv")};
  if (!cwru.rows.empty()) experiment(study, cwru, "cwru");
  experiment(study, {"simulated intershaft bearing", simulate_intershaft_rig(study.quick() ? 12000 : 240000)},
             "intershaft");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
