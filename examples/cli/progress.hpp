#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <rkhsnet/train/fit.hpp>
#include <string>

#include "table.hpp"

namespace rkhsnet::cli {

/// Shows training on standard error: a bar on a terminal, and elsewhere a line for each tenth of the epochs.
class Progress {
 public:
  Progress(std::string name, Index epochs) : name_(std::move(name)), epochs_(epochs) {}
  Progress(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress& operator=(Progress&&) = delete;

  ~Progress() {
    if (terminal_ && !line_.empty()) std::cerr << '\r' << line_ << "\033[K\n";
  }

  bool operator()(const Epoch& epoch) {
    constexpr Index width = 20;
    const Index filled = width * epoch.number / epochs_;
    const std::string bar =
        terminal_ ? concat(" [", std::string(to_size(filled), '#'), std::string(to_size(width - filled), '.'), ']')
                  : "";
    line_ = concat(name_, bar, " epoch ", epoch.number, '/', epochs_, "  loss ", rounded(epoch.train.loss));
    if (epoch.validation) line_ += "  val " + percent(epoch.validation->accuracy);
    const auto now = std::chrono::steady_clock::now();
    if (!terminal_) {
      if (epoch.number % divide_up(epochs_, 10) == 0) std::cerr << line_ << '\n';
    } else if (now - shown_ > std::chrono::milliseconds(50)) {
      std::cerr << '\r' << line_ << "\033[K" << std::flush;
      shown_ = now;
    }
    return true;
  }

 private:
  std::string name_;
  Index epochs_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string line_;
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace rkhsnet::cli
