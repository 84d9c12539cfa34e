#include "framework.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN
#define T double
#include "framework.inc"
#undef T
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
