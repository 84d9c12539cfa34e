#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/split.hpp"

namespace rkhsnet {
namespace detail {

inline bool takes_units(SplitRule rule) { return rule == SplitRule::group || rule == SplitRule::recording; }

inline std::string LabelledRecording::*unit_of(SplitRule rule) {
  return rule == SplitRule::group ? &LabelledRecording::group : &LabelledRecording::source;
}

/// Takes the test set and then the validation set from the training rows, each by the strictest rule that leaves every
/// class on both sides.
class Splitter {
 public:
  Splitter(Recordings rows, Index window, const SplitOptions& options, std::uint64_t seed)
      : rows_(with_copies_joined(rows)), window_(window), options_(options), random_(Random(seed).fork(3)) {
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

    double left = 1;
    if (options_.folds > 0) {
      require(!by_hand_, "folds and a split column exclude each other; remove one");
      const Folds folds = deal(Part::test, split.train, options_.folds);
      split = {.train = folds.without(to_size(options_.fold), rows_, window_),
               .test = folds.parts[to_size(options_.fold)],
               .test_rule = folds.rule};
    } else if (!split.test.empty()) {
      split.test_rule = SplitRule::manual;
      split.train = without_copies(rows_, split.train, split.test, window_);
    } else if (options_.test_fraction > 0) {
      const bool more = split.validation.empty() && options_.validation_fraction > 0;
      split.test_rule = take(Part::test, options_.test_fraction, (more ? 2 : 1) * window_, split.train, split.test);
      left -= options_.test_fraction;
    }
    if (!split.validation.empty()) {
      split.validation_rule = SplitRule::manual;
      split.validation = without_copies(rows_, split.validation, split.test, window_);
      split.train = without_copies(rows_, split.train, split.validation, window_);
    } else if (options_.validation_fraction > 0) {
      split.validation_rule =
          take(Part::validation, options_.validation_fraction / left, window_, split.train, split.validation);
    }
    require(!split.train.empty(), "the rows marked train are all copies of those held out");
    if (by_hand_) require_test_apart(split);
    return split;
  }

  /// Folds that each have every class, by the rules of this part.
  Folds deal(Part part, const Segments& pool, Index count) {
    Remark problem;
    for (const SplitRule rule : rules_for(part)) {
      for (int attempt = 0; attempt < tries_for(rule); ++attempt) {
        Folds folds{takes_units(rule) ? deal_units(rows_, pool, count, unit_of(rule), random_)
                                      : hold_out_in_turn(rule, pool, count),
                    rule};
        const auto lacking = std::ranges::find_if(
            folds.parts, [&](const Segments& fold) { return !shortfall(rule, pool, fold).text.empty(); });
        if (lacking == folds.parts.end()) return folds;
        problem = shortfall(rule, pool, *lacking);
      }
    }
    fail(problem.remedy, "cannot make ", count, " folds: ", problem);
  }

 private:
  /// Where units have several classes, one order of drawing can fail and another succeed.
  static int tries_for(SplitRule rule) { return takes_units(rule) ? 32 : 1; }

  /// The test set never falls back from groups, since its score would then claim too much. The validation set may.
  [[nodiscard]] std::vector<SplitRule> rules_for(Part part) const {
    using enum SplitRule;
    if (options_.method == SplitMethod::time) return {time};
    if (options_.method == SplitMethod::random) return {random};
    if (grouped_) return part == Part::test ? std::vector{group} : std::vector{group, recording, time};
    return part == Part::test && options_.method == SplitMethod::group ? std::vector{recording}
                                                                       : std::vector{recording, time};
  }

  /// Each class keeps `reserve` samples.
  Holdout hold_out(SplitRule rule, const Segments& pool, double share, Index reserve) {
    if (rule == SplitRule::time) return hold_out_time(rows_, pool, share, window_, reserve);
    if (rule == SplitRule::random) return hold_out_windows(rows_, pool, share, window_, random_);
    return hold_out_units(rows_, pool, share, reserve, unit_of(rule), random_);
  }

  /// Holds out one fold after another.
  std::vector<Segments> hold_out_in_turn(SplitRule rule, Segments pool, Index count) {
    std::vector<Segments> folds;
    for (Index left = count; left > 1; --left) {
      Holdout holdout = hold_out(rule, pool, 1 / static_cast<double>(left), (left - 1) * window_);
      folds.push_back(std::move(holdout.held));
      pool = std::move(holdout.kept);
    }
    folds.push_back(std::move(pool));
    return folds;
  }

  template <class Has>
  [[nodiscard]] bool all_or_none(std::string_view column, Has has) const {
    if (std::ranges::none_of(rows_, has)) return false;
    for (const LabelledRecording& row : rows_)
      require(has(row), row.source, " has no ", column, ", but other rows have");
    return true;
  }

  /// Rows that are set by hand can put a unit of the test set on the other side too.
  void require_test_apart(const Split& split) const {
    const bool by_group = grouped_ && (split.test_rule == SplitRule::manual || split.test_rule == SplitRule::group);
    if (!by_group && split.test_rule != SplitRule::recording) return;
    const auto unit = unit_of(by_group ? SplitRule::group : SplitRule::recording);
    std::set<std::string> tested;
    for (const Segment& segment : split.test) tested.insert(rows_[segment.row].*unit);
    for (const Segments* part : {&split.train, &split.validation}) {
      for (const Segment& segment : *part) {
        require(!tested.contains(rows_[segment.row].*unit), "the split column puts the ",
                by_group ? "group" : "recording", " \"", rows_[segment.row].*unit,
                "\" both in the test set and outside it", rows_[segment.row].overlap ? ", through a copy" : "",
                "; mark whole ones as test");
      }
    }
  }

  SplitRule take(Part part, double share, Index reserve, Segments& pool, Segments& held) {
    Remark problem;
    for (const SplitRule rule : rules_for(part)) {
      for (int attempt = 0; attempt < tries_for(rule); ++attempt) {
        Holdout holdout = hold_out(rule, pool, share, reserve);
        holdout.kept = without_copies(rows_, holdout.kept, holdout.held, window_);
        problem = shortfall(rule, pool, holdout.held);
        if (problem.text.empty()) problem = shortfall(rule, pool, holdout.kept);
        if (!problem.text.empty()) continue;
        pool = std::move(holdout.kept);
        held = std::move(holdout.held);
        return rule;
      }
    }
    fail(problem.remedy, "cannot hold out a ", name_of(part, part_names), " set: ", problem);
  }

  /// Empty if every class of the pool has something held out.
  [[nodiscard]] Remark shortfall(SplitRule rule, const Segments& pool, const Segments& held) const {
    struct Amount {
      std::set<std::string> units;
      Index samples = 0;
    };
    std::map<std::string, Amount> missing;
    for (const Segment& segment : pool) {
      const LabelledRecording& row = rows_[segment.row];
      missing[row.label].units.insert(row.*unit_of(rule));
      missing[row.label].samples += segment.length();
    }
    for (const Segment& segment : held) missing.erase(rows_[segment.row].label);
    if (missing.empty()) return {};

    const bool by_unit = takes_units(rule);
    std::vector<std::string> counts;
    counts.reserve(missing.size());
    for (const auto& [label, amount] : missing) {
      counts.push_back(concat('"', label, "\" has ", by_unit ? std::ssize(amount.units) : amount.samples));
    }
    if (!by_unit) {
      return {concat("these classes have too few samples for a window of ", window_, " in each part: ", join(counts)),
              Remedy::window};
    }
    return {concat("these classes have too few ", describe(rule).name, "s for each part to have one: ", join(counts)),
            Remedy::time_split};
  }

  std::vector<LabelledRecording> rows_;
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
