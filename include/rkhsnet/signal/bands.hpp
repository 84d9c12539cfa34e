#pragma once

namespace rkhsnet {

/// A range of frequencies, in cycles a sample.
struct Band {
  double low = 0;
  double high = 0;

  friend bool operator==(const Band&, const Band&) = default;
};

}  // namespace rkhsnet
