#pragma once

#include <ostream>

#include "rkhsnet/core/error.hpp"
#include "rkhsnet/core/limits.hpp"

namespace rkhsnet {

/// The shape of one window. A vector of n features is {n, 1}.
struct Shape {
  Index channels = 1;
  Index length = 1;

  [[nodiscard]] constexpr Index size() const { return channels * length; }

  void validate() const {
    require(channels >= 1 && length >= 1, "the shape ", *this, " is empty");
    require(channels <= limits::values / length, "the shape ", *this, " has more than ", limits::values, " values");
  }

  friend bool operator==(Shape, Shape) = default;
  friend std::ostream& operator<<(std::ostream& out, Shape shape) {
    return out << '[' << shape.channels << " x " << shape.length << ']';
  }
};

/// Checks a setting that counts something.
inline void require_count(const char* name, Index value, Index least = 1) {
  require(value >= least && value <= limits::values, name, " must be from ", least, " to ", limits::values, ", not ",
          value);
}

}  // namespace rkhsnet
