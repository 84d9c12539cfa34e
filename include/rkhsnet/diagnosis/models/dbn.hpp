#pragma once

#include "rkhsnet/diagnosis/models/denoised.hpp"
#include "rkhsnet/diagnosis/models/dense_stack.hpp"
#include "rkhsnet/nn/corresponding_parameters.hpp"

namespace rkhsnet::detail {

/// The deep belief network of Zhao et al.
struct DbnModel : Model {
  static constexpr ModelKind kind{
      .name = "dbn", .schedule = {.learning_rate = 3e-3, .pretrain_epochs = 50}, .dense = true};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes) {
    add_features(network, options.input.value_or(kind.input));
    add_dense_stack(network, options, {180, 60, 20}, classes);
  }

  template <Real T>
  static PretrainingErrors pretrain(Sequential<T>& network, const ModelOptions& options, const Dataset<T>& train,
                                    const FitOptions& fitting) {
    return pretrain_rbms(network, train,
                         {.epochs = fitting.epochs,
                          .batch = fitting.batch,
                          .seed = fitting.seed,
                          .threads = fitting.threads,
                          .output_layer = options.output_rbm});
  }
};

struct RkhsDbnModel : DenoisedModel<DbnModel> {
  static constexpr ModelKind kind = kind_named("rkhs-dbn");

  /// As in the paper, the RBMs learn from the windows as they are, and the denoiser is put in front afterwards.
  template <Real T>
  static PretrainingErrors pretrain(Sequential<T>& network, const ModelOptions& options, const Dataset<T>& train,
                                    const FitOptions& fitting) {
    Sequential<T> backbone(network.input_shape(), fitting.seed);
    DbnModel::build(backbone, options, network.output_shape().size());
    PretrainingErrors errors = DbnModel::pretrain(backbone, options, train, fitting);
    const Parameters<T>& learned = backbone.parameters();
    for (const auto& [from, to] : corresponding_parameters(backbone, network)) {
      if (learned[from].trainable()) network.parameters().set(to, learned.values(from));
    }
    return errors;
  }
};

}  // namespace rkhsnet::detail
