#include "application.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN
#include "application.inc"
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
