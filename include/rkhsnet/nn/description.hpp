#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace rkhsnet {

/// One of a layer's options. std::monostate stands for an optional one that is not set.
struct Setting {
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  std::string name{};
  Value value{};

  friend bool operator==(const Setting&, const Setting&) = default;
};

/// All that is needed to build a layer again, as plain data.
struct LayerDescription {
  std::string type{};
  std::vector<Setting> settings{};
  std::vector<std::vector<LayerDescription>> branches{};

  friend bool operator==(const LayerDescription&, const LayerDescription&) = default;
};

}  // namespace rkhsnet
