#pragma once

// Time, memory and growth.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <rkhsnet/report/chart.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace rkhsnet::bench {

/// The least time of a call in seconds, from as many calls as fill `budget` seconds. Noise only ever adds time.
inline double least_seconds(double budget, const std::function<void()>& work) {
  double least = HUGE_VAL;
  for (double spent = 0; spent <= budget;) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    least = std::min(least, seconds);
    spent += std::max(seconds, 1e-6);
  }
  return least;
}

/// The bytes that are allocated now. NaN where the C library does not tell.
inline double heap_bytes() {
#ifdef __GLIBC__
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
#else
  return NAN;
#endif
}

/// Makes an x86 processor round subnormal results to zero, or stop doing so.
inline void flush_subnormals([[maybe_unused]] bool flush) {
#ifdef __SSE__
  _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#endif
}

/// The p of y = c·xᵖ, by least squares on the logarithms. NaN for fewer than two points.
inline double fitted_exponent(const Series& series) {
  double count = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 0;
  double sum_xy = 0;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    const double x = std::log(series.x[i]);
    const double y = std::log(series.y[i]);
    ++count;
    sum_x += x;
    sum_y += y;
    sum_xx += x * x;
    sum_xy += x * y;
  }
  return count < 2 ? NAN : (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x);
}

}  // namespace rkhsnet::bench
