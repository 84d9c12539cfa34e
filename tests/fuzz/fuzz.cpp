// libFuzzer's entry. RKHSNET_FUZZ names the target. If the first argument is a folder, the target's seeds are put in
// it.

#include <iostream>

#include "targets.hpp"

namespace {
const rkhsnet::test::FuzzTarget* target = nullptr;
}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter): libFuzzer's signature
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace rkhsnet;
  const char* name = std::getenv("RKHSNET_FUZZ");
  target = std::ranges::find(test::fuzz_targets, name ? name : "", &test::FuzzTarget::name);
  if (target == test::fuzz_targets.end()) {
    std::cerr << "The targets are text, manifest, npy, model and sizes.\n";
    std::exit(2);
  }
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  int number = 0;
  for (const std::string& seed : target->seeds())
    write_file(std::filesystem::path((*argv)[1]) / concat("seed-", ++number), seed);
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): likewise
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target->accepts({data, size});
  return 0;
}
