#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/signal/recording.hpp"

namespace rkhsnet {
namespace detail {

/// `*` stands for any run of characters, and `?` for one.
inline bool glob_matches(std::string_view pattern, std::string_view text) {
  std::vector<char> reach(text.size() + 1);  // reach[i]: the pattern so far matches the first i characters
  reach[0] = 1;
  for (const char symbol : pattern) {
    if (symbol == '*') {
      std::fill(std::ranges::find(reach, 1), reach.end(), 1);
      continue;
    }
    for (std::size_t i = text.size(); i > 0; --i)
      reach[i] = symbol == '?' || symbol == text[i - 1] ? reach[i - 1] : char{0};
    reach[0] = 0;
  }
  return reach.back() != 0;
}

template <class Channels>
std::string list_channels(const Channels& channels) {
  constexpr std::size_t most = 24;
  std::vector<std::string> names;
  names.reserve(channels.size());
  for (const Channel& channel : channels) names.push_back(channel.name);
  if (names.size() > most) {
    names[most] = concat("and ", names.size() - most, " more");
    names.resize(most + 1);
  }
  return join(names);
}

}  // namespace detail

/// The channels that `choice` names: by their name, else their column number from 1, else a pattern such as
/// `*_DE_time`. An empty choice names all. Throws if there is none.
inline std::vector<std::reference_wrapper<const Channel>> matching_channels(const Recording& recording,
                                                                            std::string_view choice) {
  std::vector<std::reference_wrapper<const Channel>> found;
  const auto collect = [&](auto test) {
    if (found.empty()) std::ranges::copy_if(recording.channels, std::back_inserter(found), test);
  };
  collect([&](const Channel& channel) { return choice.empty() || channel.name == choice; });
  collect([&](const Channel& channel) { return concat(channel.number) == choice; });
  collect([&](const Channel& channel) { return detail::glob_matches(choice, channel.name); });
  require(!found.empty(), "it has no channel \"", choice, "\" (a time or index column is none); its signals are ",
          detail::list_channels(recording.channels));
  return found;
}

/// Throws at the first sample that is NaN or infinite.
inline void require_finite(const Channel& channel) {
  const auto bad = std::ranges::find_if(channel.samples, [](double sample) { return !std::isfinite(sample); });
  if (bad != channel.samples.end()) {
    fail("sample ", bad - channel.samples.begin(), " (from 0) of channel ", channel.name, " is ", *bad,
         ", not a finite number");
  }
}

/// The recording's rate, or `stated` where it has none. Throws if the two disagree.
inline std::optional<double> settle_rate(const Recording& recording, std::optional<double> stated) {
  if (!stated) return recording.rate;
  require(*stated > 0 && std::isfinite(*stated), "the sample rate must be above 0, not ", *stated);
  require(same_rate(*stated, recording.rate.value_or(*stated)), "the file gives a rate of ", recording.rate.value_or(0),
          " Hz, but ", *stated,
          " Hz was stated. If it has a time column that is not in seconds, name its unit: time_ms");
  return stated;
}

/// The one signal that `choice` names, with finite samples. Where several would do, it lists them and takes none.
inline Recording choose_channel(const Recording& recording, std::string_view choice = {},
                                std::optional<double> rate = {}) {
  const auto found = matching_channels(recording, choice);
  require(found.size() == 1, choice.empty() ? "it has " : concat('"', choice, "\" matches "), found.size(),
          " signals; choose one with --channel or a manifest's channel column: ", detail::list_channels(found));
  const Channel& channel = found.front();
  require(!channel.samples.empty(), "it has no samples");
  require_finite(channel);
  Recording chosen{.rate = settle_rate(recording, rate), .remarks = recording.remarks};
  chosen.channels.push_back(channel);  // A braced list would copy the samples twice.
  return chosen;
}

}  // namespace rkhsnet
