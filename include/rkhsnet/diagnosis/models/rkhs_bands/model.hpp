#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "rkhsnet/diagnosis/models/evidence.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/learning.hpp"

namespace rkhsnet::detail {

/// Two views of a window, each with a kernel head. docs/bands.md has the reasons.
class RkhsBandsModel : public Model {
 public:
  static constexpr ModelKind kind{.name = "rkhs-bands",
                                  .least_window = 16,
                                  .augments = true,
                                  .noisy_share = 1,
                                  .uses_rpm = true,
                                  .closed_form = true};

  /// The envelope spectrum needs some sixteen turns of the shaft to tell its lines apart.
  static std::optional<Index> wanted_window(std::optional<double> rate, std::optional<double> rpm) {
    const double samples = std::clamp(16 / rkhs_bands::turns_a_sample(rate, rpm), 4096.0, 262144.0);
    return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(samples)));
  }

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes) {
    rkhs_bands::add_features(network, options);
    rkhs_bands::add_heads(network, classes, {}, {});
  }

  /// Solves the heads on the training set, scores them on the validation set, and solves them again on both: with few
  /// bearings, none can be spared.
  template <Real T>
  static History train(const TrainingRun<T>& run) {
    using rkhs_bands::Examples;
    Classifier<T>& model = run.classifier;
    const std::size_t depth = model.network.depth() - rkhs_bands::head_layers;
    const Index most =
        std::clamp<Index>((Index{1} << 25) / model.network.input_shape().size(), 40 * std::ssize(model.labels),
                          std::max<Index>(4000, 40 * std::ssize(model.labels)));
    const auto examples_in = [&](const Segments& segments, Index count) {
      const WindowDataset<T> windows(run.rows, segments, model.labels, model.window(), run.hop, model.scaling);
      return rkhs_bands::examples_of(model.network, depth, windows, count, run.fitting);
    };
    const rkhs_bands::Heads<T> before = run.further ? rkhs_bands::heads_of(model.network) : rkhs_bands::Heads<T>();
    const auto solve = [&](const Examples<T>& examples) {
      run.begin("solving");
      model.network = rkhs_bands::with_heads(model.network, rkhs_bands::learn(before, examples, run));
    };

    run.begin("measuring the training windows");
    const Examples<T> train = examples_in(run.split.train, most);
    solve(train);
    Epoch only{.number = 1, .train = score_of(model.network, train, depth), .of = 1};
    if (run.validation.size() > 0) {
      run.begin("measuring the validation windows");
      const Index hops = std::max<Index>(model.window() / run.hop, 1);
      const Index share = train.features.cols() * hops * run.validation.size() / run.train.size();
      const Examples<T> validation =
          examples_in(run.split.validation, std::clamp(share, std::ssize(model.labels), most));
      only.validation = score_of(model.network, validation, depth);
      solve(train.mixed_with(validation, Random(run.fitting.seed)));
      model.training.closing_epochs = 1;
    }
    if (run.fitting.on_epoch) run.fitting.on_epoch(only);
    model.views = {"spectrum", "envelope"};
    run.begin("finding the discriminative bands");
    model.evidence = find_evidence(run.rows, run.split, model.labels, model.window(), model.scaling);
    return {{only}, 1};
  }

  template <Real T>
  static bool recognises(const Sequential<T>& network) {
    return rkhs_bands::has_heads(network);
  }

 private:
  /// On up to a thousand of the examples that have no added noise.
  template <Real T>
  static Score score_of(const Sequential<T>& network, const rkhs_bands::Examples<T>& examples, std::size_t depth) {
    const std::vector<Index> clean = examples.first(false, 1000);
    MiniBatch<T> all{Tensor<T>(std::ssize(clean), {examples.features.rows(), 1})};
    for (const Index i : clean) {
      std::copy_n(examples.features.col(i).data(), examples.features.rows(), &all.inputs(std::ssize(all.labels), 0));
      all.labels.push_back(examples.labels[to_size(i)]);
    }
    all.facts = {{"rpm", std::vector<T>(clean.size(), 1)}};
    const TensorDataset<T> data(std::move(all), depth);
    return Trainer<T>().score(network, data, data.indices(), 64);
  }
};

}  // namespace rkhsnet::detail
