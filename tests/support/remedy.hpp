#pragma once

#include <rkhsnet/diagnosis/data/remedy.hpp>

#include "checks.hpp"

/// Checks that the expression throws an error that this Remedy settles, and whose message names no flag.
#define CHECK_REMEDY(expression, expected) \
  CHECK(rkhsnet::test::remedy_of([&] { static_cast<void>(expression); }) == rkhsnet::Remedy::expected)

namespace rkhsnet::test {

template <class Work>
Remedy remedy_of(Work work) {
  try {
    work();
  } catch (const RemediableError& error) {
    CHECK_FALSE(contains(error.what(), "--"));
    return error.remedy();
  }
  return Remedy::none;
}

}  // namespace rkhsnet::test
