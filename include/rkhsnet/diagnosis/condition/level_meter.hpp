#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "rkhsnet/diagnosis/condition/baseline.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recordings.hpp"
#include "rkhsnet/signal/spectrum.hpp"

namespace rkhsnet::detail {

/// The same range of samples in each channel.
using Signals = std::span<const std::span<const double>>;

/// Measures a baseline's levels. Once it is built, it allocates nothing. The baseline must outlive it.
template <Real T>
class LevelMeter {
 public:
  explicit LevelMeter(const Baseline<T>& baseline)
      : baseline_(&baseline),
        input_(1, baseline.network.input_shape()),
        facts_{{"rpm", {0}}},
        levels_(baseline.level_count()) {
    baseline.network.forward(input_, workspace_, Mode::inference, facts_);
  }

  /// The mean over as few windows as cover the signals, which have at least one. It lasts until the next call.
  std::span<const double> operator()(Signals signals, std::optional<double> rpm) {
    const Baseline<T>& baseline = *baseline_;
    const Index window = baseline.window();
    const Index length = std::ssize(signals.front());
    const Index windows = divide_up(length, window);
    const double weight = 10 / std::numbers::ln10 / static_cast<double>(windows);
    facts_.front().values.front() = static_cast<T>(rpm.value_or(0));
    std::ranges::fill(levels_, 0);
    for (Index i = 0; i < windows; ++i) {
      const Index start = (length - window) * i / std::max<Index>(windows - 1, 1);
      for (Index c = 0; c < baseline.channels(); ++c) {
        const std::span<const double> samples = signals[to_size(c)].subspan(to_size(start), to_size(window));
        const Level level = level_of(samples);
        const auto centred = as_array(samples) - level.mean;
        ArrayView<T>(&input_(0, c), window) = (centred * baseline.gains[to_size(c)]).template cast<T>();
        const double kurtosis = level.deviation > 0 ? (centred / level.deviation).square().square().mean() : 1;
        at(c, baseline.levels_per_channel() - 1) += weight * std::log(kurtosis);
      }
      const T* powers = baseline.network.forward(input_, workspace_, Mode::inference, facts_).data();
      for (Index c = 0; c < baseline.channels(); ++c) {
        for (Index b = 0; b < baseline.bands; ++b) at(c, b) += weight * double{powers[c * baseline.bands + b]};
        if (baseline.rpm)
          at(c, baseline.bands) +=
              weight * double{powers[baseline.channels() * baseline.bands + (c + 1) * baseline.shaft_bins - 1]};
      }
    }
    return levels_;
  }

  /// Whether a signal cannot be told from white noise.
  bool white(std::span<const double> samples) {
    spectrum_.clear();
    spectrum_.add(samples.data(), std::min<Index>(std::ssize(samples), 1 << 16));
    return spectrum_.white();
  }

 private:
  double& at(Index channel, Index level) { return levels_[to_size(channel * baseline_->levels_per_channel() + level)]; }

  const Baseline<T>* baseline_;
  Tensor<T> input_;
  Facts<T> facts_;
  Workspace<T> workspace_;
  std::vector<double> levels_;
  MeanSpectrum spectrum_{128};
};

/// What a dead or an overloaded sensor does to a signal. A lone spike may be a knock, and is left to the index.
inline Doubt sensor_defect(std::span<const double> samples) {
  if (!all_finite(samples.data(), std::ssize(samples))) return Doubt::not_finite;
  const Doubt defect = find_defect(samples);
  return defect == Doubt::spike ? Doubt::none : defect;
}

template <Real T>
bool takes_speed(const Baseline<T>& baseline, std::optional<double> speed) {
  return !baseline.rpm || !speed ||
         (*speed >= *baseline.rpm / limits::speed_factor && *speed <= *baseline.rpm * limits::speed_factor);
}

/// The row at the baseline's rate. Throws unless it has the baseline's channels, all of its band, and a window.
template <Real T>
LabelledRecording suited_to(const Baseline<T>& baseline, const LabelledRecording& row) {
  row.validate();
  require(row.channels() == baseline.channels(), "it has ", row.channels(), " channels, but the baseline has ",
          baseline.channels());
  require_same_order(row.recording->names(), baseline.sensors);
  require(takes_speed(baseline, row.rpm), "its speed of ", row.rpm.value_or(0),
          " rpm is far from any in the baseline; leave out a stopped machine");
  require(!needs_resampling(*row.recording, baseline.rate) || row.recording->rate > baseline.rate, "it was sampled at ",
          row.recording->rate.value_or(0), " Hz, below the baseline's ", baseline.rate.value_or(0), " Hz");
  Remarks ignored;
  LabelledRecording suited = at_rate({&row, 1}, baseline.rate, ignored).front();
  require(suited.length() >= baseline.window(), "it has ", suited.length(),
          " samples, fewer than the baseline's window of ", baseline.window());
  return suited;
}

}  // namespace rkhsnet::detail
