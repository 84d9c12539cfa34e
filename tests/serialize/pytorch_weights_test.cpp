#include <rkhsnet/layers/standard_layers.hpp>
#include <rkhsnet/serialize/pytorch_weights.hpp>

#include "support/pytorch.hpp"

namespace rkhsnet::test {
namespace {

Sequential<float> as_in_pytorch(Index kernel = 3) {
  return Sequential<float>({2, 8})
      .add<Conv1d>({.filters = 3, .kernel = kernel, .padding = Padding::same})
      .add<BatchNorm1d>()
      .add<LeakyRelu>()
      .add<Dense>({.units = 6})
      .add<Tanh>()
      .add<Dense>({.units = 6})
      .add<Tanh>()
      .add<Dense>({.units = 6})
      .add<Reshape>({.channels = 2})
      .add<ConvTranspose1d>({.filters = 1, .kernel = 4, .stride = 2});
}

TEST_CASE("an equal network from PyTorch gives PyTorch's outputs, however its modules are named") {
  const PytorchCase expected("state_dict");
  const auto error_with = [&](const std::string& file, const std::vector<std::string>& modules = {}) {
    Sequential<float> network = as_in_pytorch();
    load_pytorch_weights(network, fixture("pytorch/" + file + ".safetensors"), modules);
    return relative_error(network(expected.tensor<float>("x", {2, 8})).values(), expected["y"]);
  };
  CHECK(error_with("sequential") < 1e-6);
  CHECK(error_with("named") < 1e-6);
  CHECK(error_with("half") < 3e-3);
  CHECK(error_with("half", {"a", "b", "c"}) == error_with("half"));
  CHECK(error_with("bfloat") < 3e-2);
  CHECK_ERROR(error_with("open"), "left.* and right.* all fit dense_2; name the modules");
  CHECK(error_with("open", {"conv", "norm", "code", "right", "left", "up"}) < 1e-6);
}

TEST_CASE("a mismatch names the tensor and both shapes, and changes nothing") {
  Sequential<float> network = as_in_pytorch(5);
  CHECK_ERROR(load_pytorch_weights(network, fixture("pytorch/sequential.safetensors")),
              "its tensor 0.weight is 3 x 2 x 3, but conv1d_1.weight is 3 x 2 x 5");
  CHECK_ERROR(load_pytorch_weights(network, fixture("pytorch/named.safetensors")),
              "its tensor conv.weight is 3 x 2 x 3, but conv1d_1.weight is 3 x 2 x 5");
  auto shorter = Sequential<float>({2, 8}).add<Conv1d>({.filters = 3, .kernel = 3});
  const Sequential<float> before = shorter;
  CHECK_ERROR(load_pytorch_weights(shorter, fixture("pytorch/sequential.safetensors")), "belongs to no layer");
  CHECK(std::ranges::equal(shorter.parameters().values(), before.parameters().values()));
  auto longer = as_in_pytorch().add<Dense>({.units = 1});
  CHECK_ERROR(load_pytorch_weights(longer, fixture("pytorch/sequential.safetensors")),
              "no module for the layer dense_4");
}

}  // namespace
}  // namespace rkhsnet::test
