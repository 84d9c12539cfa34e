#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/diagnosis/band_model.hpp"
#include "rkhsnet/layers/add_noise.hpp"
#include "rkhsnet/layers/batch_norm1d.hpp"
#include "rkhsnet/layers/conv1d.hpp"
#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/fft_magnitude.hpp"
#include "rkhsnet/layers/gram_row.hpp"
#include "rkhsnet/layers/max_pool1d.hpp"
#include "rkhsnet/layers/relu.hpp"
#include "rkhsnet/layers/rkhs_denoiser.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/layers/statistics.hpp"
#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

/// What a dense model sees of a window.
enum class Input { raw, fft, stats };
inline constexpr std::array<std::string_view, 3> input_names{"raw", "fft", "stats"};

enum class Method { adam, sgd };
inline constexpr std::array<std::string_view, 2> method_names{"adam", "sgd"};

/// How a model is trained. SGD has a momentum of 0.5, as in Wang et al.
struct Schedule {
  Method optimizer = Method::adam;
  double learning_rate = 0;
  Index epochs = 0;  ///< With 0, they follow from the amount of data.
  Index pretrain_epochs = 0;
};

/// A named model, with its paper's settings where the paper gives them.
struct ModelKind {
  enum class Body { convolutions, wide_first_kernel, belief_network, autoencoders, band_members, spectrum };

  static constexpr Index pool = 15;  ///< Of both convolutions.

  std::string_view name;
  Body body = Body::convolutions;
  bool denoiser = false;
  bool gram_row = false;
  Input input = Input::raw;
  std::array<Index, 3> hidden{};
  Schedule schedule{};

  [[nodiscard]] bool dense() const { return body == Body::belief_network || body == Body::autoencoders; }

  /// The shortest window that leaves a value after the last pooling.
  [[nodiscard]] Index least_window() const {
    return dense() ? 1 : body == Body::convolutions ? pool * pool : body == Body::wide_first_kernel ? 1024 : 16;
  }
};

inline constexpr auto model_kinds = [] {
  using enum ModelKind::Body;
  constexpr Schedule cnn{Method::adam, 5e-3, 200, 0};
  constexpr Schedule dbn{Method::adam, 3e-3, 200, 50};
  constexpr Schedule sae{Method::sgd, 0.3, 50, 10};
  return std::to_array<ModelKind>({
      {"rkhs-bands", band_members, false, false, Input::raw, {}, {Method::adam, 4e-3, 0, 0}},
      {"spectrum", spectrum, false, false, Input::raw, {}, {Method::adam, 1e-2, 200, 0}},
      {"cnn", convolutions, false, false, Input::raw, {}, cnn},
      {"rkhs-cnn", convolutions, true, false, Input::raw, {}, cnn},
      {"dbn", belief_network, false, false, Input::raw, {180, 60, 20}, dbn},
      {"rkhs-dbn", belief_network, true, false, Input::raw, {180, 60, 20}, dbn},
      {"sae", autoencoders, false, false, Input::fft, {800, 100, 20}, sae},
      {"kae", autoencoders, false, true, Input::fft, {800, 100, 20}, sae},
      {"wdcnn", wide_first_kernel, false, false, Input::raw, {}, {Method::adam, 1e-3, 200, 0}},
  });
}();

inline constexpr auto model_names = [] {
  std::array<std::string_view, model_kinds.size()> names{};
  std::ranges::transform(model_kinds, names.begin(), &ModelKind::name);
  return names;
}();

/// A named model, and any changes to it. Those that do not apply to the model are ignored.
struct ModelOptions {
  std::string name = "rkhs-bands";
  RkhsDenoiserOptions denoiser{};
  std::optional<Input> input{};
  std::vector<Index> hidden{};  ///< The widths of the sigmoid layers.
  GramRowOptions gram_row{};
  std::optional<bool> augment{};  ///< Adds fresh noise in training. Unset, only rkhs-bands does.
  /// What the data is like. `train_classifier` fills these in.
  std::optional<double> rate{};
  std::optional<double> rpm{};  ///< Its usual shaft speed. rkhs-bands then needs each window's.
  bool window_scaled = true;

  [[nodiscard]] const ModelKind& kind() const {
    const auto* found = std::ranges::find(model_kinds, name, &ModelKind::name);
    require(found != model_kinds.end(), "there is no model named \"", name, "\"; choose from ", join(model_names));
    return *found;
  }

  void validate(Index window) const {
    const Index least = kind().least_window();
    require(window >= least, name, " needs a window of at least ", least, " samples, not ", window);
    denoiser.validate();
    gram_row.validate();
    for (const Index width : hidden) require_count("a hidden layer's width", width);
  }
};

namespace detail {

/// The CNN of Zhao et al. The paper names no activation. ReLU is our choice, and it follows the pooling, which gives
/// the same result on a fifteenth of the values.
template <Real T>
void add_convolutions(Sequential<T>& network) {
  for (const Index filters : {6, 12}) {
    network.template add<Conv1d>({.filters = filters, .kernel = 4, .padding = Padding::same})
        .template add<MaxPool1d>({.size = ModelKind::pool})
        .template add<Relu>();
  }
}

/// WDCNN (Zhang et al., 2017), up to its last layer.
template <Real T>
void add_wdcnn(Sequential<T>& network) {
  for (const Conv1dOptions& convolution :
       {Conv1dOptions{.filters = 16, .kernel = 64, .stride = 16, .padding = {24, 24}},
        {.filters = 32, .kernel = 3, .padding = Padding::same},
        {.filters = 64, .kernel = 3, .padding = Padding::same},
        {.filters = 64, .kernel = 3, .padding = Padding::same},
        {.filters = 64, .kernel = 3}}) {
    network.template add<Conv1d>(convolution)
        .template add<BatchNorm1d>()
        .template add<Relu>()
        .template add<MaxPool1d>({.size = 2});
  }
  network.template add<Dense>({.units = 100}).template add<BatchNorm1d>().template add<Relu>();
}

/// Raw windows are scaled before the network. Features and Gram rows are standardised inside it, value by value.
template <Real T>
void add_dense_stack(Sequential<T>& network, const ModelOptions& options) {
  const ModelKind& kind = options.kind();
  const Input input = options.input.value_or(kind.input);
  if (input == Input::fft) network.template add<FftMagnitude>();
  if (input == Input::stats) network.template add<Statistics>();
  if (input != Input::raw) network.template add<Standardise>();
  if (kind.gram_row) network.template add<GramRow>(options.gram_row).template add<Standardise>();
  for (const Index units : options.hidden.empty() ? std::span<const Index>(kind.hidden) : options.hidden) {
    network.template add<Dense>({.units = units}).template add<Sigmoid>();
  }
}

}  // namespace detail

/// A named model, neither pre-trained nor trained. Its last layer's sums are the logits.
template <Real T>
Sequential<T> make_model(const ModelOptions& options, Shape input, Index classes, std::uint64_t seed = 0) {
  options.validate(input.length);
  Sequential<T> network(input, seed);
  using enum ModelKind::Body;
  const ModelKind::Body body = options.kind().body;
  if (options.augment.value_or(body == band_members))
    network.template add<AddNoise>({.keep_power = options.window_scaled});
  if (body == band_members) {
    detail::add_band_members(network, classes, options.rate, options.rpm);
    return network;
  }
  if (options.kind().denoiser) network.template add<RkhsDenoiser>(options.denoiser);
  if (options.kind().dense()) {
    detail::add_dense_stack(network, options);
  } else if (body == spectrum) {
    detail::add_plain_bands(network);
  } else if (body == convolutions) {
    detail::add_convolutions(network);
  } else {
    detail::add_wdcnn(network);
  }
  network.template add<Dense>({.units = classes});
  return network;
}

/// The filter of a network's first denoiser, if it has one.
template <Real T>
std::optional<Smoother> smoother_of(const Sequential<T>& network) {
  const auto* layer = network.template find<RkhsDenoiser>();
  return layer ? std::optional(layer->smoother(network.parameters())) : std::nullopt;
}

}  // namespace rkhsnet
