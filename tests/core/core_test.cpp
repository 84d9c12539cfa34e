#include <map>
#include <numeric>
#include <rkhsnet/core/bytes.hpp>
#include <rkhsnet/core/parameters.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a tensor is stored as [batch][channel][time]") {
  std::vector<float> values(24);
  std::iota(values.begin(), values.end(), 0.0F);
  const Tensor<float> tensor(2, {3, 4}, values);
  CHECK(tensor(0, 1, 2) == 6);
  CHECK(tensor(1, 2, 3) == 23);
  CHECK(tensor.window(1).front() == 12);
  CHECK_ERROR(Tensor<float>(3, {3, 4}, values), "need 36 values, not 24");
  CHECK_ERROR(Tensor<float>(1, {0, 4}), "empty");
  CHECK_ERROR(Tensor<float>(1, {Index{1} << 40, Index{1} << 40}), "more than");
}

TEST_CASE("the generator is xoshiro256** started by SplitMix64") {
  // From the two published algorithms, run in arbitrary-precision integers.
  Random random(42);
  CHECK(random.bits() == 0x15780b2e0c2ec716);
  CHECK(random.bits() == 0x6104d9866d113a7e);
  CHECK(random.bits() == 0xae17533239e499a1);
  CHECK(random.fork(1).bits() == random.fork(1).bits());
  CHECK(random.fork(1).bits() != random.fork(2).bits());
}

TEST_CASE("normal draws have the moments of a normal") {
  Random random(3);
  std::array<double, 5> moments{};
  constexpr Index count = 200000;
  for (const double value : normal_values(count, random)) {
    for (std::size_t power = 1; power <= 4; ++power) moments.at(power) += std::pow(value, power) / count;
  }
  CHECK(std::abs(moments[1]) < 0.01);
  CHECK(std::abs(moments[2] - 1) < 0.015);
  CHECK(std::abs(moments[3]) < 0.04);
  CHECK(std::abs(moments[4] - 3) < 0.1);
}

TEST_CASE("a shuffle gives every order equally often") {
  Random random(4);
  std::map<std::vector<int>, int> counts;
  for (int trial = 0; trial < 6000; ++trial) {
    std::vector<int> items{1, 2, 3};
    random.shuffle(items);
    ++counts[items];
  }
  CHECK(counts.size() == 6);
  for (const auto& entry : counts) CHECK(std::abs(entry.second - 1000) < 120);
}

TEST_CASE("parameters lie one after another in flat buffers") {
  Parameters<double> parameters;
  const ParameterId first = parameters.add({.name = "a", .dimensions = {2, 3}});
  const ParameterId second = parameters.add({.name = "b", .awaits_data = true});
  parameters.set(second, 7);
  CHECK(parameters.values().size() == 7);
  CHECK(parameters.values()[6] == 7);
  CHECK(parameters.gradients(second).data() == parameters.gradients(first).data() + 6);
  CHECK_FALSE(parameters[second].awaits_data);
  CHECK(parameters.find("b") == second);
  CHECK_ERROR(parameters.find("c"), "no parameter is named c");
  CHECK_ERROR(parameters.add({.name = "a"}), "two parameters");
  CHECK_ERROR(parameters.add({.name = "c", .dimensions = {1 << 20, 1 << 20}}), "must have from 1 to");
}

TEST_CASE("bytes decode in either order, and never past their end") {
  CHECK(decode<std::uint16_t>("\1\2\3", 1) == 0x0302);
  CHECK(decode<std::uint16_t>("\1\2\3", 1, std::endian::big) == 0x0203);
  CHECK_ERROR(decode<std::uint16_t>("\1\2\3", 2), "truncated");
  CHECK(Checksum().add(std::string_view("foobar")).value() == 0x85944171f73967e8);  // FNV's own test vector.
}

}  // namespace
}  // namespace rkhsnet::test
