#pragma once

#include <algorithm>
#include <array>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/rkhs/banded_factor.hpp"

namespace rkhsnet::detail {

/// Signals side by side: sample i of signal s is data[i·stride + s].
template <class Value>
struct Lanes {
  Value* data;
  Index stride;
};

/// z = Hx and r = Rx for `packs` registers of signals. With a and b the factor's residual and smooth weights:
///
///     up:    e = Σ L[i][i-j] y[i-j]      y[i] = x[i] - e          z[i] = b[i] x[i] + a[i] e
///     down:  e = Σ L[i+j][i] r[i+j]      r[i] = a[i] y[i] - e     z[i] += e
///
/// r has no gaps between its times, holds y on the way, and may be x itself. Several times go together, so that eight
/// sums are under way and each load feeds several.
template <std::size_t packs, bool up, Real W>
EIGEN_DONT_INLINE void sweep(const BandedFactor<W>& factor, Lanes<const W> x, Lanes<W> z, W* r, Index length) {
  using P = Pack<W>;
  constexpr std::size_t times = BandedFactor<W>::spare / packs;
  constexpr Index direction = up ? 1 : -1;
  constexpr Index lanes = Index{packs} * P::size;
  const auto lane_of = [](std::size_t cell) { return static_cast<Index>(cell % packs) * P::size; };
  const Index width = factor.width();
  for (Index done = 0; done < length; done += Index{times}) {
    const Index now = up ? done : length - 1 - done;
    std::array<const W*, times> lines;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    Index step = 1;
#pragma GCC unroll 8
    for (std::size_t t = 0; t < times; ++t) {
      const Index time = now + direction * static_cast<Index>(t);
      const auto line = up ? factor.before(time, now >= factor.settled()) : factor.below(time);
      step = line.step;
      lines[t] = line.first + static_cast<Index>(t) * step;  // From the sample just before `now`.
    }
    std::array<P, times * packs> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 8
    for (std::size_t cell = 0; cell < sums.size(); ++cell) sums[cell] = P::all(0);

    // From far to near: the terms that wait for the latest results come last.
    const Index reach = std::min(width, done);
    Index at = (reach - 1) * step;
    const W* const end = r + now * lanes;
    for (const W* earlier = end - direction * reach * lanes; earlier != end; earlier += direction * lanes, at -= step) {
      const auto values = P::template hold<packs>([&](std::size_t pack) { return earlier + lane_of(pack); });
#pragma GCC unroll 8
      for (std::size_t cell = 0; cell < sums.size(); ++cell) {
        sums[cell] = multiply_add(P::all(lines[cell / packs][at]), values[cell % packs], sums[cell]);
      }
    }

#pragma GCC unroll 8
    for (std::size_t t = 0; t < times; ++t) {
      if (done + static_cast<Index>(t) == length) return;
      const Index time = now + direction * static_cast<Index>(t);
      const auto weights = factor.weights(time);
#pragma GCC unroll 4
      for (std::size_t pack = 0; pack < packs; ++pack) {
        const P e = sums[t * packs + pack];
        W* own_z = z.data + time * z.stride + lane_of(pack);
        W* own_r = r + time * lanes + lane_of(pack);
        const P given = P::load(up ? x.data + time * x.stride + lane_of(pack) : own_r);
        const P result = (up ? given : P::all(weights.residual) * given) - e;
        flushed(result).store(own_r);
        (up ? multiply_add(P::all(weights.smooth), given, P::all(weights.residual) * e) : P::load(own_z) + e)
            .store(own_z);
#pragma GCC unroll 8
        for (std::size_t later = t + 1; later < times; ++later) {
          P& sum = sums[later * packs + pack];
          sum = multiply_add(P::all(lines[later][-static_cast<Index>(t + 1) * step]), result, sum);
        }
      }
    }
  }
}

}  // namespace rkhsnet::detail
