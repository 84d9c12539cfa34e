#pragma once

// Knows a stretch of samples again after it has been trimmed, rescaled, offset, rounded or saved in another format.
//
// A landmark is a step between neighbouring samples that is the largest within 16 samples on either side. The distances
// to the next three landmarks, and the order of their sizes, make a key to look it up by. Its 64 steps, projected on 12
// fixed directions and brought to length 1, then tell a copy from a likeness: those of a copy differ by rounding alone,
// and those of a steady machine by its noise.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/core/random.hpp"
#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// The samples cannot be recovered from it.
struct Fingerprint {
  static constexpr Index reach = 16;
  static constexpr Index steps = 64;

  Index owner = 0;  ///< Which signal it is from.
  Index position = 0;
  Index key = 0;       ///< 0 for the start of a signal, which is a landmark only in one too short for others.
  float rounding = 0;  ///< How far the signal's own rounding may have moved `direction`.
  std::array<float, 12> direction{};

  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

namespace detail {

/// The landmarks of one signal.
class Landmarks {
 public:
  explicit Landmarks(std::span<const double> samples) : samples_(samples) {
    constexpr Index reach = Fingerprint::reach;
    constexpr double margin = 1.005;  // Equal steps must stay equal when they are rescaled. The first of them counts.
    std::vector<Index> peaks;
    for (Index i = reach; i + reach + 1 < std::ssize(samples);) {
      const double size = std::abs(step(i));
      Index after = 1;
      while (after <= reach && std::abs(step(i + after)) <= margin * size) ++after;
      Index before = 1;
      while (after > reach && before <= reach && margin * std::abs(step(i - before)) < size) ++before;
      if (before > reach) peaks.push_back(i);
      i += after;  // The steps between are no larger than this one.
    }
    for (std::size_t i = 0; i + 3 < peaks.size() && peaks[i] + Fingerprint::steps < std::ssize(samples); ++i) {
      Index key = 0;
      for (std::size_t next = i + 1; next <= i + 3; ++next) {
        key = 64 * key + std::min<Index>(peaks[next] - peaks[next - 1] - reach, 63);
        // Where the distances are those of a steady period, the order of the sizes still differs.
        for (std::size_t earlier = i; earlier < next; ++earlier)
          key = 2 * key + (std::abs(step(peaks[next])) > 1.0001 * std::abs(step(peaks[earlier])) ? 1 : 0);
      }
      all_.push_back({peaks[i], key});
    }
    if (std::ssize(samples) > 16 && (std::ssize(samples) < 512)) all_.insert(all_.begin(), {0, 0});
    // Steps are whole multiples of the resolution, and among so many some two lie just one apart.
    std::vector<double> sizes{0};
    for (Index i = 0; i < std::min<Index>(std::ssize(samples) - 1, 256); ++i) sizes.push_back(std::abs(step(i)));
    std::ranges::sort(sizes);
    resolution_ = sizes.back();
    for (std::size_t i = 1; i < sizes.size(); ++i) {
      if (sizes[i] - sizes[i - 1] > 1e-5 * sizes.back()) resolution_ = std::min(resolution_, sizes[i] - sizes[i - 1]);
    }
  }

  struct Landmark {
    Index position = 0;
    Index key = 0;
  };

  [[nodiscard]] const std::vector<Landmark>& all() const { return all_; }

  /// None where the signal hardly moves, as a square wave does.
  [[nodiscard]] std::optional<Fingerprint> fingerprint(Landmark landmark) const {
    using Direction = std::array<double, 12>;
    static const auto signs = [] {
      std::array<Direction, Fingerprint::steps> all{};
      Random random(0);  // Model files hold fingerprints, so these must never change.
      for (Direction& row : all) {
        for (double& sign : row) sign = random.below(2) == 0 ? 1 : -1;
      }
      return all;
    }();
    const Index count = std::min(Fingerprint::steps, std::ssize(samples_) - 1 - landmark.position);
    Direction sum{};
    Index changes = 0;
    for (Index i = 0; i < count; ++i) {
      const double value = step(landmark.position + i);
      for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += signs[to_size(i)][k] * value;
      changes += i > 0 && std::abs(value - step(landmark.position + i - 1)) > resolution_ / 2 ? 1 : 0;
    }
    double length = 0;
    for (const double value : sum) length += value * value;
    length = std::copysign(std::sqrt(length), step(landmark.position));
    if (!std::isnormal(length) || 2 * changes < count) return std::nullopt;
    // Rounding adds a variance of resolution² / 6 to each step.
    Fingerprint result{
        0, landmark.position, landmark.key,
        static_cast<float>(resolution_ * std::sqrt(2.0 * static_cast<double>(count)) / std::abs(length))};
    for (std::size_t k = 0; k < sum.size(); ++k) result.direction[k] = static_cast<float>(sum[k] / length);
    return result;
  }

 private:
  [[nodiscard]] double step(Index i) const { return samples_[to_size(i + 1)] - samples_[to_size(i)]; }

  std::span<const double> samples_;
  std::vector<Landmark> all_;
  double resolution_ = 0;
};

/// Up to `count` of a signal's fingerprints, evenly spread. `origin` is the position of its first sample.
inline std::vector<Fingerprint> fingerprints_in(std::span<const double> samples, Index owner, Index origin,
                                                Index count) {
  std::vector<Fingerprint> all;
  const Landmarks landmarks(samples);
  const Index available = std::ssize(landmarks.all());
  count = std::min(count, available);
  for (Index i = 0; i < count; ++i) {
    const Index place = landmarks.all()[0].key == 0 ? i * available / count : (2 * i + 1) * available / (2 * count);
    if (std::optional<Fingerprint> one = landmarks.fingerprint(landmarks.all()[to_size(place)])) {
      one->owner = owner;
      one->position += origin;
      all.push_back(*one);
    }
  }
  return all;
}

/// Those of several signals, where of(i) gives those of signal i.
template <class Of>
std::vector<Fingerprint> all_fingerprints(Index signals, Index threads, const Of& of) {
  std::vector<Fingerprint> all;
  for (const std::vector<Fingerprint>& some : parallel_map(signals, threads, of))
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

/// Looks for the signals that some fingerprints are from.
class FingerprintIndex {
 public:
  explicit FingerprintIndex(std::vector<Fingerprint> all) : sorted_(std::move(all)), keys_(key_count) {
    std::ranges::sort(sorted_, {}, order);
    for (const Fingerprint& one : sorted_) {
      keys_[to_size(one.key) % key_count] = true;
      roughest_ = std::max(roughest_, one.rounding);
      positions_[one.owner].push_back(one.position);
    }
    for (auto& entry : positions_) std::ranges::sort(entry.second);
  }

  struct Match {
    Index owner = 0;
    Index offset = 0;  ///< Sample i of the signal is sample i + offset of the owner.
  };

  /// The owners that share samples with this signal, but for `own`.
  [[nodiscard]] std::vector<Match> find(std::span<const double> samples, Index own = -1) const {
    const Landmarks landmarks(samples);
    std::map<std::pair<Index, Index>, std::array<Index, 2>> votes;  // Those that agree, and those that agree closely.
    for (const Landmarks::Landmark& landmark : landmarks.all()) {
      const std::optional<Fingerprint> mine =
          keys_[to_size(landmark.key) % key_count] ? landmarks.fingerprint(landmark) : std::nullopt;
      if (!mine) continue;
      const float radius = std::min(tolerance(mine->rounding, roughest_), loosest / 2);
      const auto from = std::ranges::lower_bound(sorted_, std::pair(mine->key, mine->direction[0] - radius), {}, order);
      for (auto other = from;
           other != sorted_.end() && order(*other) <= std::pair(mine->key, mine->direction[0] + radius); ++other) {
        const float allowed = tolerance(mine->rounding, other->rounding);
        float distance = 0;
        for (std::size_t k = 0; k < mine->direction.size(); ++k)
          distance += (mine->direction[k] - other->direction[k]) * (mine->direction[k] - other->direction[k]);
        if (distance > allowed * allowed || other->owner == own) continue;
        auto& [agree, closely] = votes[{other->owner, other->position - mine->position}];
        ++agree;
        closely += distance < close * close ? 1 : 0;
      }
    }
    // Rounding moves some landmarks, so a third of those in the shared stretch will do.
    std::vector<Match> matches;
    for (const auto& [match, count] : votes) {
      const std::vector<Index>& places = positions_.at(match.first);
      const Index shared = std::ranges::lower_bound(places, match.second + std::ssize(samples) - 128) -
                           std::ranges::lower_bound(places, match.second + Fingerprint::reach);
      if (3 * count[0] >= shared && (count[0] >= 2 || count[1] >= 1) &&
          (matches.empty() || matches.back().owner != match.first))
        matches.push_back({match.first, match.second});
    }
    return matches;
  }

 private:
  static constexpr std::size_t key_count = 1048573;
  static constexpr float close = 1e-3F;
  static constexpr float loosest = 0.05F;

  static float tolerance(float a, float b) { return std::clamp(1.7F * std::max(a, b), close, loosest); }
  static std::pair<Index, float> order(const Fingerprint& one) { return {one.key, one.direction[0]}; }

  std::vector<Fingerprint> sorted_;
  std::vector<bool> keys_;
  float roughest_ = 0;
  std::map<Index, std::vector<Index>> positions_;
};

}  // namespace detail
}  // namespace rkhsnet
