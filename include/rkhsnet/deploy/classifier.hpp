#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rkhsnet/nn/losses.hpp"
#include "rkhsnet/nn/sequential.hpp"
#include "rkhsnet/signal/resample.hpp"
#include "rkhsnet/signal/scaling.hpp"

namespace rkhsnet {

/// What a classifier makes of a recording.
struct Verdict {
  std::string label{};
  std::vector<double> probabilities{};  ///< In the order of the classifier's labels, averaged over the windows.
  Index windows = 0;
  std::string doubt{};  ///< Why the verdict should not be trusted, such as "is clipped". Else empty.
};

/// A trained network, with all that it takes to apply it to raw samples.
template <Real T>
struct Classifier {
  Sequential<T> network;
  std::vector<std::string> labels{};  ///< One for each of the network's outputs.
  Scaling scaling{};
  std::optional<double> rate{};  ///< Hz, of the training data.
  std::string name{};            ///< Such as "rkhs-cnn".

  [[nodiscard]] Index window() const { return network.input_shape().length; }

  void validate() const {
    require(std::ssize(labels) == network.output_shape().size(), "the network has ", network.output_shape().size(),
            " outputs, but there are ", labels.size(), " labels");
    require(std::set(labels.begin(), labels.end()).size() == labels.size(), "two labels are the same");
    require(!rate || (*rate > 0 && std::isfinite(*rate)), "the sample rate must be above 0");
    scaling.validate(network.input_shape().channels);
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

  /// Throws unless the recording has the model's channels and, where both rates are known, all of its band.
  void require_suited(const Recording& recording) const {
    require(std::ssize(recording.channels) == network.input_shape().channels, "the model takes ",
            network.input_shape().channels, " channels, not ", recording.channels.size());
    if (needs_resampling(recording, rate)) {
      require(*recording.rate > *rate, "it was sampled at ", *recording.rate,
              " Hz, so it lacks part of the band that the model learned from at ", *rate, " Hz");
    }
  }

  /// Cuts a recording into windows that do not overlap, and averages their probabilities. One at a higher rate than the
  /// model's is resampled first.
  [[nodiscard]] Verdict classify(const Recording& recording, std::optional<double> rpm = {}) const {
    require_suited(recording);
    Recording resampled{.rate = rate};
    if (needs_resampling(recording, rate)) {
      for (const Channel& channel : recording.channels)
        resampled.channels.push_back({.samples = resample(channel.samples, *recording.rate, *rate)});
    }
    Verdict verdict = average_windows(resampled.channels.empty() ? recording : resampled, rpm);
    for (const Channel& channel : recording.channels) {  // As recorded: the filter would round off a clipped peak.
      if (const std::string_view defect = defect_of(channel.samples); !defect.empty())
        verdict.doubt = concat("is ", defect);
    }
    return verdict;
  }

 private:
  [[nodiscard]] Verdict average_windows(const Recording& recording, std::optional<double> rpm) const {
    Verdict verdict{.probabilities = std::vector<double>(labels.size()), .windows = recording.length() / window()};
    require(verdict.windows > 0, "it has ", recording.length(), " samples, fewer than the model's window of ",
            window());
    verdict.doubt = scaling.mismatch(recording.channels.front().samples);
    Workspace<T> workspace;
    Tensor<double> raw;
    for (Index first = 0; first < verdict.windows; first += raw.batch()) {
      raw.resize(std::min<Index>(64, verdict.windows - first), network.input_shape());
      for (Index i = 0; i < raw.batch(); ++i) {
        for (Index c = 0; c < raw.shape().channels; ++c) {
          std::copy_n(recording.channels[to_size(c)].samples.begin() + (first + i) * window(), window(), &raw(i, c));
        }
      }
      Facts<T> facts;
      if (rpm) facts.push_back({"rpm", std::vector<T>(to_size(raw.batch()), static_cast<T>(*rpm))});
      const Tensor<T> shares = softmax(network.forward(scaled(raw), workspace, Mode::inference, facts));
      if (!as_array(shares.values()).allFinite()) {
        fail("the result is not finite; that began in ", network.first_non_finite(workspace).value_or("the softmax"));
      }
      for (Index i = 0; i < shares.size(); ++i) {
        verdict.probabilities[to_size(i) % labels.size()] +=
            static_cast<double>(shares.data()[i]) / static_cast<double>(verdict.windows);
      }
    }
    verdict.label = labels[to_size(std::ranges::max_element(verdict.probabilities) - verdict.probabilities.begin())];
    return verdict;
  }
};

}  // namespace rkhsnet
