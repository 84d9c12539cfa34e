#pragma once

#include <cmath>
#include <numbers>

#include "rkhsnet/core/error.hpp"

namespace rkhsnet {

/// A rolling bearing. The default is type 6205. Lengths are in any one unit.
struct BearingGeometry {
  int elements = 9;
  double element_diameter = 7.94;
  double pitch_diameter = 39.04;
  double contact_angle = 0;  ///< radians
};

/// In Hz, for rolling without slip.
struct BearingFrequencies {
  double cage = 0;        ///< Signed, like the speeds of the races.
  double outer_race = 0;  ///< Elements passing one point of the outer race.
  double inner_race = 0;
  double spin = 0;  ///< Turns of an element. A defect on it strikes a race twice a turn.
};

/// From the speeds of the two races in Hz, of opposite sign if they turn against each other.
inline BearingFrequencies bearing_frequencies(const BearingGeometry& bearing, double inner, double outer = 0) {
  require(bearing.elements >= 1 && bearing.element_diameter > 0 && bearing.element_diameter < bearing.pitch_diameter,
          "a bearing needs elements, of a diameter between 0 and the pitch diameter");
  const double ratio = bearing.element_diameter / bearing.pitch_diameter * std::cos(bearing.contact_angle);
  const double cage = (inner * (1 - ratio) + outer * (1 + ratio)) / 2;
  return {
      .cage = cage,
      .outer_race = bearing.elements * std::abs(cage - outer),
      .inner_race = bearing.elements * std::abs(inner - cage),
      .spin = bearing.pitch_diameter / (2 * bearing.element_diameter) * (1 - ratio * ratio) * std::abs(inner - outer)};
}

/// A bearing's fault frequencies in orders: multiples of the shaft speed.
struct FaultOrders {
  double bpfo = 0;  ///< Balls passing one point of the outer race.
  double bpfi = 0;  ///< The same for the inner race.
  double bsf = 0;   ///< The spin of a ball. A fault on it shows at twice this.
  double ftf = 0;   ///< The cage.

  friend bool operator==(const FaultOrders&, const FaultOrders&) = default;

  /// For a fixed outer race.
  static FaultOrders of(const BearingGeometry& bearing) {
    require(bearing.elements >= 3 && bearing.contact_angle >= 0 && bearing.contact_angle <= std::numbers::pi / 2,
            "a bearing needs at least 3 balls, and a contact angle from 0 to a right angle");
    require(bearing.element_diameter < bearing.pitch_diameter &&
                bearing.element_diameter * bearing.elements >= bearing.pitch_diameter / 5,
            "balls of ", bearing.element_diameter, " do not suit a pitch diameter of ", bearing.pitch_diameter,
            "; the two may be swapped, or in different units");
    const BearingFrequencies orders = bearing_frequencies(bearing, 1);
    require(bearing.element_diameter <= 1.02 * bearing.pitch_diameter * std::sin(std::numbers::pi / bearing.elements),
            bearing.elements, " balls of ", bearing.element_diameter, " do not fit on a pitch diameter of ",
            bearing.pitch_diameter);
    return {orders.outer_race, orders.inner_race, orders.spin, orders.cage};
  }

  /// Refuses the usual slips: frequencies in Hz, the races swapped, and a table's ball fault frequency for the spin.
  void validate() const {
    require(
        ftf >= 0.1 && ftf < 1 && bpfo > 1 && bsf >= 0.1 && bpfi <= 100 && bsf <= 50,
        "the orders must be multiples of the shaft speed, and not Hz: BPFO and BPFI from 1 to 100, BSF from 0.1 to 50, "
        "and FTF from 0.1 to 1");
    require(bpfo <= bpfi, "BPFO cannot be above BPFI, so the two seem swapped");
    const double ratio = (bpfi - bpfo) / (bpfi + bpfo);  // Of the ball to the pitch diameter, times cos(contact angle).
    require(2 * ratio * bsf <= 1.5 * (1 - ratio * ratio), "a BSF of ", bsf,
            " is too high for these races; it is the ball's spin, and some tables list twice that");
  }
};

}  // namespace rkhsnet
