#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "rkhsnet/diagnosis/splitter.hpp"

namespace rkhsnet {

/// Some segments, dealt into folds for cross-validation.
struct Folds {
  std::vector<Segments> parts{};
  SplitRule rule = SplitRule::none;

  /// All but one fold.
  [[nodiscard]] Segments without(std::size_t fold) const {
    Segments rest;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (i != fold) rest.insert(rest.end(), parts[i].begin(), parts[i].end());
    }
    std::ranges::sort(rest);
    return rest;
  }
};

/// Deals `pool` into `count` folds that each have every class, by the rules of a validation set: whole groups, else
/// whole recordings, else blocks of time; or as `method` says.
inline Folds make_folds(Recordings rows, const Segments& pool, Index count, Index window,
                        SplitMethod method = SplitMethod::automatic, std::uint64_t seed = 0) {
  require_count("the number of folds", count, 2);
  detail::Splitter splitter(rows, window, {.method = method}, Random(seed).fork(7).bits());
  std::string problem;
  for (const SplitRule rule : splitter.rules_for(Part::validation)) {
    Folds folds{.rule = rule};
    Segments rest = pool;
    problem.clear();
    for (Index left = count; left > 1 && problem.empty(); --left) {
      problem =
          splitter.try_rule(rule, 1 / static_cast<double>(left), (left - 1) * window, rest, folds.parts.emplace_back());
    }
    if (!problem.empty()) continue;
    folds.parts.push_back(std::move(rest));
    return folds;
  }
  fail("cannot make ", count, " folds: ", problem);
}

}  // namespace rkhsnet
