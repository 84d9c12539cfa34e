#pragma once

#include "rkhsnet/layers/add_noise.hpp"
#include "rkhsnet/layers/avg_pool1d.hpp"
#include "rkhsnet/layers/batch_norm1d.hpp"
#include "rkhsnet/layers/conv1d.hpp"
#include "rkhsnet/layers/conv_transpose1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/dropout.hpp"
#include "rkhsnet/layers/fft_magnitude.hpp"
#include "rkhsnet/layers/gram_row.hpp"
#include "rkhsnet/layers/leaky_relu.hpp"
#include "rkhsnet/layers/max_pool1d.hpp"
#include "rkhsnet/layers/reject_common_mode.hpp"
#include "rkhsnet/layers/relu.hpp"
#include "rkhsnet/layers/reshape.hpp"
#include "rkhsnet/layers/rkhs_bands.hpp"
#include "rkhsnet/layers/rkhs_denoiser.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/layers/slice.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/layers/statistics.hpp"
#include "rkhsnet/layers/tanh.hpp"
#include "rkhsnet/layers/upsample1d.hpp"
#include "rkhsnet/nn/branches.hpp"
#include "rkhsnet/nn/registry.hpp"

namespace rkhsnet {

/// A registry of all the framework's layers.
template <Real T>
Registry<T> standard_layers() {
  Registry<T> registry;
  registry.template add<AddNoise>();
  registry.template add<AvgPool1d>();
  registry.template add<BatchNorm1d>();
  registry.template add<Branches>();
  registry.template add<Conv1d>();
  registry.template add<ConvTranspose1d>();
  registry.template add<Dense>();
  registry.template add<Dropout>();
  registry.template add<FftMagnitude>();
  registry.template add<GlobalAvgPool1d>();
  registry.template add<GlobalMaxPool1d>();
  registry.template add<GramRow>();
  registry.template add<LeakyRelu>();
  registry.template add<MaxPool1d>();
  registry.template add<RejectCommonMode>();
  registry.template add<Relu>();
  registry.template add<Reshape>();
  registry.template add<RkhsBands>();
  registry.template add<RkhsDenoiser>();
  registry.template add<Sigmoid>();
  registry.template add<Slice>();
  registry.template add<Standardise>();
  registry.template add<Statistics>();
  registry.template add<Tanh>();
  registry.template add<Upsample1d>();
  return registry;
}

}  // namespace rkhsnet
