#pragma once

#include <rkhsnet/core/text.hpp>
#include <rkhsnet/math/simd.hpp>

namespace rkhsnet::bench {

/// The instructions that this build uses. Eigen's own list leaves out AVX2 and FMA.
inline std::string simd_name() {
#if defined(EIGEN_VECTORIZE_AVX512)
  const char* name = "AVX-512";
#elif defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
  const char* name = "AVX2 with FMA";
#else
  const char* name = Eigen::SimdInstructionSetsInUse();
#endif
  return concat(name, " (", Pack<float>::size, " floats a register)");
}

}  // namespace rkhsnet::bench
