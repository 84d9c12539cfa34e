#include <rkhsnet/math/affine.hpp>
#include <rkhsnet/math/convolution.hpp>
#include <rkhsnet/math/pooled_convolution.hpp>
#include <rkhsnet/math/pooling.hpp>
#include <rkhsnet/math/sparse_gradient.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

// Each tuned loop against a plain one, on random shapes that leave tails of every size.

Index some_batch(Random& random) { return 1 + random.below(std::array{1, 9, 70}.at(to_size(random.below(3)))); }

TEST_CASE_TEMPLATE("the convolution loops match the defining sum", T, float, double) {
  Random random(1);
  detail::Scratch<T> scratch{Threads(3)};
  for (int trial = 0; trial < 400; ++trial) {
    detail::Convolution c{.input = {1 + random.below(7), 1 + random.below(trial % 10 == 0 ? 200 : 24)},
                          .taps = 1 + random.below(trial % 20 == 0 ? 150 : 7),
                          .stride = random.below(2) == 0 ? 1 : 1 + random.below(6),
                          .dilation = 1 + random.below(4),
                          .left = random.below(trial % 20 == 0 ? 150 : 9) - random.below(3)};
    const Index room = c.input.length + c.left + random.below(9) - (c.taps - 1) * c.dilation - 1;
    if (room < 0) continue;
    c.output = {1 + random.below(trial % 7 == 0 ? 40 : 14), room / c.stride + 1};
    const Index batch = some_batch(random);
    CAPTURE(trial);

    const auto x = normal_values<T>(c.input.size() * batch, random);
    const auto dy = normal_values<T>(c.output.size() * batch, random);
    const auto weight = normal_values<T>(c.output.channels * c.input.channels * c.taps, random);
    const auto bias = normal_values<T>(c.output.channels, random);
    std::vector<double> y(dy.size());
    std::vector<double> dx(x.size());
    std::vector<double> dw(weight.size(), 1);
    for (Index out = 0; out < std::ssize(y); ++out) {
      const Index filter = out / batch / c.output.length;
      y[to_size(out)] = bias[to_size(filter)];
      for (Index term = 0; term < c.input.channels * c.taps; ++term) {
        const Index time = out / batch % c.output.length * c.stride + term % c.taps * c.dilation - c.left;
        if (time < 0 || time >= c.input.length) continue;
        const auto in = to_size((term / c.taps * c.input.length + time) * batch + out % batch);
        const auto w = to_size(filter * c.input.channels * c.taps + term);
        y[to_size(out)] += double{weight[w]} * x[in];
        dx[in] += double{weight[w]} * dy[to_size(out)];
        dw[w] += double{x[in]} * dy[to_size(out)];
      }
    }

    std::vector<T> fast_y(y.size(), NAN);
    std::vector<T> fast_dx(dx.size(), NAN);
    std::vector<T> fast_dw(dw.size(), 1);
    c.forward(weight.data(), bias.data(), x.data(), fast_y.data(), batch, scratch);
    c.input_gradient(weight.data(), dy.data(), fast_dx.data(), false, batch, scratch);
    c.add_weight_gradient(dy.data(), x.data(), fast_dw.data(), batch, scratch);
    CHECK(relative_error(fast_y, y) < tolerance<T>(1e-5, 1e-13));
    CHECK(relative_error(fast_dx, dx) < tolerance<T>(1e-5, 1e-13));
    CHECK(relative_error(fast_dw, dw) < tolerance<T>(1e-5, 1e-13));
    c.input_gradient(weight.data(), dy.data(), fast_dx.data(), true, batch, scratch);
    for (double& value : dx) value *= 2;
    CHECK(relative_error(fast_dx, dx) < tolerance<T>(1e-5, 1e-13));
  }
}

TEST_CASE_TEMPLATE("a dense layer's products match the defining sums", T, float, double) {
  Random random(4);
  detail::Scratch<T> scratch{Threads(3)};
  for (int trial = 0; trial < 150; ++trial) {
    const detail::Affine affine{1 + random.below(trial % 7 == 0 ? 600 : 30),
                                1 + random.below(trial % 5 == 0 ? 1700 : 40)};
    const Index batch = trial % 50 == 1 ? 300 + trial : some_batch(random);
    CAPTURE(trial);
    const auto x = normal_values<T>(affine.inputs * batch, random);
    const auto dy = normal_values<T>(affine.outputs * batch, random);
    const auto weight = normal_values<T>(affine.outputs * affine.inputs, random);
    const auto bias = normal_values<T>(affine.outputs, random);
    std::vector<double> y(dy.size());
    std::vector<double> dx(x.size());
    std::vector<double> dw(weight.size(), 1);
    for (Index out = 0; out < std::ssize(y); ++out) {
      y[to_size(out)] = bias[to_size(out / batch)];
      for (Index i = 0, w = out / batch * affine.inputs, in = out % batch; i < affine.inputs; ++i, ++w, in += batch) {
        y[to_size(out)] += double{weight[to_size(w)]} * x[to_size(in)];
        dx[to_size(in)] += double{weight[to_size(w)]} * dy[to_size(out)];
        dw[to_size(w)] += double{x[to_size(in)]} * dy[to_size(out)];
      }
    }

    std::vector<T> fast_y(y.size(), NAN);
    std::vector<T> fast_dx(dx.size(), NAN);
    std::vector<T> fast_dw(dw.size(), 1);
    affine.apply(weight.data(), bias.data(), x.data(), fast_y.data(), batch, scratch);
    affine.apply_transposed(weight.data(), dy.data(), fast_dx.data(), batch, scratch);
    affine.outer(dy.data(), x.data(), fast_dw.data(), true, batch, scratch);
    CHECK(relative_error(fast_y, y) < tolerance<T>(1e-5, 1e-13));
    CHECK(relative_error(fast_dx, dx) < tolerance<T>(1e-5, 1e-13));
    CHECK(relative_error(fast_dw, dw) < tolerance<T>(1e-5, 1e-13));
  }
}

TEST_CASE_TEMPLATE("convolving and pooling in one loop matches doing them in turn", T, float, double) {
  Random random(6);
  detail::Scratch<T> scratch;
  Index pools_compared = 0;
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    detail::Convolution c{.input = {1 + random.below(2), 20 + random.below(200)},
                          .taps = 1 + random.below(5),
                          .stride = 1 + random.below(3),
                          .dilation = 1 + random.below(3),
                          .left = random.below(20)};
    c.output = {2 + random.below(6),
                (c.input.length + c.left + random.below(20) - (c.taps - 1) * c.dilation - 1) / c.stride + 1};
    const Index pool = std::min(4 + random.below(9), c.output.length);
    const detail::Pooling pooling{c.output.length, pool, pool, trial % 2 == 0};
    const Index batch = 1 + random.below(90);
    const auto whole_numbers = [&](Index count) {  // So that sums are exact, and there are ties.
      std::vector<T> values = normal_values<T>(count, random);
      for (T& value : values) value = std::round(2 * value);
      return values;
    };
    const auto x = whole_numbers(c.input.size() * batch);
    const auto weight = whole_numbers(c.output.channels * c.input.channels * c.taps);
    const auto bias = whole_numbers(c.output.channels);
    std::vector<T> unpooled(to_size(c.output.size() * batch));
    std::vector<T> y(to_size(c.output.channels * pooling.pools * batch));
    std::vector<T> places(y.size());
    c.forward(weight.data(), bias.data(), x.data(), unpooled.data(), batch, scratch);
    pooling.maximum(unpooled.data(), y.data(), places.data(), c.output.channels, batch);

    std::vector<T> own_y(y.size(), 1000);
    std::vector<T> own_places(y.size(), 1000);
    const auto [first, end] = detail::PooledConvolution{c, pool, pooling.rectify}.run<T>(
        {weight.data(), x.data(), own_y.data(), bias.data()}, own_places.data(), batch, scratch);
    for (Index i = 0; i < std::ssize(y); ++i) {
      if (const Index p = i / batch % pooling.pools; p < first || p >= end) y[to_size(i)] = places[to_size(i)] = 1000;
    }
    CHECK(own_y == y);
    CHECK(own_places == places);
    pools_compared += end - first;
  }
  CHECK(pools_compared > 500);
}

TEST_CASE_TEMPLATE("the sparse gradients of a pooled convolution match the dense ones", T, float, double) {
  Random random(5);
  detail::Scratch<T> scratch{Threads(3)};
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    detail::Convolution c{.input = {1 + random.below(7), 1 + random.below(200)},
                          .taps = 1 + random.below(20),
                          .stride = 1 + random.below(4),
                          .dilation = 1 + random.below(3),
                          .left = random.below(40)};
    const Index room = c.input.length + c.left + random.below(40) - (c.taps - 1) * c.dilation - 1;
    if (room < 0) continue;
    c.output = {1 + random.below(14), room / c.stride + 1};
    const Index pool = 1 + random.below(std::min<Index>(c.output.length, 20));
    const detail::Pooling pooling{c.output.length, pool, pool, trial % 2 == 0};
    const Index batch = some_batch(random);
    const auto x = normal_values<T>(c.input.size() * batch, random);
    const auto weight = normal_values<T>(c.output.channels * c.input.channels * c.taps, random);
    const auto dy = normal_values<T>(c.output.channels * pooling.pools * batch, random);
    auto unpooled = normal_values<T>(c.output.size() * batch, random);
    std::vector<T> maxima(dy.size());
    std::vector<T> places(dy.size());
    pooling.maximum(unpooled.data(), maxima.data(), places.data(), c.output.channels, batch);
    pooling.maximum_gradient(dy.data(), places.data(), unpooled.data(), c.output.channels, batch);
    std::vector<T> dx(x.size());
    std::vector<T> dw(weight.size(), 2);

    c.input_gradient(weight.data(), unpooled.data(), dx.data(), false, batch, scratch);
    for (int round = 0; round < 2; ++round) c.add_weight_gradient(unpooled.data(), x.data(), dw.data(), batch, scratch);

    std::vector<T> sparse_dx(x.size(), NAN);
    std::vector<T> sparse_dw(weight.size(), 2);
    for (T* to : {sparse_dx.data(), static_cast<T*>(nullptr)}) {
      std::fill_n(scratch.input.reserve(100000), 100000, NAN);  // Nothing may count on what the scratch holds.
      detail::SparseGradient{c, pool}.run<T>({weight.data(), x.data(), dy.data(), places.data(), sparse_dw.data(), to},
                                             batch, scratch);
    }
    CHECK(relative_error(sparse_dx, dx) < tolerance<T>(1e-5, 1e-13));
    CHECK(relative_error(sparse_dw, dw) < tolerance<T>(1e-5, 1e-13));
  }
}

TEST_CASE_TEMPLATE("the pooling loops match plain ones", T, float, double) {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape input{1 + random.below(4), 1 + random.below(40)};
    const Index size = 1 + random.below(trial % 2 == 0 ? input.length : std::min<Index>(input.length, 3));
    const Index stride = random.below(2) == 0 ? size : 1 + random.below(8);
    const Index batch = some_batch(random);
    const detail::Pooling pooling{input.length, size, stride, trial % 3 == 0};
    const Index pools = (input.length - size) / stride + 1;
    CAPTURE(trial);

    auto x = normal_values<T>(input.size() * batch, random);
    for (T& value : x) value = std::round(4 * value);  // So that there are ties.
    const auto dy = normal_values<T>(input.channels * pools * batch, random);
    std::vector<double> largest(dy.size());
    std::vector<double> mean(dy.size());
    std::vector<double> largest_dx(x.size());
    std::vector<double> mean_dx(x.size());
    for (std::size_t out = 0; out < dy.size(); ++out) {
      const Index pool = static_cast<Index>(out) / batch;
      const Index first =
          (pool / pools * input.length + pool % pools * stride) * batch + static_cast<Index>(out) % batch;
      std::size_t best = to_size(first);
      for (Index place = 0; place < size; ++place) {
        const auto in = to_size(first + place * batch);
        if (x[in] > x[best]) best = in;
        mean[out] += x[in] / static_cast<double>(size);
        mean_dx[in] += dy[out] / static_cast<double>(size);
      }
      if (pooling.rectify && x[best] <= 0) continue;
      largest[out] = x[best];
      largest_dx[best] += dy[out];
    }

    std::vector<T> y(dy.size(), NAN);
    std::vector<T> places(dy.size());
    std::vector<T> dx(x.size(), NAN);
    pooling.maximum(x.data(), y.data(), places.data(), input.channels, batch);
    pooling.maximum_gradient(dy.data(), places.data(), dx.data(), input.channels, batch);
    CHECK(relative_error(y, largest) == 0);
    CHECK(relative_error(dx, largest_dx) < tolerance<T>(1e-6, 1e-14));
    pooling.average(x.data(), y.data(), input.channels, batch);
    pooling.average_gradient(dy.data(), dx.data(), input.channels, batch);
    CHECK(relative_error(y, mean) < tolerance<T>(1e-6, 1e-14));
    CHECK(relative_error(dx, mean_dx) < tolerance<T>(1e-6, 1e-14));
  }
}

TEST_CASE_TEMPLATE("transposition is exact at every size", T, float, double) {
  Random random(3);
  Threads threads;
  for (Index rows = 1; rows < 36; ++rows) {
    for (Index columns = 1; columns < 600; columns += columns < 36 ? 1 : 221) {
      const auto from = normal_values<T>(rows * columns, random);
      std::vector<T> to(from.size());
      std::vector<T> expected(from.size());
      for (Index i = 0; i < rows * columns; ++i) expected[to_size(i % columns * rows + i / columns)] = from[to_size(i)];
      detail::transpose(from.data(), rows, columns, to.data(), threads);
      CHECK(to == expected);
    }
  }
}

TEST_CASE_TEMPLATE("sums count each value once, and one that is not finite is found anywhere", T, float, double) {
  for (Index count = 1; count < 5000; count += count < 80 ? 1 : 491) {
    std::vector<T> values(to_size(count));
    std::iota(values.begin(), values.end(), T{1});
    CHECK(sum_of(values.data(), count) == static_cast<double>(count * (count + 1)) / 2);
    CHECK(all_finite(values.data(), count));
    for (const Index place : {Index{0}, count / 2, count - 1}) {
      std::vector<T> spoilt = values;
      spoilt[to_size(place)] = place == 0 ? NAN : -INFINITY;
      CHECK_FALSE(all_finite(spoilt.data(), count));
    }
  }
}

TEST_CASE_TEMPLATE("safe_exp gives zero where exp would near the subnormals", T, float, double) {
  for (int x = -2000; x <= 20; ++x) {
    const T value = safe_exp(Pack<T>::all(static_cast<T>(x))).sum() / Pack<T>::size;
    CHECK((value == 0 || std::isnormal(value * value)));
    if (x > -40) CHECK(std::abs(value / std::exp(x) - 1) < tolerance<T>(1e-6, 1e-14));
  }
}

}  // namespace
}  // namespace rkhsnet::test
