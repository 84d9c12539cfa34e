#pragma once

// The kernel autoencoder and the deep belief network, each ready to use.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "rkhsnet/layers/gram_row.hpp"
#include "rkhsnet/layers/leaky_relu.hpp"
#include "rkhsnet/layers/reject_common_mode.hpp"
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
    MiniBatch<T> some;
    train.load(balanced_sample(train, 2048, options_.seed), some);
    Index outputs = some.labels.empty() ? some.targets.shape().size() : 2;
    require(!some.labels.empty() || some.targets.size() > 0,
            "fine-tuning needs labels or targets; without them, use fine_tune_reconstruction");
    for (Index i = 0; i < train.size(); ++i) outputs = std::max<Index>(outputs, train.label(i) + 1);
    Sequential<T> tuned = encoder_;
    for (const ParameterId id : tuned.parameters().ids()) tuned.parameters().set(id, network_.parameters().values(id));
    tuned.template add<Dense>({.units = outputs});
    if (some.labels.empty()) add_output_scale(tuned, some.targets);
    fit(tuned, Adam<T>({.learning_rate = 3e-3}), train, validation, fit_options(train.size(), epochs), loss_of(tuned));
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
    if (gram_row)
      encoder_.template add<GramRow>(options_.gram_row)
          .template add<Standardise>()
          .template add<RejectCommonMode>()
          .template add<Standardise>();
    for (const Index units : options_.hidden) encoder_.template add<Dense>({.units = units}).template add<Sigmoid>();
    calibrate(encoder_, TensorDataset<T>(examples), options_.seed, options_.threads);

    network_ = encoder_;
    for (std::size_t i = std::max<std::size_t>(options_.hidden.size() - 1, 1); i-- > 0;)
      network_.template add<Dense>({.units = std::max<Index>(options_.hidden[i], 32)}).template add<LeakyRelu>();
    const Shape shape = examples.shape();
    network_.template add<Dense>({.units = shape.size()}).template add<Reshape>({shape.channels, shape.length});
    add_output_scale(network_, examples);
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

  /// Appends a layer that takes outputs near 0 ± 1 to the targets' means and deviations.
  static void add_output_scale(Sequential<T>& network, const Tensor<T>& targets) {
    const auto values = targets.matrix().array().template cast<double>();
    const Eigen::ArrayXd mean = values.colwise().mean().transpose();
    Eigen::ArrayXd deviation = (values.rowwise() - mean.transpose()).square().colwise().mean().sqrt().transpose();
    const Eigen::ArrayXd least = 1e-6 * mean.abs().max(deviation.maxCoeff() > 0 ? deviation.maxCoeff() * 1e-3 : 1);
    deviation = deviation.max(least);
    network.template add<Standardise>();
    const auto ids = network.parameters_of(network.layers().back());
    for (const ParameterId id : ids) network.parameters().set(id, T{0});
    as_array(network.parameters().values(ids[0])) = (-mean / deviation).template cast<T>();
    as_array(network.parameters().values(ids[1])) = deviation.template cast<T>();
  }

  /// Cross-entropy for labels. For targets it is the squared error, in the deviations that the last layer gives.
  static Loss<T> loss_of(const Sequential<T>& network) {
    return [&network](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
      if (!batch.labels.empty()) return softmax_cross_entropy(output, batch.labels, gradient);
      const auto deviation = as_array(network.parameters().values(network.parameters().ids().back())).transpose();
      gradient.resize(output.batch(), output.shape());
      auto error = gradient.matrix().array();
      error = (output.matrix() - batch.targets.matrix()).array().rowwise() / deviation;
      const auto mean = static_cast<double>(error.square().mean());
      error.rowwise() /= deviation * (static_cast<T>(output.size()) / 2);
      return mean;
    };
  }

  History fit_reconstruction(const Dataset<T>& data, Index epochs) {
    return fit(network_, Adam<T>({.learning_rate = 1e-2}), data, TensorDataset<T>(), fit_options(data.size(), epochs),
               loss_of(network_));
  }

  StackedEncoderOptions options_;
  Sequential<T> encoder_;  // Only its layers count. The weights are in `network_`.
  Sequential<T> network_;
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
