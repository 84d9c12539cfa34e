#pragma once

#include "rkhsnet/diagnosis/models/denoised.hpp"
#include "rkhsnet/layers/conv1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/max_pool1d.hpp"
#include "rkhsnet/layers/relu.hpp"

namespace rkhsnet::detail {

/// The CNN of Zhao et al. The paper names no activation. ReLU is our choice, and it follows the pooling, which gives
/// the same result on a fifteenth of the values.
struct CnnModel : Model {
  static constexpr Index pool = 15;
  static constexpr ModelKind kind{.name = "cnn", .least_window = pool * pool, .schedule = {.learning_rate = 5e-3}};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& /*options*/, Index classes) {
    for (const Index filters : {6, 12}) {
      network.template add<Conv1d>({.filters = filters, .kernel = 4, .padding = Padding::same})
          .template add<MaxPool1d>({.size = pool})
          .template add<Relu>();
    }
    network.template add<Dense>({.units = classes});
  }
};

struct RkhsCnnModel : DenoisedModel<CnnModel> {
  static constexpr ModelKind kind = kind_named("rkhs-cnn");
};

}  // namespace rkhsnet::detail
