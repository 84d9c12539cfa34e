#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/deploy/familiarity.hpp"
#include "rkhsnet/deploy/provenance.hpp"
#include "rkhsnet/deploy/verdict.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/nn/losses.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/signal/bands.hpp"
#include "rkhsnet/signal/resample.hpp"

namespace rkhsnet {

/// A trained network, with all that it takes to apply it to raw samples.
template <Real T>
struct Classifier {
  Sequential<T> network;
  std::vector<std::string> labels{};   ///< One for each of the network's outputs.
  Scaling scaling{};                   ///< By default, none.
  std::optional<double> rate{};        ///< Hz, of the training data.
  std::string name{};                  ///< Such as "rkhs-cnn".
  std::vector<std::string> sensors{};  ///< The names of the channels in training, if known.
  Provenance provenance{};
  TrainingRecord training{};
  std::optional<double> rpm{};  ///< The usual speed in training, if the network needs to be told the speed.
  Familiarity familiarity{};
  std::vector<std::vector<Band>> evidence{};  ///< For each class, its discriminative bands; or nothing.

  [[nodiscard]] Index window() const { return network.input_shape().length; }

  void validate() const {
    require(std::ssize(labels) == network.output_shape().size(), "the network has ", network.output_shape().size(),
            " outputs, but there are ", labels.size(), " labels");
    require(std::set(labels.begin(), labels.end()).size() == labels.size(), "two labels are the same");
    require(!rate || (*rate > 0 && std::isfinite(*rate)), "the sample rate must be above 0");
    scaling.validate(network.input_shape().channels);
    require(evidence.empty() || evidence.size() == labels.size(), "the evidence is not for each class");
    familiarity.validate(network.input_shape().channels);
    require(rpm.value_or(1) > 0, "the rpm must be above 0");
    for (const Fact<T>& fact : network.facts()) {
      require(fact.name != "rpm" || (rpm && fact.values == std::vector{static_cast<T>(*rpm)}),
              "a layer reads the shaft speed, so the classifier's rpm must be the same as that layer's");
    }
  }

  /// The network's input for windows of raw samples.
  template <Real Raw>
  [[nodiscard]] Tensor<T> scaled(const Tensor<Raw>& raw) const {
    require(raw.shape() == network.input_shape(), "the model takes windows of ", network.input_shape(), ", not ",
            raw.shape());
    validate();
    Tensor<T> input(raw.batch(), raw.shape());
    for (Index i = 0; i < raw.batch(); ++i) {
      for (Index c = 0; c < raw.shape().channels; ++c) {
        scaling.apply(std::span(&raw(i, c), to_size(window())), c, &input(i, c));
      }
    }
    return input;
  }

  /// The class probabilities of each window of raw samples.
  template <Real Raw>
  [[nodiscard]] Tensor<T> probabilities(const Tensor<Raw>& raw, const Facts<T>& facts = {}) const {
    return softmax(network(scaled(raw), facts));
  }

  /// The frequency, in cycles a sample, above which a signal has no effect. Under window scaling, all of it has one.
  [[nodiscard]] double band() const { return scaling.scale == Scale::window ? 0.5 : network.band(); }

  /// Throws unless the recording has the model's channels and, where both rates are known, all of its band.
  void require_suited(const Recording& recording) const {
    const Index channels = network.input_shape().channels;
    require(std::ssize(recording.channels) == channels, "the model takes ", channels,
            channels == 1 ? " channel" : " channels",
            sensors.empty() ? "" : concat(" (in training, ", join(sensors, ","), ')'), ", not ",
            recording.channels.size());
    require_same_order(recording.names(), sensors);
    if (!needs_resampling(recording, rate)) return;
    const double least = std::min(band() / resampled_band, 1.0) * *rate;
    require(*recording.rate >= least, "it was sampled at ", *recording.rate,
            " Hz, so it lacks part of the band that the model uses, which reaches ", std::round(band() * *rate),
            " Hz; record at ", std::ceil(least), " Hz or more, or train on recordings at this rate");
  }

  [[nodiscard]] bool takes_speed(double speed) const {
    return !rpm || (speed >= *rpm / limits::speed_factor && speed <= *rpm * limits::speed_factor);
  }

  void require_speed(std::optional<double> speed) const {
    require(speed || !rpm, Remedy::rpm, "the model was trained with the shaft speed, and none was given");
    require(takes_speed(speed.value_or(0)), "the model was trained near ", rpm.value_or(0), " rpm, and cannot take ",
            speed.value_or(0));
  }

  /// Cuts a recording into windows, which by default do not overlap. One at another rate than the model's is resampled
  /// first, and `hop` counts the samples after that.
  [[nodiscard]] Verdict classify(const Recording& recording, std::optional<double> speed = {},
                                 std::optional<Index> hop = {}) const {
    require_suited(recording);
    require_speed(speed);
    const Index step = hop.value_or(window());
    require_count("the hop", step);
    const double ratio = needs_resampling(recording, rate) ? *recording.rate / *rate : 1;
    Recording resampled;
    for (const Channel& channel : recording.channels) {
      if (ratio != 1) resampled.channels.push_back({.samples = resample(channel.samples, *recording.rate, *rate)});
    }
    const Recording& input = ratio == 1 ? recording : resampled;
    Verdict verdict;
    verdict.windows = classify_windows(input, step, speed);
    verdict.probabilities.resize(labels.size());
    std::vector<std::optional<double>> novelties(verdict.windows.size());
    std::ranges::transform(verdict.windows, novelties.begin(), &Finding::novelty);
    std::ranges::sort(novelties);
    verdict.novelty = novelties[novelties.size() / 2];

    const detail::ChannelDoubt signal =
        detail::SignalCheck()(scaling, recording.views(), input.views(), other_sensors(recording.names(), sensors));
    const std::string details =
        signal.cause == Doubt::other_sensors
            ? concat("it is from ", join(recording.names(), ","), ", but the model is for ", join(sensors, ","))
        : signal.cause == Doubt::white_noise || signal.cause == Doubt::none
            ? ""
            : level_details(input.views(), signal.channel);
    const auto finish = [&](Finding& finding, Index start, Index length) {
      const detail::Conclusion conclusion =
          detail::conclude<double>(finding.probabilities, finding.novelty, recording.views(start, length), signal);
      const auto [cause, channel] = conclusion.doubt;
      finding.label = labels[conclusion.label];
      finding.unfamiliar = conclusion.unfamiliar;
      finding.cause = cause;
      finding.doubt = text_of(cause);
      finding.details = cause == signal.cause ? details : channel_text(channel, std::ssize(recording.channels));
    };
    const auto in_recording = [&](Index samples) { return static_cast<Index>(static_cast<double>(samples) * ratio); };
    for (WindowFinding& finding : verdict.windows) {
      finding.start = in_recording(finding.start);
      if (const auto own = recording.rate ? recording.rate : rate)
        finding.seconds = static_cast<double>(finding.start) / *own;
      finish(finding, finding.start, in_recording(window()));
      for (std::size_t i = 0; i < labels.size(); ++i)
        verdict.probabilities[i] += finding.probabilities[i] / static_cast<double>(verdict.windows.size());
    }
    finish(verdict, 0, recording.length());
    return verdict;
  }

  /// The figures behind a doubt about one channel's level.
  [[nodiscard]] std::string level_details(detail::ChannelViews signal, Index channel) const {
    const std::string place = channel_text(channel, std::ssize(signal));
    return concat(place, place.empty() ? "" : ", ", scaling.comparison(level_of(signal[to_size(channel)]), channel));
  }

 private:
  /// Their starts and probabilities.
  [[nodiscard]] std::vector<WindowFinding> classify_windows(const Recording& recording, Index hop,
                                                            std::optional<double> speed) const {
    require(recording.length() >= window(), "it has ", recording.length(),
            " samples, fewer than the model's window of ", window());
    std::vector<WindowFinding> findings(to_size((recording.length() - window()) / hop + 1));
    Workspace<T> workspace;
    Familiarity::Scratch scratch;
    Tensor<double> raw;
    for (Index first = 0; first < std::ssize(findings); first += raw.batch()) {
      raw.resize(std::min<Index>(64, std::ssize(findings) - first), network.input_shape());
      for (Index i = 0; i < raw.batch(); ++i) {
        for (Index c = 0; c < raw.shape().channels; ++c) {
          std::copy_n(recording.channels[to_size(c)].samples.begin() + (first + i) * hop, window(), &raw(i, c));
        }
      }
      Facts<T> facts;
      if (speed) facts.push_back({"rpm", std::vector<T>(to_size(raw.batch()), static_cast<T>(*speed))});
      const Tensor<T> input = scaled(raw);
      const Tensor<T> shares = softmax(network.forward(input, workspace, Mode::inference, facts));
      if (!as_array(shares.values()).allFinite()) {
        fail("the result is not finite; that began in ", network.first_non_finite(workspace).value_or("the softmax"));
      }
      for (Index i = 0; i < raw.batch(); ++i) {
        WindowFinding& finding = findings[to_size(first + i)];
        finding.start = (first + i) * hop;
        finding.novelty = familiarity.novelty(input, i, scratch);
        for (const T share : shares.window(i)) finding.probabilities.push_back(static_cast<double>(share));
      }
    }
    return findings;
  }
};

}  // namespace rkhsnet
