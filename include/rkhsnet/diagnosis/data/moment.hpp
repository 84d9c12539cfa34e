#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <optional>
#include <string>
#include <string_view>

#include "rkhsnet/core/text.hpp"

namespace rkhsnet {

/// When a recording began.
struct Moment {
  double seconds = 0;
  bool dated =
      false;  ///< Whether they count from 1970, in the zone of their source. If not, they count from any start.

  /// The first date in a text that has its year first, with any time of day after it: "2024-03-01T10:15:02",
  /// "2004.02.12.10.32.39" or "pump_20240301_1015". Any other order could be misread, and gives nothing.
  static std::optional<Moment> in(std::string_view text) {
    const auto digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
    for (std::size_t start = 0; start < text.size(); ++start) {
      if (!digit(start) || (start > 0 && digit(start - 1))) continue;
      std::array<int, 6> fields{};
      std::array<char, 6> marks{};  // What follows each field.
      std::size_t found = 0;
      for (std::size_t at = start; found < fields.size() && digit(at); ++found) {
        for (const std::size_t end = at + (found == 0 ? 4 : 2); at < end && digit(at); ++at)
          fields[found] = 10 * fields[found] + (text[at] - '0');
        if (at < text.size() && std::string_view("-/.:_ T").find(text[at]) != std::string_view::npos)
          marks[found] = text[at++];
      }
      // In "01/03/2024 10:15" and "01.03.2024.10.15", the year is followed by the time.
      const bool year_last = start >= 4 && marks[0] != 0 && text[start - 1] == marks[0] &&
                             text[start - 4] == marks[0] && digit(start - 2) && digit(start - 5);
      if (marks[0] != marks[1] || year_last) continue;
      const std::chrono::year_month_day date{std::chrono::year(fields[0]),
                                             std::chrono::month(static_cast<unsigned>(fields[1])),
                                             std::chrono::day(static_cast<unsigned>(fields[2]))};
      if (found < 3 || fields[0] < 1980 || fields[0] > 2099 || !date.ok()) continue;
      const bool timed = found >= 5 && fields[3] < 24 && fields[4] < 60 && fields[5] <= 60;
      return Moment{86400.0 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
                        (timed ? 3600 * fields[3] + 60 * fields[4] + fields[5] : 0),
                    true};
    }
    return std::nullopt;
  }

  /// "2024-03-01 10:15:02", or "12.5 h".
  [[nodiscard]] std::string text() const {
    if (!dated) return concat(seconds / 3600, " h");
    const auto whole = static_cast<int>(std::fmod(seconds, 86400));
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(static_cast<int>(seconds / 86400)))};
    const auto two = [](auto value) { return concat(std::setw(2), std::setfill('0'), value); };
    return concat(static_cast<int>(date.year()), '-', two(static_cast<unsigned>(date.month())), '-',
                  two(static_cast<unsigned>(date.day())), ' ', two(whole / 3600), ':', two(whole / 60 % 60), ':',
                  two(whole % 60));
  }
};

}  // namespace rkhsnet
