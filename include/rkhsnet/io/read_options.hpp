#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace rkhsnet {

/// The decimal mark of a text file. Once it is stated, the other mark separates columns or thousands.
enum class Decimal { automatic, point, comma };
inline constexpr std::array<std::string_view, 3> decimal_names{"auto", "point", "comma"};

/// What the user states where a recording file leaves it open.
struct ReadOptions {
  std::string channel{};         ///< As for `choose_channels`.
  std::optional<double> rate{};  ///< Hz
  Decimal decimal = Decimal::automatic;
};

}  // namespace rkhsnet
