#pragma once

#include <utility>
#include <vector>

#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

/// Pairs each parameter of `part` with its counterpart in `whole`, so that layers can be trained apart and then copied
/// in. `whole` must have all of part's layers, with the same options and in the same order, among any others.
template <Real T>
std::vector<std::pair<ParameterId, ParameterId>> corresponding_parameters(const Sequential<T>& part,
                                                                          const Sequential<T>& whole) {
  std::vector<std::pair<ParameterId, ParameterId>> pairs;
  auto match = whole.layers().begin();
  for (std::size_t position = 0; position < part.depth(); ++position, ++match) {
    const LayerEntry<T>& layer = part.layer(position);
    while (match != whole.layers().end() && (match->description != layer.description || match->output != layer.output))
      ++match;
    require(match != whole.layers().end(), "the network has no layer like ", layer.name);
    for (std::size_t i = 0; i < part.parameters_of(layer).size(); ++i)
      pairs.emplace_back(part.parameters_of(layer)[i], whole.parameters_of(*match)[i]);
  }
  return pairs;
}

}  // namespace rkhsnet
