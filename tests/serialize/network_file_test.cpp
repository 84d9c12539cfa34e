#include <rkhsnet/framework.hpp>
#include <rkhsnet/serialize/network_file.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/scale_layer.hpp"

namespace rkhsnet::test {
namespace {

TEST_CASE("a network that was saved before training still takes its statistics from the data") {
  Sequential<float> network({2, 1});
  network.add<Standardise>().add<Dense>({.units = 1});
  Sequential<float> loaded = network_from_bytes(network_to_bytes(network));
  const Tensor<float> x(2, {2, 1}, std::array{1000.0F, 5.0F, 1002.0F, 9.0F});
  const TensorDataset<float> data(x, Tensor<float>(2, {1, 1}));
  for (Sequential<float>* one : {&network, &loaded}) fit(*one, Adam<float>(), data, data, {.epochs = 1});
  CHECK(loaded(x).values()[0] == network(x).values()[0]);
  CHECK(!network_from_bytes(network_to_bytes(loaded)).awaits_data());
}

TEST_CASE_TEMPLATE("a network comes back from its file with the same outputs, bit for bit", T, float, double) {
  // An autoencoder, on inputs far from the check vector's level.
  Tensor<T> x = normal_tensor<T>(40, {2, 12});
  as_array(x.values()) = 300 + as_array(x.values()) / 100;
  Sequential<T> network(x.shape(), 3);
  network.template add<Standardise>()
      .template add<Conv1d>({.filters = 3, .kernel = 3, .padding = Padding::same})
      .template add<BatchNorm1d>()
      .template add<Tanh>()
      .template add<Dense>({.units = 24});
  fit(network, Adam<T>(), TensorDataset<T>(x, x), TensorDataset<T>(), {.epochs = 3});

  const Scratch scratch;
  save_network(network, scratch / "net.safetensors");
  const Sequential<T> again = load_network<T>(scratch / "net.safetensors");
  CHECK(again(x) == network(x));
  CHECK(again.describe() == network.describe());
  CHECK_FALSE(again.awaits_data());
  CHECK_ERROR(load_network<T>(scratch / "absent"), "absent: cannot read it");
}

TEST_CASE("a network is saved although noise makes it overflow") {
  Sequential<float> network({1, 4});
  network.add<Scaler>({.start = 1e30}).add<Scaler>({.start = 1e30});
  const std::string bytes = network_to_bytes(network);
  const Tensor<float> x(1, {1, 4}, std::array{1e-30F, 0.0F, -2e-30F, 0.0F});
  CHECK(network_from_bytes(bytes, standard_layers<float>().add<Scaler>())(x) == network(x));
}

TEST_CASE("metadata comes back as it was given") {
  const NetworkMetadata given{{{"unit", "bar"}},
                              {{"offsets", Safetensors::Entry::of<float>({2}, std::array{1.0F, 2.0F})}}};
  NetworkFile<float> file = parse_network_file(network_to_bytes(Sequential<float>({1, 3}), {}, given));
  CHECK(file.metadata.values == given.values);
  CHECK(take_tensor<float>(file.metadata.tensors, "offsets", {2}) == std::vector{1.0F, 2.0F});
  CHECK(file.metadata.tensors.empty());
}

}  // namespace
}  // namespace rkhsnet::test
