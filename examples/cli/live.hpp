#pragma once

// Following standard input, for the commands that can.

#include <iostream>
#include <rkhsnet/io/sample_feed.hpp>

#include "arguments.hpp"
#include "results.hpp"
#include "table.hpp"

namespace rkhsnet::cli {

inline void check_live_usage(const std::vector<std::string>& files, std::optional<SampleFormat> format, bool csv,
                             bool json) {
  if (csv && json) throw UsageError("give either --csv or --json");
  if (std::ranges::count(files, "-") > 0 ? files.size() > 1 : format.has_value())
    throw UsageError("\"-\" reads standard input in place of all files, and only that has a --format");
}

/// Samples that must come at a model's rate.
class LiveInput {
 public:
  LiveInput(std::optional<SampleFormat> format, Index channels, const ReadOptions& reading,
            std::optional<double> model_rate)
      : feed_(std::cin, format.value_or(SampleFormat::text), channels, reading),
        stated_rate_(reading.rate),
        model_rate_(model_rate) {
    require(!needs_resampling({.rate = reading.rate}, model_rate),
            "a stream is not resampled, so it must have the model's rate of ", rate_text(model_rate));
    std::ios::sync_with_stdio(false);
    std::cin.tie(nullptr);
  }

  std::span<const double> next(std::size_t most = 1) {
    const std::span<const double> frame = feed_.next(most);
    print_remarks(feed_.take_remarks());
    return frame;
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return feed_.names(); }
  [[nodiscard]] std::optional<double> rate() const { return model_rate_ ? model_rate_ : stated_rate_; }

  /// The first time, throws if the times so far give another rate.
  void require_rate() {
    if (std::exchange(checked_, true) || !model_rate_) return;
    const Recording start = feed_.description();
    const std::optional<double> timed = start.rate;
    if (!timed || (stated_rate_ && start.rate_guessed)) return;
    require(std::abs(*timed / *model_rate_ - 1) < 0.03, "it gives a rate of ", rounded(*timed),
            " Hz, but a stream must have the model's ", rate_text(model_rate_));
  }

 private:
  SampleFeed feed_;
  std::optional<double> stated_rate_;
  std::optional<double> model_rate_;
  bool checked_ = false;
};

/// Prints each result at once: with tabs, as CSV, or as one JSON list with a line for each.
class LiveOutput {
 public:
  LiveOutput(bool csv, bool json, std::vector<std::string> heading)
      : csv_(csv), json_(json), heading_(std::move(heading)) {}

  void print(const Json& entry, std::vector<std::string> row) {
    if (json_) {
      std::cout << (empty_ ? '[' : ',') << entry.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
    } else {
      if (empty_) print_row(heading_);
      print_row(std::move(row));
    }
    empty_ = false;
    require(static_cast<bool>(std::cout.flush()), "cannot write to standard output");
  }

  [[nodiscard]] bool empty() const { return empty_; }

  void finish() const {
    if (json_) std::cout << "]\n";
  }

 private:
  void print_row(std::vector<std::string> row) const {
    if (!csv_) std::ranges::transform(row, row.begin(), [](const std::string& cell) { return printable(cell); });
    std::cout << (csv_ ? csv_table({row}) : join(row, "\t") + '\n');
  }

  bool csv_;
  bool json_;
  std::vector<std::string> heading_;
  bool empty_ = true;
};

}  // namespace rkhsnet::cli
