#include "framework.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN
#define T float
#include "framework.inc"
#undef T
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
