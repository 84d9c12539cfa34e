#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/core/parallel.hpp"
#include "rkhsnet/diagnosis/data/doubt.hpp"
#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/signal/noise.hpp"
#include "rkhsnet/signal/resample.hpp"

namespace rkhsnet {

using Recordings = std::span<const LabelledRecording>;

/// In the order of their first rows.
inline std::vector<std::string> labels_of(Recordings rows) {
  std::vector<std::string> labels;
  std::set<std::string_view> seen;
  for (const LabelledRecording& row : rows) {
    if (seen.insert(row.label).second) labels.push_back(row.label);
  }
  return labels;
}

inline void require_class_count(const std::vector<std::string>& labels) {
  require(std::ssize(labels) <= limits::classes, Remedy::label, "there are ", labels.size(),
          " classes, and the limit is ", limits::classes);
}

/// How much data one class or one group has.
struct Tally {
  std::string name{};
  Index rows = 0;
  Index samples = 0;
  std::set<std::string> labels{};
  std::set<std::string> groups{};
  std::set<double> rates{};
};

/// One for each value of `&LabelledRecording::label` or `&LabelledRecording::group`, in the order of their first rows.
inline std::vector<Tally> tally(Recordings rows, std::string LabelledRecording::*key) {
  std::vector<Tally> tallies;
  std::map<std::string_view, std::size_t> places;
  for (const LabelledRecording& row : rows) {
    if ((row.*key).empty()) continue;
    if (places.try_emplace(row.*key, tallies.size()).second) tallies.push_back({row.*key});
    Tally& own = tallies[places[row.*key]];
    ++own.rows;
    own.samples += row.length();
    own.labels.insert(row.label);
    if (!row.group.empty()) own.groups.insert(row.group);
    if (const std::optional<double> rate = row.recording->rate) own.rates.insert(*rate);
  }
  return tallies;
}

/// The lowest of the rows' rates, whose band they all have. None if no row has a rate.
inline std::optional<double> lowest_rate(Recordings rows) {
  const auto rate_of = [](const LabelledRecording& row) { return row.recording->rate; };
  const auto [lowest, highest] = std::ranges::minmax_element(rows, {}, rate_of);
  require(rate_of(*lowest) || !rate_of(*highest), highest->source, " has a sample rate, but ", lowest->source,
          " has none; give it in a rate column");
  return rate_of(*lowest);
}

/// The rows, resampled where they have another rate. Adds a remark on what was.
inline std::vector<LabelledRecording> at_rate(Recordings rows, std::optional<double> rate, Remarks& remarks,
                                              Index threads = 1) {
  std::vector<LabelledRecording> result(rows.begin(), rows.end());
  std::map<double, std::vector<LabelledRecording>> changed;
  for (const LabelledRecording& row : rows) {
    if (needs_resampling(*row.recording, rate)) changed[*row.recording->rate].push_back(row);
  }
  parallel_for(changed.empty() ? 0 : std::ssize(rows), threads, [&](Index i) {
    const LabelledRecording& row = rows[to_size(i)];
    const auto resampled = [&](std::span<const double> samples) {
      return resample(samples, *row.recording->rate, *rate);
    };
    if (needs_resampling(*row.recording, rate)) result[to_size(i)] = row.transformed(resampled, rate);
  });
  for (const auto& [from, some] : changed) {
    remarks.push_back({concat(some.size(), some.size() == 1 ? " recording was" : " recordings were", " resampled from ",
                              from, " Hz to ", *rate, " Hz (", join(labels_of(some)), ')')});
  }
  return result;
}

/// Without the stretches between gaps that hold no window at this rate. If the window is 0, as it is yet to be chosen,
/// those go that are under a quarter of their file's longest.
inline std::vector<LabelledRecording> without_short_stretches(Recordings rows, Index window, std::optional<double> rate,
                                                              Remarks& remarks) {
  std::map<std::string, Index> longest;
  for (const LabelledRecording& row : rows) longest[row.source] = std::max(longest[row.source], row.length());
  std::vector<LabelledRecording> kept;
  std::ranges::copy_if(rows, std::back_inserter(kept), [&](const LabelledRecording& row) {
    const double ratio = needs_resampling(*row.recording, rate) ? *rate / *row.recording->rate : 1;
    return !row.beside_gap || row.length() == longest[row.source] ||
           (window > 0 ? static_cast<Index>(ratio * static_cast<double>(row.length())) >= window
                       : 4 * row.length() >= longest[row.source]);
  });
  if (kept.size() < rows.size())
    remarks.push_back({concat("short stretches between gaps were left out: ", rows.size() - kept.size())});
  return kept;
}

inline void require_window_fits(Recordings rows, Index window) {
  std::vector<std::string> too_short;
  for (const LabelledRecording& row : rows) {
    if (row.length() < window)
      too_short.push_back(concat(row.source, " (", row.length(), row.beside_gap ? " between gaps)" : ")"));
  }
  if (const std::size_t count = too_short.size(); count > 20) {
    too_short.resize(20);
    too_short.push_back(concat("and ", count - 20, " more"));
  }
  require(too_short.empty(), "these recordings have fewer samples than the window of ", window, ": ", join(too_short));
}

namespace detail {

/// The same samples in two rows could land on both sides of a split. Comparing contents also finds renamed copies.
inline void require_distinct(Recordings rows) {
  std::map<const Channel*, std::optional<std::uint64_t>> fingerprints;
  std::map<std::uint64_t, std::map<Index, const LabelledRecording*>> users;  // By the ends of their ranges.
  for (const LabelledRecording& row : rows) {
    const Index end = row.start + row.length();
    for (const Channel& channel : row.recording->channels) {
      const auto [entry, fresh] = fingerprints.try_emplace(&channel);
      std::optional<std::uint64_t>& fingerprint = entry->second;
      if (fresh && level_of<double>(channel.samples).deviation != 0) fingerprint = quick_hash(channel.samples);
      if (!fingerprint) continue;  // Two dead sensors are alike, and no copies.
      auto& earlier = users[*fingerprint];
      // The earlier ranges are disjoint, so if any overlaps this one, the first to end after its start does.
      const auto next = earlier.upper_bound(row.start);
      if (next != earlier.end() && next->second != &row && next->second->start < end) {
        const LabelledRecording& other = *next->second;
        require(row.source == other.source, row.source, " is a copy of ", other.source, "; list it once");
        fail("two rows overlap in samples ", std::max(row.start, other.start), " to ", std::min(end, next->first),
             " of ", row.source);
      }
      earlier.emplace(end, &row);
    }
  }
}

/// What is left of a label without its case, and without spaces and marks that do not stand before a digit. A Latin
/// letter with an accent becomes '?', whether it is written as one character or as two.
inline std::string normalised_label(std::string_view label) {
  std::string kept;
  for (std::size_t i = 0; i < label.size(); ++i) {
    const auto lead = static_cast<unsigned char>(label[i]);
    if (lead == 0xCC && !kept.empty()) kept.pop_back();
    if (lead == 0xCC || (lead >= 0xC3 && lead <= 0xC5)) {
      kept += '?';
      ++i;
      continue;
    }
    const bool before_digit = label.find_first_of("0123456789", i + 1) == i + 1;
    if (before_digit || std::string_view(" _-.").find(label[i]) == std::string_view::npos) kept += label[i];
  }
  return lower_case(kept);
}

}  // namespace detail

/// Throws unless the rows can serve as one data set. Returns remarks on doubtful ones.
inline Remarks check_recordings(Recordings rows) {
  require(!rows.empty(), "there are no recordings");
  Remarks remarks;
  std::set<const Recording*> files;
  for (const LabelledRecording& row : rows) {
    row.validate();
    require(row.channels() == rows.front().channels(), rows.front().source, " has ", rows.front().channels(),
            " channels, but ", row.source, " has ", row.channels());
    within(row.source, [&] { require_same_order(row.recording->names(), rows.front().recording->names()); });
    if (files.insert(row.recording.get()).second) {
      for (const auto& [text, remedy] : row.recording->remarks)
        remarks.push_back({concat(row.source, ": ", text), remedy});
    }
    for (Index c = 0; c < row.channels(); ++c) {
      require(std::isfinite(level_of(row.samples(c)).rms()), row.source,
              " has samples that are not finite, or are too large");
      if (const Doubt defect = find_defect(row.samples(c));
          defect != Doubt::none && row.length() > (row.beside_gap ? 64 : 0))
        remarks.push_back({concat(row.name(), ' ', text_of(defect, channel_text(c, row.channels())))});
    }
  }
  const auto names = rows.front().recording->names();
  const auto other = std::ranges::find_if(
      rows, [&](const LabelledRecording& row) { return other_sensors(row.recording->names(), names); });
  if (other != rows.end())
    remarks.push_back({concat(rows.front().source, " is from ", join(names, ","), ", but ", other->source, " from ",
                              join(other->recording->names(), ","))});
  detail::require_distinct(rows);
  std::map<std::string, std::string> spellings;
  for (const std::string& label : labels_of(rows)) {
    const std::string& first = spellings.emplace(detail::normalised_label(label), label).first->second;
    if (first != label)
      remarks.push_back({concat("the labels \"", first, "\" and \"", label, "\" count as two classes")});
  }
  return remarks;
}

/// The rows with white noise, drawn once for each and scaled to its power. With no SNR, the rows as they are.
inline std::vector<LabelledRecording> with_noise(Recordings rows, std::optional<double> snr, std::uint64_t seed) {
  std::vector<LabelledRecording> noisy(rows.begin(), rows.end());
  if (snr.value_or(no_noise) == no_noise) return noisy;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // By content, and not by place: a model could otherwise know a class by the noise that its row always gets.
    Random random = Random(seed).fork(2).fork(Checksum().add(rows[i].samples()).value());
    noisy[i] = rows[i].transformed([&](std::span<const double> samples) { return add_noise(samples, *snr, random); },
                                   rows[i].recording->rate);
  }
  return noisy;
}

}  // namespace rkhsnet
