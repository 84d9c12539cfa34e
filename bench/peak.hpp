#pragma once

#include <array>
#include <rkhsnet/math/simd.hpp>

namespace rkhsnet::bench {

/// Multiplications and additions that wait for nothing, in registers: the most that this build can get from a core.
class Peak {
 public:
  static constexpr std::size_t chains = 12;
  static constexpr int rounds = 10000;
  static constexpr double operations = 2.0 * rounds * chains * Pack<float>::size;

  [[gnu::noinline]] const float* operator()() {
    using P = Pack<float>;
    std::array<P, chains> sums{};
    for (std::size_t i = 0; i < chains; ++i) sums[i] = P::load(&values_[i * P::size]);
    const P half = P::all(0.5F);
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (std::size_t i = 0; i < chains; ++i) sums[i] = multiply_add(sums[i], half, half);
    }
    for (std::size_t i = 0; i < chains; ++i) sums[i].store(&values_[i * P::size]);
    return values_.data();
  }

 private:
  std::array<float, chains * Pack<float>::size> values_{};
};

}  // namespace rkhsnet::bench
