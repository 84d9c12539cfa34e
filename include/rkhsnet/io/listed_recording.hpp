#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/moment.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet {

/// A recording that has not been read yet, with what its manifest or its user says of it.
struct ListedRecording {
  std::filesystem::path path{};
  ReadOptions reading{};
  Index start = 0;
  std::optional<Index> stop{};
  std::optional<double> rpm{};
  std::optional<FaultOrders> orders{};
  std::optional<Moment> time{};
  std::string group{};
  std::string time_text{};  ///< As the manifest gives it, whether or not it was understood.

  /// Its manifest's time, or else the one in its file, or else a date in its name.
  [[nodiscard]] std::optional<Moment> time_of(const Recording& recording) const {
    if (time) return time;
    std::optional<Moment> own = recording.time ? recording.time : Moment::in(path.filename().string());
    if (own && recording.rate) own->seconds += static_cast<double>(start) / *recording.rate;
    return own;
  }
};

}  // namespace rkhsnet
