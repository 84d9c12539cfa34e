#pragma once

#include <new>
#include <vector>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// Aligns to a cache line. Unlike Eigen's allocator it does not depend on -march, so memory from one source file may
/// be freed in another.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  CacheLineAllocator() = default;
  template <class Other>
  explicit CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
  friend bool operator==(CacheLineAllocator, CacheLineAllocator) = default;
};

template <class T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

/// The least odd number of cache lines that holds `count` values, in values. Rows that lie so far apart are aligned,
/// and do not compete for the same sets of the cache.
template <class T>
constexpr Index spread_stride(Index count) {
  constexpr Index line = 64 / sizeof(T);
  const Index lines = divide_up(count, line);
  return (lines + 1 - lines % 2) * line;
}

/// Scratch memory that only grows, so that work of a size seen before allocates nothing.
template <class T>
class Buffer {
 public:
  /// Room for at least `count` values. Those that were there are kept.
  T* reserve(Index count) {
    if (count > std::ssize(values_)) values_.resize(to_size(count));
    return values_.data();
  }

  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }

 private:
  AlignedVector<T> values_;
};

}  // namespace rkhsnet
