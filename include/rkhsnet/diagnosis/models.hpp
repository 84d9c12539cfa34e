#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "rkhsnet/layers/conv1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/max_pool1d.hpp"
#include "rkhsnet/layers/relu.hpp"
#include "rkhsnet/layers/rkhs_denoiser.hpp"
#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

inline constexpr std::array<std::string_view, 2> model_names{"cnn", "rkhs-cnn"};

struct ModelOptions {
  std::string name = "rkhs-cnn";
  RkhsDenoiserOptions denoiser{};

  [[nodiscard]] bool has_denoiser() const { return name.starts_with("rkhs-"); }
};

/// The CNN of Zhao et al., with or without the denoiser in front. The paper names no activation. ReLU is our choice,
/// and it follows the pooling, which gives the same result on a fifteenth of the values.
template <Real T>
Sequential<T> make_model(const ModelOptions& options, Shape input, Index classes, std::uint64_t seed = 0) {
  require(std::ranges::find(model_names, options.name) != model_names.end(), "there is no model named \"", options.name,
          "\"; choose from ", join(model_names));
  constexpr Index pool = 15;
  require(input.length >= pool * pool, options.name, " needs a window of at least ", pool * pool, " samples, not ",
          input.length);
  Sequential<T> network(input, seed);
  if (options.has_denoiser()) network.template add<RkhsDenoiser>(options.denoiser);
  for (const Index filters : {6, 12}) {
    network.template add<Conv1d>({.filters = filters, .kernel = 4, .padding = Padding::same})
        .template add<MaxPool1d>({.size = pool})
        .template add<Relu>();
  }
  network.template add<Dense>({.units = classes});
  return network;
}

}  // namespace rkhsnet
