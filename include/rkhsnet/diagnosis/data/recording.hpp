#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/moment.hpp"
#include "rkhsnet/diagnosis/data/remedy.hpp"
#include "rkhsnet/signal/level.hpp"

namespace rkhsnet {

/// When a file's samples were taken. Its times never fall.
struct SampleTimes {
  std::vector<double> values{};
  std::string name{};  ///< `time_s` if they are in seconds, and else the file's own.
  double step = 1;
  std::vector<std::size_t> gaps{};  ///< The first sample after each long gap.
  bool even = true;                 ///< Between long gaps, up to the rounding of their digits.

  /// Whether they are the true seconds of a signal that is said to have this rate. Uneven ones give the rate only
  /// roughly, so a stated one near theirs is the logger's own. One that is far from it corrects their unit.
  [[nodiscard]] bool holds_at(double rate) const {
    return name == "time_s" && std::abs(1 / (rate * step) - 1) <= (even ? 1e-3 : 0.4);
  }

  /// Its first sample and its length.
  [[nodiscard]] std::array<std::size_t, 2> longest_stretch() const {
    std::array<std::size_t, 2> best{};
    for (std::size_t i = 0, start = 0; i <= gaps.size(); ++i) {
      const std::size_t stop = i < gaps.size() ? gaps[i] : values.size();
      if (stop - start > best[1]) best = {start, stop - start};
      start = stop;
    }
    return best;
  }
};

/// Where a recording on an even grid goes on after a long gap.
struct Gap {
  Index sample = 0;
  double steps = 0;  ///< How many are left out before it, with those of earlier gaps.
};

/// One sensor's samples.
struct Channel {
  std::string name{};
  std::vector<double> samples{};
  Index number = 1;                            ///< Its column or place in its file, from 1.
  std::string unit{};                          ///< From a table's row of units.
  std::string path{};                          ///< Of its variable in a MAT or HDF5 file.
  std::optional<double> rate{};                ///< Hz, where the signals of one file may differ in it.
  Index window = 0;                            ///< If its samples are separate windows end to end, their length.
  std::shared_ptr<const SampleTimes> times{};  ///< From its file, until it is put on an even grid.
};

/// The rate of all these channels, if they have one.
template <class Channels>
std::optional<double> common_rate(const Channels& channels) {
  const auto differ = [](const Channel& a, const Channel& b) { return a.rate != b.rate; };
  if (channels.empty() || std::ranges::adjacent_find(channels, differ) != channels.end()) return std::nullopt;
  return static_cast<const Channel&>(channels.front()).rate;
}

/// How a file was understood.
struct FileLayout {
  std::string format{};
  std::vector<std::string> heading{};  ///< The lines above a text table.
  std::string separator{};
  std::string time_column{};
  std::string time_unit{};
  std::vector<std::string> left_out{};
};

/// The signals of one file.
struct Recording {
  std::vector<Channel> channels{};
  std::optional<double> rate{};  ///< Hz
  Remarks remarks{};             ///< What its reader found doubtful.
  std::uint64_t file = 0;        ///< The checksum of all its file's channels, chosen or not. 0 if that is not known.
  std::optional<Moment> time{};  ///< Of its first sample, if the file gives a date.
  bool rate_guessed = false;     ///< It rests on an assumed unit or on uneven times, so a stated rate goes before it.
  std::vector<std::string> labels{};  ///< Of its windows, if the file has any.
  FileLayout layout{};
  std::vector<Gap> gaps{};
  std::vector<Index>
      places{};  ///< If it was put on an even grid: where each of its file's samples, and its end, now are.

  /// The ranges between long gaps, from `start` to `stop`.
  [[nodiscard]] std::vector<std::array<Index, 2>> stretches(Index start, Index stop) const {
    std::vector<std::array<Index, 2>> all;
    for (const Gap& gap : gaps) {
      if (gap.sample > start && gap.sample < stop) all.push_back({std::exchange(start, gap.sample), gap.sample});
    }
    all.push_back({start, stop});
    return all;
  }

  /// The steps from the first sample to this one, with those that gaps leave out.
  [[nodiscard]] double steps_to(Index sample) const {
    const auto next = std::ranges::upper_bound(gaps, sample, {}, &Gap::sample);
    return static_cast<double>(sample) + (next == gaps.begin() ? 0 : (next - 1)->steps);
  }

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

/// The RMS of a signal about its mean. Of several channels, it is the root of the sum of their squares.
template <class Signals>
double vibration_rms(const Signals& channels) {
  double sum = 0;
  for (const auto& samples : channels) sum = std::hypot(sum, level_of<double>(samples).deviation);
  return sum;
}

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

/// Where a row lies among others that have some of the same samples.
struct Overlap {
  std::size_t set = 0;  ///< The first of those rows.
  Index offset = 0;     ///< From that row's first sample to this one's.
};

/// A label or a group's name with an ordinary space for each no-break space, and without invisible characters.
inline std::string with_plain_spaces(std::string text) {
  for (const std::string_view odd : {"\u200B", "\u2060", "\uFEFF"}) {
    for (std::size_t at = text.find(odd); at != std::string::npos; at = text.find(odd, at)) text.erase(at, odd.size());
  }
  for (const std::string_view space : {"\u00A0", "\u2007", "\u2009", "\u202F", "\u3000"}) {
    for (std::size_t at = text.find(space); at != std::string::npos; at = text.find(space, at))
      text.replace(at, space.size(), " ");
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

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
  std::optional<Overlap> overlap{};     ///< Set by `with_copies_marked`.
  bool beside_gap = false;              ///< It is one of its row's stretches.

  /// Its source, with its range if that is not the whole.
  [[nodiscard]] std::string name() const {
    if (const Index window = recording->channels.front().window; window == length())
      return concat(source, ", row ", start / window + 1);
    return length() == recording->length()
               ? source
               : concat(source, ", samples ", start, " to ", start + length(), beside_gap ? ", between gaps" : "");
  }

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

  /// Takes the range to count the file's samples, and finds it on the recording's even grid.
  void move_to_grid() {
    const std::vector<Index>& places = recording->places;
    if (places.empty()) return validate();
    const Index count = std::ssize(places) - 1;
    require(start >= 0 && start < stop.value_or(count) && stop.value_or(count) <= count, source, " has ", count,
            " samples, so it lacks the range from ", start, " to ", stop.value_or(count));
    start = places[to_size(start)];
    if (stop) stop = places[to_size(*stop)];
    validate();
  }

  /// A row for each of its parts between long gaps.
  [[nodiscard]] std::vector<LabelledRecording> stretches() const {
    std::vector<LabelledRecording> rows;
    for (const auto& [from, to] : recording->stretches(start, start + length())) {
      rows.push_back(*this);
      if (to - from != length())
        std::tie(rows.back().start, rows.back().stop, rows.back().beside_gap) = std::tuple(from, to, true);
    }
    return rows;
  }

  [[nodiscard]] LabelledRecording longest_stretch() const {
    return std::ranges::max(stretches(), {}, &LabelledRecording::length);
  }

  /// The same row, with each channel's range replaced by `change(samples)`.
  template <class Change>
  [[nodiscard]] LabelledRecording transformed(Change change, std::optional<double> rate) const {
    Recording changed{.rate = rate};
    for (Index c = 0; c < channels(); ++c) {
      const Channel& channel = recording->channels[to_size(c)];
      changed.channels.push_back({channel.name, change(samples(c)), channel.number});
    }
    const double ratio = static_cast<double>(changed.length()) / static_cast<double>(length());
    for (const auto& [from, to] : recording->stretches(start, start + length())) {
      const double left_out =
          recording->steps_to(from) - recording->steps_to(start) - static_cast<double>(from - start);
      if (from > start)
        changed.gaps.push_back({std::llround(ratio * static_cast<double>(from - start)), ratio * left_out});
    }
    LabelledRecording row = *this;
    row.recording = std::make_shared<const Recording>(std::move(changed));
    row.start = 0;
    row.stop.reset();
    if (row.overlap && rate && recording->rate)
      row.overlap->offset = std::llround(static_cast<double>(row.overlap->offset) * *rate / *recording->rate);
    return row;
  }
};

}  // namespace rkhsnet
