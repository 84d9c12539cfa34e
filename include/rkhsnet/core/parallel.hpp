#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <vector>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Calls work(0) to work(count - 1) on up to `threads` threads, the caller's among them. With one, none is started.
/// After an exception no new job begins, and that of the lowest job is thrown, as it would be on one thread.
template <class Work>
void parallel_for(Index count, Index threads, Work work) {
  std::atomic<Index> next = 0;
  std::vector<std::exception_ptr> errors(to_size(count));
  const auto take_jobs = [&] {
    for (Index job = next++; job < count; job = next++) {
      try {
        work(job);
      } catch (...) {
        errors[to_size(job)] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::future<void>> helpers;
  for (Index helper = 1; helper < std::min(threads, count); ++helper)
    helpers.push_back(std::async(std::launch::async, take_jobs));
  take_jobs();
  for (const std::future<void>& helper : helpers) helper.wait();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace rkhsnet
