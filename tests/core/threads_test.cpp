#include <atomic>
#include <rkhsnet/core/threads.hpp>
#include <set>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

constexpr Index large = 100 * Threads::least_cost;

TEST_CASE("every job runs once, in round after round of any size") {
  for (const Index count : {1, 2, 5}) {
    Threads threads(count);
    Random random(1);
    for (int round = 0; round < 500; ++round) {
      std::vector<Index> calls(to_size(random.below(40)));
      threads.run(std::ssize(calls), random.below(8) * Threads::least_cost,
                  [&](Index job, Index thread) { calls[to_size(job)] += thread < count ? 1 : 2; });
      REQUIRE(std::ranges::count(calls, 1) == std::ssize(calls));
    }
  }
}

TEST_CASE("large work runs on several threads at once, and small work on the caller's") {
  Threads threads(3);
  std::vector<std::thread::id> ids(3);
  std::atomic<int> arrived = 0;
  threads.run(3, large, [&](Index job, Index /*thread*/) {
    ids[to_size(job)] = std::this_thread::get_id();
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  CHECK(std::set(ids.begin(), ids.end()).size() == 3);

  const auto note = [&](Index job, Index /*thread*/) { ids[to_size(job)] = std::this_thread::get_id(); };
  threads.run(3, Threads::least_cost, note);
  CHECK(std::ranges::count(ids, std::this_thread::get_id()) == 3);
  ids.assign(3, {});
  Threads().run(3, large, note);
  CHECK(std::ranges::count(ids, std::this_thread::get_id()) == 3);
}

TEST_CASE("a job's exception reaches the caller, and the threads go on working") {
  Threads threads(3);
  for (Index bad = 0; bad < 30; ++bad) {
    CHECK_ERROR(threads.run(30, large, [&](Index job, Index /*thread*/) { require(job != bad, "job ", job, '!'); }),
                concat("job ", bad, '!').c_str());
  }
  std::vector<int> values(300001);
  Threads copy = threads;
  for (Threads* each : {&threads, &copy}) {
    each->split(std::ssize(values), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) ++values[to_size(i)];
    });
  }
  CHECK(std::ranges::count(values, 2) == std::ssize(values));
  CHECK_ERROR(Threads(0), "threads must be from 1");
}

}  // namespace
}  // namespace rkhsnet::test
