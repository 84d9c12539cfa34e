#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "rkhsnet/math/simd.hpp"

namespace rkhsnet {

/// A kernel between two vectors, with one parameter. Wang et al. name the first three; the forms are our choice.
enum class MercerKernel {
  gaussian,        ///< exp(-‖x - c‖² / 2σ²), with the parameter σ
  polynomial,      ///< (a x·c + b)^d, with the parameter a
  power_exponent,  ///< exp(-‖x - c‖ / 2σ²), with the parameter σ
  linear           ///< x·c
};
inline constexpr std::array<std::string_view, 4> mercer_kernel_names{"gaussian", "polynomial", "power-exponent",
                                                                     "linear"};

namespace detail {

/// A Mercer kernel as a function of x·c and ‖x‖² + ‖c‖², so that a matrix product does nearly all the work.
struct MercerForm {
  MercerKernel kernel = MercerKernel::gaussian;
  double parameter = 1;
  double offset = 1;
  int degree = 2;

  [[nodiscard]] bool uses_distance() const {
    return kernel == MercerKernel::gaussian || kernel == MercerKernel::power_exponent;
  }

  /// The parameter at which a typical pair gives 1/e, or at which a·‖c‖² is typically 1.
  [[nodiscard]] double parameter_for(double median_distance, double mean_square_norm) const {
    const double value = kernel == MercerKernel::gaussian         ? median_distance / std::sqrt(2.0)
                         : kernel == MercerKernel::power_exponent ? std::sqrt(median_distance / 2)
                         : kernel == MercerKernel::polynomial     ? 1 / mean_square_norm
                                                                  : 1;
    return std::isnormal(value) ? value : 1;
  }

  /// The kernel's value, and its derivative by x·c.
  template <Real T, int lanes>
  [[nodiscard]] std::pair<Pack<T, lanes>, Pack<T, lanes>> at(Pack<T, lanes> dot, Pack<T, lanes> norms) const {
    using P = Pack<T, lanes>;
    const auto all = [](double value) { return P::all(static_cast<T>(value)); };
    if (kernel == MercerKernel::linear) return {dot, all(1)};
    if (kernel == MercerKernel::polynomial) {
      const P base = multiply_add(all(parameter), dot, all(offset));
      P power = all(1);
      for (int i = 1; i < degree; ++i) power = power * base;
      return {power * base, power * all(degree * parameter)};
    }
    // A squared distance within the rounding of its terms is zero. The root would magnify what is left of it.
    const P rounding = norms * all(8 * std::numeric_limits<T>::epsilon()) + all(std::numeric_limits<T>::min());
    const P square = norms - dot - dot;
    const double rate = 0.5 / (parameter * parameter);
    if (kernel == MercerKernel::gaussian) {
      const P value = safe_exp(all(-rate) * if_less(square, rounding, all(0), square));
      return {value, value * all(2 * rate)};
    }
    const P distance = if_less(square, rounding, all(0), sqrt(square));
    const P value = safe_exp(all(-rate) * distance);
    return {value, if_less(square, rounding, all(0), value * all(rate) / distance)};
  }
};

}  // namespace detail
}  // namespace rkhsnet
