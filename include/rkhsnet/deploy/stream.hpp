#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "rkhsnet/deploy/classifier.hpp"

namespace rkhsnet {

struct StreamOptions {
  std::optional<Index> hop{};   ///< Samples between verdicts. Unset, a window.
  std::optional<double> rpm{};  ///< For a model that was trained with the shaft speed.
};

/// What a stream makes of one window. Its views last until the next verdict.
template <Real T>
struct StreamVerdict {
  std::int64_t start = 0;  ///< The window's first sample in each channel, from 0.
  bool valid = false;      ///< If not, the label is "invalid", the probabilities are 0, and the doubt gives the cause.
  std::string_view label = "invalid";
  std::span<const T> probabilities{};
  std::string_view doubt{};  ///< Such as "clipped". Else empty.
  std::optional<double> novelty{};
  bool unfamiliar = false;
};

/// Gives a verdict at each hop of a signal that arrives in blocks, at the model's rate. Once it is built, it allocates
/// nothing, takes no lock and throws nothing. The model must outlive it, and may serve other streams on other threads.
template <Real T>
class Stream {
 public:
  explicit Stream(const Classifier<T>& model, const StreamOptions& options = {})
      : model_(&model),
        hop_(options.hop.value_or(model.window())),
        kept_(std::max<Index>(8 * model.window(), 2048)),
        samples_(to_size(2 * kept_ * channels())),
        probabilities_(model.labels.size()),
        input_(1, model.network.input_shape()) {
    model.validate();
    require_count("the hop", hop_);
    model.require_speed(options.rpm);
    if (options.rpm) facts_.push_back({"rpm", {static_cast<T>(*options.rpm)}});
    // One pass sizes every buffer, and throws whatever a later one could.
    model.network.forward(input_, workspace_, Mode::inference, facts_);
    model.familiarity.novelty(input_, 0, scratch_);
    std::array<double, white_noise_segment> impulse{1};
    spectrum_.add(impulse.data(), white_noise_segment);
  }

  Stream(const Classifier<T>&& model, const StreamOptions& options = {}) = delete;

  /// For the verdicts from now on, if the stream began with a speed. One that the model cannot take makes them invalid.
  void set_rpm(double rpm) noexcept {
    if (!facts_.empty()) facts_.front().values.front() = static_cast<T>(rpm);
  }

  /// Takes any number of raw samples, with the channels interleaved, and calls `on_verdict` for each window that they
  /// complete.
  template <std::ranges::input_range Samples, class OnVerdict>
  // NOLINTNEXTLINE(bugprone-exception-escape): as for `judge`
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
      const StreamVerdict<T> verdict = judge();
      next_start_ += hop_;
      on_verdict(verdict);
    }
  }

  /// Forgets all samples, as after a gap in the signal.
  void reset() noexcept { channel_ = oldest_ = count_ = next_start_ = reviewed_ = 0; }

 private:
  [[nodiscard]] Index channels() const { return model_->network.input_shape().channels; }

  [[nodiscard]] std::span<const double> latest(Index channel, Index count) const {
    return std::span(samples_).subspan(to_size(2 * kept_ * channel + oldest_ + kept_ - count), to_size(count));
  }
  [[nodiscard]] std::span<const double> latest(Index channel) const { return latest(channel, model_->window()); }

  StreamVerdict<T> judge() noexcept {  // NOLINT(bugprone-exception-escape): the constructor has made the same calls
    const auto invalid = [&](std::string_view cause) {
      std::ranges::fill(probabilities_, T{0});
      return StreamVerdict<T>{.start = next_start_, .probabilities = probabilities_, .doubt = cause};
    };
    if (!facts_.empty() && !model_->takes_speed(static_cast<double>(facts_.front().values.front())))
      return invalid("at a speed that the model cannot take");
    for (Index c = 0; c < channels(); ++c) {
      if (!all_finite(latest(c).data(), model_->window())) return invalid("not finite");
      model_->scaling.apply(latest(c), c, &input_(0, c));
    }
    const Tensor<T>& logits = model_->network.forward(input_, workspace_, Mode::inference, facts_);
    if (!all_finite(input_.data(), input_.size()) || !all_finite(logits.data(), logits.size()))
      return invalid("too large");
    softmax<T>(logits.values(), probabilities_);
    if (count_ >= reviewed_ + model_->window()) review();
    StreamVerdict<T> verdict{
        .start = next_start_,
        .valid = true,
        .label = model_->labels[to_size(std::ranges::max_element(probabilities_) - probabilities_.begin())],
        .probabilities = probabilities_,
        .doubt = noise_         ? "white noise"
                 : other_level_ ? "at a level unlike any in training"
                                : "",
        .novelty = model_->familiarity.novelty(input_, 0, scratch_)};
    bool flat = true;
    for (Index c = 0; c < channels(); ++c) {
      const std::string_view defect = defect_of(latest(c));
      flat = flat && defect == "flat";
      if (!defect.empty()) verdict.doubt = defect;
    }
    verdict.unfamiliar = noise_ || flat || verdict.novelty > 1;
    return verdict;
  }

  /// What batch prediction asks of a whole recording, of all that is kept. One window varies too much to tell.
  void review() {
    reviewed_ = count_;
    noise_ = true;
    other_level_ = false;
    for (Index c = 0; c < channels(); ++c) {
      const std::span<const double> kept = latest(c, static_cast<Index>(std::min<std::int64_t>(count_, kept_)));
      const Level level = level_of(kept);
      other_level_ = other_level_ || model_->scaling.other_mean(level, c) || model_->scaling.other_deviation(level, c);
      spectrum_.clear();
      spectrum_.add(kept.data(), std::ssize(kept));
      noise_ = noise_ && spectrum_.white();
    }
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
  MeanSpectrum spectrum_{white_noise_segment};
  Index channel_ = 0;  // Of the next sample.
  Index oldest_ = 0;
  std::int64_t reviewed_ = 0;
  std::int64_t count_ = 0;
  std::int64_t next_start_ = 0;
  bool noise_ = false;
  bool other_level_ = false;
};

}  // namespace rkhsnet
