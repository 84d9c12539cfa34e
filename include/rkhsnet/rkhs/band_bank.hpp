#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet::detail {

/// The gains of many one-term kernels on the bins of a periodic window, where each smoother is diagonal:
///
///     H(f) = S(f) / (S(f) + λ)      S(f) = Σ exp(-(f - c)² / 2 width²)      over c = centre and its two mirror images
template <Real T>
class BandBank {
 public:
  struct Gain {
    T value;
    std::array<T, 3> slopes;  ///< By the centre, ln(width) and ln λ.
  };

  struct Gains {
    Index first_bin;
    std::span<const Gain> gains;
  };

  /// Works only if a value has changed. Bin k lies at k/size cycles a sample.
  void update(std::span<const T> centres, std::span<const T> log_widths, std::span<const T> log_lambdas, Index size) {
    const std::size_t count = centres.size();
    bool same = known_.size() == 3 * count;
    known_.resize(3 * count);
    for (std::size_t b = 0; b < count; ++b) {
      const std::array now{centres[b], log_widths[b], log_lambdas[b]};
      same = same && std::ranges::equal(now, std::span(known_).subspan(3 * b, 3));
      std::ranges::copy(now, known_.begin() + static_cast<Index>(3 * b));
    }
    if (same) return;
    gains_.clear();
    gains_.reserve(count * 64 + 16 * to_size(size));  // Room to widen, so that training does not allocate.
    starts_.assign(1, 0);
    first_bins_.clear();
    for (std::size_t b = 0; b < count; ++b) {
      add(static_cast<double>(centres[b]), std::exp(static_cast<double>(log_widths[b])),
          std::exp(static_cast<double>(log_lambdas[b])), static_cast<double>(size));
    }
  }

  [[nodiscard]] Gains operator[](Index band) const {
    const std::size_t b = to_size(band);
    return {first_bins_[b], std::span(gains_).subspan(starts_[b], starts_[b + 1] - starts_[b])};
  }

 private:
  static constexpr double reach = sizeof(T) == 4 ? 6 : 9;  // In widths. Beyond, a gain is under the rounding.

  void add(double centre, double width, double lambda, double size) {
    const auto bin_at = [&](double frequency) {
      return static_cast<Index>(frequency > 0 ? std::min(frequency, 0.5) * size : 0);
    };
    first_bins_.push_back(bin_at(centre - reach * width));
    for (Index bin = first_bins_.back(); bin <= bin_at(centre + reach * width); ++bin) {
      double sum = 0;
      double by_centre = 0;
      double by_width = 0;
      for (const double image : {0, 1, 2}) {
        const double distance = (static_cast<double>(bin) / size - (image == 0 ? centre : image - 1 - centre)) / width;
        if (std::abs(distance) > reach) continue;
        const double bump = std::exp(-distance * distance / 2);
        sum += bump;
        by_centre += (image == 0 ? bump : -bump) * distance / width;
        by_width += bump * distance * distance;
      }
      // The last bin has no mirror image, and so half the energy.
      const double share = 2 * static_cast<double>(bin) == size ? std::sqrt(0.5) : 1;
      const double slope = share * lambda / ((sum + lambda) * (sum + lambda));
      gains_.push_back(
          {static_cast<T>(share * sum / (sum + lambda)),
           {static_cast<T>(slope * by_centre), static_cast<T>(slope * by_width), static_cast<T>(-slope * sum)}});
    }
    starts_.push_back(gains_.size());
  }

  std::vector<T> known_;
  std::vector<Gain> gains_;
  std::vector<std::size_t> starts_;
  std::vector<Index> first_bins_;
};

}  // namespace rkhsnet::detail
