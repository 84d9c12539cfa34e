#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// The decimal mark of a text file. Once it is stated, the other mark separates columns or thousands.
enum class Decimal { automatic, point, comma };
inline constexpr std::array<std::string_view, 3> decimal_names{"auto", "point", "comma"};

inline constexpr std::string_view separator_characters = "\t;|, ";
inline constexpr std::array<std::string_view, 5> separator_names{"tab", "semicolon", "bar", "comma", "space"};

enum class TimeUnit { s, ms, us, ns, min, h };
inline constexpr std::array<std::string_view, 6> time_unit_names{"s", "ms", "us", "ns", "min", "h"};

/// What the user states where a recording file leaves it open.
struct ReadOptions {
  std::string channel{};         ///< As for `choose_channels`.
  std::optional<double> rate{};  ///< Hz
  Decimal decimal = Decimal::automatic;
  std::string time_column{};  ///< A name, a number from 1, or "none".
  std::optional<TimeUnit> time_unit{};
  Index skip_rows = 0;      ///< Lines at the top of a text file.
  std::string separator{};  ///< A character or one of `separator_names`; or several, as "comma+space".
  std::string encoding{};   ///< A name that iconv knows. Empty for UTF-8.

  bool window_per_row = false;  ///< Each row of a table or an array is one window. The next two imply it.
  std::string label_column{};   ///< A name, a number from 1, or "last".
  std::string labels{};         ///< Or a file with one label for each window: NPY, or a line for each.

  [[nodiscard]] bool has_labels() const { return !label_column.empty() || !labels.empty(); }
  [[nodiscard]] bool has_windows() const { return window_per_row || has_labels(); }
};

}  // namespace rkhsnet
