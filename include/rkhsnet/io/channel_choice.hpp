#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/limits.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/delimited.hpp"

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
  std::vector<std::string> names;
  names.reserve(channels.size());
  for (const Channel& channel : channels) names.push_back(channel.name);
  constexpr std::size_t most = 24;
  return names.size() <= most ? join(names)
                              : concat(join(std::span(names).first(most)), " and ", names.size() - most, " more");
}

using ChannelList = std::vector<std::reference_wrapper<const Channel>>;

/// By their name, else their column number from 1, else a pattern. An empty item names all.
inline ChannelList channels_named(const Recording& recording, std::string_view item) {
  ChannelList found;
  const auto collect = [&](auto test) {
    if (found.empty()) std::ranges::copy_if(recording.channels, std::back_inserter(found), test);
  };
  collect([&](const Channel& channel) { return item.empty() || channel.name == item; });
  collect([&](const Channel& channel) { return std::to_string(channel.number) == item; });
  collect([&](const Channel& channel) { return glob_matches(item, channel.name); });
  collect([&](const Channel& channel) { return !channel.path.empty() && glob_matches(item, channel.path); });
  return found;
}

/// Calls work(item, its channels) for each item of a list. A name may have a comma or a plus in it.
template <class Work>
void for_each_item(const Recording& recording, std::string_view choice, Work work) {
  for (bool more = true; more;) {
    const std::size_t end = channels_named(recording, choice).empty() ? choice.find_first_of(",+") : choice.size();
    const std::string_view item = trim(choice.substr(0, end));
    more = end < choice.size();
    const ChannelList found = channels_named(recording, item);
    for (const std::string& what : recording.layout.left_out)
      require(!found.empty() || !what.starts_with(concat("its column ", item, ' ')), what);
    require(!found.empty() && !(more && (item.empty() || trim(choice.substr(end + 1)).empty())),
            found.empty() && !is_utf8(join(recording.names())) ? Remedy::encoding : Remedy::none,
            "it has no channel \"", found.empty() ? item : "", "\" (a time or index column is none); its signals are ",
            list_channels(recording.channels));
    work(item, found);
    if (more) choice.remove_prefix(end + 1);
  }
}

}  // namespace detail

/// All the channels that `choice` names, as for `choose_channels`. An empty choice names all. Throws if there is none.
inline detail::ChannelList matching_channels(const Recording& recording, std::string_view choice) {
  detail::ChannelList all;
  detail::for_each_item(recording, choice, [&](std::string_view /*item*/, const detail::ChannelList& found) {
    all.insert(all.end(), found.begin(), found.end());
  });
  return all;
}

/// Throws if there is no sample, and at the first that is NaN, infinite or an overload value.
inline void require_samples(const Channel& channel) {
  require(!channel.samples.empty(), "it has no samples");
  if (as_array(std::span(channel.samples)).abs().sum() < limits::overload) return;
  const auto bad =
      std::ranges::find_if(channel.samples, [](double sample) { return !(std::abs(sample) < limits::overload); });
  if (bad != channel.samples.end()) {
    fail("sample ", bad - channel.samples.begin(), " (from 0) of channel ", channel.name, " is ", *bad,
         std::isfinite(*bad) ? ", an instrument's overload value" : ", not a finite number");
  }
}

/// The rate of some of a recording's channels: `stated`, or else their own. A stated rate may correct a guessed one,
/// with a remark, and must agree with any other.
inline std::optional<double> settle_rate(const Recording& recording, const detail::ChannelList& channels,
                                         std::optional<double> stated, Remarks& remarks) {
  const std::optional<double> own = recording.rate ? recording.rate : common_rate(channels);
  if (!stated) return own;
  require(*stated > 0 && std::isfinite(*stated), "the sample rate must be above 0, not ", *stated);
  std::erase_if(remarks, [](const Remark& remark) {
    return remark.remedy == Remedy::rate || remark.remedy == Remedy::time_unit;
  });
  if (same_rate(own.value_or(*stated), *stated)) return stated;
  require(recording.rate_guessed, recording.layout.time_column.empty() ? Remedy::none : Remedy::time_column,
          "the file gives a rate of ", *own, " Hz, but ", *stated, " Hz was stated");
  remarks.push_back({concat("its times suggest ", *own, " Hz, but the stated ", *stated, " Hz is used")});
  return stated;
}

/// The signals that `choice` names, in its order and with finite samples. It is a list such as "x,y" or "x+y", whose
/// items are names, column numbers from 1, or patterns such as `*_DE_time`. Where several signals would do for an item,
/// it lists them and takes none.
inline Recording choose_channels(Recording recording, std::string_view choice = {}, std::optional<double> rate = {}) {
  Recording chosen{.remarks = recording.remarks, .time = recording.time, .labels = recording.labels};
  chosen.rate = settle_rate(recording, matching_channels(recording, choice), rate, chosen.remarks);
  detail::ChannelList taken;
  detail::for_each_item(recording, choice, [&](std::string_view item, const detail::ChannelList& found) {
    require(found.size() == 1,
            found.size() > 32 && found.front().get().window == 0 ? Remedy::window_per_row : Remedy::channel,
            item.empty() ? "it has " : concat('"', item, "\" matches "), found.size(),
            " signals, and none is taken by default: ", detail::list_channels(found));
    const Channel& channel = found.front();
    require_samples(channel);
    for (const Channel& other : taken) {
      require(other.number != channel.number, "the channel ", channel.name, " is chosen twice");
      require(other.samples.size() == channel.samples.size(), other.name, " has ", other.samples.size(),
              " samples, but ", channel.name, " has ", channel.samples.size(),
              ", so they cannot be the channels of one model");
    }
    taken.emplace_back(channel);
  });
  for (const Channel& channel : taken)
    chosen.channels.push_back(std::move(recording.channels[to_size(&channel - recording.channels.data())]));
  return chosen;
}

}  // namespace rkhsnet
