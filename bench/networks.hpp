#pragma once

// The networks of the peer benchmark.

#include <rkhsnet/diagnosis/models/named_models.hpp>
#include <rkhsnet/layers/avg_pool1d.hpp>

namespace rkhsnet::bench {

struct Entry {
  std::string name;
  Sequential<float> network;
  Index batch = 64;
  bool single_window = false;
};

/// The named models, and three others whose sizes suit no register.
inline std::vector<Entry> networks() {
  const auto named = [](const std::string& name, Index window, Index classes) {
    return make_model<float>({name, {.sigma2 = 10, .alpha = 3, .gamma = 1}}, {1, window}, classes);
  };

  Sequential<float> triaxial({3, 1000});
  triaxial.add<Conv1d>({.filters = 10, .kernel = 9, .padding = Padding::same})
      .add<MaxPool1d>({.size = 7})
      .add<Relu>()
      .add<Conv1d>({.filters = 21, .kernel = 5})
      .add<MaxPool1d>({.size = 3})
      .add<Relu>()
      .add<Dense>({.units = 5});

  Sequential<float> dilated({2, 777});
  for (const Index dilation : {1, 3, 9}) {
    dilated.add<Conv1d>({.filters = 13, .kernel = 5, .dilation = dilation, .padding = Padding::same}).add<Relu>();
  }
  dilated.add<AvgPool1d>({.size = 37}).add<Dense>({.units = 7});

  Sequential<float> strided({1, 3001});
  for (const Conv1dOptions& convolution : {Conv1dOptions{7, 31, 5}, {19, 7, 3}, {35, 3, 2}}) {
    strided.add<Conv1d>(convolution).add<BatchNorm1d>().add<Relu>();
  }
  strided.add<MaxPool1d>({.size = 5, .stride = 3}).add<Dense>({.units = 4});

  // Training computes the kae's Gram rows once, so its step is that of the dense layers on them.
  return {{"cnn", named("cnn", 500, 6)},
          {"rkhs-cnn", named("rkhs-cnn", 500, 6), 64, true},
          {"rkhs-dbn", named("rkhs-dbn", 500, 6)},
          {"wdcnn", named("wdcnn", 2048, 10), 64, true},
          {"kae", make_model<float>({.name = "sae", .input = Input::raw}, {1, 1200}, 10)},
          {"triaxial", triaxial, 50},
          {"dilated", dilated, 21},
          {"strided", strided, 100}};
}

/// The multiplications and additions that one window needs in the weights' products and the denoiser's sweeps. All
/// else, such as pooling, batch norm and the optimizer, takes time and counts nothing.
inline Index operations_in_step(const Sequential<float>& network) {
  const Parameters<float>& parameters = network.parameters();
  Index total = 0;
  for (std::size_t i = 0; i < network.depth(); ++i) {
    const LayerEntry<float>& entry = network.layer(i);
    const std::string& type = entry.description.type;
    if (type == Dense<float>::type || type == Conv1d<float>::type) {
      const Index weights = std::ssize(parameters.values(parameters.find(entry.name + ".weight")));
      const Index gradients = total == 0 ? 1 : 2;  // The first layer needs none for its input.
      // Where max pooling follows, only the maxima have a gradient.
      const bool pooled = i + 1 < network.depth() && network.layer(i + 1).description.type == MaxPool1d<float>::type;
      total += 2 * weights * (entry.output.length + gradients * network.layer(pooled ? i + 1 : i).output.length);
    }
    if (const auto* denoiser = dynamic_cast<const RkhsDenoiser<float>*>(entry.layer.get())) {
      constexpr Index sweeps = 4;
      total += 2 * sweeps * entry.output.size() *
               denoiser->smoother(parameters).kernel().half_width(detail::smoothing_tolerance<float>);
    }
  }
  return total;
}

}  // namespace rkhsnet::bench
