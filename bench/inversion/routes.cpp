#include <iostream>
#include <map>
#include <set>

#include "banded_route.hpp"
#include "fourier_routes.hpp"
#include "library_route.hpp"
#include "measure.hpp"
#include "other_routes.hpp"
#include "reference.hpp"
#include "results.hpp"

namespace rkhsnet::bench {
namespace {

/// The reference is too slow for long signals. Those are judged on a chunk at each end and one in the middle, each
/// solved with a margin, across which an edge's effect falls far below the rounding of double.
constexpr Index chunk = 4096;
constexpr Index margin = 1900;

/// The right results at one σ² and λ. Each is computed once.
class Judge {
 public:
  Judge(double sigma2, double log_lambda, Index longest = chunk)
      : log_lambda_(log_lambda), reference_(sigma2, std::exp(log_lambda), to_size(std::min(longest, chunk))) {}

  [[nodiscard]] double log_lambda() const { return log_lambda_; }

  /// Of the first signal.
  template <Real T>
  double error_of(const Tensor<T>& input, const Tensor<T>& output) {
    const Index length = input.shape().length;
    const Index size = std::min(length, chunk);
    double wrong = 0;
    double whole = 0;
    for (const Index start : std::set<Index>{0, (length - size) / 2, length - size}) {
      const std::vector<double> piece(input.data() + start, input.data() + start + size);
      std::vector<double>& exact = known_[piece];
      if (exact.empty()) exact = reference_.smooth(piece);
      for (Index i = start == 0 ? 0 : margin; i < (start + size == length ? size : size - margin); ++i) {
        wrong += std::pow(output.data()[start + i] - exact[to_size(i)], 2);
        whole += std::pow(exact[to_size(i)], 2);
      }
    }
    return std::sqrt(wrong / whole);
  }

 private:
  double log_lambda_;
  Reference reference_;
  std::map<std::vector<double>, std::vector<double>> known_;
};

/// The same values in float and in double.
template <Real T>
Tensor<T> white_noise(Index batch, Index length, std::uint64_t seed) {
  Tensor<T> noise(batch, {1, length});
  Random random(seed);
  for (T& value : noise.values()) value = static_cast<float>(random.normal());
  return noise;
}

template <Real T>
Run measure(const RouteKind<T>& kind, Index batch, Problem problem, std::span<Judge> judges, double budget) {
  const Index length = problem.length;
  const Tensor<T> x = white_noise<T>(batch, length, 1);
  const Tensor<T> g = white_noise<T>(batch, length, 2);
  Tensor<T> dx = g;
  Run run{kind.name, length};
  // The library has to keep clear of subnormal numbers by itself. The others get the processor's help.
  flush_subnormals(kind.name != library_name);
  const double bytes_before = heap_bytes();
  std::unique_ptr<Route<T>> route;
  run.set_up = least_seconds(budget, [&] {
    route.reset();
    route = kind.make(problem);
  });
  for (std::size_t i = 0; i < judges.size(); ++i) {
    Run::AtGamma& at = run.at.at(i);
    const double log_lambda = judges[i].log_lambda();
    bool factored = false;
    at.new_lambda = least_seconds(budget, [&] { factored = route->set_log_lambda(log_lambda); });
    if (!factored) {
      at = {NAN, NAN, NAN, NAN, NAN};
      continue;
    }
    const Tensor<T>* z = nullptr;
    const auto forward = [&] { z = &route->forward(x); };
    const auto backward = [&] { at.gradient = route->backward(g, dx); };
    forward();  // The first calls allocate.
    backward();
    at.forward = least_seconds(budget, forward);
    at.backward = least_seconds(budget, backward);
    at.error = std::max(judges[i].error_of(x, *z), judges[i].error_of(g, dx));
    if (i == 0) run.bytes = heap_bytes() - bytes_before;
  }
  flush_subnormals(false);
  return run;
}

template <template <class> class SomeRoute, Real T>
RouteKind<T> kind_of(std::string_view name, int order, bool exact = true) {
  return {std::string(name), order, [](Problem problem) { return std::make_unique<SomeRoute<T>>(problem); }, exact};
}

template <Real T>
std::vector<RouteKind<T>> all_kinds() {
  return {kind_of<InverseRoute, T>("inverse", 3),
          kind_of<CholeskyRoute, T>("Cholesky", 3),
          kind_of<EigenvectorRoute, T>("eigenvectors", 3),
          kind_of<LevinsonRoute, T>("Levinson", 2),
          kind_of<BandedRoute, T>("banded", 1),
          kind_of<ConjugateGradientRoute, T>("CG", 1),
          kind_of<FilterRoute, T>("FFT filter", 1, false),
          kind_of<LibraryRoute, T>(library_name, 1)};
}

double budget_for(double seconds) { return std::min(seconds / 50, 0.1); }

template <Real T>
Study study(Index batch, std::span<Judge> judges, double seconds) {
  Study result{sizeof(T) == 4 ? "float" : "double", batch};
  std::map<Index, double> gradients;
  for (const RouteKind<T>& kind : all_kinds<T>()) {
    std::cerr << result.scalar << ", batch " << batch << ": " << kind.name << '\n';
    double cost = 0;  // Seconds over L to the route's order.
    for (const Index length : {128, 256, 500, 1024, 2048, 8192, 32768, 131072, 1'000'000, 10'000'000}) {
      if (cost * std::pow(length, kind.order) > seconds || length * batch > 10'000'000) break;
      const Run& run = result.runs.emplace_back(measure(kind, batch, {length}, judges, budget_for(seconds)));
      cost = (run.set_up + run.at[0].step()) / std::pow(length, kind.order);
      if (!kind.exact) continue;
      // The gradient is a sum of terms of either sign, each about 1 at the most.
      const double difference = run.at[0].gradient - gradients.emplace(length, run.at[0].gradient).first->second;
      require(run.at[0].error < 1e-4 && std::abs(difference) < 1e-4 * std::sqrt(length * batch), kind.name,
              " is wrong at L = ", length, ", where the problem is easy");
    }
  }
  return result;
}

/// A short signal shows which routes would take too long. The library's is always run.
template <Real T>
Study one_case(const Case& given, Judge& judge, double seconds) {
  Study result{sizeof(T) == 4 ? "float" : "double", given.batch};
  const Index brief = std::min<Index>(given.length, 256);
  for (const RouteKind<T>& kind : all_kinds<T>()) {
    Run run =
        measure(kind, given.batch, {brief, given.sigma2}, {&judge, 1}, brief < given.length ? 0 : budget_for(seconds));
    const double growth = std::pow(static_cast<double>(given.length) / static_cast<double>(brief), kind.order);
    if (brief < given.length) {
      const bool affordable =
          std::isnan(run.at[0].step()) ? growth < 1000 : (run.set_up + run.at[0].step()) * growth < seconds;
      if (kind.name != library_name && !affordable) continue;
      run = measure(kind, given.batch, {given.length, given.sigma2}, {&judge, 1}, budget_for(seconds));
    }
    result.runs.push_back(run);
  }
  return result;
}

}  // namespace

std::vector<Study> measure_routes(double seconds) {
  std::vector<Judge> judges;
  judges.reserve(gammas.size());
  for (const int gamma : gammas) judges.emplace_back(Problem().sigma2, std::pow(gamma, 3));
  std::vector<Study> studies;
  for (const Index batch : {64, 1}) {
    studies.push_back(study<float>(batch, judges, seconds));
    studies.push_back(study<double>(batch, judges, seconds));
  }
  return studies;
}

CaseResult measure_case(const Case& given, double seconds) {
  std::cerr << "L = " << given.length << ", σ² = " << given.sigma2 << '\n';
  Judge judge(given.sigma2, std::log(given.lambda), given.length);
  return {given, {one_case<float>(given, judge, seconds), one_case<double>(given, judge, seconds)}};
}

}  // namespace rkhsnet::bench
