#include <rkhsnet/layers/conv1d.hpp>
#include <rkhsnet/layers/rkhs_denoiser.hpp>
#include <rkhsnet/nn/gradient_check.hpp>
#include <rkhsnet/optim/sgd.hpp>
#include <set>

#include "support/checks.hpp"
#include "support/dense_smoother.hpp"
#include "support/golden.hpp"

namespace rkhsnet::test {
namespace {

struct GoldenBounds {
  double vectors, lambda, sigma2;
};

/// Ten times the worst errors of the reference route. It gives none for σ² in float, which gets the bound for λ.
template <Real T>
GoldenBounds golden_bounds(double gamma) {
  if (std::same_as<T, float>) {
    return gamma == -3   ? GoldenBounds{7.2e-7, 2.9e-6, 2.9e-6}
           : gamma == -2 ? GoldenBounds{9.6e-7, 5.2e-6, 5.2e-6}
                         : GoldenBounds{2.5e-6, 6.6e-5, 6.6e-5};
  }
  return gamma == -3   ? GoldenBounds{1.1e-9, 2.3e-8, 1.5e-9}
         : gamma == -2 ? GoldenBounds{1.4e-13, 1.1e-12, 1.3e-13}
                       : GoldenBounds{2.3e-14, 4.3e-13, 4.2e-13};
}

TEST_CASE_TEMPLATE("the denoiser matches the golden vectors", T, float, double) {
  const GoldenTable cases("cases");
  REQUIRE(cases.text("id").size() == 63);
  for (std::size_t i = 0; i < 63; ++i) {
    CAPTURE(cases.text("id")[i]);
    const auto given = [&](const char* column) { return cases.numbers(column)[i]; };
    const GoldenTable input("input_L" + cases.text("L")[i]);
    const GoldenTable expected("vectors/" + cases.text("id")[i]);
    const GoldenBounds bounds = golden_bounds<T>(given("gamma"));
    const Shape shape{1, static_cast<Index>(given("L"))};

    // At γ = 0 only α = 1 shows the derivative by λ, which is then the derivative by γ.
    const bool at_zero = given("gamma") == 0;
    Sequential<T> network(shape);
    network.template add<RkhsDenoiser>(
        {.sigma2 = given("sigma2"), .alpha = at_zero ? 1 : 3, .gamma = given("gamma"), .train_sigma = true});
    Workspace<T> workspace;
    const Tensor<T> x(1, shape, converted<T>(input.numbers("x")));
    Tensor<T> dx;
    // Inference on one window takes the direct form where there is one, and training takes the solver.
    for (const Mode mode : {Mode::inference, Mode::training}) {
      CHECK(relative_error(network.forward(x, workspace, mode).values(), expected.numbers("z")) < bounds.vectors);
    }
    network.backward({1, shape, converted<T>(input.numbers("g"))}, workspace, &dx);
    CHECK(relative_error(dx.values(), expected.numbers("dJ_dx")) < bounds.vectors);

    const Parameters<T>& parameters = network.parameters();
    const auto gradient = [&](const char* name) { return parameters.gradients(parameters.find(name)); };
    CHECK(relative_error(gradient("rkhs_denoiser_1.gamma"), std::array{given(at_zero ? "dJ_dlambda" : "dJ_dgamma")}) <
          bounds.lambda);
    CHECK(relative_error(gradient("rkhs_denoiser_1.stretch"), std::array{given("dJ_dsigma2") * given("sigma2")}) <
          bounds.sigma2);
    CHECK(relative_error(Smoother({given("sigma2")}, given("lambda")).apply(x.values()), expected.numbers("z")) <
          bounds.vectors);
  }
}

TEST_CASE_TEMPLATE("a hybrid kernel matches the golden vectors", T, float, double) {
  const GoldenTable cases("mixture_cases");
  const std::vector<std::string>& ids = cases.text("id");
  REQUIRE(std::set(ids.begin(), ids.end()).size() == 12);
  for (std::size_t first = 0, count = 0; first < ids.size(); first += count) {
    CAPTURE(ids[first]);
    count = to_size(std::ranges::count(ids, ids[first]));
    const auto given = [&](const char* column) -> Eigen::ArrayXd {
      return Eigen::ArrayXd::Map(&cases.numbers(column)[first], static_cast<Index>(count));
    };
    HybridKernel kernel;
    for (Index j = 0; j < static_cast<Index>(count); ++j)
      kernel.add({given("weight")[j], given("sigma2")[j], given("omega")[j]});
    const GoldenTable input("input_L" + cases.text("L")[first]);
    const GoldenTable expected("vectors/" + ids[first]);
    const double gamma = given("gamma")[0];
    const GoldenBounds bounds = golden_bounds<T>(gamma);
    const Shape shape{1, static_cast<Index>(given("L")[0])};

    Sequential<T> network(shape);
    network.template add<RkhsDenoiser>({.alpha = gamma == 0 ? 1 : 3, .gamma = gamma, .start = kernel});
    Workspace<T> workspace;
    const Tensor<T> x(1, shape, converted<T>(input.numbers("x")));
    for (const Mode mode : {Mode::inference, Mode::training})
      CHECK(relative_error(network.forward(x, workspace, mode).values(), expected.numbers("z")) < bounds.vectors);
    Tensor<T> dx;
    network.backward({1, shape, converted<T>(input.numbers("g"))}, workspace, &dx);
    CHECK(relative_error(dx.values(), expected.numbers("dJ_dx")) < bounds.vectors);
    const auto error = [&](const std::string& name, const Eigen::ArrayXd& exact) {
      return relative_error(network.parameters().gradients(network.parameters().find("rkhs_denoiser_1." + name)),
                            exact);
    };
    CHECK(error("gamma", given(gamma == 0 ? "dJ_dlambda" : "dJ_dgamma").head(1)) < bounds.lambda);
    CHECK(error("boost", given("dJ_dweight") * given("weight")) < bounds.lambda);
    CHECK(error("stretch", given("dJ_dsigma2") * given("sigma2")) < bounds.lambda);
    CHECK(error("omega", given("dJ_domega")) < bounds.lambda);
    CHECK(relative_error(Smoother(kernel, given("lambda")[0]).apply(x.values()), expected.numbers("z")) <
          bounds.vectors);
  }
}

TEST_CASE_TEMPLATE("the denoiser treats each channel of each window alone, at any batch size", T, float, double) {
  Sequential<T> network({3, 45});
  network.template add<RkhsDenoiser>({.sigma2 = 4, .gamma = -2});
  const Smoother smoother({4}, std::exp(-2));
  Workspace<T> workspace;
  for (const Index batch : {37, 1, 2, 5, 16, 64, 9}) {
    const auto x = normal_tensor<T>(batch, {3, 45});
    const Tensor<T>& y = network.forward(x, workspace);
    for (Index signal = 0; signal < 3 * batch; ++signal) {
      const auto part = [&](const Tensor<T>& tensor) { return tensor.values().subspan(to_size(signal * 45), 45); };
      CHECK(relative_error(part(y), smoother.apply(part(x))) < tolerance<T>(5e-7, 1e-14));
    }
  }
}

TEST_CASE_TEMPLATE("every route of the denoiser keeps its precision, at random widths, lambdas and shapes", T, float,
                   double) {
  Random random(5);
  for (int trial = 0; trial < 150; ++trial) {
    const auto sigma2 = static_cast<float>(std::exp(random.uniform(-3, 5)));
    const auto gamma = static_cast<float>(random.uniform(-10, 4));
    const Index length = 1 + random.below(420);
    const Index batch = 1 + random.below(trial % 2 == 0 ? 2 : 70);
    INFO("sigma2 ", sigma2, ", ln lambda ", gamma, ", ", batch, " of ", length);
    Sequential<T> network({1, length});
    network.template add<RkhsDenoiser>({.sigma2 = sigma2, .gamma = gamma});
    const auto x = normal_tensor<T>(batch, {1, length});
    Workspace<T> workspace;
    const Tensor<T>& z = network.forward(x, workspace);
    Tensor<T> dx;
    network.backward(x, workspace, &dx);

    const Eigen::MatrixXd signals = Eigen::MatrixX<T>::Map(x.data(), length, batch).template cast<double>();
    const Eigen::MatrixXd exact = dense_smooth(signals, sigma2, std::exp(double{gamma}));
    const std::span expected(exact.data(), to_size(exact.size()));
    CHECK(relative_error(z.values(), expected) < tolerance<T>(1.5e-6, 1e-9));  // The dense solve sets the second bound.
    CHECK(relative_error(dx.values(), expected) < tolerance<T>(1.5e-6, 1e-9));
  }
}

TEST_CASE("the denoiser's gradients pass the check, alone and inside a network") {
  CHECK(check_gradients<RkhsDenoiser>({1, 30}));
  CHECK(check_gradients<RkhsDenoiser>({2, 50}, {.terms = 3}));
  CHECK(check_gradients<RkhsDenoiser>({2, 40}, {.sigma2 = 10, .alpha = 3, .gamma = 1, .train_sigma = true}));
  CHECK(check_gradients<RkhsDenoiser>({2, 9}, {.sigma2 = 0.15, .gamma = -1, .train_sigma = true}, {.batch = 35}));
  CHECK(check_gradients<RkhsDenoiser>({1, 40}, {.sigma2 = 10, .alpha = 3, .gamma = -2, .train_sigma = true}));
  Sequential<double> network({1, 24});
  network.add<Conv1d>({.filters = 3, .kernel = 3})
      .add<RkhsDenoiser>({.sigma2 = 2, .train_sigma = true})
      .add<Conv1d>({.filters = 2, .kernel = 3});
  CHECK(check_gradients(network));
}

TEST_CASE("backward gives the true gradient below the paper's floor, and the optimizer applies the rule") {
  Sequential<double> network({1, 20});
  network.add<RkhsDenoiser>({.sigma2 = 10, .alpha = 3, .floor_rule = FloorRule::push_back});
  const ParameterId gamma = network.parameters().find("rkhs_denoiser_1.gamma");
  network.parameters().set(gamma, -3.05);
  const auto x = normal_tensor<double>(1, {1, 20});
  Workspace<double> workspace;
  network.forward(x, workspace);
  network.backward(x, workspace);
  const auto loss_at = [&](double value) {
    return (as_array(x.values()) *
            Eigen::ArrayXd::Map(Smoother({10}, std::exp(std::pow(value, 3))).apply(x.values()).data(), 20))
        .sum();
  };
  CHECK(network.parameters().gradients(gamma)[0] ==
        doctest::Approx((loss_at(-3.0499) - loss_at(-3.0501)) / 2e-4).epsilon(1e-4));
  Sgd<double>({.learning_rate = 0.01}).step(network.parameters());
  CHECK(network.parameters().values(gamma)[0] == doctest::Approx(-3.04));
}

TEST_CASE_TEMPLATE("lambda has a floor and a ceiling, and nothing overflows at or past them", T, float, double) {
  for (const int alpha : {1, 3, 5}) {
    Sequential<T> network({1, 50});
    network.template add<RkhsDenoiser>({.sigma2 = 10, .alpha = alpha});
    Parameters<T>& parameters = network.parameters();
    const ParameterId gamma = parameters.find("rkhs_denoiser_1.gamma");
    const auto x = normal_tensor<T>(2, {1, 50});
    for (const T sign : {T{-1}, T{1}}) {
      parameters.set(gamma, 1000 * sign);
      Workspace<T> workspace;
      CHECK(as_array(network.forward(x, workspace).values()).allFinite());
      network.backward(x, workspace);
      Sgd<T>().step(parameters);
      CHECK(std::log(network.template find<RkhsDenoiser>()->smoother(parameters).lambda()) ==
            doctest::Approx(27 * sign));
    }
  }
}

TEST_CASE("calibration sets only what the options leave open") {
  Tensor<float> x = normal_tensor<float>(100, {1, 256});
  for (Index i = 0; i < x.size(); ++i)
    x.data()[i] += 3 * std::sin(0.3F * static_cast<float>(i));  // 0.048 cycles a sample
  const auto calibrated = [&](const RkhsDenoiserOptions& options) {
    Sequential<float> network({1, 256});
    network.add<RkhsDenoiser>(options).calibrate(x);
    CHECK_FALSE(network.awaits_data());
    return network.find<RkhsDenoiser>()->smoother(network.parameters());
  };
  CHECK(calibrated({}).cutoff().value_or(0) == doctest::Approx(0.065).epsilon(0.015));
  CHECK(calibrated({}).gain(0) == doctest::Approx(0.95));
  CHECK(calibrated({.sigma2 = 3}).sigma2() == 3);
  CHECK(calibrated({.gamma = 2}).lambda() == doctest::Approx(std::exp(2)));
  CHECK(calibrated({.gamma = 2}).sigma2() == calibrated({}).sigma2());
}

TEST_CASE("the denoiser refuses bad settings") {
  Sequential<float> network({1, 50});
  CHECK_ERROR(network.add<RkhsDenoiser>({.alpha = 2}), "alpha must be odd");
  CHECK_ERROR(network.add<RkhsDenoiser>({.sigma2 = -1}), "sigma2 must be");
  CHECK_ERROR(network.add<RkhsDenoiser>({.alpha = 3, .gamma = 4.46}), "gamma must be from -3 to 3");
}

}  // namespace
}  // namespace rkhsnet::test
