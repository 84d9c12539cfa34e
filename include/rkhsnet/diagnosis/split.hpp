#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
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

/// How a part was in fact held out.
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

namespace detail {

/// Takes the test set and then the validation set from the training rows, each by the strictest rule that leaves every
/// class on both sides.
class Splitter {
 public:
  Splitter(Recordings rows, Index window, const SplitOptions& options, std::uint64_t seed)
      : rows_(rows), window_(window), options_(options), random_(Random(seed).fork(3)) {
    grouped_ = all_or_none("group", [](const LabelledRecording& row) { return !row.group.empty(); });
    by_hand_ = all_or_none("split", [](const LabelledRecording& row) { return row.part.has_value(); });
  }

  Split run() {
    Split split;
    for (const Segment& segment : whole_rows(rows_)) {
      const Part part = rows_[segment.row].part.value_or(Part::train);
      (part == Part::train ? split.train : part == Part::test ? split.test : split.validation).push_back(segment);
    }
    require(!split.train.empty(), "the split column marks no row as train");
    if (grouped_ && by_hand_) require_groups_apart();

    double left = 1;
    if (!split.test.empty()) {
      split.test_rule = SplitRule::manual;
    } else if (options_.test_fraction > 0) {
      const bool more = split.validation.empty() && options_.validation_fraction > 0;
      split.test_rule = take(Part::test, options_.test_fraction, (more ? 2 : 1) * window_, split.train, split.test);
      left -= options_.test_fraction;
    }
    if (!split.validation.empty()) {
      split.validation_rule = SplitRule::manual;
    } else if (options_.validation_fraction > 0) {
      split.validation_rule =
          take(Part::validation, options_.validation_fraction / left, window_, split.train, split.validation);
    }
    return split;
  }

  /// The test set never falls back from groups, since its score would then claim too much. The validation set may.
  [[nodiscard]] std::vector<SplitRule> rules_for(Part part) const {
    using enum SplitRule;
    if (options_.method == SplitMethod::time) return {time};
    if (options_.method == SplitMethod::random) return {random};
    if (grouped_) return part == Part::test ? std::vector{group} : std::vector{group, recording, time};
    return part == Part::test && options_.method == SplitMethod::group ? std::vector{recording}
                                                                       : std::vector{recording, time};
  }

  /// Moves `share` of the pool to `held`, or changes nothing and returns why it cannot. A block of time leaves
  /// `reserve` samples before it.
  std::string try_rule(SplitRule rule, double share, Index reserve, Segments& pool, Segments& held) {
    const auto unit = rule == SplitRule::group ? &LabelledRecording::group : &LabelledRecording::source;
    Holdout holdout = rule == SplitRule::time     ? hold_out_time(pool, share, window_, reserve)
                      : rule == SplitRule::random ? hold_out_windows(rows_, pool, share, window_, random_)
                                                  : hold_out_units(rows_, pool, share, unit, random_);
    std::string problem = shortfall(rule, pool, holdout.held);
    if (problem.empty()) {
      pool = std::move(holdout.kept);
      held = std::move(holdout.held);
    }
    return problem;
  }

 private:
  template <class Has>
  [[nodiscard]] bool all_or_none(std::string_view column, Has has) const {
    if (std::ranges::none_of(rows_, has)) return false;
    for (const LabelledRecording& row : rows_)
      require(has(row), row.source, " has no ", column, ", but other rows have");
    return true;
  }

  void require_groups_apart() const {
    std::map<std::string, bool> tested;
    for (const LabelledRecording& row : rows_) {
      const bool test = row.part == Part::test;
      require(tested.emplace(row.group, test).first->second == test, "the split column puts the group \"", row.group,
              "\" both in the test set and outside it");
    }
  }

  SplitRule take(Part part, double share, Index reserve, Segments& pool, Segments& held) {
    std::string problem;
    for (const SplitRule rule : rules_for(part)) {
      problem = try_rule(rule, share, reserve, pool, held);
      if (problem.empty()) return rule;
    }
    fail("cannot hold out a ", part_names.at(static_cast<std::size_t>(part)), " set: ", problem);
  }

  /// Empty if every class of the pool has something held out.
  [[nodiscard]] std::string shortfall(SplitRule rule, const Segments& pool, const Segments& held) const {
    struct Stock {
      std::set<std::string> units;
      Index samples = 0;
    };
    std::map<std::string, Stock> missing;
    for (const Segment& segment : pool) {
      const LabelledRecording& row = rows_[segment.row];
      missing[row.label].units.insert(rule == SplitRule::group ? row.group : row.source);
      missing[row.label].samples += segment.length();
    }
    for (const Segment& segment : held) missing.erase(rows_[segment.row].label);
    if (missing.empty()) return {};

    const bool by_unit = rule == SplitRule::group || rule == SplitRule::recording;
    std::vector<std::string> counts;
    counts.reserve(missing.size());
    for (const auto& [label, stock] : missing) {
      counts.push_back(concat('"', label, "\" has ", by_unit ? std::ssize(stock.units) : stock.samples));
    }
    if (!by_unit) {
      return concat("these classes have too few samples for a window of ", window_, " in each part: ", join(counts),
                    ". Record for longer, or use a shorter --window");
    }
    return concat("these classes have too few ", describe(rule).name, "s to spare one: ", join(counts),
                  ". Add more, or use --split time, whose score speaks only for these recordings");
  }

  Recordings rows_;
  Index window_;
  SplitOptions options_;
  Random random_;
  bool grouped_ = false;
  bool by_hand_ = false;
};

}  // namespace detail

/// Rows whose `part` is set go where it says. A part that no row names is taken from the training rows.
inline Split split_recordings(Recordings rows, Index window, const SplitOptions& options = {}, std::uint64_t seed = 0) {
  options.validate();
  require_count("the window", window);
  return detail::Splitter(rows, window, options, seed).run();
}

}  // namespace rkhsnet
