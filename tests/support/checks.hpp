#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <iterator>
#include <rkhsnet/core/random.hpp>
#include <rkhsnet/core/tensor.hpp>
#include <string>
#include <vector>

/// Checks that the expression throws an Error whose message has this text in it.
#define CHECK_ERROR(expression, text) \
  CHECK(rkhsnet::test::error_of([&] { static_cast<void>(expression); }) == doctest::Contains(text))

namespace rkhsnet::test {

template <class Work>
doctest::String error_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

inline bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// |actual - expected| / |expected| in the 2-norm, or |actual| where the expected values are all zero.
template <class Actual, class Expected>
double relative_error(const Actual& actual, const Expected& expected) {
  REQUIRE(std::size(actual) == std::size(expected));
  double difference = 0;
  double size = 0;
  auto next = std::begin(actual);
  for (const auto value : expected) {
    difference += std::pow(static_cast<double>(*next++) - static_cast<double>(value), 2);
    size += std::pow(static_cast<double>(value), 2);
  }
  return std::sqrt(size == 0 ? difference : difference / size);
}

template <Real T = double>
std::vector<T> normal_values(Index count, Random& random) {
  std::vector<T> values(to_size(count));
  for (T& value : values) value = static_cast<T>(random.normal());
  return values;
}

template <Real T>
Tensor<T> normal_tensor(Index batch, Shape shape, std::uint64_t seed = 1) {
  Random random(seed);
  return {batch, shape, normal_values<T>(batch * shape.size(), random)};
}

template <Real T, class Values>
std::vector<T> converted(const Values& values) {
  std::vector<T> result;
  result.reserve(std::size(values));
  for (const auto value : values) result.push_back(static_cast<T>(value));
  return result;
}

/// One bound for float, and another for double.
template <Real T>
constexpr double tolerance(double for_float, double for_double) {
  return std::same_as<T, float> ? for_float : for_double;
}

}  // namespace rkhsnet::test
