#pragma once

// How a network's probabilities and the signal itself become a verdict, for files and streams alike. Nothing here
// allocates, but for `Finding`.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rkhsnet/diagnosis/data/scaling.hpp"
#include "rkhsnet/signal/spectrum.hpp"

namespace rkhsnet {

/// What a classifier makes of a window, or of all of a recording's.
struct Finding {
  std::string label{};
  std::vector<double> probabilities{};  ///< In the order of the classifier's labels.
  std::string doubt{};                  ///< Why it should not be trusted, such as "is clipped": the text of `cause`.
  std::optional<double> novelty{};      ///< How unlike all training windows it is, where 1 is the model's threshold.
  bool unfamiliar = false;  ///< Its novelty is above 1, or it is flat or white noise. The label is then a poor guess.
  Doubt cause = Doubt::none;
  std::string details{};  ///< The channel, figures or names behind the doubt, where there are any.
  std::string view{};     ///< Which of the model's views decided, if it has several.
  /// A second doubt, or an unusual level that is no doubt because the view that decided does not see the level.
  std::string note{};
  double rms = 0;  ///< As `vibration_rms` gives it.
};

struct WindowFinding : Finding {
  Index start = 0;                  ///< In the recording's own samples.
  std::optional<double> seconds{};  ///< The same as a time, if the recording or the model has a rate.
};

/// A sustained run of windows that disagree with their recording's verdict.
struct Change {
  std::string label{};  ///< Empty if they are unfamiliar.
  Index start = 0;      ///< In the recording's own samples.
  Index stop = 0;
  std::optional<std::array<double, 2>> seconds{};
};

/// Its probabilities are the mean of its windows', and its novelty their median.
struct Verdict : Finding {
  std::vector<WindowFinding> windows{};
  std::optional<Change> change{};  ///< The longest, if there is one.

  /// The share of its windows that are doubtful or unfamiliar.
  [[nodiscard]] double marked_share() const {
    const auto marked = std::ranges::count_if(
        windows, [](const Finding& each) { return each.unfamiliar || each.cause != Doubt::none; });
    return static_cast<double>(marked) / static_cast<double>(windows.size());
  }
};

namespace detail {

/// The same range of samples in each channel.
using ChannelViews = std::span<const std::span<const double>>;

struct ChannelDoubt {
  Doubt cause = Doubt::none;
  Index channel = 0;
};

inline ChannelDoubt level_doubt(const Scaling& scaling, ChannelViews signal, std::size_t label) {
  for (Index c = 0; c < std::min(std::ssize(signal), std::ssize(scaling.deviations)); ++c) {
    if (const Doubt doubt = scaling.doubt(level_of(signal[to_size(c)]), c, label); doubt != Doubt::none)
      return {doubt, c};
  }
  return {};
}

/// What is known of the signal around a window. One window varies too much to tell it.
class Surroundings {
 public:
  explicit Surroundings(Index channels) : levels_(to_size(channels)) {}

  bool other_sensors = false;
  bool unusual_speed = false;

  /// `recorded` is the signal as it was given, and `input` the same at the model's rate.
  void measure(ChannelViews recorded, ChannelViews input) {
    white_noise_ = true;
    for (std::size_t c = 0; white_noise_ && c < recorded.size(); ++c) {
      spectrum_.clear();
      spectrum_.add(recorded[c].data(), std::ssize(recorded[c]));
      white_noise_ = spectrum_.white();
    }
    for (std::size_t c = 0; c < levels_.size(); ++c) levels_[c] = level_of(input[c]);
  }

  [[nodiscard]] bool white_noise() const { return white_noise_; }
  [[nodiscard]] Level level(Index channel) const { return levels_[to_size(channel)]; }

 private:
  MeanSpectrum spectrum_{128};
  std::vector<Level> levels_;
  bool white_noise_ = false;
};

/// What a network makes of a window, or of several together.
template <Real T>
struct Reading {
  std::span<const T> probabilities{};
  std::optional<double> novelty{};
  std::optional<std::size_t> view{};  ///< Which decided, if the network has views. Only the first sees the level.
};

struct Conclusion {
  std::size_t label = 0;
  ChannelDoubt doubt{};
  ChannelDoubt level{};  ///< Whether or not it is the doubt.
  bool unfamiliar = false;
};

/// `recorded` is the window or the recording before any resampling, which would round off a clipped peak, and `input`
/// the same after it. A defect in it goes before any other doubt.
template <Real T>
Conclusion conclude(const Reading<T>& reading, const Scaling& scaling, ChannelViews recorded, ChannelViews input,
                    const Surroundings& around) {
  const std::span<const T> shares = reading.probabilities;
  Conclusion result{to_size(std::max_element(shares.begin(), shares.end()) - shares.begin())};
  for (Index c = std::ssize(input); c-- > 0;) {
    const Doubt doubt = scaling.doubt(around.level(c), c, result.label);
    if (doubt != Doubt::none && doubt == scaling.doubt(level_of(input[to_size(c)]), c, result.label))
      result.level = {doubt, c};
  }
  const bool novel = reading.novelty > 1;
  if (around.white_noise()) {
    result.doubt = {Doubt::white_noise};
  } else if (around.unusual_speed) {
    result.doubt = {Doubt::unusual_speed};
  } else if (reading.view.value_or(0) == 0 || novel) {
    result.doubt = around.other_sensors ? ChannelDoubt{Doubt::other_sensors} : result.level;
  }
  // The votes of views fade where they do not apply, as at a wrong speed, and then leave the classes close.
  const auto rivals = std::ranges::count_if(shares, [&](T share) { return 3 * share > shares[result.label]; });
  if (reading.view && rivals > 1 && !novel && result.doubt.cause == Doubt::none) result.doubt = {Doubt::undecided};
  bool flat = true;
  for (Index c = 0; c < std::ssize(recorded); ++c) {
    const Doubt defect = find_defect(recorded[to_size(c)]);
    flat = flat && defect == Doubt::flat;
    if (defect != Doubt::none) result.doubt = {defect, c};
  }
  result.unfamiliar = around.white_noise() || flat || novel;
  return result;
}

/// The first and the last window of the longest run that disagrees with a verdict, if that run is sustained: a
/// twentieth of the windows or eight of them, and not one alone among more than five, unless it is the last. A window
/// disagrees if it gives the verdict's class under a third of its best probability, or if it is plainly unfamiliar
/// while the verdict is not.
inline std::optional<std::array<std::size_t, 2>> longest_disagreement(const Verdict& verdict, std::size_t label) {
  const std::size_t count = verdict.windows.size();
  std::size_t longest = std::min<std::size_t>((count + 19) / 20, 8) - 1;
  std::optional<std::array<std::size_t, 2>> found;
  for (std::size_t i = 0, run = 0; i < count; ++i) {
    const Finding& window = verdict.windows[i];
    const bool disagrees = 3 * window.probabilities[label] < std::ranges::max(window.probabilities) ||
                           (window.novelty > 2 && !verdict.unfamiliar);
    run = disagrees ? run + 1 : 0;
    if (run <= longest || (run == 1 && count > 5 && i + 1 < count)) continue;
    longest = run;
    found = {i + 1 - run, i};
  }
  return found;
}

}  // namespace detail
}  // namespace rkhsnet
