#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/transpose.hpp"

namespace rkhsnet {
namespace detail {

/// The two parts of exp(-2πi · k · step), for k below `count`. Most are products of others, in double.
template <Real T>
[[gnu::noinline]] void fill_roots(double step, Index count, T* __restrict cosines, T* __restrict sines) {
  constexpr Index run = 64;
  const auto root = [step](Index k) {
    const double angle = -2 * std::numbers::pi * step * static_cast<double>(k);
    return std::pair(std::cos(angle), std::sin(angle));
  };
  double re[run]{1};
  double im[run]{};
  for (Index known = 1; known < std::min(run, count); known *= 2) {
    const auto [c, s] = root(known);
    for (Index i = 0; i < known; ++i) {
      re[known + i] = c * re[i] - s * im[i];
      im[known + i] = c * im[i] + s * re[i];
    }
  }
  for (Index k = 0; k < count; k += run) {
    const auto [c, s] = root(k);
    for (Index i = 0; i < std::min(run, count - k); ++i) {
      cosines[k + i] = static_cast<T>(c * re[i] - s * im[i]);
      sines[k + i] = static_cast<T>(c * im[i] + s * re[i]);
    }
  }
}

/// The passes of Stockham's FFT, which needs no reordering, on [time][signal] arrays with the signals in the SIMD
/// lanes. The length has no prime factor above 5.
template <Real T>
class StockhamFft {
 public:
  /// Room for `size` by `batch` complex values, and a second such array that the passes alternate with.
  struct Arrays {
    T* re;
    T* im;
    T* other_re;
    T* other_im;

    void alternate() { *this = {other_re, other_im, re, im}; }
  };

  void prepare(Index size) {
    if (size == size_) return;
    size_ = size;
    T* roots = roots_.reserve(2 * size);
    fill_roots(1 / static_cast<double>(size), size, roots, roots + size);
  }

  [[gnu::noinline]] void transform(Arrays& arrays, Index batch) const {
    using Narrow = Pack<T, sizeof(T) == 4 ? 4 : 1>;
    for (Index n = size_, run = batch; n > 1; arrays.alternate()) {
      Index radix = n % 4 == 0 ? 4 : n % 2 == 0 ? 2 : n % 3 == 0 ? 3 : 5;
      auto work = run < Narrow::size    ? pass<Pack<T, 1>, 0>
                  : run < Pack<T>::size ? (radix == 4 ? pass<Narrow, 4> : pass<Narrow, 0>)
                  : radix == 4          ? pass<Pack<T>, 4>
                  : radix == 2          ? pass<Pack<T>, 2>
                                        : pass<Pack<T>, 0>;
      if constexpr (sizeof(T) == 4 && Pack<T>::registers >= 32) {  // Two passes for one trip through the cache.
        if (n % 16 == 0 && run >= Pack<T>::size) {
          radix = 16;
          work = pass<Pack<T>, 16>;
        }
      }
      work(arrays, radix, n / radix, run, roots_.data(), size_);
      n /= radix;
      run *= radix;
    }
  }

 private:
  template <class P>
  struct Complex {
    P re, im;

    friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    friend Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  };

  /// The transform of four values, in place.
  template <class C>
  static void butterfly(C& a, C& b, C& c, C& d) {
    C sum = a + c;  // If these were const, GCC 12 would keep them in memory.
    C gap = a - c;
    C odd_sum = b + d;
    C turned{b.im - d.im, d.re - b.re};
    a = sum + odd_sum;
    b = gap + turned;
    c = sum - odd_sum;
    d = gap - turned;
  }

  /// Splits `run` transforms of radix · rest values into radix · run transforms of `rest`. The last register of a run
  /// overlaps the one before it. With a `known` radix of 0 it takes any, by the plain sum.
  template <class P, std::size_t known>
  [[gnu::flatten]] static void pass(Arrays arrays, Index radix, Index rest, Index run, const T* roots, Index size) {
    using C = Complex<P>;
    const auto root = [=](Index power) { return C{P::all(roots[power]), P::all(roots[size + power])}; };
    const Index gap = rest * run;
    const Index period = size / radix;
    const Index step = period / rest;
    const Index to_im = arrays.im - arrays.re;
    for (Index p = 0; p < rest; ++p) {
      for (Index lane = 0; lane < run; lane += P::size) {
        const T* from = opaque(arrays.re + p * run + std::min(lane, run - P::size));
        T* to = opaque(arrays.other_re + p * radix * run + std::min(lane, run - P::size));
        const auto next = [&] {
          auto parts = P::template hold<2>([&](std::size_t part) { return part == 0 ? from : from + to_im; });
          from = opaque(from + gap);
          return C{parts[0], parts[1]};
        };
        const auto put = [&](Index k, C value) {
          if (k > 0 && rest > 1) value = value * root(k * p * step);
          value.re.store(to);
          value.im.store(to + to_im);
          to = opaque(to + run);
        };
        if constexpr (known == 0) {
          for (Index k = 0; k < radix; ++k, from -= radix * gap) {
            C sum = next();
            for (Index j = 1, power = k; j < radix; ++j, power += power + k < radix ? k : k - radix)
              sum = sum + next() * root(power * period);
            put(k, sum);
          }
        } else {
          std::array<C, known> x;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
#pragma GCC unroll 16
          for (std::size_t j = 0; j < known; ++j) x[j] = next();
          if constexpr (known == 2) x = {x[0] + x[1], x[0] - x[1]};
          if constexpr (known == 4) butterfly(x[0], x[1], x[2], x[3]);
          if constexpr (known == 16) {
#pragma GCC unroll 4
            for (std::size_t j = 0; j < 4; ++j) butterfly(x[j], x[j + 4], x[j + 8], x[j + 12]);
#pragma GCC unroll 16
            for (std::size_t j = 5; j < 16; ++j) {
              if (j % 4 > 0) x[j] = x[j] * root(static_cast<Index>(j / 4 * (j % 4)) * period);
            }
#pragma GCC unroll 4
            for (std::size_t j = 0; j < 16; j += 4) butterfly(x[j], x[j + 1], x[j + 2], x[j + 3]);
          }
#pragma GCC unroll 16
          for (std::size_t k = 0; k < known; ++k) put(static_cast<Index>(k), x[known == 16 ? k % 4 * 4 + k / 4 : k]);
        }
      }
    }
  }

  Index size_ = 0;
  Buffer<T> roots_;
};

}  // namespace detail

/// The complex FFT of a batch of signals, as [time][signal] arrays. Their length has no prime factor above 5.
template <Real T>
class LaneFft {
 public:
  /// The quickest lengths are powers of two.
  static Index size_for(Index count) { return static_cast<Index>(std::bit_ceil(to_size(std::max<Index>(count, 4)))); }

  /// Makes room, but leaves the values undefined. Both parts move with each transform.
  [[gnu::noinline]] void prepare(Index size, Index batch) {
    batch_ = batch;
    // Staggered by a quarter of a page, or loads would wait for stores to addresses that merely end alike.
    part_ = spread_stride<T>(size * batch + Index{1024 / sizeof(T)});
    values_.reserve(4 * part_);
    columns_ = 1;
    for (Index tried = 2; batch == 1 && columns_ < Pack<T>::size && tried * tried <= size; ++tried) {
      if (size % tried == 0) columns_ = tried;
    }
    rows_ = size / columns_;
    down_.prepare(rows_);
    if (columns_ == 1 || std::exchange(twiddled_, size) == size) return;
    across_.prepare(columns_);
    T* twiddles = twiddles_.reserve(2 * part_);
    for (Index column = 0; column < columns_; ++column, twiddles += rows_)
      detail::fill_roots(static_cast<double>(column) / static_cast<double>(size), rows_, twiddles, twiddles + part_);
  }

  /// Sets the rows from `first` up to `end` to zero.
  void clear(Index first, Index end) {
    for (T* part : {real(), imaginary()}) std::fill(part + first * batch_, part + end * batch_, T{0});
  }

  [[nodiscard]] T* real() { return values_.data() + (second_side_ ? 2 * part_ : 0); }
  [[nodiscard]] T* imaginary() { return real() + part_; }

  void forward() { transform(0, part_); }

  /// Without the division by the size, which makes it the adjoint of `forward`.
  void inverse() { transform(part_, 0); }

 private:
  /// Swapping the two parts gives the inverse. One signal is read as a matrix, whose columns and then rows fill the
  /// lanes: Bailey's four-step method.
  [[gnu::noinline]] void transform(Index re, Index im) {
    T* other = values_.data() + (second_side_ ? 0 : 2 * part_);
    typename detail::StockhamFft<T>::Arrays at{real() + re, real() + im, other + re, other + im};
    down_.transform(at, columns_ * batch_);
    if (columns_ > 1) {
      detail::transpose(at.re, columns_, rows_, columns_, at.other_re, rows_);
      detail::transpose(at.im, columns_, rows_, columns_, at.other_im, rows_);
      at.alternate();
      for_each_pack<T>(rows_ * columns_, [at, c = twiddles_.data(), s = twiddles_.data() + part_]<class P>(Index i) {
        const P a = P::load(at.re + i);
        const P b = P::load(at.im + i);
        (a * P::load(c + i) - b * P::load(s + i)).store(at.re + i);
        (a * P::load(s + i) + b * P::load(c + i)).store(at.im + i);
      });
      across_.transform(at, rows_);
    }
    second_side_ = at.re != values_.data() + re;
  }

  Index batch_ = 0;
  Index part_ = 0;
  Index rows_ = 0;
  Index columns_ = 1;
  Index twiddled_ = 0;  // The size that `twiddles_` and `across_` are for.
  bool second_side_ = false;
  detail::StockhamFft<T> down_;
  detail::StockhamFft<T> across_;
  Buffer<T> values_;
  Buffer<T> twiddles_;
};

}  // namespace rkhsnet
