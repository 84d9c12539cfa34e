#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

namespace detail {

/// Helper threads that join their owner in one round of jobs after another.
///
/// Each thread starts on its own chunk of the jobs, so that it meets the same memory in every round, and then takes
/// what the others have left. The owner waits only for helpers that have joined the round, so one that finds no core is
/// not waited for.
class Pool {
 public:
  using Call = void (*)(const void* work, Index job, Index thread);

  explicit Pool(Index most_threads) : slots_(to_size(most_threads)) {}

  Pool(const Pool&) = delete;
  Pool(Pool&&) = delete;
  Pool& operator=(const Pool&) = delete;
  Pool& operator=(Pool&&) = delete;

  ~Pool() {
    stopping_ = true;
    announce();
    for (Index thread = 1; thread < started_; ++thread) slots_[to_size(thread)].helper.join();
  }

  void run(Index threads, Index jobs, const void* work, Call call) {
    for (; started_ < threads; ++started_)
      slots_[to_size(started_)].helper = std::thread([this, thread = started_] { help(thread); });
    work_ = work;
    call_ = call;
    threads_ = threads;
    for (Index thread = 0; thread < threads; ++thread) {
      slots_[to_size(thread)].next.store(jobs * thread / threads, std::memory_order_relaxed);
      slots_[to_size(thread)].end = jobs * (thread + 1) / threads;
    }
    active_ += open;
    announce();
    take_jobs(0);
    active_ -= open;
    for (int tries = 0; active_ != 0; tries = std::min(tries + 1, spins)) pause(tries);
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  /// One thread, and its range of the jobs.
  struct alignas(64) Slot {
    std::atomic<Index> next = 0;
    Index end = 0;
    std::thread helper;
  };

  static constexpr std::uint32_t open = 1U << 31U;
  // Waking a thread takes tens of microseconds, as long as many rounds. So a helper stays awake for about a
  // millisecond, and meanwhile offers its core to others.
  static constexpr int spins = 2000;
  static constexpr int yields = 2000;

  static void pause(int tries) {
    if (tries >= spins) std::this_thread::yield();
  }

  void announce() {
    ++round_;
    round_.notify_all();
  }

  void help(Index thread) {
    for (std::uint32_t seen = 0; !stopping_;) {
      for (int tries = 0; tries < spins + yields && round_ == seen; ++tries) pause(tries);
      round_.wait(seen);
      seen = round_;
      if (thread >= threads_) continue;  // And again inside, since the round may have changed.
      if (++active_ > open && thread < threads_) take_jobs(thread);
      --active_;
    }
  }

  void take_jobs(Index thread) {
    const Index threads = threads_;
    for (Index turn = 0; turn < threads; ++turn) {
      Slot& slot = slots_[to_size((thread + turn) % threads)];
      try {
        for (Index job = slot.next++; job < slot.end; job = slot.next++) call_(work_, job, thread);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
    }
  }

  std::atomic<std::uint32_t> round_ = 0;
  std::atomic<std::uint32_t> active_ = 0;  // `open` while a round may be joined, plus the helpers that are inside.
  std::atomic<Index> threads_ = 0;         // How many the round is for.
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  const void* work_ = nullptr;
  Call call_ = nullptr;
  std::exception_ptr error_;
  std::vector<Slot> slots_;
  Index started_ = 1;  // The owner is thread 0.
};

}  // namespace detail

/// The threads that one caller may use, its own among them. The others start when work first pays for them, so with a
/// count of 1, or with small work, none ever does. A copy has threads of its own.
class Threads {
 public:
  /// The operations that repay one more thread: about 10 µs of them.
  static constexpr Index least_cost = 1'000'000;
  /// What a pass over one value in memory counts for.
  static constexpr Index cost_of_value = 16;
  static constexpr Index most = 1024;

  explicit Threads(Index count = 1) : count_(count) { validate(count); }

  static void validate(Index count) {
    require(count >= 1 && count <= most, "the number of threads must be from 1 to ", most, ", not ", count);
  }

  Threads(const Threads& other) : count_(other.count_) {}
  Threads(Threads&&) noexcept = default;
  Threads& operator=(const Threads& other) { return *this = Threads(other); }
  Threads& operator=(Threads&&) noexcept = default;
  ~Threads() = default;

  /// One for each of the machine's cores.
  static Index of_machine() { return std::clamp<Index>(std::thread::hardware_concurrency(), 1, most); }

  [[nodiscard]] Index count() const { return count_; }

  /// How many of them would share these jobs, of `cost` arithmetic operations in all.
  [[nodiscard]] Index count_for(Index jobs, Index cost) const {
    return std::max<Index>(std::min({count_, jobs, cost / least_cost}), 1);
  }

  /// Calls work(job, thread) for each job below `jobs`, in any order, with `thread` below count_for(jobs, cost). If
  /// each job writes its own results, these cannot depend on the count. A job must not call `run`.
  template <class Work>
  void run(Index jobs, Index cost, const Work& work) {
    dispatch(jobs, cost, &work, call_as<Work>);
  }

  /// Calls work(begin, end) for chunks that cover [0, values), and that do not depend on the count.
  template <class Work>
  void split(Index values, const Work& work) {
    constexpr Index chunk = 2048;
    run(divide_up(values, chunk), values * cost_of_value,
        [&](Index job, Index /*thread*/) { work(job * chunk, std::min((job + 1) * chunk, values)); });
  }

 private:
  template <class Work>
  static void call_as(const void* work, Index job, Index thread) {
    (*static_cast<const Work*>(work))(job, thread);
  }

  [[gnu::noinline]] void dispatch(Index jobs, Index cost, const void* work, detail::Pool::Call call) {
    const Index threads = count_for(jobs, cost);
    if (threads < 2) {
      for (Index job = 0; job < jobs; ++job) call(work, job, 0);
      return;
    }
    if (!pool_) pool_ = std::make_unique<detail::Pool>(count_);
    pool_->run(threads, jobs, work, call);
  }

  Index count_;
  std::unique_ptr<detail::Pool> pool_;
};

}  // namespace rkhsnet
