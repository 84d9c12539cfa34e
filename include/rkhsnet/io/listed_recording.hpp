#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/diagnosis/data/moment.hpp"
#include "rkhsnet/diagnosis/data/recording.hpp"
#include "rkhsnet/io/read_options.hpp"

namespace rkhsnet {

/// A recording that need not have been read yet, with what its manifest or its user says of it.
struct ListedRecording {
  std::filesystem::path path{};
  ReadOptions reading{};
  Index start = 0;
  std::optional<Index> stop{};
  std::optional<double> rpm{};
  std::optional<FaultOrders> orders{};
  std::optional<Moment> time{};
  std::string group{};
  std::string time_text{};                       ///< As the manifest gives it, whether or not it was understood.
  std::shared_ptr<const Recording> recording{};  ///< If it has been read already,
  std::exception_ptr failure{};                  ///< or what that threw.

  /// Its manifest's time, or else the one in its file, or else a date in its name.
  [[nodiscard]] std::optional<Moment> time_of(const Recording& read) const {
    if (time) return time;
    std::optional<Moment> own = read.time ? read.time : Moment::in(path.filename().string());
    if (own && read.rate) own->seconds += static_cast<double>(start) / *read.rate;
    return own;
  }
};

}  // namespace rkhsnet
