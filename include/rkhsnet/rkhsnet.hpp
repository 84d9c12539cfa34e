#pragma once

// The framework, and the diagnosis application that is built on it, as far as they need only Eigen. Model files
// (deploy/model_file.hpp), recording files (io/) and reports (report/) are included by name.

#include "rkhsnet/deploy/model_layers.hpp"
#include "rkhsnet/deploy/stream.hpp"
#include "rkhsnet/diagnosis/condition/diagnose.hpp"
#include "rkhsnet/diagnosis/condition/learn_baseline.hpp"
#include "rkhsnet/diagnosis/cross_validation.hpp"
#include "rkhsnet/diagnosis/further_training.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/weigh_votes.hpp"
#include "rkhsnet/diagnosis/search.hpp"
#include "rkhsnet/diagnosis/simulate/rigs.hpp"
#include "rkhsnet/framework.hpp"
#include "rkhsnet/math/pca.hpp"
