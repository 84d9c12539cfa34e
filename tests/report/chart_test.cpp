#include <rkhsnet/report/figures.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("an axis runs between round numbers that hold the data") {
  CHECK(detail::AxisScale({}, {3, 47}).ticks() == std::vector<double>{0, 10, 20, 30, 40, 50});
  CHECK(detail::AxisScale({}, {3, 47}).share(10) == doctest::Approx(0.2));
  CHECK(relative_error(detail::AxisScale({"", true}, {0.02, 0, -1, NAN, 30}).ticks(),
                       std::array{0.01, 0.1, 1.0, 10.0, 100.0}) < 1e-12);
  CHECK(detail::AxisScale({}, {7, 7}).ticks().size() > 2);
  CHECK(detail::AxisScale({}, {}).ticks().size() > 2);
}

TEST_CASE("a chart puts its points where the axes say, and leaves out those that it cannot show") {
  const std::string svg =
      draw({.series = {{"a", {0, 5, 7, 10}, {0, 100, NAN, 50}}}, .width = 200, .height = 100}).svg();
  CHECK(contains(svg, "M64 132 164 32 264 82"));
  CHECK_FALSE(contains(svg, "nan"));
  CHECK_ERROR(draw({.series = {{"a", {1}, {}}}}), "1 x values, but 0 y values");
}

TEST_CASE("labels stay text in every figure") {
  const std::string label = "<script>\"&\x01";
  Evaluation evaluation{{label, "b"}, ConfusionMatrix(2)};
  evaluation.confusion.add(0, 1);
  for (const Drawing& drawing : {draw_confusion(evaluation, label),
                                 captioned(label, draw({label, {label}, {label}, Marks::both, {{label, {1}, {1}}}}))}) {
    CHECK_FALSE(contains(drawing.svg(), "<script"));
    CHECK(contains(drawing.svg(), "&lt;script&gt;&quot;&amp; <"));
  }
}

}  // namespace
}  // namespace rkhsnet::test
