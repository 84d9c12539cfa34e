#pragma once

// What a named model is made of. named_models.hpp lists them.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"
#include "rkhsnet/diagnosis/data/split.hpp"
#include "rkhsnet/layers/gram_row.hpp"
#include "rkhsnet/layers/rkhs_denoiser.hpp"
#include "rkhsnet/train/pretrain.hpp"

namespace rkhsnet {

/// What a dense model sees of a window.
enum class Input { raw, fft, stats };
inline constexpr std::array<std::string_view, 3> input_names{"raw", "fft", "stats"};

enum class Method { adam, sgd };
inline constexpr std::array<std::string_view, 2> method_names{"adam", "sgd"};

/// How a model is trained. SGD has a momentum of 0.5, as in Wang et al.
struct Schedule {
  Method optimizer = Method::adam;
  double learning_rate = 3e-3;
  Index epochs = 200;
  Index pretrain_epochs = 0;
};

/// A named model's constants, with its paper's settings where the paper gives them.
struct ModelKind {
  std::string_view name{};
  Index least_window = 1;
  Schedule schedule{};
  Input input = Input::raw;
  bool augments = false;     ///< By default it trains with fresh noise.
  double noisy_share = 0.5;  ///< Of the windows that pass its noise layer, those that get any.
  bool uses_rpm = false;     ///< It reads the shaft speed and the fault orders, where those are known.
  bool closed_form = false;  ///< It is solved in one step, so it needs no calibration and has no use for a schedule.
  /// Which of the ModelOptions apply to it: `denoiser`; `input` and `hidden`; and `gram_row`.
  bool denoiser = false;
  bool dense = false;
  bool gram_row = false;
  std::string_view searched{};  ///< The name of the setting that a grid search chooses, if there is one.
};

/// A named model, and any changes to it. Those that do not apply to the model are ignored.
struct ModelOptions {
  std::string name = "rkhs-bands";  ///< Empty for a network that its user built, and that is only trained further.
  RkhsDenoiserOptions denoiser{};
  std::optional<Input> input{};
  std::vector<Index> hidden{};  ///< The widths of the sigmoid layers.
  GramRowOptions gram_row{.centres = GramRowOptions().count()};
  std::optional<bool> augment{};  ///< Adds fresh noise in training. Unset, the model's own choice.
  /// What the data is like. `train_classifier` fills these in.
  std::optional<double> rate{};
  std::optional<double> rpm{};  ///< Its usual shaft speed.
  bool window_scaled = true;
  std::optional<FaultOrders> orders{};  ///< The highest of its bearings'.
  /// A deep belief network's output layer is pre-trained too, as in Zhao et al. Small networks then often fail to
  /// train.
  bool output_rbm = false;

  /// These two are defined with the list of models.
  [[nodiscard]] inline const ModelKind& kind() const;
  inline void validate(Index window) const;
};

/// All that a model's training gets.
template <Real T>
struct TrainingRun {
  Classifier<T>& classifier;
  Recordings rows;
  const Split& split;
  Index hop = 0;  ///< Between training windows.
  const Dataset<T>& train;
  const Dataset<T>& validation;
  Optimizer<T>& optimizer;
  FitOptions fitting;
  bool further = false;                           ///< The classifier has been trained before.
  std::function<void(std::string_view)> begin{};  ///< Tells the caller that a stage of the work begins.
};

/// A named model derives from this, gives its own `kind` and `build`, and hides whichever of the rest it does
/// otherwise. By itself it stands for a network that its user built.
struct Model {
  static constexpr ModelKind kind{};

  /// The window that it would have if the recordings were long enough. Without a wish, it has the default.
  static std::optional<Index> wanted_window(std::optional<double> /*rate*/, std::optional<double> /*rpm*/) {
    return {};
  }

  /// Whether its training can go on from this network. If not, the network is trained as a user's own is.
  template <Real T>
  static bool recognises(const Sequential<T>& /*network*/) {
    return true;
  }

  /// Appends the layers, up to the logits.
  template <Real T>
  static void build(Sequential<T>& /*network*/, const ModelOptions& /*options*/, Index /*classes*/) {
    fail("only a named model can be built");
  }

  /// Is called only with some epochs.
  template <Real T>
  static PretrainingErrors pretrain(Sequential<T>& /*network*/, const ModelOptions& /*options*/,
                                    const Dataset<T>& /*train*/, const FitOptions& /*fitting*/) {
    return {};
  }

  template <Real T>
  static History train(const TrainingRun<T>& run) {
    return fit(run.classifier.network, run.optimizer, run.train, run.validation, run.fitting);
  }

  /// The setting that a grid search chooses, or null.
  static std::optional<double>* searched(ModelOptions& /*options*/) { return nullptr; }

  /// That setting's value in a calibrated network, and the most that it may be.
  template <Real T>
  static std::array<double, 2> suggested(const Sequential<T>& /*network*/) {
    return {};
  }
};

}  // namespace rkhsnet
