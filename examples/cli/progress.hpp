#pragma once

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <iostream>
#include <mutex>
#include <rkhsnet/report/wording.hpp>
#include <rkhsnet/train/fit.hpp>
#include <string>
#include <thread>

namespace rkhsnet::cli {

/// Shows progress on standard error: a bar on a terminal, and elsewhere a line for each tenth of the way. Where nothing
/// has been shown for some seconds, it says what is going on.
class Progress {
 public:
  explicit Progress(std::string name, Index total = 1) : name_(std::move(name)), total_(total), line_(name_) {
    ticker_ = std::thread([this] {
      std::unique_lock lock(mutex_);
      while (!wake_.wait_for(lock, std::chrono::seconds(1), [this] { return ended_; })) {
        const auto now = Clock::now();
        if (bar_ || now - shown_ < std::clamp<Clock::duration>((now - began_) / 10, std::chrono::seconds(2),
                                                               std::chrono::seconds(30)))
          continue;
        std::cerr << concat(line_, " (", std::chrono::round<std::chrono::seconds>(now - began_).count(), " s)\n");
        shown_ = now;
      }
    });
  }
  Progress(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress& operator=(Progress&&) = delete;

  ~Progress() {
    {
      const std::scoped_lock lock(mutex_);
      ended_ = true;
      end_bar();
    }
    wake_.notify_one();
    ticker_.join();
  }

  void begin(std::string_view stage) {
    const std::scoped_lock lock(mutex_);
    end_bar();
    line_ = concat(name_, ": ", stage);
  }

  bool operator()(const Epoch& epoch) {
    total_ = epoch.of;
    show("epoch", epoch.number,
         "  loss " + rounded(epoch.train.loss) +
             (epoch.validation ? "  val " + percent(epoch.validation->accuracy) : ""));
    return true;
  }

  void show(std::string_view unit, Index done, const std::string& detail) {
    constexpr Index width = 20;
    const Index filled = width * done / total_;
    const std::string bar =
        terminal_ ? concat(" [", std::string(to_size(filled), '#'), std::string(to_size(width - filled), '.'), ']')
                  : "";
    const std::scoped_lock lock(mutex_);
    line_ = concat(name_, bar, ' ', unit, ' ', done, '/', total_, detail);
    bar_ = terminal_;
    const auto now = Clock::now();
    if (terminal_ ? now - shown_ < std::chrono::milliseconds(50) : done % divide_up(total_, 10) != 0) return;
    std::cerr << (terminal_ ? concat('\r', line_, "\033[K") : line_ + '\n') << std::flush;
    shown_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void end_bar() {
    if (std::exchange(bar_, false)) std::cerr << '\r' << line_ << "\033[K\n";
  }

  std::string name_;
  Index total_;
  std::string line_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool bar_ = false;
  bool ended_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_ = began_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread ticker_;
};

}  // namespace rkhsnet::cli
