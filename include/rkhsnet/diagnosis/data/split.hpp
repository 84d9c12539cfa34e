#pragma once

#include <array>
#include <set>
#include <string_view>

#include "rkhsnet/core/shape.hpp"
#include "rkhsnet/diagnosis/data/copies.hpp"

namespace rkhsnet {

/// What a user may ask for.
enum class SplitMethod {
  automatic,  ///< Groups, else whole recordings, else blocks of time.
  group,      ///< Groups, or whole recordings where there are no groups.
  time,
  random  ///< As in the papers. Neighbouring windows of a recording fall on both sides, which flatters a model.
};
inline constexpr std::array<std::string_view, 4> split_method_names{"auto", "group", "time", "random"};

/// How a part was in fact held out, and so how new it is to the model. From `group` on, each is less strict than the
/// one before.
enum class SplitRule { none, manual, group, recording, time, random, seen };

struct SplitRuleText {
  std::string_view name;
  std::string_view held_out;
  std::string_view tested_on;
};

inline constexpr std::array<SplitRuleText, 7> split_rule_texts{{
    {"none", "nothing", "data that may or may not be new, since the model does not record its training data"},
    {"manual", "the rows that the manifest marks", "the rows that the manifest sets apart"},
    {"group", "whole groups", "unseen bearings or machines, if that is what the groups are"},
    {"recording", "whole recordings", "unseen recordings, perhaps of the same bearings"},
    {"time", "a block of time from each recording",
     "later parts of the training recordings, and not on unseen bearings"},
    {"random", "windows drawn at random", "more windows of the training recordings, which flatters the model"},
    {"seen", "nothing", "nothing new: the model was made from some of these very samples, which flatters it"},
}};

inline SplitRuleText describe(SplitRule rule) { return split_rule_texts.at(static_cast<std::size_t>(rule)); }

struct SplitOptions {
  SplitMethod method = SplitMethod::automatic;
  double test_fraction = 0.2;         ///< Of all the data. 0 keeps no test set.
  double validation_fraction = 0.15;  ///< Of all the data. 0 keeps no validation set.

  Index folds = 0;  ///< From 2, the data is dealt into so many folds, and the test set is one of them.
  Index fold = 0;   ///< Which one, from 0.

  void validate() const {
    require(folds == 0 || (folds >= 2 && folds <= 1000 && fold >= 0 && fold < folds),
            "the number of folds must be from 2 to 1000, and the fold one of them");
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

/// Some segments, dealt into folds for cross-validation.
struct Folds {
  std::vector<Segments> parts{};
  SplitRule rule = SplitRule::none;

  /// All but one fold, and any copies of its samples.
  [[nodiscard]] Segments without(std::size_t fold, Recordings rows, Index window) const {
    Segments rest;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (i != fold) rest.insert(rest.end(), parts[i].begin(), parts[i].end());
    }
    std::ranges::sort(rest);
    return detail::without_copies(rows, rest, parts[fold], window);
  }
};

inline std::set<std::size_t> rows_in(const Segments& segments) {
  std::set<std::size_t> rows;
  for (const Segment& segment : segments) rows.insert(segment.row);
  return rows;
}

/// `known`, followed by the segments' other labels in the order of their first rows, wherever those lie.
inline std::vector<std::string> labels_in(Recordings rows, const Segments& segments,
                                          std::vector<std::string> known = {}) {
  std::set<std::string> fresh;
  for (const Segment& segment : segments) fresh.insert(rows[segment.row].label);
  for (const std::string& label : known) fresh.erase(label);
  for (const LabelledRecording& row : rows) {
    if (fresh.erase(row.label) > 0) known.push_back(row.label);
  }
  return known;
}

inline Segments whole_rows(Recordings rows) {
  Segments segments;
  for (std::size_t i = 0; i < rows.size(); ++i) segments.push_back({i, 0, rows[i].length()});
  return segments;
}

}  // namespace rkhsnet
