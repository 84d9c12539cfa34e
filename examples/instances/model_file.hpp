#pragma once

#include <rkhsnet/deploy/baseline_file.hpp>
#include <rkhsnet/deploy/model_file.hpp>

#include "application.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN extern
#include "model_file.inc"
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
