#include <iostream>
#include <map>
#include <set>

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
constexpr Index margin = 1024;

/// Of the first signal.
template <Real T>
double error_of(const Reference& reference, const Tensor<T>& input, const Tensor<T>& output) {
  const Index length = input.shape().length;
  const Index size = std::min(length, chunk);
  double wrong = 0;
  double whole = 0;
  for (const Index start : std::set<Index>{0, (length - size) / 2, length - size}) {
    const std::vector<double> exact =
        reference.smooth(std::vector<double>(input.data() + start, input.data() + start + size));
    for (Index i = start == 0 ? 0 : margin; i < (start + size == length ? size : size - margin); ++i) {
      wrong += std::pow(output.data()[start + i] - exact[to_size(i)], 2);
      whole += std::pow(exact[to_size(i)], 2);
    }
  }
  return std::sqrt(wrong / whole);
}

/// The same values in float and in double.
template <Real T>
Tensor<T> white_noise(Index batch, Index length, std::uint64_t seed) {
  Tensor<T> noise(batch, {1, length});
  Random random(seed);
  for (T& value : noise.values()) value = static_cast<float>(random.normal());
  return noise;
}

template <Real T>
Run measure(const RouteKind<T>& kind, Index batch, Index length, const std::vector<Reference>& references,
            double budget) {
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
    route = kind.make(length);
  });
  for (std::size_t i = 0; i < gammas.size(); ++i) {
    Run::AtGamma& at = run.at.at(i);
    const double log_lambda = std::pow(gammas.at(i), 3);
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
    at.error = std::max(error_of(references[i], x, *z), error_of(references[i], g, dx));
    if (i == 0) run.bytes = heap_bytes() - bytes_before;
  }
  flush_subnormals(false);
  return run;
}

template <template <class> class SomeRoute, Real T>
RouteKind<T> kind_of(std::string_view name, int order) {
  return {std::string(name), order, [](Index length) { return std::make_unique<SomeRoute<T>>(length); }};
}

template <Real T>
Study study(const std::string& scalar, Index batch, const std::vector<Reference>& references, double seconds) {
  Study result{scalar, batch};
  std::map<Index, double> gradients;
  for (const RouteKind<T>& kind :
       {kind_of<InverseRoute, T>("inverse", 3), kind_of<CholeskyRoute, T>("Cholesky", 3),
        kind_of<EigenvectorRoute, T>("eigenvectors", 3), kind_of<LevinsonRoute, T>("Levinson", 2),
        kind_of<LibraryRoute, T>(library_name, 1)}) {
    std::cerr << scalar << ", batch " << batch << ": " << kind.name << '\n';
    double cost = 0;  // Seconds over L to the route's order.
    for (const Index length : {128, 256, 500, 1024, 2048, 4096, 8192, 32768, 131072, 1'000'000, 10'000'000}) {
      if (cost * std::pow(length, kind.order) > seconds || length * batch > 10'000'000) break;
      const Run& run = result.runs.emplace_back(measure(kind, batch, length, references, std::min(seconds / 10, 0.05)));
      cost = (run.set_up + run.at[0].step()) / std::pow(length, kind.order);
      // The gradient is a sum of terms of either sign, each about 1 at the most.
      const double difference = run.at[0].gradient - gradients.emplace(length, run.at[0].gradient).first->second;
      require(run.at[0].error < 1e-4 && std::abs(difference) < 1e-4 * std::sqrt(length * batch), kind.name,
              " is wrong at L = ", length, ", where the problem is easy");
    }
  }
  return result;
}

}  // namespace

std::vector<Study> measure_routes(double seconds) {
  std::vector<Reference> references;
  references.reserve(gammas.size());
  for (const int gamma : gammas) references.emplace_back(kernel_sigma2, std::exp(std::pow(gamma, 3)), chunk);
  std::vector<Study> studies;
  for (const Index batch : {64, 1}) {
    studies.push_back(study<float>("float", batch, references, seconds));
    studies.push_back(study<double>("double", batch, references, seconds));
  }
  return studies;
}

}  // namespace rkhsnet::bench
