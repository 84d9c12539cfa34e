#pragma once

// The discrete Fourier transform as two matrix products, by Bailey's four-step method. ONNX's own operator will not do:
// OpenVINO lacks it in double, and in float ONNX Runtime's errs by up to 1e-3.

#include <cmath>
#include <numbers>
#include <vector>

#include "rkhsnet/serialize/onnx_graph.hpp"

namespace rkhsnet::detail::onnx {

/// Two values in double. A real one has no imaginary part.
struct Complex {
  OnnxGraph::Value real{};
  OnnxGraph::Value imaginary{};

  template <class Work>
  [[nodiscard]] Complex each(Work work) const {
    return {work(real), imaginary.empty() ? imaginary : work(imaginary)};
  }

  [[nodiscard]] OnnxGraph::Value squared(OnnxGraph& g) const { return g("Add", {g.square(real), g.square(imaginary)}); }
};

/// x times the table exp(-2πi · row · column / period), where `product` is Mul or MatMul. The table stands on the
/// right, or else on the left.
inline Complex times_roots(OnnxGraph& g, const char* product, const Complex& x, Index rows, Index columns, Index period,
                           bool left = false) {
  std::vector<double> cosines;
  std::vector<double> sines;
  for (Index i = 0; i < rows * columns; ++i) {
    const double angle = -2 * std::numbers::pi * static_cast<double>((i / columns) * (i % columns) % period) /
                         static_cast<double>(period);
    cosines.push_back(std::cos(angle));
    sines.push_back(std::sin(angle));
  }
  const Complex roots{g.constant({rows, columns}, cosines), g.constant({rows, columns}, sines)};
  const auto times = [&](const OnnxGraph::Value& values) {
    return roots.each([&](const OnnxGraph::Value& table) {
      return left ? g(product, {table, values}) : g(product, {values, table});
    });
  };
  Complex of_real = times(x.real);
  if (x.imaginary.empty()) return of_real;
  const Complex of_imaginary = times(x.imaginary);
  return {g("Sub", {of_real.real, of_imaginary.imaginary}), g("Add", {of_real.imaginary, of_imaginary.real})};
}

/// Along a last axis of `size` values. The result is [signals, size].
inline Complex fourier(OnnxGraph& g, Complex x, Index size) {
  auto first = static_cast<Index>(std::sqrt(static_cast<double>(size)));
  while (size % first != 0) --first;
  const Index second = size / first;
  x = x.each([&](const OnnxGraph::Value& part) { return g.reshape(part, {-1, first, second}); });
  x = times_roots(g, "MatMul", x, first, first, first, /*left=*/true);
  x = times_roots(g, "Mul", x, first, second, size);
  x = times_roots(g, "MatMul", x, second, second, second);
  return x.each([&](const OnnxGraph::Value& part) {
    return g.reshape(g("Transpose", {part}, {{"perm", OnnxGraph::Integers{0, 2, 1}}}), {-1, size});
  });
}

/// The squared magnitudes of windows that are padded to `size`, as [batch, channels, size/2 + 1].
inline OnnxGraph::Value periodogram(OnnxGraph& g, const OnnxGraph::Value& x, Shape shape, Index size) {
  const Complex half = fourier(g, {g.pad(x, 0, size - shape.length)}, size).each([&](const OnnxGraph::Value& part) {
    return g.slice(part, 0, size / 2 + 1);
  });
  return g.reshape(half.squared(g), {-1, shape.channels, size / 2 + 1});
}

}  // namespace rkhsnet::detail::onnx
