#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "rkhsnet/diagnosis/condition/level_meter.hpp"

namespace rkhsnet {

enum class HealthState { normal, warning, alarm };
inline constexpr std::array<std::string_view, 3> health_state_names{"normal", "warning", "alarm"};

/// Turns a series of indices into states. It is all that a monitor remembers, so keep it to go on after a restart.
struct StateTracker {
  static constexpr int to_rise = 3;  ///< Indices in a row above a threshold.
  static constexpr int to_fall = 8;  ///< And below this share of it:
  static constexpr double release = 0.7;

  HealthState state = HealthState::normal;
  std::array<int, 2> above{};  ///< The runs so far, for the warning's threshold and the alarm's.
  std::array<int, 2> below{};
  std::uint16_t recent =
      0;  ///< A bit for each of the last sixteen indices: whether it was above the alarm's threshold.

  /// Two indices in a row above the alarm's threshold already give a warning. A fault that comes and goes gives one
  /// with five of the last sixteen, and an alarm with eight. An index that cannot be `trusted` to be low lowers
  /// nothing.
  HealthState next(double index, double alarm, bool trusted = true) noexcept {
    if (!trusted && index <= 1) return state;
    const std::array thresholds{1.0, alarm};
    for (std::size_t i = 0; i < 2; ++i) {
      above[i] = index > thresholds[i] ? std::min(above[i], to_rise - 1) + 1 : 0;
      below[i] = trusted && index < release * thresholds[i] ? std::min(below[i], to_fall - 1) + 1 : 0;
    }
    recent = static_cast<std::uint16_t>(recent * 2 + (index > alarm ? 1 : 0));
    const int often = index > alarm ? std::popcount(recent) : 0;
    if (state == HealthState::alarm && below[1] == to_fall) state = HealthState::warning;
    if (state == HealthState::warning && below[0] == to_fall) state = HealthState::normal;
    if (below[1] == to_fall) recent = 0;
    if (above[0] == to_rise || above[1] >= 2 || often >= 5) state = std::max(state, HealthState::warning);
    if (above[1] == to_rise || often >= 8) state = HealthState::alarm;
    return state;
  }
};

/// What a monitor makes of a recording, or of a snapshot of a stream. Its views last until the next one.
struct Health {
  HealthState state = HealthState::normal;  ///< At least a warning while a sensor is at fault.
  double index = 0;                         ///< 0 where nothing could be measured.
  Doubt sensor = Doubt::none;
  Index channel = 0;                 ///< Of that sensor.
  std::span<const double> levels{};  ///< As the baseline lays them out. Empty where nothing could be measured.
  std::span<const double> limits{};
};

struct MonitorOptions {
  std::optional<double> rpm{};  ///< Of a stream.
  StateTracker tracker{};       ///< From an earlier monitor, to go on where it stopped.
};

/// Follows one machine. Once it is built, `push` allocates nothing and takes no lock. The baseline must outlive it.
template <Real T>
class Monitor {
 public:
  explicit Monitor(const Baseline<T>& baseline, const MonitorOptions& options = {})
      : baseline_((baseline.validate(), &baseline)),
        meter_(baseline),
        tracker_(options.tracker),
        rpm_(options.rpm),
        scratch_(2 * baseline.level_count()),
        samples_(to_size(baseline.channels() * baseline.snapshot)),
        views_(to_size(baseline.channels())) {
    require(detail::takes_speed(baseline, rpm_), "the baseline is near ", baseline.rpm.value_or(0),
            " rpm, and cannot take ", rpm_.value_or(0));
  }

  Monitor(const Baseline<T>&& baseline, const MonitorOptions& options = {}) = delete;

  [[nodiscard]] const StateTracker& tracker() const { return tracker_; }

  /// The next recording. One at a higher rate than the baseline's is resampled. If it throws, nothing has changed. One
  /// that is `late`, being older than the last, can raise the state but not lower it.
  Health next(const LabelledRecording& whole, bool late = false) {
    const LabelledRecording row = whole.longest_stretch();
    const LabelledRecording suited = detail::suited_to(*baseline_, row);
    return judge(row.recording->views(row.start, row.length()), suited.recording->views(suited.start, suited.length()),
                 row.rpm, late);
  }

  void set_rpm(double rpm) noexcept { rpm_ = rpm; }

  /// Takes any number of raw samples at the baseline's rate, with the channels interleaved, and calls `on_health` for
  /// each snapshot that they complete.
  template <std::ranges::input_range Samples, class OnHealth>
  void push(const Samples& samples, OnHealth&& on_health) {
    const Index channels = baseline_->channels();
    for (const auto sample : samples) {
      samples_[to_size(filled_ % channels * baseline_->snapshot + filled_ / channels)] = static_cast<double>(sample);
      if (++filled_ < std::ssize(samples_)) continue;
      filled_ = 0;
      on_health(judge(snapshot(), snapshot(), rpm_));
    }
  }

  /// Each channel's samples in the snapshot that `on_health` is called for.
  detail::Signals snapshot() noexcept {
    for (std::size_t c = 0; c < views_.size(); ++c)
      views_[c] = std::span(samples_).subspan(c * to_size(baseline_->snapshot), to_size(baseline_->snapshot));
    return views_;
  }

 private:
  /// `recorded` is before any resampling, which would round off a clipped peak.
  Health judge(detail::Signals recorded, detail::Signals input, std::optional<double> rpm, bool late = false) {
    Health health;
    const auto blame = [&](Doubt cause, Index channel) {
      if (cause <= health.sensor) return;
      health.sensor = cause;
      health.channel = channel;
    };
    for (Index c = 0; c < std::ssize(recorded); ++c) blame(detail::sensor_defect(recorded[to_size(c)]), c);
    if (!detail::takes_speed(*baseline_, rpm)) blame(Doubt::other_speed, 0);
    if (health.sensor < Doubt::not_finite) {
      const std::span<const double> levels = meter_(input, rpm);
      if (all_finite(levels.data(), std::ssize(levels))) {
        health.levels = levels;
        health.limits = baseline_->limits_at(rpm);
        health.index = detail::health_index(levels, health.limits, baseline_->tolerances, scratch_);
        for (Index c = 0; c < std::ssize(recorded); ++c) {
          if (silent(levels, c)) blame(Doubt::silent, c);
          if (!baseline_->white && meter_.white(recorded[to_size(c)])) blame(Doubt::white_noise, c);
        }
      } else {
        blame(Doubt::too_large, 0);
      }
    }
    // A sensor at fault must not clear an alarm. A high index still counts: a failing machine can overload its sensor.
    tracker_.next(health.index, baseline_->alarm, health.sensor == Doubt::none && !late);
    health.state = std::max(tracker_.state, health.sensor == Doubt::none ? HealthState::normal : HealthState::warning);
    return health;
  }

  /// Whether most bands lie 12 dB under nearly all of the baseline. Mains hum in a loose cable leaves the rest so.
  [[nodiscard]] bool silent(std::span<const double> levels, Index channel) const {
    const std::size_t first = to_size(channel * baseline_->levels_per_channel());
    Index fallen = 0;
    for (std::size_t i = first; i < first + Baseline<T>::bands; ++i)
      fallen += levels[i] < baseline_->lowest[i] - 12 ? 1 : 0;
    return 2 * fallen > Baseline<T>::bands;
  }

  const Baseline<T>* baseline_;
  detail::LevelMeter<T> meter_;
  StateTracker tracker_;
  std::optional<double> rpm_;
  std::vector<double> scratch_;
  std::vector<double> samples_;  // [channel][snapshot]
  std::vector<std::span<const double>> views_;
  Index filled_ = 0;
};

}  // namespace rkhsnet
