#include <iostream>
#include <rkhsnet/layers/gram_row.hpp>
#include <rkhsnet/train/features.hpp>

#include "measure.hpp"
#include "results.hpp"

namespace rkhsnet::bench {

std::vector<GramRun> measure_gram_matrix(double seconds) {
  std::cerr << "the Gram matrix\n";
  constexpr Shape window{1, 1200};
  const double budget = std::min(seconds / 10, 0.2);
  std::vector<GramRun> runs;
  for (Index centres = 150; centres < 10000 && (runs.empty() || 4 * runs.back().whole_matrix < seconds); centres *= 2) {
    Tensor<float> windows(centres, window);
    Random random(1);
    for (float& value : windows.values()) value = static_cast<float>(random.normal());
    const Tensor<float> one(1, window, windows.window(0));
    const TensorDataset<float> data(std::move(windows));

    const double bytes_before = heap_bytes();
    Sequential<float> network(window);
    calibrate(network.add<GramRow>({.centres = centres}), data);
    Workspace<float> workspace;
    TensorDataset<float> matrix;
    runs.push_back({centres, least_seconds(budget, [&] { network.forward(one, workspace); }),
                    least_seconds(budget, [&] { matrix = features(network, data, 1); }), heap_bytes() - bytes_before});
  }
  return runs;
}

}  // namespace rkhsnet::bench
