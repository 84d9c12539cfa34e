#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rkhsnet/report/axis.hpp"
#include "rkhsnet/report/svg.hpp"

namespace rkhsnet {

struct Series {
  std::string name{};
  std::vector<double> x{};
  std::vector<double> y{};
  bool muted = false;                  ///< A thin grey line, for reference.
  bool upright = false;                ///< It has no y, and marks each x with a thin line across the chart.
  std::optional<std::size_t> style{};  ///< Unset, the series take the styles in turn.
};

enum class Marks { lines, points, both };

struct Chart {
  std::string title{};
  Axis x{};
  Axis y{};
  Marks marks = Marks::lines;
  std::vector<Series> series{};
  double width = 280;  ///< Of the area inside the axes, in pixels.
  double height = 190;
  std::vector<std::array<double, 2>> shaded{};  ///< Ranges of x.
  std::vector<std::pair<double, std::string>>
      thresholds{};  ///< Values of y, each drawn as a dashed line with its name.
};

namespace detail {

/// Draws one series' style. The colours are Okabe and Ito's, which colour-blind readers can tell apart, and series also
/// differ in dashes and in the shape of their points.
inline void draw_series(Drawing& drawing, const Chart& chart, std::size_t position, const std::string& line,
                        const std::vector<std::string>& points) {
  if (chart.series[position].muted) return drawing.path(line, R"(fill="none" stroke="#999")");
  const std::size_t index = chart.series[position].style.value_or(
      to_size(std::ranges::count(std::span(chart.series).first(position), false, &Series::muted)));
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9"};
  constexpr std::array dashes{"none", "6 2", "2 2", "7 2 2 2"};
  constexpr std::array shapes{"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m-3-3h6v6h-6z", "m0-4 4 7h-8z", "m-3-3 6 6m0-6-6 6",
                              "m0-4 4 4-4 4-4-4z"};
  const std::string stroke = concat(R"(fill="none" stroke=")", colours.at(index % colours.size()), '"');
  if (!line.empty())
    drawing.path(line, concat(stroke, " stroke-width=\"", chart.series[position].upright ? 1 : 1.6,
                              R"(" stroke-dasharray=")", dashes.at(index % dashes.size()), '"'));
  std::string marks;
  for (const std::string& point : points) marks += concat('M', point, shapes.at(index % shapes.size()));
  if (!marks.empty()) drawing.path(marks, stroke);
}

/// Names in rows, as many to a row as fit.
inline Drawing draw_legend(const Chart& chart, double width) {
  Drawing legend{.width = width};
  double x = 0;
  double y = 8;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].name.empty()) continue;
    const std::string name = shortened(chart.series[i].name, 260);
    const double room = 38 + Drawing::text_width(name);
    if (x > 0 && x + room > width) {
      x = 0;
      y += 17;
    }
    draw_series(legend, chart, i, chart.marks == Marks::points ? "" : concat('M', x, ' ', y, "h22"),
                std::vector<std::string>(chart.marks == Marks::lines ? 0 : 1, concat(x + 11, ' ', y)));
    legend.text(x + 26, y, name);
    x += room;
    legend.width = std::max(legend.width, x);
    legend.height = y + 16;
  }
  return legend;
}

}  // namespace detail

/// A chart of lines or points, with its legend below. A point that an axis cannot show leaves a gap.
inline Drawing draw(const Chart& chart) {
  std::vector<double> all_x;
  std::vector<double> all_y;
  for (const Series& series : chart.series) {
    require(series.upright || series.x.size() == series.y.size(), "the series \"", series.name, "\" has ",
            series.x.size(), " x values, but ", series.y.size(), " y values");
    all_x.insert(all_x.end(), series.x.begin(), series.x.end());
    all_y.insert(all_y.end(), series.y.begin(), series.y.end());
  }
  for (const auto& threshold : chart.thresholds) all_y.push_back(threshold.first);
  const detail::AxisScale across(chart.x, all_x);
  const detail::AxisScale up(chart.y, all_y);
  double left = 64;
  for (const double tick : up.ticks()) left = std::max(left, 32 + Drawing::text_width(concat(tick)));
  constexpr double top = 32;
  const double bottom = top + chart.height;
  const auto x_of = [&](double value) { return Drawing::pixels(left + across.share(value) * chart.width); };
  const auto y_of = [&](double value) { return Drawing::pixels(bottom - up.share(value) * chart.height); };

  Drawing drawing{left + std::max(chart.width + 24, 1.1 * Drawing::text_width(chart.title)), bottom + 44};
  drawing.text(left, 14, chart.title, "start", 0, R"(font-weight="bold")");
  for (const auto& [low, high] : chart.shaded)
    drawing.rectangle(x_of(low), top, x_of(high) - x_of(low), chart.height, R"(fill="#fbe3b0")");
  std::string lines;
  double taken = -HUGE_VAL;
  for (const double tick : across.ticks()) {
    lines += concat('M', x_of(tick), ' ', top, 'V', bottom);
    const double half = Drawing::text_width(concat(tick)) / 2;
    if (x_of(tick) - half < taken) continue;
    taken = x_of(tick) + half + 4;
    drawing.text(x_of(tick), bottom + 13, concat(tick), "middle");
    drawing.width = std::max(drawing.width, taken);
  }
  for (const double tick : up.ticks()) {
    lines += concat('M', left, ' ', y_of(tick), 'h', chart.width);
    drawing.text(left - 6, y_of(tick), concat(tick), "end");
  }
  drawing.path(lines, R"(stroke="#ddd")");
  for (const auto& [value, name] : chart.thresholds) {
    drawing.path(concat('M', left, ' ', y_of(value), 'h', chart.width), R"(stroke="#444" stroke-dasharray="6 3")");
    drawing.text(left + 4, y_of(value) - 8, name);
  }
  drawing.text(left + chart.width / 2, bottom + 31, chart.x.label, "middle");
  drawing.text(14, top + chart.height / 2, chart.y.label, "middle", -90);

  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    if (!chart.series[index].upright) continue;
    std::string line;
    for (const double x : chart.series[index].x)
      line += across.shows(x) ? concat('M', x_of(x), ' ', top, 'V', bottom) : "";
    detail::draw_series(drawing, chart, index, line, {});
  }
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    const Series& series = chart.series[index];
    if (series.upright) continue;
    std::vector<std::string> points;
    std::string line;
    bool gap = true;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      const bool after_gap = std::exchange(gap, !across.shows(series.x[i]) || !up.shows(series.y[i]));
      if (gap) continue;
      points.push_back(concat(x_of(series.x[i]), ' ', y_of(series.y[i])));
      if (chart.marks != Marks::points) line += (after_gap ? 'M' : ' ') + points.back();
    }
    if (chart.marks == Marks::lines && points.size() > 1) points.clear();
    detail::draw_series(drawing, chart, index, line, points);
  }
  drawing.place(detail::draw_legend(chart, left + chart.width), 20, drawing.height);
  return drawing;
}

}  // namespace rkhsnet
