// Our side of the peer benchmark, timed by Google Benchmark. Given a folder, it instead writes each case's weights,
// input and results there, for peers.py to repeat.

#include <benchmark/benchmark.h>

#include <atomic>
#include <iostream>
#include <rkhsnet/deploy/model_file.hpp>
#include <rkhsnet/diagnosis/condition/diagnose.hpp>
#include <rkhsnet/optim/adam.hpp>
#include <rkhsnet/signal/bearing.hpp>
#include <thread>

#include "networks.hpp"
#include "peak.hpp"
#include "simd_name.hpp"

using namespace rkhsnet;
using namespace rkhsnet::bench;

namespace {

Tensor<float> noise(Index batch, Shape shape) {
  Tensor<float> values(batch, shape);
  Random random(1);
  for (float& value : values.values()) value = static_cast<float>(random.normal());
  return values;
}

/// A network, and one batch to work on.
struct Case {
  Sequential<float> network;
  Tensor<float> inputs;
  std::vector<int> labels;
  Tensor<float> gradient;
  Workspace<float> workspace;
  Adam<float> adam;

  Case(const Sequential<float>& start, Index batch, Index threads = 1)
      : network(start), inputs(noise(batch, start.input_shape())), workspace(0, threads) {
    Random random(2);
    for (Index i = 0; i < batch; ++i) labels.push_back(static_cast<int>(random.below(start.output_shape().size())));
  }

  double step() {
    const double loss = softmax_cross_entropy(network.forward(inputs, workspace, Mode::training), labels, gradient);
    network.backward(gradient, workspace);
    adam.step(network.parameters(), workspace.threads());
    return loss;
  }

  void save(const std::filesystem::path& stem) const {
    Classifier<float> model{network};
    for (Index i = 0; i < network.output_shape().size(); ++i) model.labels.push_back(concat(i));
    save_model(model, stem.string() + ".safetensors");
  }
};

const Smoother smoother({10}, 1);
constexpr Shape long_signal{1, 1'000'000};

constexpr double from_rate = 25600;
constexpr double to_rate = 12000;

std::vector<double> tone(Index samples) {
  std::vector<double> signal(to_size(samples));
  for (std::size_t i = 0; i < signal.size(); ++i) signal[i] = std::cos(static_cast<double>(i));
  return signal;
}

void export_cases(const std::filesystem::path& folder) {
  nlohmann::json all = nlohmann::json::array();
  for (const Entry& entry : networks()) {
    Case training(entry.network, entry.batch);
    training.save(folder / ("step-" + entry.name));
    all.push_back({{"name", "step-" + entry.name},
                   {"inputs", training.inputs.values()},
                   {"labels", training.labels},
                   {"results", {training.step(), training.step(), training.step()}},
                   {"operations", operations_in_step(entry.network) * entry.batch}});
    if (!entry.single_window) continue;
    Case one(training.network, 1);  // After some steps, so that batch norm has statistics to apply.
    one.save(folder / ("window-" + entry.name));
    all.push_back({{"name", "window-" + entry.name},
                   {"inputs", one.inputs.values()},
                   {"results", one.network.forward(one.inputs, one.workspace).values()}});
  }
  const Tensor<float> signal = noise(1, long_signal);
  all.push_back({{"name", "denoise"},
                 {"inputs", signal.values()},
                 {"sigma2", smoother.sigma2()},
                 {"lambda", smoother.lambda()},
                 {"results", smoother.apply(signal.values())}});
  all.push_back({{"name", "resample"},
                 {"inputs", tone(10'000)},
                 {"rates", {from_rate, to_rate}},
                 {"results", resample(tone(10'000), from_rate, to_rate)}});
  write_file(folder / "cases.json", nlohmann::json{{"simd", simd_name()}, {"cases", all}}.dump());
}

template <class Work>
void repeat(benchmark::State& state, Work work) {
  work();
  for ([[maybe_unused]] const auto round : state) benchmark::DoNotOptimize(work());
}

/// A cache line's way to another core and back. It is several times longer between cores that share no cache.
void round_trip(benchmark::State& state) {
  std::atomic<bool> served = false;
  const std::jthread partner([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (served) served = false;
    }
  });
  repeat(state, [&] {
    served = true;
    while (served) {
    }
    return 0;
  });
}

template <class Work>
void add(const std::string& name, Work work) {
  benchmark::RegisterBenchmark(name.c_str(), work)->Unit(benchmark::kMicrosecond)->UseRealTime();
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc > 1) {
    export_cases(argv[1]);
    return 0;
  }
  for (const Entry& entry : networks()) {
    for (const Index threads : {1, 2}) {
      add(concat(threads == 1 ? "step-" : "two-threads-", entry.name), [entry, threads](benchmark::State& state) {
        Case training(entry.network, entry.batch, threads);
        repeat(state, [&] { return training.step(); });
      });
    }
    if (!entry.single_window) continue;
    add("window-" + entry.name, [entry](benchmark::State& state) {
      Case one(entry.network, 1);
      repeat(state, [&] { return one.network.forward(one.inputs, one.workspace).data(); });
    });
  }
  add("denoise", [](benchmark::State& state) {
    const Tensor<float> signal = noise(1, long_signal);
    repeat(state, [&] { return smoother.apply(signal.values()); });
  });
  add("resample", [](benchmark::State& state) {
    const std::vector<double> signal = tone(10'000'000);
    repeat(state, [&] { return resample(signal, from_rate, to_rate); });
  });
  for (const Index seconds : {1, 10, 100}) {
    for (const Index rpm : {600, 1500, 3000}) {
      for (const bool geometry : {true, false}) {
        add(concat("diagnose-", seconds, '-', rpm, geometry ? "" : "-free"), [=](benchmark::State& state) {
          const BearingSimulation setup{.fault = BearingFault::inner_race,
                                        .rpm = static_cast<double>(rpm),
                                        .rate = 51200,
                                        .samples = 51200 * seconds,
                                        .noise = 0.3};
          Random random(1);
          const std::vector<double> signal = simulate_bearing(setup, random);
          const DiagnosisOptions options{.rpm = setup.rpm,
                                         .orders = geometry ? std::optional(FaultOrders::of({})) : std::nullopt};
          repeat(state, [&] { return diagnose(signal, setup.rate, options).rpm; });
        });
      }
    }
  }
  add("peak", [](benchmark::State& state) {
    repeat(state, Peak());
    state.counters["operations"] = Peak::operations;
  });
  add("round-trip", round_trip);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
