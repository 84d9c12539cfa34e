// The cost and the accuracy of inverting K + λI in five ways, and the cost of a Gram matrix. See docs/inversion.md.

#include <charconv>
#include <iostream>

#include "results.hpp"

namespace {

constexpr std::string_view usage = R"(Usage: ./run bench [-o FOLDER] [--seconds S]

  -o FOLDER    where to write inversion.json and inversion.svg [results]
  --seconds S  a route stops before the length at which its set-up and one step would take longer [15]
)";

bool read_positive(std::string_view text, double& value) {
  return std::from_chars(text.begin(), text.end(), value).ptr == text.end() && value > 0;
}

}  // namespace

int main(int argc, char** argv) try {
  std::filesystem::path folder = "results";
  double seconds = 15;
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (words[i] == "--help" || words[i] == "-h") {
      std::cout << usage;
      return 0;
    }
    const std::string_view value = i + 1 < words.size() ? words[i + 1] : "";
    if (words[i] == "-o") folder = value;
    if (value.empty() || (words[i] != "-o" && (words[i] != "--seconds" || !read_positive(value, seconds)))) {
      std::cerr << "cannot use \"" << words[i] << ' ' << value << "\"\n" << usage;
      return 2;
    }
  }
  std::filesystem::create_directories(folder);
  const auto studies = rkhsnet::bench::measure_routes(seconds);
  rkhsnet::bench::report(studies, rkhsnet::bench::measure_gram_matrix(seconds), folder);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
