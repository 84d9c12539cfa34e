#pragma once

// The deep learning framework. It needs only Eigen. Files and exports (serialize/), PCA
// (math/pca.hpp) and envelope spectra (signal/envelope.hpp) are included by name, since they are slow to compile.

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/layers/standard_layers.hpp"
#include "rkhsnet/nn/corresponding_parameters.hpp"
#include "rkhsnet/nn/gradient_check.hpp"
#include "rkhsnet/nn/summary.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/optim/sgd.hpp"
#include "rkhsnet/rkhs/blind_regression.hpp"
#include "rkhsnet/rkhs/denoise.hpp"
#include "rkhsnet/signal/noise.hpp"
#include "rkhsnet/signal/resample.hpp"
#include "rkhsnet/train/stacked_encoders.hpp"
#include "rkhsnet/train/weighted_losses.hpp"
