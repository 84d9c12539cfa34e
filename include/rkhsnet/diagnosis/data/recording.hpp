#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/moment.hpp"
#include "rkhsnet/diagnosis/data/remedy.hpp"

namespace rkhsnet {

/// One sensor's samples.
struct Channel {
  std::string name{};
  std::vector<double> samples{};
  Index number = 1;  ///< Its column or place in its file, from 1.
};

/// The signals of one file.
struct Recording {
  std::vector<Channel> channels{};
  std::optional<double> rate{};  ///< Hz
  Remarks remarks{};             ///< What its reader found doubtful.
  std::uint64_t file = 0;  ///< The checksum of all its file's channels, chosen or not. 0 if it is not from a file.
  std::optional<Moment> time{};  ///< Of its first sample, if the file gives a date.

  [[nodiscard]] std::uint64_t checksum() const {
    Checksum sum;
    for (const Channel& channel : channels) sum.add(channel.samples);
    return sum.value();
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all(channels.size());
    std::ranges::transform(channels, all.begin(), &Channel::name);
    return all;
  }

  /// Each channel's samples from `start` on, and at most `count` of them.
  [[nodiscard]] std::vector<std::span<const double>> views(Index start = 0, Index count = PTRDIFF_MAX) const {
    std::vector<std::span<const double>> all;
    all.reserve(channels.size());
    for (const Channel& channel : channels)
      all.emplace_back(channel.samples.data() + start, to_size(std::min(count, std::ssize(channel.samples) - start)));
    return all;
  }

  /// That of the shortest channel.
  [[nodiscard]] Index length() const {
    Index shortest = channels.empty() ? 0 : std::ssize(channels.front().samples);
    for (const Channel& channel : channels) shortest = std::min(shortest, std::ssize(channel.samples));
    return shortest;
  }
};

/// The name of a channel that has none.
inline bool is_column_number(std::string_view name) {
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Whether both lists have names, and those differ by more than their digits, which often number the file.
inline bool other_sensors(const std::vector<std::string>& names, const std::vector<std::string>& expected) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ',' || (c >= '0' && c <= '9'); });
    return lower_case(text);
  };
  const std::string own = letters(join(names, ","));
  const std::string usual = letters(join(expected, ","));
  return !own.empty() && !usual.empty() && own != usual;
}

/// A model knows its channels by their places, so the same sensors in another order would be misread.
inline void require_same_order(const std::vector<std::string>& names, const std::vector<std::string>& expected) {
  const auto moved = [&](const std::string& name) {
    const auto place = std::ranges::find(expected, name);
    return !is_column_number(name) && place != expected.end() && std::ssize(names) == std::ssize(expected) &&
           names[to_size(place - expected.begin())] != name;
  };
  require(names == expected || !(std::ranges::is_permutation(names, expected) || std::ranges::any_of(names, moved)),
          "its channels are ", join(names, ","), ", but must be in the order ", join(expected, ","));
}

/// Whether two sample rates are one, as far as a rounded time column can tell.
inline bool same_rate(double a, double b) { return std::abs(a - b) <= 1e-3 * std::max(a, b); }

/// Whether a recording has a rate, and it is another than this.
inline bool needs_resampling(const Recording& recording, std::optional<double> rate) {
  return rate && recording.rate && !same_rate(*rate, *recording.rate);
}

/// The three uses of labelled data.
enum class Part { train, validation, test };
inline constexpr std::array<std::string_view, 3> part_names{"train", "validation", "test"};

/// A range of a recording whose condition is known: one row of a manifest.
struct LabelledRecording {
  std::string source{};  ///< The file. Rows with one source count as one recording when data is split.
  std::shared_ptr<const Recording> recording{};
  std::string label{};
  Index start = 0;
  std::optional<Index> stop{};  ///< One past the last sample. Unset, the recording's end.
  std::string group{};          ///< The physical bearing or machine, or empty.
  std::optional<Part> part{};   ///< Set by hand.
  std::optional<double> rpm{};
  std::optional<FaultOrders> orders{};  ///< Of its bearing.

  [[nodiscard]] Index length() const { return stop.value_or(recording->length()) - start; }
  [[nodiscard]] Index channels() const { return std::ssize(recording->channels); }

  [[nodiscard]] std::span<const double> samples(Index channel = 0) const {
    return std::span(recording->channels[to_size(channel)].samples).subspan(to_size(start), to_size(length()));
  }

  void validate() const {
    require(recording && !recording->channels.empty(), source, " has no signal");
    require(start >= 0 && length() > 0 && start + length() <= recording->length(), source, " has ", recording->length(),
            " samples, so it lacks the range from ", start, " to ", start + length());
  }

  /// The same row, with each channel's range replaced by `change(samples)`.
  template <class Change>
  [[nodiscard]] LabelledRecording transformed(Change change, std::optional<double> rate) const {
    Recording changed{.rate = rate};
    for (Index c = 0; c < channels(); ++c) {
      const Channel& channel = recording->channels[to_size(c)];
      changed.channels.push_back({channel.name, change(samples(c)), channel.number});
    }
    LabelledRecording row = *this;
    row.recording = std::make_shared<const Recording>(std::move(changed));
    row.start = 0;
    row.stop.reset();
    return row;
  }
};

}  // namespace rkhsnet
