#include "model_file.hpp"

namespace rkhsnet {

#define RKHSNET_EXTERN
#include "model_file.inc"
#undef RKHSNET_EXTERN

}  // namespace rkhsnet
