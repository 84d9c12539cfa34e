#pragma once

#include "rkhsnet/diagnosis/models/model.hpp"
#include "rkhsnet/layers/batch_norm1d.hpp"
#include "rkhsnet/layers/conv1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/max_pool1d.hpp"
#include "rkhsnet/layers/relu.hpp"

namespace rkhsnet::detail {

/// The field's usual baseline: a CNN with a wide first kernel (Zhang et al., 2017).
struct WdcnnModel : Model {
  static constexpr ModelKind kind{.name = "wdcnn", .least_window = 1024, .schedule = {.learning_rate = 1e-3}};

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& /*options*/, Index classes) {
    for (const Conv1dOptions& convolution :
         {Conv1dOptions{.filters = 16, .kernel = 64, .stride = 16, .padding = {24, 24}},
          {.filters = 32, .kernel = 3, .padding = Padding::same},
          {.filters = 64, .kernel = 3, .padding = Padding::same},
          {.filters = 64, .kernel = 3, .padding = Padding::same},
          {.filters = 64, .kernel = 3}}) {
      network.template add<Conv1d>(convolution)
          .template add<BatchNorm1d>()
          .template add<Relu>()
          .template add<MaxPool1d>({.size = 2});
    }
    network.template add<Dense>({.units = 100}).template add<BatchNorm1d>().template add<Relu>();
    network.template add<Dense>({.units = classes});
  }
};

}  // namespace rkhsnet::detail
