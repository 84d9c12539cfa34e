#pragma once

// All that needs only Eigen and the standard library. Model files (deploy/model_file.hpp) and recording files (io/) are
// included by name.

#include "rkhsnet/deploy/stream.hpp"
#include "rkhsnet/diagnosis/cross_validation.hpp"
#include "rkhsnet/diagnosis/further_training.hpp"
#include "rkhsnet/diagnosis/search.hpp"
#include "rkhsnet/layers/standard_layers.hpp"
#include "rkhsnet/math/pca.hpp"
#include "rkhsnet/nn/gradient_check.hpp"
#include "rkhsnet/nn/summary.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/optim/sgd.hpp"
#include "rkhsnet/rkhs/denoise.hpp"
#include "rkhsnet/rkhs/smoother.hpp"
#include "rkhsnet/signal/rigs.hpp"
#include "rkhsnet/train/pretrain.hpp"
