#pragma once

// The kernel autoencoder and the deep belief network, each ready to use.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "rkhsnet/layers/gram_row.hpp"
#include "rkhsnet/layers/leaky_relu.hpp"
#include "rkhsnet/layers/reshape.hpp"
#include "rkhsnet/layers/standardise.hpp"
#include "rkhsnet/optim/adam.hpp"
#include "rkhsnet/optim/schedules.hpp"
#include "rkhsnet/train/pretrain.hpp"

namespace rkhsnet {

struct StackedEncoderOptions {
  std::vector<Index> hidden{128, 32};  ///< The widths of the sigmoid layers. The last is the code.
  GramRowOptions gram_row{};           ///< For the kernel autoencoder. Its centres are at most the examples.
  std::uint64_t seed = 0;
  Index threads = 1;
};

/// Sigmoid layers that are pre-trained one by one without labels, and a decoder from their code back to the input. The
/// input may have any scale. Where a number of epochs is 0, it is as many as give some thousands of steps.
template <Real T>
class StackedEncoder {
 public:
  /// The autoencoder as one network, for saving or export. Its first `code_depth()` layers are the encoder.
  [[nodiscard]] const Sequential<T>& network() const { return network_; }
  [[nodiscard]] std::size_t code_depth() const { return encoder_.depth(); }

  /// The codes, from 0 to 1.
  [[nodiscard]] Tensor<T> encode(const Tensor<T>& x) const {
    Workspace<T> workspace(0, options_.threads);
    return network_.forward(x, workspace, Mode::inference, {}, {.last = code_depth()});
  }

  /// In the input's own shape and units.
  [[nodiscard]] Tensor<T> reconstruct(const Tensor<T>& x) const { return network_(x); }

  template <class Rows>
  [[nodiscard]] Eigen::MatrixX<T> encode(const Eigen::DenseBase<Rows>& x) const {
    return encode(Tensor<T>(x)).matrix();
  }

  template <class Rows>
  [[nodiscard]] Eigen::MatrixX<T> reconstruct(const Eigen::DenseBase<Rows>& x) const {
    return network_(x);
  }

  /// Trains the encoder and the decoder together, to reconstruct. The loss is the share of the variance that is missed.
  History fine_tune_reconstruction(const Tensor<T>& x, Index epochs = 0) {
    return fit_reconstruction(TensorDataset<T>(x, x), epochs);
  }

  /// A copy of the encoder with a dense layer on top, trained as a whole on labels or targets. This object stays as it
  /// is.
  [[nodiscard]] Sequential<T> fine_tune(const Dataset<T>& train, const Dataset<T>& validation = TensorDataset<T>(),
                                        Index epochs = 0) const {
    require(train.size() > 0, "there are no training examples");
    MiniBatch<T> first;
    train.load(std::array<Index, 1>{}, first);
    Index outputs = first.labels.empty() ? first.targets.size() : 2;
    require(outputs > 0, "fine-tuning needs labels or targets; without them, use fine_tune_reconstruction");
    for (Index i = 0; i < train.size(); ++i) outputs = std::max<Index>(outputs, train.label(i) + 1);
    Sequential<T> tuned = encoder_;
    for (const ParameterId id : tuned.parameters().ids()) tuned.parameters().set(id, network_.parameters().values(id));
    tuned.template add<Dense>({.units = outputs});
    fit(tuned, Adam<T>({.learning_rate = 1e-2}), train, validation, fit_options(train.size(), epochs));
    return tuned;
  }

 protected:
  /// Takes the scaling, and any centres and kernel width, from the examples.
  StackedEncoder(const Tensor<T>& examples, StackedEncoderOptions options, bool gram_row)
      : options_(std::move(options)), encoder_(examples.shape(), options_.seed), network_(encoder_) {
    require(examples.batch() >= 2 && !options_.hidden.empty(), "it needs at least two examples, and one hidden layer");
    require(all_finite(examples.data(), examples.size()), "the examples are not all finite");
    encoder_.template add<Standardise>();
    options_.gram_row.centres = std::min(options_.gram_row.count(), examples.batch());
    if (gram_row) encoder_.template add<GramRow>(options_.gram_row).template add<Standardise>();
    for (const Index units : options_.hidden) encoder_.template add<Dense>({.units = units}).template add<Sigmoid>();
    calibrate(encoder_, TensorDataset<T>(examples), options_.seed, options_.threads);

    network_ = encoder_;
    for (std::size_t i = std::max<std::size_t>(options_.hidden.size() - 1, 1); i-- > 0;)
      network_.template add<Dense>({.units = std::max<Index>(options_.hidden[i], 32)}).template add<LeakyRelu>();
    const Shape shape = examples.shape();
    network_.template add<Dense>({.units = shape.size()})
        .template add<Reshape>({shape.channels, shape.length})
        .template add<Standardise>();
    // The last layer undoes the first.
    Parameters<T>& parameters = network_.parameters();
    const auto in = network_.parameters_of(network_.layer(0));
    const auto out = network_.parameters_of(network_.layer(network_.depth() - 1));
    const ArrayView<T> given = as_array(parameters.values(in[1]));
    scale_ = (given > 0).select(given, given.maxCoeff() > 0 ? given.maxCoeff() : 1);
    parameters.set(out[0], T{0});
    parameters.set(out[1], T{0});
    as_array(parameters.values(out[0])) = -as_array(parameters.values(in[0])) * scale_;
    as_array(parameters.values(out[1])) = scale_.inverse();
  }

  /// `pretrain` trains a network's layers on a data set, with some FitOptions.
  template <class Pretrain>
  PretrainingErrors pretrain_with(const Tensor<T>& x, Index epochs, Pretrain pretrain) {
    const TensorDataset<T> data(x, x);
    PretrainingErrors errors = pretrain(network_, data, fit_options(x.batch(), epochs));
    fit_reconstruction(features(network_, data, code_depth(), options_.threads), epochs);
    return errors;
  }

 private:
  [[nodiscard]] FitOptions fit_options(Index examples, Index epochs) const {
    return {.epochs = epochs != 0 ? epochs : std::clamp<Index>(2000 / divide_up(examples, 64), 5, 1000),
            .seed = options_.seed,
            .threads = options_.threads,
            .schedule = CosineSchedule{.warm_up = 0.02}};
  }

  History fit_reconstruction(const Dataset<T>& data, Index epochs) {
    const auto loss = [&](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
      gradient.resize(output.batch(), output.shape());
      auto error = gradient.matrix().array();
      error = (output.matrix() - batch.targets.matrix()).array().rowwise() * scale_.transpose();
      const auto mean = static_cast<double>(error.square().mean());
      error.rowwise() *= (scale_ * (2 / static_cast<T>(output.size()))).transpose();
      return mean;
    };
    return fit(network_, Adam<T>({.learning_rate = 1e-2}), data, TensorDataset<T>(), fit_options(data.size(), epochs),
               loss);
  }

  StackedEncoderOptions options_;
  Sequential<T> encoder_;  // Only its layers count. The weights are in `network_`.
  Sequential<T> network_;
  Eigen::ArrayX<T> scale_;
};

/// Stacked autoencoders on an example's kernel values against the training examples (Wang et al., 2018).
template <Real T>
class KernelAutoencoder final : public StackedEncoder<T> {
 public:
  explicit KernelAutoencoder(const Tensor<T>& examples, const StackedEncoderOptions& options = {})
      : StackedEncoder<T>(examples, options, true) {}

  /// Trains the encoder layer by layer, and then the decoder.
  PretrainingErrors pretrain(const Tensor<T>& x, Index epochs = 0) {
    return this->pretrain_with(x, epochs, [](Sequential<T>& network, const Dataset<T>& data, const FitOptions& with) {
      return pretrain_autoencoders(network, data, {.epochs = with.epochs, .seed = with.seed, .threads = with.threads});
    });
  }
};

/// Stacked restricted Boltzmann machines (Hinton et al., 2006).
template <Real T>
class DeepBeliefNetwork final : public StackedEncoder<T> {
 public:
  explicit DeepBeliefNetwork(const Tensor<T>& examples, const StackedEncoderOptions& options = {})
      : StackedEncoder<T>(examples, options, false) {}

  /// Trains the encoder layer by layer, and then the decoder.
  PretrainingErrors pretrain(const Tensor<T>& x, Index epochs = 0) {
    return this->pretrain_with(x, epochs, [](Sequential<T>& network, const Dataset<T>& data, const FitOptions& with) {
      return pretrain_rbms(network, data, {.epochs = with.epochs, .seed = with.seed, .threads = with.threads});
    });
  }
};

}  // namespace rkhsnet
