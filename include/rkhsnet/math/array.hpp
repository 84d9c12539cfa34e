#pragma once

#include <Eigen/Core>
#include <span>
#include <type_traits>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Values in memory, as an Eigen array. `Value` is float or double, const or not.
template <class Value>
using ArrayView = Eigen::Map<std::conditional_t<std::is_const_v<Value>, const Eigen::ArrayX<std::remove_const_t<Value>>,
                                                Eigen::ArrayX<std::remove_const_t<Value>>>>;

template <class Value>
ArrayView<Value> as_array(std::span<Value> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace rkhsnet
