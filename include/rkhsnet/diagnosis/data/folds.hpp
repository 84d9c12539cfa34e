#pragma once

#include <cstdint>

#include "rkhsnet/diagnosis/data/splitter.hpp"

namespace rkhsnet {

/// Deals `pool` into `count` folds that each have every class, by the rules of a validation set: whole groups, else
/// whole recordings, else blocks of time; or as `method` says.
inline Folds make_folds(Recordings rows, const Segments& pool, Index count, Index window,
                        SplitMethod method = SplitMethod::automatic, std::uint64_t seed = 0) {
  require_count("the number of folds", count, 2);
  return detail::Splitter(rows, window, {.method = method}, Random(seed).fork(7).bits())
      .deal(Part::validation, pool, count);
}

}  // namespace rkhsnet
