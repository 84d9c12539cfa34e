#pragma once

// The discrete Fourier transform as two matrix products, by Bailey's four-step method. ONNX's own operator will not do:
// OpenVINO lacks it in double, and in float ONNX Runtime's errs by up to 1e-3.

#include <cmath>
#include <numbers>
#include <vector>

#include "rkhsnet/serialize/onnx_graph.hpp"

namespace rkhsnet::detail::onnx {

/// Two values. A real one has no imaginary part.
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
template <Real Number>
Complex times_roots(OnnxGraph& g, const char* product, const Complex& x, Index rows, Index columns, Index period,
                    bool left = false) {
  std::vector<Number> cosines;
  std::vector<Number> sines;
  for (Index i = 0; i < rows * columns; ++i) {
    const double angle = -2 * std::numbers::pi * static_cast<double>((i / columns) * (i % columns) % period) /
                         static_cast<double>(period);
    cosines.push_back(static_cast<Number>(std::cos(angle)));
    sines.push_back(static_cast<Number>(std::sin(angle)));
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

/// Of signals of `length` values along the third axis, padded with zeros to `size`. The result is [signals, bins]. It
/// spends nothing on whole rows of padding, or on the bins that are left out.
template <Real Number>
Complex fourier(OnnxGraph& g, Complex x, Index length, Index size, Index bins) {
  auto second = static_cast<Index>(std::sqrt(static_cast<double>(size)));
  while (size % second != 0) --second;
  const Index first = size / second;
  const Index filled = divide_up(length, second);
  const Index kept = divide_up(bins, first);
  x = x.each([&](const OnnxGraph::Value& part) {
    return g.reshape(filled * second > length ? g.pad(part, 0, filled * second - length) : part, {-1, filled, second});
  });
  x = times_roots<Number>(g, "MatMul", x, first, filled, first, /*left=*/true);
  x = times_roots<Number>(g, "Mul", x, first, second, size);
  x = times_roots<Number>(g, "MatMul", x, second, kept, second);
  return x.each([&](const OnnxGraph::Value& part) {
    const OnnxGraph::Value all =
        g.reshape(g("Transpose", {part}, {{"perm", OnnxGraph::Integers{0, 2, 1}}}), {-1, kept * first});
    return kept * first > bins ? g.slice(all, 0, bins) : all;
  });
}

/// The squared magnitudes of windows that are padded to `size`, as [batch, channels, size/2 + 1].
template <Real Number>
OnnxGraph::Value periodogram(OnnxGraph& g, const OnnxGraph::Value& x, Shape shape, Index size) {
  return g.reshape(fourier<Number>(g, {x}, shape.length, size, size / 2 + 1).squared(g),
                   {-1, shape.channels, size / 2 + 1});
}

}  // namespace rkhsnet::detail::onnx
