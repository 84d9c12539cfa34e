#pragma once

#include <cstring>
#include <new>
#include <type_traits>
#include <utility>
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

namespace detail {

/// The memory of every Buffer, whatever its type. A std::vector would be compiled again for each.
class Bytes {
 public:
  Bytes() = default;
  Bytes(const Bytes& other) { assign(other); }
  Bytes(Bytes&& other) noexcept { swap(other); }
  Bytes& operator=(const Bytes& other) {
    if (this != &other) assign(other);
    return *this;
  }
  Bytes& operator=(Bytes&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Bytes() { ::operator delete(data_, alignment); }

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Appends zeros up to this size.
  [[gnu::noinline]] void grow(std::size_t size) {
    if (size > capacity_) {
      const std::size_t capacity = size > 2 * size_ ? size : 2 * size_;
      void* larger = ::operator new(capacity, alignment);
      if (size_ > 0) std::memcpy(larger, data_, size_);
      ::operator delete(data_, alignment);
      data_ = larger;
      capacity_ = capacity;
    }
    std::memset(static_cast<std::byte*>(data_) + size_, 0, size - size_);
    size_ = size;
  }

 private:
  static constexpr std::align_val_t alignment = CacheLineAllocator<std::byte>::alignment;

  [[gnu::noinline]] void assign(const Bytes& other) {
    size_ = 0;
    if (other.size_ == 0) return;
    grow(other.size_);
    std::memcpy(data_, other.data_, size_);
  }

  void swap(Bytes& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  void* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace detail

/// Aligned scratch memory for plain values. It only grows, so work of a size seen before allocates nothing.
template <class T>
class Buffer {
 public:
  /// Room for at least `count` values. Those that were there are kept, and new ones are all zero bits.
  T* reserve(Index count) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (count > static_cast<Index>(bytes_.size() / sizeof(T))) bytes_.grow(to_size(count) * sizeof(T));
    return data();
  }

  [[nodiscard]] T* data() { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(bytes_.data()); }

 private:
  detail::Bytes bytes_;
};

}  // namespace rkhsnet
