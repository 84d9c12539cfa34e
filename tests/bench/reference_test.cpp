#include "../../bench/inversion/reference.hpp"

#include "support/checks.hpp"
#include "support/golden.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("the benchmark's reference matches the golden vectors to the last digits, at the floor too") {
  const auto x = GoldenTable("input_L500").numbers("x");
  for (const auto& [id, log_lambda] : {std::pair("L500_s10_g0", 0.0), std::pair("L500_s10_gm3", -27.0)}) {
    const bench::Reference reference(10, std::exp(log_lambda), 600);
    CHECK(relative_error(reference.smooth(x), GoldenTable(concat("vectors/", id)).numbers("z")) < 3e-16);
  }
}

}  // namespace
}  // namespace rkhsnet::test
