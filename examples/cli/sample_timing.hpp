#pragma once

#include <algorithm>
#include <numeric>
#include <rkhsnet/io/time_steps.hpp>

namespace rkhsnet::cli {

/// When the samples of the input and of the output are.
struct Timing {
  std::string name = "sample";
  std::vector<double> times;   ///< Of the output.
  std::optional<double> rate;  ///< Of the output, if it is even.
  std::optional<double> steps_a_second;
  std::vector<double> from;  ///< In median steps from the first sample.
  std::vector<double> to;    ///< Likewise. Empty if they are the same.
  Index samples;             ///< Of the input.
  bool even = true;

  /// Unless the times are `needed`, those of an even recording are left out, to save their memory.
  Timing(const Recording& recording, std::optional<double> output_rate, bool needed)
      : rate(recording.rate), steps_a_second(recording.rate), samples(recording.length()) {
    const auto& own = recording.channels.front().times;
    if (!own && !needed && !output_rate) return;
    from.resize(to_size(samples));
    std::iota(from.begin(), from.end(), 0.0);
    times = own ? own->values : from;
    even = !own || (own->even && own->gaps.empty());
    if (own) name = own->name;
    if (rate && !(own && own->holds_at(*rate))) {  // Then the rate says what a step is.
      for (double& time : times) time /= *rate * (own ? own->step : 1);
      name = "time_s";
    }
    if (!even) {
      const double step = own->even ? (rate ? 1 / *rate : own->step) : median_step(times);
      for (std::size_t i = 1; i < times.size(); ++i) {
        const bool rounded = own->even && !std::ranges::binary_search(own->gaps, i);
        from[i] = rounded ? from[i - 1] + 1 : (times[i] - times[0]) / step;
      }
      if (rate) steps_a_second = 1 / step;
      rate.reset();
    }
    if (output_rate) read_at(*output_rate);
  }

  void read_at(double output_rate) {
    if (!steps_a_second) fail(Remedy::rate, "it gives no sample rate, which --output-rate needs");
    const double count = std::floor(from.back() / *steps_a_second * output_rate + 1e-6) + 1;
    require(count <= 1e8, "at ", output_rate, " Hz the output would have ", count, " samples; the limit is 100000000");
    const double first = times.front();
    times.resize(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < times.size(); ++i) {
      times[i] = first + static_cast<double>(i) / output_rate;
      to.push_back(static_cast<double>(i) * *steps_a_second / output_rate);
    }
    rate = output_rate;
  }
};

}  // namespace rkhsnet::cli
