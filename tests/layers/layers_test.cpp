#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/nn/gradient_check.hpp>

#include "support/pytorch.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("every layer passes the gradient check") {
  const Shape shape{3, 11};
  CHECK(check_gradients<Dense>(shape, {.units = 7}));
  CHECK(check_gradients<Dense>({19, 1}, {.units = 13}, {.batch = 21}));
  CHECK(check_gradients<Conv1d>(shape, {.filters = 4, .kernel = 3}));
  CHECK(check_gradients<Conv1d>(shape, {.filters = 2, .kernel = 4, .stride = 2, .padding = Padding::same}));
  CHECK(check_gradients<Conv1d>(shape, {.filters = 7, .kernel = 3, .stride = 3, .dilation = 2, .padding = {6, 1}}));
  CHECK(check_gradients<MaxPool1d>(shape, {.size = 3}));
  CHECK(check_gradients<MaxPool1d>(shape, {.size = 4, .stride = 1}));
  CHECK(check_gradients<AvgPool1d>(shape, {.size = 3}));
  CHECK(check_gradients<AvgPool1d>(shape, {.size = 2, .stride = 4}));
  CHECK(check_gradients<GlobalMaxPool1d>(shape));
  CHECK(check_gradients<GlobalAvgPool1d>(shape));
  CHECK(check_gradients<Slice>(shape, {.start = 4, .count = 9}));
  CHECK(check_gradients<Reshape>(shape, {.length = 3}));
  CHECK(check_gradients<LeakyRelu>(shape, {.slope = -0.3}));
  for (const Index batch : {1, 3, 21}) {
    CHECK(check_gradients<Upsample1d>(shape, {.factor = 3}, {.batch = batch}));
    CHECK(check_gradients<Upsample1d>(shape, {.factor = 3, .mode = Interpolation::linear}, {.batch = batch}));
    CHECK(check_gradients<ConvTranspose1d>(shape, {.filters = 2, .kernel = 3}, {.batch = batch}));
    CHECK(check_gradients<ConvTranspose1d>(shape, {.filters = 5, .kernel = 2, .stride = 3, .padding = Padding::same},
                                           {.batch = batch}));
    CHECK(check_gradients<ConvTranspose1d>(shape, {2, 4, 2, 3, {7, 1}, 2}, {.batch = batch}));
  }
  CHECK(check_gradients<Relu>(shape));
  CHECK(check_gradients<Sigmoid>(shape));
  CHECK(check_gradients<Tanh>(shape));
  for (const Index length : {8, 13, 30}) {
    CHECK(check_gradients<FftMagnitude>({2, length}));
    CHECK(check_gradients<FftMagnitude>({2, length}, {.two_sided = true}));
    CHECK(check_gradients<Statistics>({2, length}));
  }
  for (const auto kernel :
       {MercerKernel::gaussian, MercerKernel::polynomial, MercerKernel::power_exponent, MercerKernel::linear}) {
    auto network = Sequential<double>(shape)
                       .add<RkhsDenoiser>({.sigma2 = 1})
                       .add<GramRow>({.centres = 7, .kernel = kernel, .degree = 3})
                       .add<Standardise>();
    network.calibrate(normal_tensor<double>(20, shape, 9));
    CHECK(check_gradients(network, {.batch = 5}));
  }
  for (const Mode mode : {Mode::training, Mode::inference}) {
    CHECK(check_gradients<Dropout>(shape, {.rate = 0.3}, {.mode = mode}));
    CHECK(check_gradients<BatchNorm1d>(shape, {}, {.mode = mode}));
    CHECK(check_gradients<BatchNorm1d>({5, 1}, {}, {.batch = 6, .mode = mode}));
  }
}

template <Real T>
void check_against_pytorch(const std::string& name, Sequential<T> network) {
  CAPTURE(name);
  const double bound = tolerance<T>(5e-6, 1e-12);
  const PytorchCase expected(name);
  Parameters<T>& parameters = network.parameters();
  expected.load_start(parameters);
  const auto x = expected.tensor<T>("x", network.input_shape());
  Workspace<T> workspace;
  Tensor<T> dx;
  CHECK(relative_error(network.forward(x, workspace, Mode::training).values(), expected["y"]) < bound);
  network.backward(expected.tensor<T>("dy", network.output_shape()), workspace, &dx);
  CHECK(relative_error(dx.values(), expected["dx"]) < bound);
  for (const ParameterId id : parameters.ids()) {
    if (!parameters[id].trainable()) continue;
    CHECK(relative_error(parameters.gradients(id), expected["gradient." + parameters[id].name]) < bound);
  }
  expected.check_end(parameters, bound);
  CHECK(relative_error(network.forward(x, workspace).values(), expected["inference"]) < bound);
}

TEST_CASE_TEMPLATE("the layers match PyTorch", T, float, double) {
  const auto network = [] { return Sequential<T>({2, 13}); };
  const auto check = check_against_pytorch<T>;
  check("conv_valid", network().template add<Conv1d>({.filters = 3, .kernel = 3}));
  check("conv_same", network().template add<Conv1d>({.filters = 3, .kernel = 4, .padding = Padding::same}));
  check("conv_same_dilated",
        network().template add<Conv1d>({.filters = 3, .kernel = 4, .dilation = 3, .padding = Padding::same}));
  check("conv_strided",
        network().template add<Conv1d>({.filters = 3, .kernel = 3, .stride = 3, .dilation = 2, .padding = {4, 1}}));
  check("conv_transpose",
        network().template add<ConvTranspose1d>({.filters = 3, .kernel = 4, .stride = 2, .padding = Padding::same}));
  check("conv_transpose_dilated", network().template add<ConvTranspose1d>(
                                      {.filters = 3, .kernel = 2, .stride = 4, .dilation = 2, .output_padding = 3}));
  check("upsample_nearest", network().template add<Upsample1d>({.factor = 3}));
  check("upsample_linear", network().template add<Upsample1d>({.factor = 4, .mode = Interpolation::linear}));
  check("leaky_relu", network().template add<LeakyRelu>({.slope = 0.2}));
  check("reshape", network().template add<Reshape>({.length = 2}).template add<AvgPool1d>());
  check("max_pool", network().template add<MaxPool1d>({.size = 4}));
  check("max_pool_overlapping", network().template add<MaxPool1d>({.size = 4, .stride = 2}));
  check("avg_pool", network().template add<AvgPool1d>({.size = 4}));
  check("avg_pool_overlapping", network().template add<AvgPool1d>({.size = 5, .stride = 3}));
  check("global_max_pool", network().template add<GlobalMaxPool1d>());
  check("global_avg_pool", network().template add<GlobalAvgPool1d>());
  check("batch_norm", network().template add<BatchNorm1d>());
  check("batch_norm_features", Sequential<T>({4, 1}).template add<BatchNorm1d>({.momentum = 0.3, .epsilon = 1e-3}));
  check("dense_sigmoid", network().template add<Dense>({.units = 4}).template add<Sigmoid>());
}

TEST_CASE_TEMPLATE("sigmoid and tanh match their formulas out to infinity", T, float, double) {
  const std::vector<T> values{-INFINITY, -1e30F, -100, -20,   -1,       -1e-3F, 0,  1e-3F, 0.5,
                              3,         20,     100,  1e30F, INFINITY, 2,      -2, 7};
  const Tensor<T> x(1, {1, 17}, values);
  const Tensor<T> sigmoid = Sequential<T>({1, 17}).template add<Sigmoid>()(x);
  const Tensor<T> tanh = Sequential<T>({1, 17}).template add<Tanh>()(x);
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK(std::abs(sigmoid.values()[i] - 1 / (1 + std::exp(-double{values[i]}))) < tolerance<T>(2e-7, 1e-15));
    CHECK(std::abs(tanh.values()[i] - std::tanh(double{values[i]})) < tolerance<T>(2e-7, 1e-15));
  }
}

TEST_CASE("no activation or pooling hides a NaN") {
  const auto network = [] { return Sequential<float>({1, 4}); };
  for (const Sequential<float>& layer :
       {network().add<Relu>(), network().add<Sigmoid>(), network().add<Tanh>(), network().add<GlobalMaxPool1d>()}) {
    for (Index spoilt = 0; spoilt < Index{4} * 67; spoilt += 7) {
      auto x = normal_tensor<float>(67, {1, 4});
      x.data()[spoilt] = NAN;
      const Tensor<float> y = layer(x);
      CHECK(as_array(y.values()).isNaN().count() == 1);
    }
  }
}

TEST_CASE("dropout keeps the mean, follows the workspace's seed, and rests in inference") {
  const auto network = Sequential<float>({1, 10000}).add<Dropout>({.rate = 0.25});
  const Tensor<float> ones(1, {1, 10000}, std::vector<float>(10000, 1));
  Workspace<float> workspace(1);
  const Tensor<float> first = network.forward(ones, workspace, Mode::training);
  CHECK(std::abs((as_array(first.values()) == 0).count() - 2500) < 150);
  CHECK(as_array(first.values()).maxCoeff() == doctest::Approx(4.0 / 3));
  CHECK(network.forward(ones, workspace, Mode::training) != first);
  Workspace<float> again(1);
  CHECK(network.forward(ones, again, Mode::training) == first);
  CHECK(network(ones) == ones);
}

TEST_CASE("batch norm keeps its digits under an offset, and a frozen one keeps its statistics") {
  auto network = Sequential<float>({1, 20000}).add<BatchNorm1d>();
  auto x = normal_tensor<float>(16, {1, 20000});
  as_array(x.values()) += 1000;
  Workspace<float> workspace;
  const auto y = as_array(network.forward(x, workspace, Mode::training).values()).cast<double>().eval();
  CHECK(std::abs(y.mean()) < 1e-3);
  CHECK(y.square().mean() == doctest::Approx(1).epsilon(1e-3));

  const ParameterId mean = network.parameters().find("batch_norm1d_1.running_mean");
  network.parameters()[mean].frozen = true;
  CHECK(network.forward(x, workspace, Mode::training) == network(x));
  network.backward(x, workspace);
  CHECK(network.parameters().values(mean)[0] == 0);
  CHECK_ERROR(Sequential<float>({3, 1}).add<BatchNorm1d>().forward(Tensor<float>(1, {3, 1}), workspace, Mode::training),
              "more than one value");
}

}  // namespace
}  // namespace rkhsnet::test
