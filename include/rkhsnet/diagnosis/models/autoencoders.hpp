#pragma once

#include <cmath>

#include "rkhsnet/diagnosis/models/dense_stack.hpp"
#include "rkhsnet/layers/reject_common_mode.hpp"

namespace rkhsnet::detail {

/// The stacked autoencoder of Wang et al.
struct SaeModel : Model {
  static constexpr ModelKind kind{
      .name = "sae", .schedule = {Method::sgd, 0.3, 50, 10}, .input = Input::fft, .dense = true};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes, bool gram_row = false) {
    add_features(network, options.input.value_or(kind.input));
    if (gram_row)
      network.template add<GramRow>(options.gram_row)
          .template add<Standardise>()
          .template add<RejectCommonMode>()
          .template add<Standardise>();
    add_dense_stack(network, options, {800, 100, 20}, classes);
  }

  template <Real T>
  static PretrainingErrors pretrain(Sequential<T>& network, const ModelOptions& /*options*/, const Dataset<T>& train,
                                    const FitOptions& fitting) {
    return pretrain_autoencoders(
        network, train,
        {.epochs = fitting.epochs, .batch = fitting.batch, .seed = fitting.seed, .threads = fitting.threads});
  }
};

/// Their kernel autoencoder: the same on a window's Gram row. A search chooses the kernel's parameter.
/// Their SGD stalls on the Gaussian rows of raw windows, so it has Adam.
struct KaeModel : SaeModel {
  static constexpr ModelKind kind{.name = "kae",
                                  .schedule = {Method::adam, 1e-3, 200, 10},
                                  .input = SaeModel::kind.input,
                                  .dense = true,
                                  .gram_row = true,
                                  .searched = "kernel parameter"};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes) {
    SaeModel::build(network, options, classes, /*gram_row=*/true);
  }

  static std::optional<double>* searched(ModelOptions& options) {
    require(options.gram_row.kernel != MercerKernel::linear, "the linear kernel has no parameter to search for");
    return &options.gram_row.parameter;
  }

  template <Real T>
  static std::array<double, 2> suggested(const Sequential<T>& network) {
    return {network.template find<GramRow>()->parameter(network.parameters()), HUGE_VAL};
  }
};

}  // namespace rkhsnet::detail
