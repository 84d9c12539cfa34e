#include <rkhsnet/report/figures.hpp>
#include <rkhsnet/report/signal_figures.hpp>

#include "support/recordings.hpp"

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
  CHECK(contains(svg, "M64 132 164 32M264 82"));
  CHECK_FALSE(contains(svg, "nan"));
  CHECK_ERROR(draw({.series = {{"a", {1}, {}}}}), "1 x values, but 0 y values");
}

TEST_CASE("long labels are shortened between characters, and stay distinct") {
  const std::string start = join(std::vector<std::string>(40, "ж"), "");
  const std::vector<std::string> labels = short_labels({start + "a" + start, start + "b" + start});
  const std::string part = start.substr(0, 20);  // Ten letters of nine pixels.
  CHECK(labels == std::vector<std::string>{"1: " + part + "…" + part, "2: " + part + "…" + part});
  CHECK(short_labels({"ball"}).front() == "ball");
}

TEST_CASE("a spectrum's peak and the smoother's cut-off lie at their frequencies in Hz") {
  Random random(1);
  std::vector<double> samples = normal_values(8000, random);
  for (std::size_t t = 0; t < samples.size(); ++t)
    samples[t] += 5 * std::sin(std::numbers::pi / 4 * static_cast<double>(t));
  const std::vector rows{labelled("p", "a", samples, 8000), labelled("q", "b", normal_values(8000, random), 8000)};
  const Smoother smoother = Smoother::with_cutoff(0.25);
  const Chart chart = spectrum_chart(rows, whole_rows(rows), "a", smoother, 8000);
  const Series& spectrum = chart.series.at(0);
  CHECK(spectrum.x[to_size(best_class(spectrum.y))] == 1000);
  const Series& response = chart.series.at(1);
  CHECK(response.x[128] == 2000);
  CHECK(response.y[128] == doctest::Approx(-3.01).epsilon(0.01));
  CHECK(smoother_charts({smoother}, 8000).at(1).series[0].y[0] == doctest::Approx(2000));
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
