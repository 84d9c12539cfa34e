#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

namespace detail {

template <class T, bool wide>
struct RegisterOf {
  using Type = T;
  static constexpr Index size = 1;
};

template <class T>
struct RegisterOf<T, true> {
  using Type = typename Eigen::internal::packet_traits<T>::type;
  static constexpr Index size = Eigen::internal::packet_traits<T>::size;
};

}  // namespace detail

/// One SIMD register of T, on whatever instruction set Eigen was given. Pack<T, false> holds one value behind the same
/// interface, so that a loop's body and its tail are written once. No other header touches Eigen's packet layer.
template <Real T, bool wide = true>
struct Pack {
  using Register = typename detail::RegisterOf<T, wide>::Type;
  static constexpr Index size = detail::RegisterOf<T, wide>::size;

  Register raw;

  static Pack all(T value) { return {Eigen::internal::pset1<Register>(value)}; }
  static Pack load(const T* from) { return {Eigen::internal::ploadu<Register>(from)}; }
  void store(T* to) const { Eigen::internal::pstoreu(to, raw); }
  [[nodiscard]] T sum() const { return Eigen::internal::predux(raw); }

  friend Pack operator+(Pack a, Pack b) { return {Eigen::internal::padd(a.raw, b.raw)}; }
  friend Pack operator-(Pack a, Pack b) { return {Eigen::internal::psub(a.raw, b.raw)}; }
  friend Pack operator*(Pack a, Pack b) { return {Eigen::internal::pmul(a.raw, b.raw)}; }
  friend Pack operator/(Pack a, Pack b) { return {Eigen::internal::pdiv(a.raw, b.raw)}; }
  friend Pack multiply_add(Pack a, Pack b, Pack c) { return {Eigen::internal::pmadd(a.raw, b.raw, c.raw)}; }
  friend Pack abs(Pack a) { return {Eigen::internal::pabs(a.raw)}; }
  friend Pack sqrt(Pack a) { return {Eigen::internal::psqrt(a.raw)}; }

  /// a < b ? yes : no, lane by lane.
  friend Pack if_less(Pack a, Pack b, Pack yes, Pack no) {
    if constexpr (size == 1) {
      return a.raw < b.raw ? yes : no;
    } else {
      return {Eigen::internal::pselect(Eigen::internal::pcmp_lt(a.raw, b.raw), yes.raw, no.raw)};
    }
  }

  /// exp(a), but exactly 0 where the result's square would be subnormal. Eigen's exp never returns 0, and arithmetic
  /// on the subnormals that it returns instead is tens of times slower.
  friend Pack safe_exp(Pack a) {
    const Pack least = all(static_cast<T>(std::numeric_limits<T>::min_exponent * 0.3465));  // ln(2) / 2
    Pack result = if_less(a, least, all(0), a);
    if constexpr (size == 1 || Eigen::internal::packet_traits<T>::HasExp) {
      result.raw = Eigen::internal::pexp(result.raw);
    } else {
      Eigen::Array<T, size, 1> lanes;
      result.store(lanes.data());
      lanes = lanes.exp();
      result = load(lanes.data());
    }
    return if_less(a, least, all(0), result);
  }
};

template <Real T>
T safe_exp(T value) {
  return safe_exp(Pack<T, false>{value}).raw;
}

/// Covers [0, count) with calls of `body.operator()<P>(position)`: whole registers first, then single values.
template <Real T, class Body>
void for_each_pack(Index count, Body body) {
  const Index whole = count - count % Pack<T>::size;
  for (Index at = 0; at < whole; at += Pack<T>::size) body.template operator()<Pack<T>>(at);
  for (Index at = whole; at < count; ++at) body.template operator()<Pack<T, false>>(at);
}

}  // namespace rkhsnet
