#pragma once

#include <functional>
#include <optional>

#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/scaling.hpp"
#include "rkhsnet/diagnosis/data/split.hpp"
#include "rkhsnet/diagnosis/models/named_models.hpp"
#include "rkhsnet/train/fit.hpp"

namespace rkhsnet {

/// That of a model that wants no other.
inline constexpr Index usual_window = 2048;

struct TrainingOptions {
  ModelOptions model{};
  Index window = 0;  ///< With 0, it follows from the model and the data: see `default_window`.
  /// Unset, training windows start every quarter of a window, and the others do not overlap.
  std::optional<Index> hop{};
  std::optional<Scale> scale{};  ///< See `scaling`.
  SplitOptions split{};
  std::optional<double> snr{};       ///< dB of added noise.
  std::optional<double> test_snr{};  ///< Unset, the same. `no_noise` keeps the test set clean.
  /// Unset, these four are the model's own.
  std::optional<Method> optimizer{};
  std::optional<double> learning_rate{};
  std::optional<Index> epochs{};
  std::optional<Index> pretrain_epochs{};
  Index patience = 30;
  Index batch = 64;
  std::uint64_t seed = 0;  ///< For the split, the noise, the starting weights and the order of batches.
  std::function<bool(const Epoch&)> on_epoch{};
  /// The most to use. A search or a comparison gives them to separate models first. It never changes a result.
  Index threads = 1;
  bool use_rpm = true;                               ///< Where every row has a shaft speed, and the model can use it.
  std::function<void(std::string_view)> on_stage{};  ///< Is told what begins, such as "testing".

  void begin(std::string_view stage) const {
    if (on_stage) on_stage(stage);
  }

  /// Noise is added in proportion to each recording's level, and so would keep telling that level where it has drowned
  /// all else. With added noise, the default is therefore to scale each window by itself.
  [[nodiscard]] Scale scaling() const {
    const bool noisy = snr.value_or(no_noise) != no_noise || test_snr.value_or(no_noise) != no_noise;
    return scale.value_or(noisy ? Scale::window : Scale::dataset);
  }

  [[nodiscard]] Index training_hop() const { return hop.value_or(divide_up(window, 4)); }

  [[nodiscard]] Schedule schedule() const {
    const Schedule own = model.kind().schedule;
    const Method method = optimizer.value_or(own.optimizer);
    const double usual_rate = method == own.optimizer ? own.learning_rate : method == Method::adam ? 1e-3 : 0.1;
    return {method, learning_rate.value_or(usual_rate), epochs.value_or(own.epochs),
            pretrain_epochs.value_or(own.pretrain_epochs)};
  }

  void validate() const {
    require(window >= 0 && window <= limits::window, "the window must be from 1 to ", limits::window, " samples, not ",
            window);
    Threads::validate(threads);
    if (epochs) require_count("the number of epochs", *epochs);
    split.validate();
    model.validate(window);
    for (const std::optional<double> level : {snr, test_snr}) require_snr(level.value_or(0));
    require(split.method != SplitMethod::random || !hop || *hop == (window > 0 ? window : usual_window),
            "a random split cuts windows that do not overlap, so the hop must equal the window");
  }
};

}  // namespace rkhsnet
