#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/math/simd.hpp"

namespace rkhsnet::detail {

/// The gains of many one-term kernels on the bins of a periodic window, where each smoother is diagonal:
///
///     H(f) = S(f) / (S(f) + λ)      S(f) = Σ exp(-(f - c)² / 2 width²)      over c = centre and its two mirror images
template <Real T>
class BandBank {
 public:
  struct Band {
    std::array<T, 3> parameters{};  ///< The centre, ln(width) and ln λ.
    Index first_bin = 0;
    Index bins = 0;
    Index start = 0;  ///< Of its gains, among all.

    /// With the zeros that fill its last register.
    [[nodiscard]] Index padded() const { return divide_up(bins, Pack<T>::size) * Pack<T>::size; }
  };

  /// Works only if a value has changed. Bin k lies at k/size cycles a sample.
  void update(std::span<const T> centres, std::span<const T> log_widths, std::span<const T> log_lambdas, Index size) {
    bool same = size == size_ && bands_.size() == centres.size();
    bands_.resize(centres.size());
    for (std::size_t b = 0; b < bands_.size(); ++b) {
      const std::array now{centres[b], log_widths[b], log_lambdas[b]};
      same = std::exchange(bands_[b].parameters, now) == now && same;
    }
    if (same) return;
    size_ = size;
    const auto bin_at = [&](T frequency) {
      return static_cast<Index>(frequency > 0 ? std::min(frequency, T{0.5}) * static_cast<T>(size) : 0);
    };
    Index count = 0;
    for (Band& band : bands_) {
      const T half_span = reach * std::exp(band.parameters[1]);
      band.first_bin = bin_at(band.parameters[0] - half_span);
      band.bins = bin_at(band.parameters[0] + half_span) + 1 - band.first_bin;
      band.start = std::exchange(count, count + band.padded());
    }
    gains_.reserve(most_gains());  // Room to widen, so that training does not allocate.
    gains_.assign(to_size(count), 0);
    for (const Band& band : bands_) {
      T* gains = gains_.data() + band.start;
      const Response response(band, size);
      for (Index i = 0; i < band.bins; i += Pack<T>::size) response.at(i).gain.store(gains + i);
      std::fill(gains + band.bins, gains + band.padded(), T{0});
    }
  }

  [[nodiscard]] const Band& operator[](Index band) const { return bands_[to_size(band)]; }
  [[nodiscard]] const T* gains(const Band& band) const { return gains_.data() + band.start; }

  /// How many gains there are, and how many there can be.
  [[nodiscard]] std::size_t gain_count() const { return gains_.size(); }
  [[nodiscard]] std::size_t most_gains() const { return 64 * bands_.size() + 16 * to_size(size_); }

  /// dJ/d(a band's parameters), from dJ/d(each gain), which is 0 in the padding.
  [[nodiscard]] std::array<T, 3> gradient(const Band& band, const T* by_gain) const {
    const Response response(band, size_);
    std::array sums{P::all(0), P::all(0), P::all(0)};
    for (Index i = 0; i < band.bins; i += P::size) {
      const std::array<P, 3> slopes = response.at(i).slopes;
      for (std::size_t p = 0; p < 3; ++p) sums[p] = multiply_add(slopes[p], P::load(by_gain + band.start + i), sums[p]);
    }
    return {sums[0].sum(), sums[1].sum(), sums[2].sum()};
  }

 private:
  using P = Pack<T>;
  static constexpr T reach = sizeof(T) == 4 ? 6 : 9;  // In widths. Beyond, a gain is under the rounding.

  class Response {
   public:
    Response(const Band& band, Index size)
        : first_(static_cast<T>(band.first_bin)),
          step_(1 / static_cast<T>(size)),
          centre_(band.parameters[0]),
          per_width_(std::exp(-band.parameters[1])),
          lambda_(std::exp(band.parameters[2])) {}

    struct Values {
      P gain;
      std::array<P, 3> slopes;
    };

    /// A register of the band's bins.
    [[nodiscard]] EIGEN_ALWAYS_INLINE Values at(Index i) const {
      const P frequency = P::counting(first_ + static_cast<T>(i)) * P::all(step_);
      P sum = P::all(0);
      P by_centre = sum;
      P by_width = sum;
      for (const auto& [mirror, sign] : {std::pair<T, T>(0, 1), {0, -1}, {0.5, -1}}) {
        if (sign < 0 && std::abs(centre_ - mirror) * per_width_ > reach) continue;
        const P distance = (frequency - P::all(mirror) - P::all(sign * (centre_ - mirror))) * P::all(per_width_);
        const P bump = zero_if_less(P::all(reach), abs(distance), safe_exp(distance * distance * P::all(-0.5)));
        sum = sum + bump;
        by_centre = by_centre + bump * distance * P::all(sign * per_width_);
        by_width = by_width + bump * distance * distance;
      }
      // The last bin has no mirror image, and so half the energy.
      const P share = if_less(frequency, P::all(0.5), P::all(1), P::all(std::sqrt(T{0.5})));
      const P inverse = P::all(1) / (sum + P::all(lambda_));
      const P slope = share * P::all(lambda_) * inverse * inverse;
      return {share * sum * inverse, {slope * by_centre, slope * by_width, P::all(0) - slope * sum}};
    }

   private:
    T first_, step_, centre_, per_width_, lambda_;
  };

  Index size_ = 0;
  std::vector<Band> bands_;
  AlignedVector<T> gains_;
};

}  // namespace rkhsnet::detail
