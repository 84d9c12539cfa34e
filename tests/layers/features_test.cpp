#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/math/pca.hpp>
#include <rkhsnet/optim/sgd.hpp>
#include <rkhsnet/train/fit.hpp>

#include "support/checks.hpp"
#include "support/scale_layer.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("FFT magnitudes match a plain Fourier sum, padded where the length is awkward") {
  for (const auto& [length, padded] :
       {std::pair<Index, Index>(60, 60), std::pair<Index, Index>(53, 60), std::pair<Index, Index>(1, 4)}) {
    const auto x = normal_tensor<double>(1, {1, length});
    std::vector<double> expected;
    for (Index k = 0; k <= padded / 2; ++k) {
      std::complex<double> sum;
      for (Index t = 0; t < length; ++t)
        sum += x(0, 0, t) *
               std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k * t) / static_cast<double>(padded));
      expected.push_back(std::abs(sum) / std::sqrt(length));
    }
    const Tensor<double> y = Sequential<double>({1, length}).add<FftMagnitude>()(x);
    CHECK(relative_error(y.values(), expected) < 1e-13);
  }
}

TEST_CASE("the 18 statistics match values worked by hand, and are finite for a dead sensor") {
  // About its mean of 1 this is 3, -1, -1, -1, whose transform has a power of 16 at 1/4 and at 1/2.
  const auto network = Sequential<double>({1, 4}).add<Statistics>();
  const Tensor<double> y = network({1, {1, 4}, std::array{4.0, 0.0, 0.0, 0.0}});
  const std::array expected{1.0,
                            std::sqrt(3.0),
                            3.0,
                            1.0,
                            4.0,
                            2.0,
                            0.25,
                            4.0,
                            6 / std::pow(3, 1.5),
                            21.0 / 9,
                            2.0,
                            4.0,
                            16.0,
                            2.0,
                            4.0,
                            0.375,
                            std::sqrt(5.0 / 32),
                            0.125};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(std::string(SignalStatistics::name(i)));
    CHECK(y.values()[i] == doctest::Approx(expected.at(i)));
  }
  auto trainable = network;
  Workspace<double> workspace;
  Tensor<double> dx;
  CHECK(as_array(trainable.forward(Tensor<double>(1, {1, 4}), workspace).values()).isZero());
  trainable.backward(y, workspace, &dx);
  CHECK(as_array(dx.values()).allFinite());
}

TEST_CASE_TEMPLATE("a Gram row follows each kernel's formula", T, float, double) {
  const auto centres = normal_tensor<T>(7, {2, 10}, 2);
  auto x = normal_tensor<T>(19, {2, 10}, 3);
  std::ranges::copy(centres.window(4), x.window(0).begin());  // A distance of zero.
  for (int kernel = 0; kernel < 4; ++kernel) {
    Sequential<T> network({2, 10});
    network.template add<GramRow>({7, static_cast<MercerKernel>(kernel), 2.5, 0.5, 3}).calibrate(centres);
    std::vector<double> expected;
    for (Index i = 0; i < x.batch() * 7; ++i) {
      const Eigen::VectorXd a = as_array(x.window(i / 7)).template cast<double>();
      const Eigen::VectorXd c = as_array(centres.window(i % 7)).template cast<double>();
      const std::array forms{std::exp(-(a - c).squaredNorm() / 12.5), std::pow(2.5 * a.dot(c) + 0.5, 3),
                             std::exp(-(a - c).norm() / 12.5), a.dot(c)};
      expected.push_back(forms.at(to_size(kernel)));
    }
    Workspace<T> workspace;
    const Tensor<T> y = network.forward(x, workspace);
    CHECK(relative_error(y.values(), expected) < tolerance<T>(2e-6, 1e-14));
    Tensor<T> dx;
    network.backward(y, workspace, &dx);
    CHECK(as_array(dx.values()).allFinite());
  }
}

TEST_CASE("the centres are a class-balanced sample of the training windows") {
  std::vector<float> numbers(3000);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  std::vector<int> labels(3000, 0);
  std::fill_n(labels.begin(), 40, 1);
  std::fill_n(labels.begin(), 10, 2);
  const TensorDataset<float> data({3000, {1, 1}, numbers}, labels);
  const auto counts_for = [&](Index centres) {
    auto network = Sequential<float>({1, 1}).add<GramRow>({.centres = centres});
    calibrate(network, data);
    std::array<int, 3> counts{};
    for (const float centre : network.parameters().values(network.parameters().find("gram_row_1.centres")))
      ++counts.at(to_size(labels.at(static_cast<std::size_t>(centre))));
    return counts;
  };
  CHECK(counts_for(24) == std::array{8, 8, 8});
  CHECK(counts_for(50) == std::array{20, 20, 10});
  CHECK(counts_for(2500) == std::array{2460, 30, 10});
  CHECK_ERROR(counts_for(3001), "needs 3001 training windows as centres, but there are 3000");
}

TEST_CASE("standardising gives each value a mean of 0 and a deviation of 1, or 0 if it is constant") {
  const Tensor<float> x(2, {1, 4}, std::array{1.0F, 1e4F, 0.1F, 1e-8F, 5.0F, 3e4F, 0.1F, -2e-8F});
  auto network = Sequential<float>({1, 4}).add<Standardise>();
  network.calibrate(x);
  const Tensor<float> y = network(x);
  CHECK(relative_error(y.values(), std::array{-1, -1, 0, 0, 1, 1, 0, 0}) < 1e-6);
}

/// Passes its input on, and counts the windows that it is given.
template <Real T>
class Counter final : public Layer<T> {
 public:
  static constexpr std::string_view type = "counter";

  struct Options {
    Index* windows = nullptr;
    bool fixed = true;
    void fields(auto& /*field*/) {}
  };

  Counter(const Options& options, Builder<T>& /*builder*/) : options_(options) {}
  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }
  [[nodiscard]] bool fixed() const override { return options_.fixed; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    *options_.windows += x.batch();
    y.array() = x.array();
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> /*y*/, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    dx.array() = dy.array();
  }

 private:
  Options options_;
};

TEST_CASE("fit computes a fixed Gram matrix once, and gets the same weights as without that") {
  const auto x = normal_tensor<double>(100, {1, 6});
  const TensorDataset<double> data(x, normal_tensor<double>(100, {1, 1}, 2),
                                   {{"rpm", converted<double>(x.values().first(100))}});
  const auto train = [&](bool fixed) {
    Index windows = 0;
    auto network = Sequential<double>({1, 6})
                       .add<Counter>({&windows, fixed})
                       .add<GramRow>({.centres = 20})
                       .add<Scaler>({.fact = "rpm"})
                       .add<Dense>({.units = 1});
    calibrate(network, data);
    windows = 0;
    fit(network, Sgd<double>(), data, data, {.epochs = 5});
    return std::pair(windows, converted<double>(network.parameters().values()));
  };
  CHECK(train(true).first == 200);
  CHECK(train(false).first == 1000);
  CHECK(relative_error(train(true).second, train(false).second) < 1e-13);
}

TEST_CASE("PCA finds the axes that were put in, with more windows than values or fewer") {
  // Scores of ±3 along (0.6, 0.8) and ±1 along (-0.8, 0.6), about the point (10, 20).
  for (const Index size : {2, 9}) {
    Tensor<double> x(4, {1, size});
    const std::array<double, 4> first{3, 3, -3, -3};
    const std::array<double, 4> second{1, -1, 1, -1};
    for (std::size_t i = 0; i < 4; ++i) {
      x(static_cast<Index>(i), 0, 0) = 10 + 0.6 * first.at(i) - 0.8 * second.at(i);
      x(static_cast<Index>(i), 0, 1) = 20 + 0.8 * first.at(i) + 0.6 * second.at(i);
    }
    const auto network = Sequential<double>({1, size}).add<Scaler>({.start = 2}).add<Tanh>();
    const auto components = principal_components(layer_output(network, TensorDataset<double>(x), "scaler_1"));
    CHECK(relative_error(components.explained, std::array{0.9, 0.1}) < 1e-12);
    for (Index i = 0; i < 4; ++i) {
      CHECK(components.scores(i, 0) * components.scores(0, 0) == doctest::Approx(12 * first.at(to_size(i))));
      CHECK(components.scores(i, 1) * components.scores(0, 1) == doctest::Approx(4 * second.at(to_size(i))));
    }
  }
}

}  // namespace
}  // namespace rkhsnet::test
