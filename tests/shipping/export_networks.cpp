// Writes some networks into a folder as ONNX, each with a network file whose check vector has the right output.
// It also leaves a checkpoint there.

#include <iostream>
#include <rkhsnet/serialize/network_file.hpp>
#include <rkhsnet/serialize/onnx_network.hpp>

#include "../support/checkpointed_run.hpp"

using namespace rkhsnet;

int main(int argc, char** argv) try {
  require(argc == 2, "usage: export-networks FOLDER");
  const auto write = [folder = std::filesystem::path(argv[1])](const std::string& name,
                                                               const Sequential<float>& network) {
    save_network(network, folder / (name + ".safetensors"));
    write_file(folder / (name + ".onnx"), network_to_onnx(network));
  };
  write("regression",
        Sequential<float>({5, 1}).add<Dense>({.units = 9}).add<LeakyRelu>({.slope = 0.2}).add<Dense>({.units = 2}));
  write("decoder",
        Sequential<float>({2, 20})
            .add<Conv1d>({.filters = 3, .kernel = 4, .stride = 2, .padding = {2, 1}})
            .add<Dense>({.units = 12})
            .add<Reshape>({.channels = 3})
            .add<ConvTranspose1d>({.filters = 4, .kernel = 5, .stride = 2, .padding = Padding::same})
            .add<LeakyRelu>()
            .add<Upsample1d>({.factor = 3, .mode = Interpolation::linear})
            .add<ConvTranspose1d>({.filters = 2, .kernel = 2, .stride = 3, .dilation = 2, .output_padding = 2})
            .add<Upsample1d>());
  write("spectra", Sequential<float>({2, 90}).add<FftMagnitude>().add<Tanh>());
  test::checkpointed_run(std::filesystem::path(argv[1]) / "checkpoint.safetensors", 3);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
