#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include "rkhsnet/diagnosis/models/autoencoders.hpp"
#include "rkhsnet/diagnosis/models/cnn.hpp"
#include "rkhsnet/diagnosis/models/dbn.hpp"
#include "rkhsnet/diagnosis/models/rkhs_bands/model.hpp"
#include "rkhsnet/diagnosis/models/spectrum.hpp"
#include "rkhsnet/diagnosis/models/wdcnn.hpp"
#include "rkhsnet/layers/add_noise.hpp"

namespace rkhsnet {

namespace detail {

/// The one list of the named models.
inline constexpr std::tuple<RkhsBandsModel, SpectrumModel, CnnModel, RkhsCnnModel, DbnModel, RkhsDbnModel, SaeModel,
                            KaeModel, WdcnnModel>
    named_models{};

}  // namespace detail

inline constexpr auto model_kinds =
    std::apply([]<class... Named>(Named... /*models*/) { return std::array{Named::kind...}; }, detail::named_models);

inline constexpr auto model_names = std::apply(
    []<class... Named>(Named... /*models*/) { return std::array{Named::kind.name...}; }, detail::named_models);

/// A classifier's name as ModelOptions takes it: empty, unless it is that of a named model.
inline std::string named_or_own(const std::string& name) {
  return std::ranges::count(model_names, name) > 0 ? name : "";
}

/// Returns work(the Model of this name). Only what `work` calls is compiled.
template <std::size_t next = 0, class Work>
decltype(auto) with_model(std::string_view name, const Work& work) {
  if constexpr (next < model_names.size()) {
    return name == model_names[next] ? work(std::get<next>(detail::named_models)) : with_model<next + 1>(name, work);
  } else {
    require(name.empty(), "there is no model named \"", name, "\"; choose from ", join(model_names));
    return work(Model{});
  }
}

inline const ModelKind& ModelOptions::kind() const {
  return *with_model(name, []<class Named>(Named /*model*/) { return &Named::kind; });
}

inline void ModelOptions::validate(Index window) const {
  const Index least = kind().least_window;
  require(window == 0 || window >= least, name, " needs a window of at least ", least, " samples, not ", window);
  denoiser.validate();
  gram_row.validate();
  for (const Index width : hidden) require_count("a hidden layer's width", width);
}

/// A named model, neither pre-trained nor trained. Its last layer's sums are the logits.
template <Real T>
Sequential<T> make_model(const ModelOptions& options, Shape input, Index classes, std::uint64_t seed = 0) {
  options.validate(input.length);
  Sequential<T> network(input, seed);
  if (options.augment.value_or(options.kind().augments))
    network.template add<AddNoise>({.share = options.kind().noisy_share, .keep_power = options.window_scaled});
  with_model(options.name, [&]<class Named>(Named /*model*/) { Named::build(network, options, classes); });
  return network;
}

}  // namespace rkhsnet
