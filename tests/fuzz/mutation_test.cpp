#include "support/checks.hpp"
#include "targets.hpp"

namespace rkhsnet::test {
namespace {

std::string mutated(std::string bytes, Random& random) {
  constexpr std::array<std::string_view, 14> pieces{",", ";", "\t", " ",   "\n",    "\"",        ".",
                                                    "-", "0", "9",  "nan", "1e308", "268435456", "\xFF"};
  for (Index edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = to_size(random.below(std::ssize(bytes)));
    const std::size_t count = to_size(random.below(12));
    switch (random.below(4)) {
      case 0: bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.below(8))); break;
      case 1: bytes.erase(at, count); break;
      case 2: bytes.insert(at, bytes.substr(to_size(random.below(std::ssize(bytes))), count)); break;
      default: bytes.replace(at, count % 2, pieces[to_size(random.below(std::ssize(pieces)))]);
    }
  }
  return bytes;
}

TEST_CASE("each parser keeps its properties on seeded mutations, and both accepts and refuses some") {
  for (const FuzzTarget& target : fuzz_targets) {
    CAPTURE(std::string(target.name));
    Random random(1);
    std::array<int, 2> outcomes{};
    for (const std::string& seed : target.seeds()) {
      CHECK(target.accepts(seed));
      for (int round = 0; round < 400; ++round) {
        const std::string bytes = mutated(seed, random);
        CAPTURE(bytes);
        REQUIRE_NOTHROW(++outcomes.at(target.accepts(bytes) ? 1 : 0));
      }
    }
    CHECK(outcomes[0] > 0);
    CHECK(outcomes[1] > 0);
  }
}

}  // namespace
}  // namespace rkhsnet::test
