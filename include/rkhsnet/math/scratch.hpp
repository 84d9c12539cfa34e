#pragma once

#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/core/threads.hpp"
#include "rkhsnet/math/product.hpp"

namespace rkhsnet::detail {

/// The threads and the memory that the tuned loops borrow for one call. All layers share it, which keeps it in the
/// cache.
template <Real T>
struct Scratch {
  Threads threads{1};
  Product product{};
  Buffer<T> input{};     ///< A product's operand, rearranged.
  Buffer<T> output{};    ///< A product's result, before it is rearranged.
  Buffer<T> unpooled{};  ///< Part of a layer's result, on the way to its epilogue.
};

}  // namespace rkhsnet::detail
