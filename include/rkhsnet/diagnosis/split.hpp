#pragma once

#include <array>
#include <string_view>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/diagnosis/holdout.hpp"

namespace rkhsnet {

/// What a user may ask for.
enum class SplitMethod {
  automatic,  ///< Groups, else whole recordings, else blocks of time.
  group,      ///< Groups, or whole recordings where there are no groups.
  time,
  random  ///< As in the papers. Neighbouring windows of a recording fall on both sides, which flatters a model.
};
inline constexpr std::array<std::string_view, 4> split_method_names{"auto", "group", "time", "random"};

/// How a part was in fact held out. From `group` on, each is less strict than the one before.
enum class SplitRule { none, manual, group, recording, time, random };

struct SplitRuleText {
  std::string_view name;
  std::string_view held_out;
  std::string_view speaks_for;
};

inline SplitRuleText describe(SplitRule rule) {
  constexpr std::array<SplitRuleText, 6> texts{{
      {"none", "nothing", "nothing"},
      {"manual", "the rows that the manifest marks", "whatever sets those rows apart"},
      {"group", "whole groups", "another bearing or machine"},
      {"recording", "whole recordings", "another recording, perhaps of the same bearing"},
      {"time", "a later block of each recording", "the same recordings later on, and not for another bearing"},
      {"random", "windows drawn at random", "more windows of the same recordings, and it flatters the model"},
  }};
  return texts.at(static_cast<std::size_t>(rule));
}

struct SplitOptions {
  SplitMethod method = SplitMethod::automatic;
  double test_fraction = 0.2;         ///< Of all the data. 0 keeps no test set.
  double validation_fraction = 0.15;  ///< Of all the data. 0 keeps no validation set.

  void validate() const {
    require(test_fraction >= 0 && validation_fraction >= 0 && test_fraction + validation_fraction < 1,
            "the test and validation fractions must not be negative, and must add up to less than 1; they are ",
            test_fraction, " and ", validation_fraction);
  }
};

/// No sample lies in two parts.
struct Split {
  Segments train{};
  Segments validation{};
  Segments test{};
  SplitRule validation_rule = SplitRule::none;
  SplitRule test_rule = SplitRule::none;
};

inline Segments whole_rows(Recordings rows) {
  Segments segments;
  for (std::size_t i = 0; i < rows.size(); ++i) segments.push_back({i, 0, rows[i].length()});
  return segments;
}

}  // namespace rkhsnet
