#include <rkhsnet/diagnosis/condition/learn_baseline.hpp>
#include <rkhsnet/diagnosis/simulate/rigs.hpp>
#include <rkhsnet/rkhsnet.hpp>

#include "support/checks.hpp"
#include "support/count_malloc.hpp"
#include "support/models.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("the counter sees Eigen's and the standard library's allocations") {
  CHECK(count_allocations([] { CHECK(Eigen::ArrayXf::Ones(1000).eval().sum() == 1000); }) > 0);
  CHECK(count_allocations([] { CHECK(Tensor<float>(2, {3, 4}).size() == 24); }) > 0);
}

TEST_CASE("a warm training step and a warm forward pass allocate nothing") {
  Sequential<float> network({2, 300});
  network.add<RkhsDenoiser>({.sigma2 = 10, .train_sigma = true})
      .add<Branches>(
          {.branches = {Branch<float>().add<Conv1d>({.filters = 8, .kernel = 5, .stride = 2}).add<MaxPool1d>(),
                        Branch<float>().add<AvgPool1d>().add<Tanh>()},
           .join = Join::features})
      .add<Branches>({.branches = {{},
                                   Branch<float>().add<Statistics>(),
                                   Branch<float>().add<FftMagnitude>(),
                                   Branch<float>().add<GramRow>({.centres = 9})},
                      .join = Join::features})
      .add<Standardise>()
      .add<Dense>({.units = 300})
      .add<BatchNorm1d>()
      .add<Relu>()
      .add<Dropout>()
      .add<Dense>({.units = 3});
  const TensorDataset<float> data(normal_tensor<float>(100, {2, 300}), std::vector<int>(100, 1),
                                  {{"rpm", std::vector<float>(100, 1)}});
  const std::vector<Index> order = data.indices();
  Trainer<float> trainer;
  Adam<float> adam;
  const auto epoch = [&] {
    trainer.train(network, adam, data, order, 64);
    trainer.score(network, data, order, 64);
  };
  epoch();
  CHECK(count_allocations([&] {
          for (int round = 0; round < 5; ++round) epoch();
        }) == 0);
}

TEST_CASE("nor do they for any named model, on two threads, or on a single window") {
  const TensorDataset<float> data(normal_tensor<float>(70, {1, 1024}), std::vector<int>(70, 1));
  const std::vector<Index> order = data.indices();
  for (const std::string_view name : model_names) {
    CAPTURE(name);
    Sequential<float> network = make_model<float>({std::string(name), {.sigma2 = 10}}, {1, 1024}, 3);
    Trainer<float> trainer(0, 2);
    Adam<float> adam({.learning_rate = 1e-5});
    const auto epoch = [&] { trainer.train(network, adam, data, order, 64); };
    const auto windows = [&] { trainer.score(network, data, std::span(order).first(2), 1); };
    epoch();
    CHECK(count_allocations(epoch) == 0);
    windows();
    CHECK(count_allocations(windows) == 0);
  }
}

TEST_CASE("a stream allocates nothing once it is built, for any named model and whatever it is given") {
  Random random(1);
  auto samples = normal_values<float>(2L * 5000, random);
  samples[3000] = NAN;
  std::fill_n(samples.begin() + 6000, 2400, 1.0F);
  for (const ModelKind& kind : model_kinds) {
    for (const Input input : {Input::raw, Input::fft, Input::stats}) {
      CAPTURE(kind.name);
      const Classifier<float> model = untrained(kind, input);
      Stream stream(model, {100, 1500});
      int valid = 0;
      const auto count = [&](const StreamVerdict<float>& verdict) noexcept { valid += verdict.valid ? 1 : 0; };
      static_assert(noexcept(stream.push(samples, count)));
      CHECK(count_allocations([&] {
              for (const double rpm : {1500, 0, 9000}) {
                stream.set_rpm(rpm);
                stream.push(samples, count);
              }
            }) == 0);
      CHECK(valid > 50);
    }
  }
}

TEST_CASE("a monitor's stream allocates nothing once it is built, whatever it is given") {
  const std::vector<LabelledRecording> life = simulate_bearing_life({.days = 12});
  const Baseline<float> baseline = learn_baseline(life).baseline;
  std::vector<double> samples(to_size(4 * baseline.snapshot));
  for (std::size_t i = 0; i < 3; ++i)
    std::ranges::copy(life[i].samples(), samples.begin() + static_cast<Index>(i) * baseline.snapshot);
  samples[30000] = NAN;
  Monitor monitor(baseline);
  int sound = 0;
  CHECK(count_allocations([&] {
          for (const double rpm : {1770, 0, 9000}) {
            monitor.set_rpm(rpm);
            monitor.push(samples, [&](const Health& health) { sound += health.sensor == Doubt::none ? 1 : 0; });
          }
        }) == 0);
  CHECK(sound == 4);
}

TEST_CASE("the allocations of an RBM's training do not grow with its steps") {
  const auto allocations = [](Index steps) {
    const TensorDataset<float> data(normal_tensor<float>(20 * steps, {1, 30}));
    Rbm<float> rbm(30, 10, Units::real);
    return count_allocations([&] { train_rbm(rbm, data, {.epochs = 1, .batch = 20, .steps = 2, .persistent = true}); });
  };
  CHECK(allocations(9) == allocations(2));
}

}  // namespace
}  // namespace rkhsnet::test
