#include <rkhsnet/diagnosis/data/scaling.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("scaling gives the same input for any unit and offset, and zeros for a dead sensor") {
  const auto scaled = [](const Scaling& scaling, const std::vector<double>& raw) {
    std::vector<float> result(raw.size());
    scaling.apply<double>(raw, 0, result.data());
    return result;
  };
  CHECK(scaled({Scale::window}, {1e9 + 1, 1e9 + 3}) == std::vector<float>{-1, 1});
  CHECK(scaled({}, {2, 4}) == std::vector<float>{2, 4});
  CHECK(scaled({Scale::window}, {2e-9, 4e-9}) == std::vector<float>{-1, 1});
  CHECK(scaled({Scale::window}, {0.1, 0.1, 0.1}) == std::vector<float>{0, 0, 0});
  CHECK(scaled({Scale::dataset, {{10, 2}}}, {10, 16}) == std::vector<float>{0, 3});
}

TEST_CASE("flat and clipped signals are told from sound and coarse ones") {
  Random random(3);
  auto signal = normal_values(5000, random);
  auto coarse = signal;
  for (double& sample : coarse) sample = std::round(sample / 2);
  CHECK(defect_of(signal).empty());
  CHECK(defect_of(coarse).empty());
  auto knocked = signal;
  knocked[100] = 90;
  CHECK(defect_of(knocked) == "marred by a lone spike");
  knocked[102] = -60;  // Ringing at a quarter of the rate.
  CHECK(defect_of(knocked).empty());
  for (double& sample : signal) sample = std::min(sample, 1.5);
  CHECK(defect_of(signal) == "clipped");
  CHECK(defect_of(std::vector<double>(10, 9.81)) == "flat");
}

}  // namespace
}  // namespace rkhsnet::test
