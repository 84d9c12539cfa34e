// Writes a layer: one class, one call of the gradient check, and one entry in the registry.

#include <iostream>
#include <rkhsnet/framework.hpp>
#include <rkhsnet/serialize/network_file.hpp>

using namespace rkhsnet;

/// Soft thresholding, y = sign(x) · max(|x| - t, 0), with a trainable threshold t for each channel.
template <Real T>
class Shrink final : public Layer<T> {
 public:
  static constexpr std::string_view type = "shrink";

  struct Options {
    double threshold = 0.1;

    void fields(auto& field) { field("threshold", threshold); }
  };

  Shrink(const Options& options, Builder<T>& builder)
      : threshold_(builder.add({.name = "threshold", .dimensions = {builder.input().channels}, .lower = 0},
                               options.threshold)) {}

  [[nodiscard]] Shape output_shape(Shape input) const override { return input; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    for (Index c = 0; c < x.shape().channels; ++c) {
      y.channel(c) = x.channel(c).sign() * (x.channel(c).abs() - context.values(threshold_)[c]).max(0);
    }
  }

  void backward(ConstBatch<T> /*x*/, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& context) const override {
    dx.array() = dy.array() * y.array().sign().abs();
    for (Index c = 0; c < y.shape().channels; ++c) {
      context.gradients(threshold_)[c] -= (dy.channel(c) * y.channel(c).sign()).sum();
    }
  }

 private:
  ParameterId threshold_;
};

int main() try {
  const GradientReport report = check_gradients<Shrink>({.channels = 2, .length = 20}, {.threshold = 0.5});
  std::cout << "gradient check " << report << '\n';

  Sequential<double> net({.channels = 2, .length = 20});
  net.add<Shrink>().add<Dense>({.units = 2});
  const std::string file = network_to_bytes(net);
  const Sequential<double> loaded = network_from_bytes(file, standard_layers<double>().add<Shrink>());
  std::cout << "loaded a network that starts with " << loaded.layers().front().name << '\n';
  return report ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
