#pragma once

#include <array>
#include <filesystem>
#include <rkhsnet/core/scalar.hpp>
#include <string>
#include <vector>

namespace rkhsnet::bench {

inline constexpr std::array<int, 2> gammas{0, -3};  ///< λ = exp(γ³)
inline constexpr std::string_view library_name = "rkhsnet";

/// One route at one length. Times are in seconds, and what a route could not compute is NaN.
struct Run {
  struct AtGamma {
    double new_lambda = 0;
    double forward = 0;
    double backward = 0;
    double error = 0;     ///< The worse of z and dJ/dx, relative, in the 2-norm.
    double gradient = 0;  ///< dJ/d(ln λ)

    [[nodiscard]] double step() const { return new_lambda + forward + backward; }
  };

  std::string route{};
  Index length = 0;
  double set_up = 0;
  double bytes = 0;
  std::array<AtGamma, gammas.size()> at{};
};

/// Every route at every length that it could reach, route by route.
struct Study {
  std::string scalar{};
  Index batch = 1;
  std::vector<Run> runs{};
};

struct Case {
  Index length = 500;
  double sigma2 = 10;
  double lambda = 1;
  Index batch = 64;
};

/// In float and in double. Only the first `at` of each run is filled.
struct CaseResult {
  Case given{};
  std::array<Study, 2> studies{};
};

/// Kernel regression at uneven times, by the library and by a banded factor.
struct UnevenRun {
  Index length = 0;
  double sigma2 = 0;
  bool error_bars = false;
  double library = 0;
  double banded = 0;
  double difference = 0;  ///< Relative, in the 2-norm.
};

struct GramRun {
  Index centres = 0;
  double one_window = 0;
  double whole_matrix = 0;  ///< For as many windows as there are centres.
  double bytes = 0;         ///< Of the layer and that matrix.
};

/// Runs that could take longer than `seconds` are left out.
std::vector<Study> measure_routes(double seconds);
CaseResult measure_case(const Case& given, double seconds);
std::vector<UnevenRun> measure_uneven_times(double seconds);
std::vector<GramRun> measure_gram_matrix(double seconds);

/// Prints the tables, and writes inversion.json and inversion.svg.
void report(const std::vector<Study>& studies, const std::vector<CaseResult>& widths,
            const std::vector<UnevenRun>& uneven, const std::vector<GramRun>& gram,
            const std::filesystem::path& folder);

/// Prints its tables, and which route wins.
void report(const CaseResult& result);

}  // namespace rkhsnet::bench
