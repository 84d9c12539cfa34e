#pragma once

// Finds the families of lines in envelope spectra, and grades them. Frequencies and speeds are in cycles a sample.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "rkhsnet/diagnosis/condition/diagnosis.hpp"
#include "rkhsnet/diagnosis/condition/shaft_speed.hpp"

namespace rkhsnet::detail {

inline constexpr std::array<double, 2> free_orders{0.3, 16};  // Where a family is sought without a geometry.
inline constexpr double most_slip = 0.02;
inline constexpr double faint_score = 3.9;      // Noise alone passes it on some part about once in 100 times.
inline constexpr double clear_score = 20.7;     // ln 10⁹
inline constexpr double certain_line = 15;      // A prominence that noise reaches once in three million bins.
inline constexpr double clear_depth = 0.5;      // The impacts carry a quarter of their band's power.
inline constexpr double clear_overtones = 0.6;  // The depths of the next three harmonics together.
inline constexpr double clear_kurtosis = 0.5;   // Spectral: what that quarter gives if it comes in a fifth of the time.

/// The highest fault order. Without a geometry, that of a usual bearing.
inline double top_order(const std::optional<FaultOrders>& orders) {
  return orders ? std::ranges::max(orders_by_part(*orders)) : 6;
}

struct Found {
  LineFamily family;
  Index band = 0;
  bool impulsive = false;  ///< It has the lines that impacts on its part must make.
};

/// The spectra and the bands must outlive it.
template <Real T>
class FamilyFinder {
 public:
  FamilyFinder(const EnvelopeSpectra<T>& spectra, std::span<const PassBand> bands, std::optional<FaultOrders> orders,
               double rate, double speed)
      : spectra_(&spectra), bands_(bands), orders_(orders), rate_(rate), table_(spectra, bands, speed) {}

  [[nodiscard]] const LineTable<T>& table() const { return table_; }
  [[nodiscard]] const std::optional<FaultOrders>& orders() const { return orders_; }

  /// Lets the harmonics of a known frequency count as floor from now on.
  void explain_harmonics(double frequency, double spread) {
    for (double h = 1; h * frequency < table_.highest(); ++h) table_.explain(h * frequency, spread);
  }

  /// The best of any part, and at least 0.
  [[nodiscard]] double fault_score(double speed) const {
    double best = 0;
    for (std::size_t part = 0; part < bearing_part_names.size(); ++part)
      best = std::max(best, table_.find(search_for(static_cast<BearingPart>(part), speed)).score);
    return best;
  }

  /// At each multiple of a speed that a fault could have.
  [[nodiscard]] std::vector<FamilyMatch> synchronous_families(double speed) const {
    std::vector<FamilyMatch> matches;
    for (double h = 1; h < 1.1 * top_order(orders_); ++h) {
      const double reach = std::max(0.002 * h * speed, table_.step());
      matches.push_back(table_.find({h * speed - reach, h * speed + reach, HUGE_VAL, speed, likely_line}));
    }
    return matches;
  }

  /// The deepest clear one, with any part whose fault could have its frequency.
  [[nodiscard]] std::optional<Found> synchronous_impacts(double speed) const {
    std::optional<Found> deepest;
    for (const FamilyMatch& match : synchronous_families(speed)) {
      const Found found = grade(match, std::nullopt, speed);
      if (found.family.strength == Strength::clear && (!deepest || found.family.depth > deepest->family.depth))
        deepest = found;
    }
    for (std::size_t part = 3; deepest && orders_ && part-- > 0;) {
      if (std::abs(deepest->family.order / orders_by_part(*orders_)[part] - 1) <= most_slip)
        deepest->family.part = static_cast<BearingPart>(part);
    }
    return deepest;
  }

  /// The best part first. Its lines and their sidebands are then explained, so that the others score only on what is
  /// left.
  std::vector<Found> find_faults(const ShaftSpeed& shaft) {
    std::vector<BearingPart> left{BearingPart::outer, BearingPart::inner, BearingPart::ball, BearingPart::cage};
    std::vector<Found> found;
    while (!left.empty()) {
      std::vector<FamilyMatch> matches;
      matches.reserve(left.size());
      for (const BearingPart part : left) matches.push_back(table_.find(search_for(part, shaft.speed)));
      const auto best = std::ranges::max_element(matches, {}, &FamilyMatch::score);
      const BearingPart part = left[to_size(best - matches.begin())];
      found.push_back(grade(*best, part, shaft.speed));
      std::erase(left, part);
      if (best->score < faint_score) continue;
      const double spacing = part == BearingPart::ball ? orders_->ftf * shaft.speed : shaft.speed;
      const int sidebands = part == BearingPart::cage ? 0 : 4;
      for (double h = 1; h * best->frequency < table_.highest() + sidebands * spacing; ++h) {
        for (int side = -sidebands; side <= sidebands; ++side)
          table_.explain(std::abs(h * best->frequency + side * spacing), shaft.spread);
      }
      if (part != BearingPart::ball) continue;
      for (int h = 1; h <= sidebands; ++h) table_.explain(h * spacing, shaft.spread);  // The load zone's modulation.
    }
    return found;
  }

  /// The sidebands of a family form families as certain as itself. So of those in the best band that are nearly as
  /// certain as the best, the one with the deepest lines is taken.
  [[nodiscard]] Found find_any_family(const ShaftSpeed& shaft) const {
    const FamilySearch search = free_search(shaft.speed);
    FamilyMatch match = table_.find(search);
    double deepest = 0;
    const auto consider = [&](double frequency, Index band) {
      double depth = 0;
      for (int h = 1; h <= LineTable<T>::harmonics; ++h)
        depth += std::min(depth_at(h * frequency, band), depth_at(frequency, band));
      if (depth > deepest) match = {match.score, frequency, band};
      deepest = std::max(deepest, depth);
    };
    table_.for_each_frequency(search, [&](double frequency) {
      int certain = 0;
      for (int h = 1; h <= LineTable<T>::harmonics; ++h)
        certain += table_.at(h * frequency)[match.band] >= certain_line ? 1 : 0;
      if (certain >= 2) consider(frequency, match.band);
    });
    // Close to a shaft harmonic, the family itself may have been explained away with it, and only its sidebands left.
    // They are compared in the whole band, if they show there, since a narrow one favours the low orders.
    const FamilyMatch sideband = match;
    deepest /= 2;
    for (double turns = 0; deepest > 0 && turns * shaft.speed < search.high; ++turns)
      consider(std::fmod(sideband.frequency, shaft.speed) + turns * shaft.speed, 0);
    if (match.frequency < search.low || std::abs(match.frequency - sideband.frequency) < shaft.speed / 2)
      match = sideband;
    return grade(match, std::nullopt, shaft.speed);
  }

 private:
  /// An inner race carries its fault through the load zone once a turn, and the cage carries a ball through it.
  [[nodiscard]] FamilySearch search_for(BearingPart part, double speed) const {
    const double frequency = orders_by_part(*orders_)[static_cast<std::size_t>(part)] * speed;
    const double sidebands = part == BearingPart::inner ? speed : part == BearingPart::ball ? orders_->ftf * speed : 0;
    return {frequency * (1 - most_slip), frequency * (1 + most_slip), frequency * most_slip / 2, sidebands};
  }

  [[nodiscard]] FamilySearch free_search(double speed) const {
    return {.low = free_orders[0] * speed,
            .high = std::min(free_orders[1] * speed, table_.highest() / 2),
            .least_line = likely_line};
  }

  [[nodiscard]] double depth_at(double frequency, Index band) const {
    const Index bin = table_.bin_of(frequency);
    return bin < spectra_->power.cols() ? std::sqrt(static_cast<double>(spectra_->power(band, bin))) : 0;
  }

  /// With the power that slip or a drifting speed spreads over 0.5% to either side, as far as it stands above the
  /// floor.
  [[nodiscard]] double line_depth(double frequency, Index band) const {
    const auto reach = static_cast<Index>(std::max(table_.resolution(), 0.005 * frequency) / table_.step());
    double power = 0;
    for (Index i = -reach; i <= reach; ++i) {
      const double beside = frequency + static_cast<double>(i) * table_.step();
      power += std::pow(depth_at(std::abs(beside), band), 2) * (1 - 3 / std::max(table_.at(beside)[band], 3.0));
    }
    return std::sqrt(power * table_.step() / (1.11 * table_.resolution()));  // The taper's noise bandwidth.
  }

  [[nodiscard]] Found grade(const FamilyMatch& match, std::optional<BearingPart> part, double speed) const {
    const auto certain = [&](double frequency) {
      const double reach = table_.resolution();
      return std::max({table_.at(frequency - reach)[match.band], table_.at(frequency)[match.band],
                       table_.at(frequency + reach)[match.band]}) >= certain_line;
    };
    const double f = match.frequency;
    // Two tones beat with one line, and impacts make more. Many tones can too, but leave their band no kurtosis.
    bool impulsive = match.score >= clear_score && spectra_->kurtosis[match.band] >= clear_kurtosis && certain(f) &&
                     (certain(2 * f) || certain(3 * f));
    if (part == BearingPart::ball) {  // The cage always carries it through the load zone.
      const double cage = orders_->ftf * speed;
      impulsive = impulsive && (certain(f - cage) || certain(f + cage));
    }
    // The load zone alone gives a few harmonics of the cage. Impacts at so slow a rate give many.
    for (int h = 2; f < speed && h <= 6; ++h) impulsive = impulsive && certain(h * f);

    const double depth = line_depth(f, match.band);
    // The tones of a motor's inverter can beat as deeply, but their harmonics fall far faster than those of impacts.
    const double overtones =
        line_depth(2 * f, match.band) + line_depth(3 * f, match.band) + line_depth(4 * f, match.band);
    const Strength strength = impulsive && depth >= clear_depth && overtones >= clear_overtones ? Strength::clear
                              : match.score >= faint_score                                      ? Strength::faint
                                                                                                : Strength::none;
    const Band band = bands_[to_size(match.band)].band();
    return {{part, strength, match.score, f * rate_, f / speed, depth, {band.low * rate_, band.high * rate_}},
            match.band,
            impulsive};
  }

  const EnvelopeSpectra<T>* spectra_;
  std::span<const PassBand> bands_;
  std::optional<FaultOrders> orders_;
  double rate_;
  LineTable<T> table_;
};

}  // namespace rkhsnet::detail
