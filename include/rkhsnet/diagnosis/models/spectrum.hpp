#pragma once

#include <algorithm>

#include "rkhsnet/diagnosis/data/band_levels.hpp"
#include "rkhsnet/diagnosis/models/model.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/layers/standardise.hpp"

namespace rkhsnet::detail {

/// The plain baseline: logistic regression on the log energies of fixed bands.
struct SpectrumModel : Model {
  static constexpr ModelKind kind{.name = "spectrum", .least_window = 16, .schedule = {.learning_rate = 1e-2}};

  static RkhsBandsOptions bands(Index window) {
    return {.bands = std::min<Index>(window / 2, 128), .trainable = false, .highest = usable_band};
  }

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& /*options*/, Index classes) {
    network.template add<RkhsBands>(bands(network.input_shape().length))
        .template add<Standardise>()
        .template add<Dense>({.units = classes});
  }
};

}  // namespace rkhsnet::detail
