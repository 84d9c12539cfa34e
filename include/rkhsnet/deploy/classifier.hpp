#pragma once

#include <algorithm>
#include <array>
#include <iomanip>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/deploy/familiarity.hpp"
#include "rkhsnet/deploy/provenance.hpp"
#include "rkhsnet/deploy/verdict.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/machine_facts.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/nn/losses.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/signal/bands.hpp"
#include "rkhsnet/signal/resample.hpp"

namespace rkhsnet {

/// A range of frequencies in one of a model's channels.
struct ChannelBand : Band {
  std::optional<Index> channel{};  ///< From 0. The files of format 1 do not record it.

  friend bool operator==(const ChannelBand&, const ChannelBand&) = default;
};

/// How many windows go through a network together: enough for the widest registers, and few enough for the cache.
inline Index windows_at_once(Shape window) {
  if (window.size() <= 2048) return 64;
  return window.length <= (1 << 16) && window.size() <= (1 << 18) ? 16 : 1;
}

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
  std::vector<std::vector<ChannelBand>> evidence{};  ///< For each class, its discriminative bands; or nothing.
  /// The names of the ways in which the network looks at a window, if it says which of them decided. Its last layer
  /// then only takes the logits, from before the novelty and each view's support for the best class. Such a network
  /// also takes a speed of 0 as one that is not known.
  std::vector<std::string> views{};
  std::optional<std::array<double, 2>> speeds{};  ///< The slowest and the fastest in training.
  /// For a network that reads fault orders: those that serve where none are given. Unset if training had several.
  std::optional<FaultOrders> orders{};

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
    require(views.empty() || (network.depth() >= 2 && network.layer(network.depth() - 2).output.size() ==
                                                          std::ssize(labels) + 1 + std::ssize(views)),
            "the network does not give its views' results");
    if (orders) orders->validate();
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
    Facts<T> all = facts;  // A layer reads the first of a name.
    for (Fact<T>& usual : facts_for(raw.batch(), {}, {})) {
      if (usual.name != "rpm" || !views.empty()) all.push_back(std::move(usual));
    }
    return softmax(network(scaled(raw), all));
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

  /// The slowest and the fastest in training, as far as they are known.
  [[nodiscard]] std::array<double, 2> usual_speeds() const {
    return speeds.value_or(std::array{rpm.value_or(0), rpm.value_or(0)});
  }

  [[nodiscard]] bool unusual_speed(std::optional<double> speed) const {
    const auto [slowest, fastest] = usual_speeds();
    return rpm && speed &&
           (*speed < slowest / limits::usual_speed_factor || *speed > fastest * limits::usual_speed_factor);
  }

  void require_speed(std::optional<double> speed) const {
    require(speed || !rpm || !views.empty(), Remedy::rpm,
            "the model was trained with the shaft speed, and none was given");
    require(!speed || takes_speed(*speed), "the model was trained near ", rpm.value_or(0), " rpm, and cannot take ",
            speed.value_or(0), " turns a minute");
  }

  [[nodiscard]] bool reads_orders() const { return std::ranges::count(network.facts(), "bpfo", &Fact<T>::name) > 0; }

  /// Those given, or else the model's own; and none if it reads none.
  [[nodiscard]] std::optional<FaultOrders> orders_for(const std::optional<FaultOrders>& given) const {
    if (!reads_orders()) return std::nullopt;
    require(given || orders, Remedy::orders, "the model was trained on several types of bearing, and none was named");
    if (given) given->validate();
    return given ? given : orders;
  }

  /// For so many windows of one machine.
  [[nodiscard]] Facts<T> facts_for(Index windows, std::optional<double> speed,
                                   const std::optional<FaultOrders>& given) const {
    Facts<T> facts;
    prepare_facts(facts, rpm || speed, given || orders, to_size(windows));
    for (Index i = 0; i < windows; ++i) set_facts(facts, to_size(i), speed, given ? given : orders);
    return facts;
  }

  /// The logits of scaled windows, each followed by the results of any views.
  const Tensor<T>& outputs(const Tensor<T>& input, Workspace<T>& workspace, const Facts<T>& facts) const {
    return network.forward(input, workspace, Mode::inference, facts,
                           {.last = network.depth() - (views.empty() ? 0 : 1)});
  }

  /// Of one of those windows. Its probabilities are written to `shares`.
  detail::Reading<T> read(const Tensor<T>& input, const Tensor<T>& output, Index window, std::span<T> shares,
                          Familiarity::Scratch& scratch) const {
    const std::span<const T> values = output.window(window);
    softmax<T>(values.first(labels.size()), shares);
    if (views.empty()) return {shares, familiarity.novelty(input, window, scratch)};
    const std::span<const T> support = values.last(views.size());
    return {shares, values[labels.size()], to_size(std::max_element(support.begin(), support.end()) - support.begin())};
  }

  /// Cuts a recording into windows, which by default do not overlap. One at another rate than the model's is resampled
  /// first, and `hop` counts the samples after that.
  [[nodiscard]] Verdict classify(const Recording& recording, std::optional<double> speed = {},
                                 std::optional<Index> hop = {}, const std::optional<FaultOrders>& bearing = {}) const {
    Workspace<T> workspace;
    return classify(workspace, recording, speed, hop, bearing);
  }

  /// The same, with a workspace's threads. One that serves many short recordings halves their time.
  [[nodiscard]] Verdict classify(Workspace<T>& workspace, const Recording& recording, std::optional<double> speed = {},
                                 std::optional<Index> hop = {}, const std::optional<FaultOrders>& bearing = {}) const {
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
    std::vector<Index> starts;
    Index end = 0;
    for (const auto& [from, to] : recording.stretches(0, recording.length())) {
      const auto in_input = [&](Index sample) {
        return static_cast<Index>(std::ceil(static_cast<double>(sample) / ratio));
      };
      const Index stop = to == recording.length() ? input.length() : std::min(in_input(to), input.length());
      for (Index start = in_input(from); start + window() <= stop; start += step) starts.push_back(start);
      if (in_input(from) + window() <= stop) end = stop;
    }
    require(!starts.empty(), "it has ",
            recording.gaps.empty() ? concat(input.length(), " samples, fewer")
                                   : "no stretch between its gaps that is longer",
            " than the model's window of ", window());
    // A last window that only covers what the others leave over can show a change, but has no vote.
    const bool closing = starts.back() + window() < end;
    if (closing) starts.push_back(end - window());
    verdict.windows = classify_windows(workspace, input, starts, speed, orders_for(bearing));

    detail::Surroundings around(std::ssize(recording.channels));
    around.other_sensors = other_sensors(recording.names(), sensors);
    around.unusual_speed = unusual_speed(speed);
    around.measure(recording.views(), input.views());
    const auto in_recording = [&](Index samples) { return static_cast<Index>(static_cast<double>(samples) * ratio); };
    const auto finish = [&](Finding& finding, Index start, Index length) {
      std::optional<std::size_t> view;
      if (!views.empty()) view = to_size(std::ranges::find(views, finding.view) - views.begin());
      const detail::Conclusion conclusion = detail::conclude<double>(
          {finding.probabilities, finding.novelty, view}, scaling,
          recording.views(in_recording(start), in_recording(length)), input.views(start, length), around);
      describe(finding, conclusion, recording, around, speed);
      finding.rms = vibration_rms(recording.views(in_recording(start), in_recording(length)));
      return conclusion.label;
    };
    const std::optional<double> own_rate = recording.rate ? recording.rate : rate;
    for (WindowFinding& finding : verdict.windows) {
      finish(finding, finding.start, window());
      finding.start = in_recording(finding.start);
      if (own_rate) finding.seconds = recording.steps_to(finding.start) / *own_rate;
    }
    const WindowFinding last = verdict.windows.back();
    if (closing) verdict.windows.pop_back();
    pool_windows(verdict);
    const std::size_t label = finish(verdict, 0, input.length());
    if (closing) verdict.windows.push_back(last);
    if (const auto run = detail::longest_disagreement(verdict, label))
      note_change(verdict, *run, in_recording(window()), own_rate);
    if (closing) verdict.windows.pop_back();
    return verdict;
  }

  /// The figures behind a doubt about one channel's level.
  [[nodiscard]] std::string level_details(Level level, Index channel, std::size_t label) const {
    const std::string place = channel_text(channel, network.input_shape().channels);
    return concat(place, place.empty() ? "" : ", ", scaling.comparison(level, channel, label));
  }

 private:
  /// Their starts, probabilities, novelties and views.
  [[nodiscard]] std::vector<WindowFinding> classify_windows(Workspace<T>& workspace, const Recording& recording,
                                                            const std::vector<Index>& starts,
                                                            std::optional<double> speed,
                                                            const std::optional<FaultOrders>& bearing) const {
    validate();
    std::vector<WindowFinding> findings(starts.size());
    const auto start_of = [&](Index i) { return starts[to_size(i)]; };
    Familiarity::Scratch scratch;
    Tensor<T> input;
    std::vector<T> shares(labels.size());
    for (Index first = 0; first < std::ssize(findings); first += input.batch()) {
      const Index count = std::min(windows_at_once(network.input_shape()), std::ssize(findings) - first);
      input.resize(count < 4 ? 1 : count, network.input_shape());  // So few windows are quicker one by one.
      for (Index i = 0; i < input.batch(); ++i) {
        for (Index c = 0; c < input.shape().channels; ++c)
          scaling.apply(std::span(recording.channels[to_size(c)].samples)
                            .subspan(to_size(start_of(first + i)), to_size(window())),
                        c, &input(i, c));
      }
      const Tensor<T>& output = outputs(input, workspace, facts_for(input.batch(), speed, bearing));
      if (!all_finite(output.data(), output.size()))
        fail("the result is not finite; that began in ",
             network.first_non_finite(workspace).value_or("the last layer"));
      for (Index i = 0; i < input.batch(); ++i) {
        WindowFinding& finding = findings[to_size(first + i)];
        const detail::Reading<T> reading = read(input, output, i, shares, scratch);
        finding.start = start_of(first + i);
        finding.probabilities.assign(shares.begin(), shares.end());
        finding.novelty = reading.novelty;
        if (reading.view) finding.view = views[*reading.view];
      }
    }
    return findings;
  }

  /// The mean probabilities, the median novelty, and the view that decided most windows for the best class.
  void pool_windows(Verdict& verdict) const {
    verdict.probabilities.resize(labels.size());
    std::vector<std::optional<double>> novelties;
    for (const WindowFinding& finding : verdict.windows) {
      novelties.push_back(finding.novelty);
      for (std::size_t i = 0; i < labels.size(); ++i)
        verdict.probabilities[i] += finding.probabilities[i] / static_cast<double>(verdict.windows.size());
    }
    std::ranges::sort(novelties);
    verdict.novelty = novelties[novelties.size() / 2];
    if (views.empty()) return;
    const std::string& best =
        labels[to_size(std::ranges::max_element(verdict.probabilities) - verdict.probabilities.begin())];
    verdict.view = std::ranges::max(views, {}, [&](const std::string& view) {
      return std::ranges::count_if(verdict.windows,
                                   [&](const Finding& each) { return each.view == view && each.label == best; });
    });
  }

  void describe(Finding& finding, const detail::Conclusion& conclusion, const Recording& recording,
                const detail::Surroundings& around, std::optional<double> speed) const {
    const auto [cause, channel] = conclusion.doubt;
    const auto [level, level_channel] = conclusion.level;
    const std::string figures =
        level == Doubt::none ? "" : level_details(around.level(level_channel), level_channel, conclusion.label);
    finding.label = labels[conclusion.label];
    finding.unfamiliar = conclusion.unfamiliar;
    finding.cause = cause;
    finding.doubt = text_of(cause);
    if (cause == level) {
      finding.details = figures;
    } else if (cause == Doubt::other_sensors) {
      finding.details =
          concat("it is from ", join(recording.names(), ","), ", but the model is for ", join(sensors, ","));
    } else if (cause == Doubt::unusual_speed) {
      finding.details = concat(speed.value_or(0), " rpm, against about ", std::round(rpm.value_or(0)));
    } else if (cause > Doubt::white_noise) {
      finding.details = channel_text(channel, std::ssize(recording.channels));
    }
    if (level != Doubt::none && level != cause) finding.note = text_of(level, figures);
  }

  /// A change goes before a doubt about the level that most windows do not share, since it explains that. The other
  /// becomes the note.
  static void note_change(Verdict& verdict, std::array<std::size_t, 2> run, Index window,
                          std::optional<double> own_rate) {
    const WindowFinding& middle = verdict.windows[(run[0] + run[1]) / 2];
    Change& change =
        verdict.change.emplace(Change{middle.label == verdict.label ? "" : middle.label, verdict.windows[run[0]].start,
                                      verdict.windows[run[1]].start + window});
    if (own_rate)
      change.seconds = {verdict.windows[run[0]].seconds.value_or(0),
                        verdict.windows[run[1]].seconds.value_or(0) + static_cast<double>(window) / *own_rate};
    const std::string details = concat(change.label.empty() ? "unfamiliar" : change.label, " from ",
                                       change.seconds ? concat(std::fixed, std::setprecision(2), (*change.seconds)[0],
                                                               " to ", (*change.seconds)[1], " s")
                                                      : concat("sample ", change.start, " to ", change.stop));
    const bool doubted = verdict.cause != Doubt::none && verdict.cause != Doubt::undecided;
    if (doubted &&
        (verdict.cause > Doubt::changes ||
         2 * std::ranges::count(verdict.windows, verdict.cause, &Finding::cause) > std::ssize(verdict.windows))) {
      verdict.note = text_of(Doubt::changes, details);
      return;
    }
    if (doubted) verdict.note = text_of(verdict.cause, verdict.details);
    verdict.cause = Doubt::changes;
    verdict.doubt = text_of(Doubt::changes);
    verdict.details = details;
  }
};

}  // namespace rkhsnet
