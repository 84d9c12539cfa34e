#pragma once

#include <filesystem>
#include <optional>

#include "rkhsnet/core/scalar.hpp"
#include "rkhsnet/diagnosis/data/geometry.hpp"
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
};

}  // namespace rkhsnet
