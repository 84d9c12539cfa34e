// Times a training step of each model. Given a folder, it instead writes each one's weights, batch and first losses
// there, for peers.py to repeat.

#include <benchmark/benchmark.h>

#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/models.hpp>
#include <rkhsnet/optim/adam.hpp>

using namespace rkhsnet;

namespace {

constexpr Index batch = 64;
constexpr Index classes = 6;

/// A network, and one batch of noise to step on.
struct Step {
  Sequential<float> network;
  Tensor<float> inputs;
  std::vector<int> labels;
  Tensor<float> gradient;
  Workspace<float> workspace;
  Adam<float> adam;

  explicit Step(const std::string& name)
      : network(make_model<float>({name, {.sigma2 = 10, .alpha = 3, .gamma = 1}}, {1, 500}, classes)),
        inputs(batch, network.input_shape()) {
    Random random(1);
    for (float& value : inputs.values()) value = static_cast<float>(random.normal());
    for (Index i = 0; i < batch; ++i) labels.push_back(static_cast<int>(random.below(classes)));
  }

  double operator()() {
    const double loss = softmax_cross_entropy(network.forward(inputs, workspace, Mode::training), labels, gradient);
    network.backward(gradient, workspace);
    adam.step(network.parameters());
    return loss;
  }
};

void export_case(const std::string& name, const std::filesystem::path& folder) {
  Step step(name);
  Classifier<float> model{step.network};
  for (Index i = 0; i < classes; ++i) model.labels.push_back(concat(i));
  save_model(model, folder / (name + ".safetensors"));
  const std::vector<double> losses{step(), step(), step()};
  const nlohmann::json facts{{"inputs", step.inputs.values()},
                             {"labels", step.labels},
                             {"losses", losses},
                             {"simd", Eigen::SimdInstructionSetsInUse()}};
  write_file(folder / (name + ".json"), facts.dump());
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  for (const std::string name : {"cnn", "rkhs-cnn", "rkhs-dbn"}) {
    if (argc > 1) export_case(name, argv[1]);
    benchmark::RegisterBenchmark(name.c_str(), [name](benchmark::State& state) {
      Step step(name);
      for ([[maybe_unused]] const auto round : state) benchmark::DoNotOptimize(step());
    })->Unit(benchmark::kMicrosecond);
  }
  if (argc == 1) benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
