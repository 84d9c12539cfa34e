#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"

namespace rkhsnet {

struct StreamOptions {
  std::optional<Index> hop{};           ///< Samples between verdicts. Unset, a window.
  std::optional<double> rpm{};          ///< For a model that was trained with the shaft speed.
  std::vector<std::string> sensors{};   ///< The channels' names, if they are known, to hold against those of training.
  std::optional<FaultOrders> orders{};  ///< For a model that reads them. Unset, those of its training.
};

/// What a stream makes of one window. Its views last until the next verdict.
template <Real T>
struct StreamVerdict {
  std::int64_t start = 0;  ///< The window's first sample in each channel, from 0.
  bool valid = false;      ///< If not, the label is "invalid", the probabilities are 0, and the doubt gives the cause.
  std::string_view label = "invalid";
  std::span<const T> probabilities{};
  std::string_view doubt{};  ///< Such as "is clipped": the text of `cause`.
  std::optional<double> novelty{};
  bool unfamiliar = false;
  Doubt cause = Doubt::none;
  std::string_view view{};  ///< Which of the model's views decided, if it has several.
  double rms = 0;

  /// A copy that lasts. `rate` is in Hz.
  [[nodiscard]] WindowFinding finding(std::optional<double> rate = {}) const {
    WindowFinding copy{{std::string(label),
                        {probabilities.begin(), probabilities.end()},
                        std::string(doubt),
                        novelty,
                        unfamiliar,
                        cause},
                       static_cast<Index>(start)};
    copy.view = view;
    copy.rms = rms;
    if (rate) copy.seconds = static_cast<double>(start) / *rate;
    return copy;
  }
};

/// Gives a verdict at each hop of a signal that arrives in blocks, at the model's rate. Once it is built, it allocates
/// nothing, takes no lock and throws nothing. The model must outlive it, and may serve other streams on other threads.
template <Real T>
class Stream {
 public:
  explicit Stream(const Classifier<T>& model, const StreamOptions& options = {})
      : model_(&model),
        hop_(options.hop.value_or(model.window())),
        kept_(std::max(model.window(), std::clamp<Index>(8 * model.window(), 2048, 16384))),
        samples_(to_size(2 * kept_ * channels())),
        probabilities_(model.labels.size()),
        input_(1, model.network.input_shape()),
        views_(to_size(channels())),
        rpm_(options.rpm),
        around_(channels()) {
    model.validate();
    require_count("the hop", hop_);
    model.require_speed(options.rpm);
    require_same_order(options.sensors, model.sensors);
    around_.other_sensors = other_sensors(options.sensors, model.sensors);
    facts_ = model.facts_for(1, options.rpm, model.orders_for(options.orders));
    // One pass sizes every buffer, and throws whatever a later one could.
    model.read(input_, model.outputs(input_, workspace_, facts_), 0, probabilities_, scratch_);
  }

  Stream(const Classifier<T>&& model, const StreamOptions& options = {}) = delete;

  /// For the verdicts from now on, if the network reads it. One that the model cannot take makes them invalid.
  void set_rpm(double rpm) noexcept {
    if (!rpm_ && !model_->rpm) return;
    rpm_ = rpm;
    facts_.front().values.front() = static_cast<T>(rpm);
  }

  /// Takes any number of raw samples, with the channels interleaved, and calls `on_verdict` for each window that they
  /// complete.
  template <std::ranges::input_range Samples, class OnVerdict>
  // NOLINTNEXTLINE(bugprone-exception-escape): as for `next_verdict`
  void push(const Samples& samples,
            OnVerdict&& on_verdict) noexcept(std::is_nothrow_invocable_v<OnVerdict&, const StreamVerdict<T>&>) {
    const Index window = model_->window();
    for (const auto sample : samples) {
      // Each is stored twice, so that the latest always lie in one piece.
      double* place = samples_.data() + 2 * kept_ * channel_ + oldest_;
      place[0] = place[kept_] = static_cast<double>(sample);
      if (++channel_ < channels()) continue;
      channel_ = 0;
      oldest_ = oldest_ + 1 == kept_ ? 0 : oldest_ + 1;
      if (++count_ < next_start_ + window) continue;
      const StreamVerdict<T> verdict = next_verdict();
      next_start_ += hop_;
      on_verdict(verdict);
    }
  }

  /// Forgets all samples, as after a gap in the signal.
  void reset() noexcept { channel_ = oldest_ = count_ = next_start_ = checked_ = 0; }

 private:
  [[nodiscard]] Index channels() const { return model_->network.input_shape().channels; }

  /// Each channel's last samples, until the next call.
  detail::ChannelViews latest(Index count) {
    for (Index c = 0; c < channels(); ++c)
      views_[to_size(c)] = {samples_.data() + (2 * kept_ * c + oldest_ + kept_ - count), to_size(count)};
    return views_;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has made the same calls
  StreamVerdict<T> next_verdict() noexcept {
    const Index window = model_->window();
    const auto invalid = [&](Doubt cause) {
      std::ranges::fill(probabilities_, T{0});
      return StreamVerdict<T>{
          .start = next_start_, .probabilities = probabilities_, .doubt = text_of(cause), .cause = cause};
    };
    if (rpm_ && !model_->takes_speed(*rpm_)) return invalid(Doubt::other_speed);
    for (Index c = 0; const std::span<const double> samples : latest(window)) {
      if (!all_finite(samples.data(), window)) return invalid(Doubt::not_finite);
      model_->scaling.apply(samples, c, &input_(0, c));
      ++c;
    }
    const Tensor<T>& output = model_->outputs(input_, workspace_, facts_);
    if (!all_finite(input_.data(), input_.size()) || !all_finite(output.data(), output.size()))
      return invalid(Doubt::too_large);
    if (count_ >= checked_ + window) {  // All that is kept stands for the recording.
      checked_ = count_;
      const detail::ChannelViews kept = latest(static_cast<Index>(std::min<std::int64_t>(count_, kept_)));
      around_.measure(kept, kept);
    }
    around_.unusual_speed = model_->unusual_speed(rpm_);
    const detail::Reading<T> reading = model_->read(input_, output, 0, probabilities_, scratch_);
    const detail::ChannelViews samples = latest(window);
    const detail::Conclusion found = detail::conclude(reading, model_->scaling, samples, samples, around_);
    return {next_start_,
            true,
            model_->labels[found.label],
            probabilities_,
            text_of(found.doubt.cause),
            reading.novelty,
            found.unfamiliar,
            found.doubt.cause,
            reading.view ? model_->views[*reading.view] : std::string_view(),
            vibration_rms(samples)};
  }

  const Classifier<T>* model_;
  Index hop_;
  Index kept_;
  std::vector<double> samples_;  // [channel][twice as many as are kept]
  std::vector<T> probabilities_;
  Tensor<T> input_;
  Facts<T> facts_;
  Workspace<T> workspace_;
  Familiarity::Scratch scratch_;
  std::vector<std::span<const double>> views_;
  std::optional<double> rpm_;
  detail::Surroundings around_;
  Index channel_ = 0;  // Of the next sample.
  Index oldest_ = 0;
  std::int64_t checked_ = 0;
  std::int64_t count_ = 0;
  std::int64_t next_start_ = 0;
};

}  // namespace rkhsnet
