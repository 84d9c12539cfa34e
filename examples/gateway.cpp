// Follows a sensor on a gateway, with the weights built in. It reads 32-bit floats from standard input:
//
//     rkhsnet export model.safetensors -o model.hpp
//     g++ -std=c++20 -O2 -DNDEBUG -s -I. $(pkg-config --cflags rkhsnet) gateway.cpp -o gateway
//     ./gateway [RPM] <samples.f32

#include <array>
#include <cstdio>
#include <cstdlib>

#include "model.hpp"

int main(int argc, char** argv) try {
  const rkhsnet::Classifier<float> model = rkhsnet::exported::make_model();
  rkhsnet::Stream stream(model, {.rpm = argc > 1 ? std::optional(std::atof(argv[1])) : std::nullopt});

  // From here on, rkhsnet allocates nothing.
  std::array<float, 256> block{};
  while (const std::size_t count = std::fread(block.data(), sizeof(float), block.size(), stdin)) {
    stream.push(std::span(block).first(count), [](const rkhsnet::StreamVerdict<float>& verdict) {
      std::printf("%lld\t%.*s\t%.6f%s\n", static_cast<long long>(verdict.start), static_cast<int>(verdict.label.size()),
                  verdict.label.data(), static_cast<double>(std::ranges::max(verdict.probabilities)),
                  verdict.unfamiliar      ? "\tunfamiliar"
                  : verdict.doubt.empty() ? ""
                                          : "\tdoubtful");
      std::fflush(stdout);
    });
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "gateway: %s\n", error.what());
  return 1;
}
