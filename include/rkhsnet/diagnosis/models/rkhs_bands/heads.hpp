#pragma once

// All that rkhs-bands learns, and how it gets into a network's parameters and out again.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rkhsnet/diagnosis/models/rkhs_bands/examples.hpp"

namespace rkhsnet::detail::rkhs_bands {

template <Real T>
struct Heads {
  Eigen::ArrayX<T> mean{};  ///< These two standardise the input of the spectrum's head.
  Eigen::ArrayX<T> scale{};
  KernelHead<T> spectrum{};
  KernelHead<T> envelope{};
  std::array<Columns<T>, 3>
      known{};  ///< Training windows: the band levels of clean and of noisy ones, and fault lines.
  WeighViewsOptions weighing{};

  [[nodiscard]] Columns<T> standardised(const Columns<T>& features) const {
    return (features.array().colwise() - mean).colwise() * scale;
  }
};

/// The parameters of the layers that `add_heads` makes, in their order.
enum HeadParameter : std::size_t {
  input_mean,
  input_scale,
  spectrum_centres,
  spectrum_sigma,
  spectrum_weights,
  spectrum_bias,
  envelope_centres,
  envelope_sigma,
  envelope_weights,
  envelope_bias,
  first_known,
  no_lines = first_known + 3,
  head_parameters
};

inline constexpr std::size_t head_layers = 3;

template <Real T>
std::span<const ParameterId> head_parameters_of(const Sequential<T>& network) {
  return network.parameters_of(network.layer(network.depth() - head_layers));
}

/// Whether the network ends as `add_heads` makes it.
template <Real T>
bool has_heads(const Sequential<T>& network) {
  if (network.depth() <= head_layers || !network.template find<WeighViews>()) return false;
  const Layout layout(network.input_shape(), network.layer(network.depth() - head_layers - 1).output.size());
  const std::span<const ParameterId> ids = head_parameters_of(network);
  const auto width = [&](std::size_t place) { return network.parameters()[ids[place]].dimensions.back(); };
  return ids.size() == head_parameters && width(spectrum_centres) == layout.spectrum().count &&
         width(envelope_centres) == layout.fault_lines.count && width(first_known) == layout.band_levels.count;
}

template <Real T>
Heads<T> heads_of(const Sequential<T>& network) {
  const std::span<const ParameterId> ids = head_parameters_of(network);
  // A parameter is stored by rows, so this is its transpose.
  const auto read = [&](std::size_t place) -> Columns<T> {
    const std::span<const T> values = network.parameters().values(ids[place]);
    const Index columns = network.parameters()[ids[place]].dimensions.front();
    return Eigen::Map<const Columns<T>>(values.data(), std::ssize(values) / columns, columns);
  };
  const auto head = [&](std::size_t centres) {
    return KernelHead<T>{static_cast<double>(read(centres + 1)(0, 0)), read(centres), read(centres + 2).transpose()};
  };
  return {read(input_mean).row(0).transpose(),
          read(input_scale).row(0).transpose(),
          head(spectrum_centres),
          head(envelope_centres),
          {read(first_known), read(first_known + 1), read(first_known + 2)},
          network.template find<WeighViews>()->options()};
}

/// The network with these heads in place of its own. What was frozen stays so.
template <Real T>
Sequential<T> with_heads(const Sequential<T>& old, const Heads<T>& heads) {
  Sequential<T> network(old.input_shape());
  const Registry<T> registry = model_layers<T>();
  for (std::size_t i = 0; i + head_layers < old.depth(); ++i) network.add(registry.recipe(old.layer(i).description));
  Parameters<T>& parameters = network.parameters();
  for (const ParameterId id : parameters.ids()) parameters.set(id, old.parameters().values(id));
  const auto& [clean, noisy, lines] = heads.known;
  add_heads(network, old.output_shape().size(),
            {heads.spectrum.centres.cols(), heads.envelope.centres.cols(), clean.cols(), noisy.cols(), lines.cols()},
            heads.weighing);

  const std::span<const ParameterId> ids = head_parameters_of(network);
  const auto write = [&](std::size_t place, const auto& values) {
    parameters.set(ids[place], std::span(values.data(), to_size(values.size())));
  };
  write(input_mean, heads.mean);
  write(input_scale, heads.scale);
  for (const auto& [centres, head] :
       {std::pair(spectrum_centres, &heads.spectrum), {envelope_centres, &heads.envelope}}) {
    write(centres, head->centres);
    parameters.set(ids[centres + 1], static_cast<T>(head->sigma));
    write(centres + 2, Columns<T>(head->weights.transpose()));
    parameters.set(ids[centres + 3], T{0});
  }
  for (std::size_t i = 0; i < heads.known.size(); ++i) write(first_known + i, heads.known[i]);
  parameters.set(ids[no_lines], T{0});
  for (const ParameterId id : parameters.ids()) parameters[id].frozen = old.parameters()[id].frozen;
  return network;
}

}  // namespace rkhsnet::detail::rkhs_bands
