#include <rkhsnet/layers/relu.hpp>
#include <rkhsnet/layers/rkhs_denoiser.hpp>
#include <rkhsnet/train/pretrain.hpp>

#include "support/checks.hpp"

namespace rkhsnet::test {
namespace {

/// An RBM small enough to sum over every state, worked from its energy alone.
class Enumerated {
 public:
  using Vector = Eigen::VectorXd;

  explicit Enumerated(const Rbm<double>& rbm) : real_(rbm.units() == Units::real) {
    const auto data = [&](const char* name) { return rbm.parameters().values(rbm.parameters().find(name)).data(); };
    weight_ = Eigen::MatrixXd::Map(data("weight"), rbm.visible(), rbm.hidden());
    visible_bias_ = Vector::Map(data("visible_bias"), rbm.visible());
    hidden_bias_ = Vector::Map(data("hidden_bias"), rbm.hidden());
  }

  static std::vector<Vector> states(Index units) {
    std::vector<Vector> all(std::size_t{1} << units);
    for (Index code = 0; code < std::ssize(all); ++code)
      all[to_size(code)] = Vector::NullaryExpr(units, [&](Index i) { return static_cast<double>(code >> i & 1); });
    return all;
  }

  [[nodiscard]] double weight_of(const Vector& v, const Vector& h) const {
    const double own = real_ ? (v - visible_bias_).squaredNorm() / 2 : -visible_bias_.dot(v);
    return std::exp(-own + hidden_bias_.dot(h) + v.dot(weight_.lazyProduct(h)));
  }

  /// Σ_h exp(-E), and Σ_h h exp(-E).
  [[nodiscard]] std::pair<double, Vector> over_hidden(const Vector& v) const {
    std::pair<double, Vector> sums(0, Vector::Zero(hidden_bias_.size()));
    for (const Vector& h : states(hidden_bias_.size())) {
      sums.first += weight_of(v, h);
      sums.second += weight_of(v, h) * h;
    }
    return sums;
  }

  /// The same over v: every state, or for two real units a grid, on which the trapezoid rule is exact to rounding.
  [[nodiscard]] std::pair<double, Vector> over_visible(const Vector& h) const {
    std::vector<Vector> points = states(visible_bias_.size());
    if (real_) {
      points.clear();
      for (int i = 0; i < 61 * 61; ++i)
        points.emplace_back(Eigen::Vector2d(i % 61 - 30, std::floor(i / 61.0) - 30) / 2);
    }
    std::pair<double, Vector> sums(0, Vector::Zero(visible_bias_.size()));
    for (const Vector& v : points) {
      const double mass = weight_of(v, h) * (real_ ? 0.25 : 1);
      sums.first += mass;
      sums.second += mass * v;
    }
    return sums;
  }

  /// The partition function, and the model's mean of v.
  [[nodiscard]] std::pair<double, Vector> whole() const {
    std::pair<double, Vector> sums(0, Vector::Zero(visible_bias_.size()));
    for (const Vector& h : states(hidden_bias_.size())) {
      const auto [mass, moment] = over_visible(h);
      sums.first += mass;
      sums.second += moment;
    }
    return {sums.first, sums.second / sums.first};
  }

  [[nodiscard]] double log_likelihood(const Tensor<double>& data) const {
    double sum = 0;
    for (Index i = 0; i < data.batch(); ++i) sum += std::log(over_hidden(as_array(data.window(i))).first);
    return sum / static_cast<double>(data.batch()) - std::log(whole().first);
  }

 private:
  bool real_;
  Eigen::MatrixXd weight_;
  Vector visible_bias_;
  Vector hidden_bias_;
};

Rbm<double> small_rbm(Units units) { return {units == Units::real ? 2 : 5, 3, units, 1}; }

/// Two clusters: a pattern or its opposite with a few bits flipped, or two Gaussian clouds.
Tensor<double> two_clusters(Units units) {
  Random random(2);
  Tensor<double> data(256, {small_rbm(units).visible(), 1});
  for (Index i = 0; i < data.size(); ++i) {
    const bool on = (i / data.shape().size() + i % data.shape().size()) % 2 == 0;
    data.data()[i] = units == Units::real ? (on ? 2 : -2) + random.normal() : (on != (random.uniform() < 0.05) ? 1 : 0);
  }
  return data;
}

TEST_CASE("an RBM's free energy, conditionals and samples match the exact values") {
  for (const Units units : {Units::binary, Units::real}) {
    Random random(3);
    Rbm<double> rbm = small_rbm(units);
    for (double& value : rbm.parameters().values()) value = random.uniform(-1, 1);
    const Enumerated exact(rbm);
    const Tensor<double> v = two_clusters(units);
    const std::vector<double> energies = rbm.free_energy(v);
    const Tensor<double> hidden = rbm.hidden_probabilities(v);
    double squares = 0;
    const Tensor<double> again = rbm.visible_means(hidden);
    for (Index i = 0; i < v.batch(); ++i) {
      const auto [mass, moment] = exact.over_hidden(as_array(v.window(i)));
      CHECK(std::abs(energies[to_size(i)] + std::log(mass)) < 1e-12);
      CHECK(relative_error(hidden.window(i), Eigen::VectorXd(moment / mass)) < 1e-12);
      squares += (as_array(again.window(i)) - as_array(v.window(i))).square().sum();
    }
    CHECK(rbm.reconstruction_error(v) == doctest::Approx(squares / static_cast<double>(v.size())));
    for (const Eigen::VectorXd& h : Enumerated::states(3)) {
      const auto [mass, moment] = exact.over_visible(h);
      const Tensor<double> means = rbm.visible_means({1, {3, 1}, std::span(h.data(), 3)});
      CHECK(relative_error(means.values(), Eigen::VectorXd(moment / mass)) < 1e-10);
    }
    const Tensor<double> samples = rbm.gibbs(Tensor<double>(20000, v.shape()), 15, random);
    const Eigen::VectorXd mean = Eigen::MatrixXd::Map(samples.data(), rbm.visible(), 20000).rowwise().mean();
    CHECK((mean - exact.whole().second).cwiseAbs().maxCoeff() < (units == Units::real ? 0.04 : 0.015));
  }
}

TEST_CASE("CD-1, CD-5 and persistent CD each raise the exact log-likelihood") {
  for (const Units units : {Units::binary, Units::real}) {
    const Tensor<double> data = two_clusters(units);
    for (const auto& [steps, persistent] : {std::pair(1, false), std::pair(5, false), std::pair(1, true)}) {
      INFO("units ", static_cast<int>(units), ", steps ", steps, ", persistent ", persistent);
      Rbm<double> rbm = small_rbm(units);
      const double before = Enumerated(rbm).log_likelihood(data);
      const auto errors = train_rbm(rbm, TensorDataset<double>(data),
                                    {.epochs = 200, .batch = 32, .steps = steps, .persistent = persistent});
      CHECK(Enumerated(rbm).log_likelihood(data) > before + 1);
      CHECK(errors.back() < errors.front() / 2);
    }
  }
}

TEST_CASE("weight decay shrinks an RBM's weights, and momentum speeds them") {
  const auto size_with = [](double decay, double momentum) {
    Rbm<double> rbm = small_rbm(Units::binary);
    train_rbm(rbm, TensorDataset<double>(two_clusters(Units::binary)),
              {.epochs = 40, .momentum = momentum, .weight_decay = decay});
    return as_array(rbm.encoder().weight).matrix().norm();
  };
  CHECK(size_with(0.1, 0.9) < size_with(0, 0.9) / 2);
  CHECK(size_with(0, 0) < size_with(0, 0.9) / 2);
}

TEST_CASE("input scaled by 1000 trains or stops with a clear error, and never gives NaN") {
  for (const float scale : {1e3F, 1e6F, 1e30F}) {
    auto x = normal_tensor<float>(256, {1, 40});
    as_array(x.values()) *= scale;
    const TensorDataset<float> data(x);
    for (const Units units : {Units::binary, Units::real}) {
      Rbm<float> rbm(40, 20, units);
      const std::string error = error_of([&] { train_rbm(rbm, data); }).c_str();
      CAPTURE(error);
      CHECK((units == Units::binary ? contains(error, "values from 0 to 1")
                                    : contains(error, "standardise") || contains(error, "nothing was thrown")));
      CHECK(as_array(rbm.parameters().values()).allFinite());
    }
    Autoencoder<float> autoencoder({1, 40}, 20, Units::real);
    const std::string error = error_of([&] { autoencoder.train(data); }).c_str();
    CHECK((contains(error, "training stopped in epoch") || contains(error, "nothing was thrown")));
    CHECK(as_array(autoencoder.network().parameters().values()).allFinite());
  }
}

/// Windows that lie in a plane, with a variance of 1.
TensorDataset<float> planar_windows() {
  const auto weights = normal_tensor<float>(512, {2, 1});
  Tensor<float> x(512, {1, 16});
  for (Index i = 0; i < x.size(); ++i) {
    const float angle = 0.4F * static_cast<float>(i % 16);
    x.data()[i] = weights(i / 16, 0) * std::sin(angle) + weights(i / 16, 1) * std::cos(angle);
  }
  return TensorDataset<float>(x);
}

TEST_CASE("an autoencoder learns to reconstruct, with a code narrower or far wider than its input") {
  const auto data = planar_windows();
  for (const Index hidden : {6, 400}) {
    Autoencoder<float> autoencoder({1, 16}, hidden, Units::real);
    CHECK(autoencoder.train(data, {.epochs = 40}).back() < 0.08);
    const Tensor<float> again = autoencoder.reconstruct(data.inputs());
    CHECK(relative_error(again.values(), data.inputs().values()) < 0.28);
    CHECK(autoencoder.encode(data.inputs()).shape() == Shape{hidden, 1});
  }
}

TEST_CASE("greedy pre-training hands each layer the weights of a model trained on the layer below") {
  const auto data = planar_windows();
  const auto stack = [] {
    return Sequential<float>({1, 16})
        .add<RkhsDenoiser>()
        .add<Dense>({.units = 8})
        .add<Sigmoid>()
        .add<Dense>({.units = 4})
        .add<Sigmoid>()
        .add<Dense>({.units = 2});
  };
  const auto seed_of = [](std::uint64_t layer) { return Random(0).fork(6).fork(layer).bits(); };
  auto network = stack();
  CHECK(pretrain_rbms(network, data, {.epochs = 5}).size() == 2);
  Tensor<float> below = layer_output(network, data, "rkhs_denoiser_1");
  for (const std::uint64_t layer : {0U, 1U}) {
    Rbm<float> rbm(below.shape().size(), layer == 0 ? 8 : 4, layer == 0 ? Units::real : Units::binary, seed_of(layer));
    train_rbm(rbm, TensorDataset<float>(below), {.epochs = 5, .seed = seed_of(layer)});
    below = rbm.hidden_probabilities(below);
    const Tensor<float> output = layer_output(network, data, concat("sigmoid_", layer + 1));
    CHECK(relative_error(output.values(), below.values()) < 1e-5);
  }

  auto stacked = stack();
  for (const std::vector<double>& errors : pretrain_autoencoders(stacked, data, {.epochs = 30}))
    CHECK(errors.back() < 0.7 * errors.front());
  auto other = Sequential<float>({1, 16}).add<Dense>({.units = 8}).add<Relu>();
  CHECK_ERROR(pretrain_rbms(other, data), "nothing to pre-train");
}

}  // namespace
}  // namespace rkhsnet::test
