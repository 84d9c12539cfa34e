#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

namespace detail {

/// The widest register whose lanes divide `most_lanes`.
template <class T, int most_lanes>
struct RegisterOf {
  using Type = typename Eigen::internal::find_best_packet<T, most_lanes>::type;
  static constexpr Index size = Eigen::internal::unpacket_traits<Type>::size;
};

template <class T>
struct RegisterOf<T, 1> {
  using Type = T;
  static constexpr Index size = 1;
};

/// The value, with its origin hidden from GCC, which then keeps it in a register and does not derive it again.
template <class Value>
EIGEN_ALWAYS_INLINE Value opaque(Value value) {
#if EIGEN_COMP_GNUC_STRICT
  EIGEN_OPTIMIZATION_BARRIER(value)
#endif
  return value;
}

}  // namespace detail

/// One SIMD register of T, on whatever instruction set Eigen was given. Pack<T, 1> holds one value behind the same
/// interface, so that a loop's body and its tail are written once. No other header touches Eigen's packet layer.
template <Real T, int most_lanes = 64>
struct Pack {
  using Scalar = T;
  using Register = typename detail::RegisterOf<T, most_lanes>::Type;
  static constexpr Index size = detail::RegisterOf<T, most_lanes>::size;

  /// How many such registers the processor has.
  static constexpr std::size_t registers = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS;

  Register raw;

  static Pack all(T value) { return {Eigen::internal::pset1<Register>(value)}; }
  static Pack load(const T* from) { return {Eigen::internal::ploadu<Register>(from)}; }
  void store(T* to) const { Eigen::internal::pstoreu(to, raw); }
  [[nodiscard]] T sum() const { return Eigen::internal::predux(raw); }

  /// Loads the registers that `address(i)` points to, for values that are used several times. GCC
  /// would otherwise read the memory again at each use, which halves a product's speed.
  template <std::size_t count, class Address>
  static EIGEN_ALWAYS_INLINE std::array<Pack, count> hold(Address address) {
    std::array<Pack, count> packs;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 16
    for (std::size_t i = 0; i < count; ++i) {
      packs[i].raw = detail::opaque(load(address(i)).raw);
    }
    return packs;
  }

  /// With the lanes `stride` apart in memory.
  static Pack gather(const T* from, Index stride) { return {Eigen::internal::pgather<T, Register>(from, stride)}; }
  void scatter(T* to, Index stride) const {
    if (stride == 1) return store(to);
    Eigen::internal::pscatter<T, Register>(to, raw, stride);
  }

  /// first, first + 1, ...
  static Pack counting(T first) { return {Eigen::internal::plset<Register>(first)}; }

  [[nodiscard]] Pack reversed() const { return {Eigen::internal::preverse(raw)}; }

  /// With zeros in the lanes before `first`.
  [[nodiscard]] Pack from_lane(Index first) const {
    return if_less(counting(0), all(static_cast<T>(first)), all(0), *this);
  }

  /// Transposes a square of `size` by `size` values.
  [[gnu::flatten]] static void transpose(const T* from, Index from_stride, T* to, Index to_stride) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored \
    "-Wignored-attributes"  // A register type's may_alias, which a local value does not need.
    Eigen::internal::PacketBlock<Register, size> square{};
#pragma GCC diagnostic pop
#pragma GCC unroll 16
    for (Index i = 0; i < size; ++i) square.packet[i] = load(from + i * from_stride).raw;
    Eigen::internal::ptranspose(square);
#pragma GCC unroll 16
    for (Index i = 0; i < size; ++i) Pack{square.packet[i]}.store(to + i * to_stride);
  }

  friend Pack operator+(Pack a, Pack b) { return {Eigen::internal::padd(a.raw, b.raw)}; }
  friend Pack operator-(Pack a, Pack b) { return {Eigen::internal::psub(a.raw, b.raw)}; }
  friend Pack operator*(Pack a, Pack b) { return {Eigen::internal::pmul(a.raw, b.raw)}; }
  friend Pack operator/(Pack a, Pack b) { return {Eigen::internal::pdiv(a.raw, b.raw)}; }
  friend Pack multiply_add(Pack a, Pack b, Pack c) { return {Eigen::internal::pmadd(a.raw, b.raw, c.raw)}; }
  /// Either of the two, if one is NaN.
  friend Pack max(Pack a, Pack b) { return {Eigen::internal::pmax(a.raw, b.raw)}; }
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

  /// a < b ? 0 : value, lane by lane.
  friend Pack zero_if_less(Pack a, Pack b, Pack value) {
    if constexpr (size == 1) {
      return a.raw < b.raw ? all(0) : value;
    } else {
      return {Eigen::internal::pandnot(value.raw, Eigen::internal::pcmp_lt(a.raw, b.raw))};
    }
  }

  /// a == b ? value : 0, lane by lane.
  friend Pack zero_unless_equal(Pack a, Pack b, Pack value) {
    if constexpr (size == 1) {
      return a.raw == b.raw ? value : all(0);
    } else {
      return {Eigen::internal::pand(Eigen::internal::pcmp_eq(a.raw, b.raw), value.raw)};
    }
  }

  /// 0 where the value nears the subnormal numbers, on which arithmetic is tens of times slower. Whatever decays from
  /// step to step would end up there.
  friend Pack flushed(Pack a) { return zero_if_less(abs(a), all(std::numeric_limits<T>::min() * T{1e6}), a); }

  /// exp(a), but exactly 0 where the result's square would be subnormal. Eigen's exp never returns 0, and arithmetic
  /// on the subnormals that it returns instead is tens of times slower.
  friend Pack safe_exp(Pack a) {
    const Pack least = all(static_cast<T>(std::numeric_limits<T>::min_exponent * 0.3465));  // ln(2) / 2
    Pack result = zero_if_less(a, least, a);
    if constexpr (size == 1 || Eigen::internal::packet_traits<T>::HasExp) {
      result.raw = Eigen::internal::pexp(result.raw);
    } else {
      Eigen::Array<T, size, 1> lanes;
      result.store(lanes.data());
      lanes = lanes.exp();
      result = load(lanes.data());
    }
    return zero_if_less(a, least, result);
  }
};

template <Real T>
T safe_exp(T value) {
  return safe_exp(Pack<T, 1>{value}).raw;
}

/// Covers [0, count) with calls of `body.operator()<P>(position)`: whole registers first, then single values.
template <Real T, class Body>
[[gnu::flatten]] void for_each_pack(Index count, Body body) {
  const Index whole = count - count % Pack<T>::size;
  for (Index at = 0; at < whole; at += Pack<T>::size) body.template operator()<Pack<T>>(at);
  for (Index at = whole; at < count; ++at) body.template operator()<Pack<T, 1>>(at);
}

/// The same for a body that may run twice on a value: the last register overlaps the one before it.
template <Real T, class Body>
[[gnu::flatten]] void for_each_pack_overlapping(Index count, Body body) {
  constexpr Index size = Pack<T>::size;
  for (Index at = 0; count >= size && at < count; at += size)
    body.template operator()<Pack<T>>(std::min(at, count - size));
  for (Index at = 0; count < size && at < count; ++at) body.template operator()<Pack<T, 1>>(at);
}

/// The sum of `term.operator()<P>(position)` over [0, count). Short chunks are summed in T and their totals in
/// double, so that float keeps its digits.
template <Real T, class Term>
[[gnu::flatten]] double sum_over(Index count, Term term) {
  using P = Pack<T>;
  double total = 0;
  Index at = 0;
  while (at + P::size <= count) {
    const Index end = std::min(at + 256 * P::size, count);
    std::array<P, 4> sums{P::all(0), P::all(0), P::all(0), P::all(0)};
    while (at + 4 * P::size <= end) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 4; ++i, at += P::size) sums[i] = sums[i] + term.template operator()<P>(at);
    }
    for (; at + P::size <= end; at += P::size) sums[0] = sums[0] + term.template operator()<P>(at);
    total += static_cast<double>(((sums[0] + sums[1]) + (sums[2] + sums[3])).sum());
  }
  for (; at < count; ++at) total += static_cast<double>(term.template operator()<Pack<T, 1>>(at).raw);
  return total;
}

template <Real T>
double sum_of(const T* values, Index count) {
  return sum_over<T>(count, [values]<class P>(Index i) { return P::load(values + i); });
}

template <Real T>
bool all_finite(const T* values, Index count) {
  return sum_over<T>(count, [values]<class P>(Index i) { return P::load(values + i) * P::all(0); }) == 0;
}

}  // namespace rkhsnet
