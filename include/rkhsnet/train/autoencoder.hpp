#pragma once

#include <cmath>
#include <vector>

#include "rkhsnet/layers/dense.hpp"
#include "rkhsnet/layers/sigmoid.hpp"
#include "rkhsnet/optim/sgd.hpp"
#include "rkhsnet/train/encoder.hpp"
#include "rkhsnet/train/fit.hpp"

namespace rkhsnet {

/// The defaults are those of Wang et al.
struct AutoencoderOptions {
  Index epochs = 10;
  Index batch = 64;
  SgdOptions optimizer{.learning_rate = 0.3, .momentum = 0.5};
  std::uint64_t seed = 0;
  Index threads = 1;
};

/// code = sigmoid(Wx + b), and x ≈ W'code + b', with a sigmoid on that too for binary units. The weights are not tied.
template <Real T>
class Autoencoder {
 public:
  Autoencoder(Shape input, Index hidden, Units units, std::uint64_t seed = 0) : network_(input, seed) {
    network_.template add<Dense>({.units = hidden})
        .template add<Sigmoid>()
        .template add<Dense>({.units = input.size()});
    if (units == Units::binary) network_.template add<Sigmoid>();
    // Glorot's range for sigmoid units. From Dense's narrower start, a stack of them loses the signal layer by layer.
    const double bound = 4 * std::sqrt(6 / static_cast<double>(input.size() + hidden));
    Random random = Random(seed).fork(5);
    for (T& value : values(encoder_weight())) value = static_cast<T>(random.uniform(-bound, bound));
    Parameters<T>& parameters = network_.parameters();
    // The decoder's curvature grows as hidden / inputs, so at the full rate a code wider than its input would diverge.
    parameters[network_.parameters_of(network_.layer(2))[0]].rate_multiplier =
        std::min(static_cast<double>(input.size()) / static_cast<double>(hidden), 1.0);
    if (units == Units::real) return;
    // Probabilities centre on a half, and the code should start centred too.
    const auto weight = Eigen::MatrixX<T>::Map(values(encoder_weight()).data(), input.size(), hidden);
    as_array(values(encoder_bias())) = weight.colwise().sum().transpose().array() / -2;
  }

  [[nodiscard]] const Sequential<T>& network() const { return network_; }

  [[nodiscard]] EncoderWeights<T> encoder() const {
    const Parameters<T>& parameters = network_.parameters();
    return {parameters.values(encoder_weight()), parameters.values(encoder_bias())};
  }

  [[nodiscard]] Tensor<T> encode(const Tensor<T>& x) const {
    Workspace<T> workspace;
    return network_.forward(x, workspace, Mode::inference, {}, {.last = 2});
  }

  [[nodiscard]] Tensor<T> reconstruct(const Tensor<T>& x) const { return network_(x); }

  /// Trains on a data set's inputs, and returns each epoch's mean squared error.
  std::vector<double> train(const Dataset<T>& data, const AutoencoderOptions& options = {}) {
    std::vector<double> errors;
    if (options.epochs == 0) return errors;
    const auto loss = [](const Tensor<T>& output, const MiniBatch<T>& batch, Tensor<T>& gradient) {
      return mean_squared_error(output, batch.inputs, gradient);
    };
    const History history =
        fit(network_, Sgd<T>(options.optimizer), Inputs(data), TensorDataset<T>(),
            {.epochs = options.epochs, .batch = options.batch, .seed = options.seed, .threads = options.threads}, loss);
    for (const Epoch& epoch : history.epochs) errors.push_back(epoch.train.loss);
    return errors;
  }

 private:
  /// A data set as this network's own input, whichever layers of another it has been through.
  class Inputs final : public Dataset<T> {
   public:
    explicit Inputs(const Dataset<T>& data) : data_(&data) {}
    [[nodiscard]] Index size() const override { return data_->size(); }
    void load(std::span<const Index> indices, MiniBatch<T>& batch) const override {
      data_->load(indices, batch);
      batch.labels.clear();
    }

   private:
    const Dataset<T>* data_;
  };

  [[nodiscard]] ParameterId encoder_weight() const { return network_.parameters_of(network_.layer(0))[0]; }
  [[nodiscard]] ParameterId encoder_bias() const { return network_.parameters_of(network_.layer(0))[1]; }
  std::span<T> values(ParameterId id) { return network_.parameters().values(id); }

  Sequential<T> network_;
};

}  // namespace rkhsnet
