#pragma once

// The library's large templates are compiled once, here, for the program, the papers and the tests. The build includes
// these headers before each of their source files, which are written as if they were not there.

#include <rkhsnet/framework.hpp>

namespace rkhsnet {

#define RKHSNET_EXTERN extern
#define T float
#include "framework.inc"
#undef T
#define T double
#include "framework.inc"
#undef T
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
