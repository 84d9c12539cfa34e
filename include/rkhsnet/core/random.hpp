#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <utility>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Seeded random numbers: Blackman and Vigna's xoshiro256**, started by SplitMix64. The distributions are written out
/// because those of the standard library differ between vendors.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) {
    for (auto& word : state_) word = mix(seed += golden_step);
  }

  using State = std::array<std::uint64_t, 4>;

  /// Goes on where another's `state()` was taken.
  explicit Random(const State& state) : state_(state) {}
  [[nodiscard]] const State& state() const { return state_; }

  /// An unrelated generator for each `stream`, so that one seed can serve several purposes. Draws nothing from this.
  [[nodiscard]] Random fork(std::uint64_t stream) const { return Random(state_[0] ^ mix(state_[1] + stream)); }

  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state_[1] * 5, 7) * 9;
    const std::uint64_t shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Mean 0 and deviation 1, by Box and Muller's transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// In [0, count), for count >= 1. The bias is count / 2⁶⁴.
  Index below(Index count) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(count)); }

  /// Of any range with random access.
  template <class Range>
  void shuffle(Range& items) {
    const auto first = std::begin(items);
    for (Index last = std::ssize(items) - 1; last > 0; --last) std::iter_swap(first + last, first + below(last + 1));
  }

 private:
  static constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111eb;
    return word ^ (word >> 31U);
  }

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace rkhsnet
