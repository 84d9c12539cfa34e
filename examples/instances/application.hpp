#pragma once

#include <rkhsnet/report/reports.hpp>
#include <rkhsnet/rkhsnet.hpp>

#include "framework.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN extern
#include "application.inc"
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
