#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "rkhsnet/core/threads.hpp"

namespace rkhsnet {

/// For long jobs. Begins work(0) to work(count - 1) in that order, on up to `threads` threads, the caller's among them.
/// With one, none is started. After an exception no new job begins, and that of the lowest job is thrown, as it would
/// be on one thread.
template <class Work>
void parallel_for(Index count, Index threads, Work work) {
  std::atomic<Index> next = 0;
  std::vector<std::exception_ptr> errors(to_size(count));
  threads = std::clamp<Index>(std::min(threads, count), 1, Threads::most);
  Threads(threads).run(threads, threads * Threads::least_cost, [&](Index /*share*/, Index /*thread*/) {
    for (Index job = next++; job < count; job = next++) {
      try {
        work(job);
      } catch (...) {
        errors[to_size(job)] = std::current_exception();
        next = count;
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// The same, for work that returns something: all its results, in order.
template <class Work>
auto parallel_map(Index count, Index threads, Work work) {
  std::vector<decltype(work(count))> results(to_size(count));
  parallel_for(count, threads, [&](Index job) { results[to_size(job)] = work(job); });
  return results;
}

/// The threads that each of those jobs may use in its turn.
constexpr Index threads_for_each(Index jobs, Index threads) { return std::max<Index>(threads / jobs, 1); }

}  // namespace rkhsnet
