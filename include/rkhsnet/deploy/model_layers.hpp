#pragma once

#include "rkhsnet/diagnosis/models/rkhs_bands/layers/fault_lines.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/gate.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/impulsiveness.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/nearest.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/order_spectrum.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/prominence.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/spectral_shape.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/vote.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/layers/weigh_views.hpp"
#include "rkhsnet/layers/standard_layers.hpp"

namespace rkhsnet {

/// A registry with the named models' own layers too, under any type name that it does not have yet.
template <Real T>
Registry<T> model_layers(const Registry<T>& given = standard_layers<T>()) {
  Registry<T> own;
  own.template add<Gate>().template add<OrderSpectrum>().template add<Prominence>().template add<Vote>();
  own.template add<FaultLines>()
      .template add<Impulsiveness>()
      .template add<Nearest>()
      .template add<SpectralShape>()
      .template add<WeighViews>();
  return own.add(given);
}

}  // namespace rkhsnet
