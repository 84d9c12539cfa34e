#pragma once

// How a network's probabilities and the signal itself become a verdict, for files and streams alike. Nothing here
// allocates, but for `Finding`.

#include <algorithm>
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
};

struct WindowFinding : Finding {
  Index start = 0;                  ///< In the recording's own samples.
  std::optional<double> seconds{};  ///< The same as a time, if the recording or the model has a rate.
};

/// Its probabilities are the mean of its windows', and its novelty their median.
struct Verdict : Finding {
  std::vector<WindowFinding> windows{};
};

namespace detail {

/// The same range of samples in each channel.
using ChannelViews = std::span<const std::span<const double>>;

struct ChannelDoubt {
  Doubt cause = Doubt::none;
  Index channel = 0;
};

inline ChannelDoubt level_doubt(const Scaling& scaling, ChannelViews signal) {
  for (Index c = 0; c < std::min(std::ssize(signal), std::ssize(scaling.deviations)); ++c) {
    if (const Doubt doubt = scaling.doubt(level_of(signal[to_size(c)]), c); doubt != Doubt::none) return {doubt, c};
  }
  return {};
}

/// The checks that need more than a window, which varies too much to tell.
class SignalCheck {
 public:
  /// `recorded` is the signal as it was given, and `input` the same at the model's rate.
  ChannelDoubt operator()(const Scaling& scaling, ChannelViews recorded, ChannelViews input, bool other_sensors) {
    bool noise = true;
    for (std::size_t c = 0; noise && c < recorded.size(); ++c) {
      spectrum_.clear();
      spectrum_.add(recorded[c].data(), std::ssize(recorded[c]));
      noise = spectrum_.white();
    }
    if (noise) return {Doubt::white_noise};
    return other_sensors ? ChannelDoubt{Doubt::other_sensors} : level_doubt(scaling, input);
  }

 private:
  MeanSpectrum spectrum_{128};
};

struct Conclusion {
  std::size_t label = 0;
  ChannelDoubt doubt{};
  bool unfamiliar = false;
};

/// `recorded` is the window or the recording before any resampling, which would round off a clipped peak. A defect in
/// it goes before `signal`, the doubt about all that surrounds it.
template <Real T>
Conclusion conclude(std::span<const T> probabilities, std::optional<double> novelty, ChannelViews recorded,
                    ChannelDoubt signal) {
  Conclusion result{to_size(std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin()),
                    signal};
  bool flat = true;
  for (Index c = 0; c < std::ssize(recorded); ++c) {
    const Doubt defect = find_defect(recorded[to_size(c)]);
    flat = flat && defect == Doubt::flat;
    if (defect != Doubt::none) result.doubt = {defect, c};
  }
  result.unfamiliar = signal.cause == Doubt::white_noise || flat || novelty > 1;
  return result;
}

}  // namespace detail
}  // namespace rkhsnet
