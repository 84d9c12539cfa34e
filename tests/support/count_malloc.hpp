#pragma once

namespace rkhsnet::test {

/// Calls of malloc and its kin so far. Eigen bypasses operator new, so counting that would miss it.
long allocations();

template <class Work>
long count_allocations(Work work) {
  const long before = allocations();
  work();
  return allocations() - before;
}

}  // namespace rkhsnet::test
