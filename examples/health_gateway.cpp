// Monitors a machine on a gateway, with its baseline built in. It reads 32-bit floats from standard input:
//
//     rkhsnet export pump.safetensors -o baseline.hpp
//     g++ -std=c++20 -O2 -DNDEBUG -s -I. $(pkg-config --cflags rkhsnet) health_gateway.cpp -o health_gateway
//     ./health_gateway [RPM] <samples.f32

#include <array>
#include <cstdio>
#include <cstdlib>

#include "baseline.hpp"

int main(int argc, char** argv) try {
  const rkhsnet::Baseline<float> baseline = rkhsnet::exported::make_baseline();
  rkhsnet::Monitor monitor(baseline, {.rpm = argc > 1 ? std::optional(std::atof(argv[1])) : std::nullopt});

  // From here on, rkhsnet allocates nothing.
  std::array<float, 256> block{};
  while (const std::size_t count = std::fread(block.data(), sizeof(float), block.size(), stdin)) {
    monitor.push(std::span(block).first(count), [](const rkhsnet::Health& health) {
      const std::string_view state = rkhsnet::name_of(health.state, rkhsnet::health_state_names);
      std::printf("%.*s\t%.6f%s\n", static_cast<int>(state.size()), state.data(), health.index,
                  health.sensor == rkhsnet::Doubt::none ? "" : "\tsensor at fault");
      std::fflush(stdout);
    });
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "health_gateway: %s\n", error.what());
  return 1;
}
