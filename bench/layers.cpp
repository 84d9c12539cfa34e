// Times every public layer, alone in a network, on small and large inputs and beside the core's limit. Give a layer's
// name to time only that one.

#include <iomanip>
#include <iostream>
#include <rkhsnet/framework.hpp>
#include <sstream>

#include "inversion/measure.hpp"
#include "peak.hpp"

using namespace rkhsnet;
using namespace rkhsnet::bench;

namespace {

constexpr double budget = 0.02;

struct Size {
  Index batch;
  Shape window;
};

constexpr std::array<Size, 8> sizes{{{1, {1, 128}},
                                     {256, {1, 128}},
                                     {1, {1, 4096}},
                                     {7, {16, 1000}},
                                     {64, {1, 4096}},
                                     {32, {16, 2048}},
                                     {1, {1, 262144}},
                                     {2, {16, 262144}}}};

struct Entry {
  std::string name;
  std::function<void(Sequential<float>&)> add;
  /// Arithmetic for each input value of a window of this shape, where that could take longer than moving it.
  std::function<double(Shape)> operations = [](Shape /*window*/) { return 0; };
};

template <template <class> class L>
auto with(const typename L<float>::Options& options = {}) {
  return [options](Sequential<float>& network) { network.add<L>(options); };
}

std::vector<Entry> entries() {
  const auto each = [](double count) { return [count](Shape /*window*/) { return count; }; };
  const auto transforms = [](double count) {
    return [count](Shape window) { return count * 2.5 * std::log2(static_cast<double>(window.length)); };
  };
  return {{"AddNoise", with<AddNoise>()},
          {"AvgPool1d", with<AvgPool1d>({.size = 4})},
          {"BatchNorm1d", with<BatchNorm1d>()},
          {"Branches", with<Branches>({{Branch<float>(), Branch<float>().add<Relu>()}, Join::sum})},
          {"Conv1d", with<Conv1d>({.filters = 16, .kernel = 9, .padding = Padding::same}), each(2 * 16 * 9)},
          {"Conv1d, stride 4", with<Conv1d>({.filters = 16, .kernel = 16, .stride = 4}), each(2 * 16 * 4)},
          {"ConvTranspose1d", with<ConvTranspose1d>({.filters = 4, .kernel = 8, .stride = 2}), each(2 * 4 * 8)},
          {"Dense", with<Dense>({.units = 16}), each(2 * 16)},
          {"Dropout", with<Dropout>()},
          {"FftMagnitude", with<FftMagnitude>(), transforms(1)},
          {"GlobalAvgPool1d", with<GlobalAvgPool1d>()},
          {"GlobalMaxPool1d", with<GlobalMaxPool1d>()},
          {"GramRow", with<GramRow>({.centres = 16, .parameter = 100}), each(2 * 16)},
          {"LeakyRelu", with<LeakyRelu>()},
          {"MaxPool1d", with<MaxPool1d>({.size = 4})},
          {"RejectCommonMode", with<RejectCommonMode>()},
          {"Relu", with<Relu>()},
          {"Reshape", with<Reshape>({.channels = 2})},
          {"RkhsBands", with<RkhsBands>({.bands = 32}), transforms(1)},
          {"RkhsBands, envelopes", with<RkhsBands>({.bands = 4, .output = BandOutput::envelopes}), transforms(5)},
          {"RkhsDenoiser", with<RkhsDenoiser>({.sigma2 = 10}), each(2 * 2 * 18)},
          {"Sigmoid", with<Sigmoid>()},
          {"Slice", with<Slice>({.count = 100})},
          {"Standardise", with<Standardise>()},
          {"Statistics", with<Statistics>(), transforms(1)},
          {"Tanh", with<Tanh>()},
          {"Upsample1d", with<Upsample1d>({.mode = Interpolation::linear})}};
}

/// The time of one call, from runs of calls that are long enough for the clock.
double seconds_of(Index values, const std::function<void()>& work) {
  const Index calls = divide_up(20'000, values);
  work();
  const auto run = [&] {
    for (Index call = 0; call < calls; ++call) work();
  };
  return least_seconds(budget, run) / static_cast<double>(calls);
}

/// Inference, and a training step without the optimizer: each time in µs, and as a multiple of its limit.
std::array<std::string, 2> measure(const Entry& entry, Size size, double peak) {
  Sequential<float> network(size.window);
  entry.add(network);
  Random random(1);
  const auto noise = [&](Index batch, Shape shape) {
    Tensor<float> values(batch, shape);
    for (float& value : values.values()) value = static_cast<float>(random.uniform() - 0.5);
    return values;
  };
  if (network.awaits_data()) network.calibrate(noise(16, size.window));
  const Tensor<float> x = noise(size.batch, size.window);
  const Tensor<float> dy = noise(size.batch, network.output_shape());
  Tensor<float> dx;
  Workspace<float> workspace;

  const Index values = std::max({x.size(), dy.size(), count_trainable(network.parameters())});
  const std::vector<float> from(to_size(values), 1);
  std::vector<float> to(from.size());
  const double limit = std::max(seconds_of(values, [&] { std::ranges::copy(from, to.begin()); }),
                                entry.operations(size.window) * static_cast<double>(x.size()) / peak);
  const double inference = seconds_of(values, [&] { network.forward(x, workspace); });
  const double step = seconds_of(values, [&] {
    network.forward(x, workspace, Mode::training);
    network.backward(dy, workspace, &dx);
  });
  const auto cell = [](double seconds, double least) {
    return concat(std::fixed, std::setprecision(seconds < 1e-5 ? 2 : 0), seconds * 1e6, " (",
                  std::lround(seconds / least), ')');
  };
  return {cell(inference, limit), cell(step, 3 * limit)};
}

}  // namespace

int main(int argc, char** argv) try {
  Peak work;
  const double peak = Peak::operations / least_seconds(0.2, std::ref(work));
  std::cout << "Each time in µs, and as a multiple of the core's limit. That is one copy of the largest array, or the\n"
            << "arithmetic at " << std::lround(peak / 1e9)
            << " GFLOP/s, whichever takes longer; for a step, three times that.\n";
  std::array<std::ostringstream, 2> tables;
  const auto add_row = [&](const std::array<std::string, 2>& first, const auto& cells_of) {
    for (std::size_t i = 0; i < 2; ++i) tables[i] << std::left << std::setw(21) << first[i] << std::right;
    for (const Size& size : sizes) {
      const std::array<std::string, 2> cells = cells_of(size);
      for (std::size_t i = 0; i < 2; ++i) tables[i] << std::setw(15) << cells[i];
    }
    for (std::ostringstream& table : tables) table << '\n';
  };
  add_row({"inference", "training step"}, [](Size size) {
    const std::string name = concat(size.batch, 'x', size.window.channels, 'x', size.window.length);
    return std::array{name, name};
  });
  for (const Entry& entry : entries()) {
    if (argc < 2 || entry.name.starts_with(argv[1]))
      add_row({entry.name, entry.name}, [&](Size size) { return measure(entry, size, peak); });
  }
  for (const std::ostringstream& table : tables) std::cout << '\n' << table.str();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
