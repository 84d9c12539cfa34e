#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <rkhsnet/report/wording.hpp>
#include <rkhsnet/train/fit.hpp>
#include <string>

namespace rkhsnet::cli {

/// Shows progress on standard error: a bar on a terminal, and elsewhere a line for each tenth of the way.
class Progress {
 public:
  explicit Progress(std::string name, Index total = 1) : name_(std::move(name)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress& operator=(Progress&&) = delete;

  ~Progress() {
    if (terminal_ && !line_.empty()) std::cerr << '\r' << line_ << "\033[K\n";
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
    line_ = concat(name_, bar, ' ', unit, ' ', done, '/', total_, detail);
    const auto now = std::chrono::steady_clock::now();
    if (!terminal_) {
      if (done % divide_up(total_, 10) == 0) std::cerr << line_ << '\n';
    } else if (now - shown_ > std::chrono::milliseconds(50)) {
      std::cerr << '\r' << line_ << "\033[K" << std::flush;
      shown_ = now;
    }
  }

 private:
  std::string name_;
  Index total_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string line_;
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace rkhsnet::cli
