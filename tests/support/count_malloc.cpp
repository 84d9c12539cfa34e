// Stands in front of glibc's allocator.

#include "count_malloc.hpp"

#include <atomic>
#include <cstddef>

namespace {
std::atomic<long> calls{0};
}

long rkhsnet::test::allocations() { return calls; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): these names are glibc's
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept { return ++calls, __libc_malloc(size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return ++calls, __libc_calloc(count, size); }
void* realloc(void* memory, std::size_t size) noexcept { return ++calls, __libc_realloc(memory, size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++calls, __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)
