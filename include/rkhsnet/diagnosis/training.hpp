#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/evaluation.hpp"
#include "rkhsnet/diagnosis/models.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/train/fit.hpp"

namespace rkhsnet {

struct TrainingOptions {
  ModelOptions model{};
  Index window = 2048;
  /// Unset, training windows start every quarter of a window, and the others do not overlap.
  std::optional<Index> hop{};
  Scale scale = Scale::dataset;
  SplitOptions split{};
  std::optional<double> snr{};       ///< dB of added noise.
  std::optional<double> test_snr{};  ///< Unset, the same.
  Index epochs = 200;
  Index patience = 30;
  Index batch = 64;
  double learning_rate = 5e-3;
  std::uint64_t seed = 0;  ///< For the split, the noise, the starting weights and the order of batches.
  std::function<bool(const Epoch&)> on_epoch{};

  void validate() const {
    require_count("the window", window);
    split.validate();
    model.denoiser.validate();
    require(split.method != SplitMethod::random || hop.value_or(window) == window,
            "a random split cuts windows that do not overlap, so the hop must equal the window");
  }
};

template <Real T>
struct TrainingResult {
  Classifier<T> classifier;
  Split split{};
  History history{};
  Index train_windows = 0;
  Index validation_windows = 0;
  std::optional<Evaluation> test{};
  std::vector<Smoother> smoothers{};  ///< The denoiser at the start and after each epoch, if there is one.
  std::vector<std::string> remarks{};
};

/// The filter of a network's first denoiser, if it has one.
template <Real T>
std::optional<Smoother> smoother_of(const Sequential<T>& network) {
  const auto* layer = network.template find<RkhsDenoiser>();
  return layer ? std::optional(layer->smoother(network.parameters())) : std::nullopt;
}

/// From labelled recordings to a tested classifier. The scaling, σ and λ are fitted on the training part alone.
template <Real T = float>
TrainingResult<T> train_classifier(Recordings rows, const TrainingOptions& options = {}) {
  options.validate();
  std::vector<std::string> remarks = check_recordings(rows, options.window);
  const std::optional<double> rate = common_rate(rows);
  Split split = split_recordings(rows, options.window, options.split, options.seed);

  std::vector<std::string> labels;
  for (const Segment& segment : split.train) labels = labels_of(rows.subspan(segment.row, 1), std::move(labels));
  require(labels.size() >= 2, "training needs at least 2 classes, but its data has 1: \"", labels.front(), '"');
  const std::vector<LabelledRecording> noisy = with_noise(rows, options.snr, options.seed);
  const Scaling scaling = fit_scaling(options.scale, noisy, split.train);
  const Index hop = options.hop.value_or(options.window);
  const WindowDataset<T> train(noisy, split.train, labels, options.window,
                               options.hop.value_or(divide_up(options.window, 4)), scaling);
  const WindowDataset<T> validation = within("the validation set", [&] {
    return WindowDataset<T>(noisy, split.validation, labels, options.window, hop, scaling);
  });

  const Shape input{rows.front().channels(), options.window};
  TrainingResult<T> result{.classifier = {make_model<T>(options.model, input, std::ssize(labels), options.seed), labels,
                                          scaling, rate, options.model.name},
                           .split = std::move(split),
                           .train_windows = train.size(),
                           .validation_windows = validation.size(),
                           .remarks = std::move(remarks)};
  Sequential<T>& network = result.classifier.network;
  const auto note_smoother = [&] {
    if (const auto smoother = smoother_of(network)) result.smoothers.push_back(*smoother);
  };
  calibrate(network, train, options.seed);
  note_smoother();
  const auto on_epoch = [&](const Epoch& epoch) {
    note_smoother();
    return !options.on_epoch || options.on_epoch(epoch);
  };
  result.history = fit(network, Adam<T>({.learning_rate = options.learning_rate}), train, validation,
                       {.epochs = options.epochs,
                        .batch = options.batch,
                        .patience = options.patience,
                        .seed = options.seed,
                        .on_epoch = on_epoch});

  if (!result.split.test.empty()) {
    result.test = evaluate_segments(result.classifier,
                                    options.test_snr ? with_noise(rows, options.test_snr, options.seed) : noisy,
                                    result.split.test, hop);
    result.test->rule = result.split.test_rule;
  }
  return result;
}

}  // namespace rkhsnet
