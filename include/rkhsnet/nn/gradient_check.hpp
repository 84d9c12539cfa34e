#pragma once

#include <cmath>
#include <functional>
#include <ostream>
#include <string>

#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

struct GradientCheckOptions {
  Index batch = 3;
  Mode mode = Mode::training;
  double step = 1e-6;
  double tolerance = 1e-6;
  /// Each trainable value first moves by up to this, since a zero bias or a unit scale can hide a fault.
  double jitter = 0.1;
  std::uint64_t seed = 1;
  Facts<double> facts{};
  /// Returns a loss and writes its gradient; the check then covers it too. The default is a fixed random weighting.
  std::function<double(const Tensor<double>& output, Tensor<double>& gradient)> loss{};
};

struct GradientReport {
  bool passed = true;
  double error = 0;     ///< The largest of |backward - differences| / |differences| over the input and each parameter.
  std::string where{};  ///< "input", or the name of the parameter with that error.

  explicit operator bool() const { return passed; }

  friend std::ostream& operator<<(std::ostream& out, const GradientReport& report) {
    return out << (report.passed ? "passed" : "FAILED") << ": relative error " << report.error << " in "
               << report.where;
  }
};

/// Holds a network's backward pass against central differences, for every input value and every trainable value.
template <std::same_as<double> T>
GradientReport check_gradients(Sequential<T> network, const GradientCheckOptions& options = {}) {
  Random random(options.seed);
  const auto draw = [&](Shape shape) {
    Tensor<T> tensor(options.batch, shape);
    for (double& value : tensor.values()) value = random.normal();
    return tensor;
  };
  Parameters<T>& parameters = network.parameters();
  for (const ParameterId id : parameters.ids()) {
    if (!parameters[id].trainable()) continue;
    for (double& value : parameters.values(id)) {
      value = std::clamp(value + options.jitter * random.uniform(-1, 1), parameters[id].lower, parameters[id].upper);
    }
  }
  Tensor<T> input = draw(network.input_shape());
  const Tensor<T> weights = draw(network.output_shape());

  Workspace<T> workspace;
  const Facts<T>& facts = options.facts;
  Tensor<T> output_gradient = weights;
  const auto loss = [&] {
    workspace.random() = random;  // The same dropout mask each time.
    const Tensor<T>& output = network.forward(input, workspace, options.mode, facts);
    if (options.loss) return options.loss(output, output_gradient);
    return (as_array(output.values()) * as_array(weights.values())).sum();
  };

  // The second round finds the first one's values in every buffer, which exposes a layer that adds where it should
  // write.
  Tensor<T> input_gradient;
  double value_of_loss = 0;
  for (int round = 0; round < 2; ++round) {
    value_of_loss = loss();
    network.backward(output_gradient, workspace, &input_gradient);
  }

  GradientReport report;
  const auto compare = [&](const std::string& name, std::span<T> values, std::span<const T> gradients) {
    Eigen::ArrayX<T> differences(std::ssize(values));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double centre = values[i];
      values[i] = centre + options.step;
      const double above = loss();
      values[i] = centre - options.step;
      differences[static_cast<Index>(i)] = (above - loss()) / (2 * options.step);
      values[i] = centre;
    }
    // Rounding in the loss sets a floor, under which a gradient cannot be told from zero.
    const double terms = std::sqrt(static_cast<double>(weights.size()));
    const double rounding = 1e-15 * (std::abs(value_of_loss) + terms) / options.step;
    const double floor = rounding * std::sqrt(static_cast<double>(values.size())) / options.tolerance;
    const double error =
        (as_array(gradients) - differences).matrix().norm() / std::max(differences.matrix().norm(), floor);
    if (!std::isnan(report.error) && !(error < report.error)) report = {error <= options.tolerance, error, name};
  };
  compare("input", input.values(), input_gradient.values());
  for (const ParameterId id : parameters.ids()) {
    if (parameters[id].trainable()) compare(parameters[id].name, parameters.values(id), parameters.gradients(id));
  }
  return report;
}

/// The same for one layer, on an input of this shape.
template <template <class> class L, std::same_as<double> T = double>
GradientReport check_gradients(Shape input, const typename L<double>::Options& layer = {},
                               const GradientCheckOptions& options = {}) {
  return check_gradients(Sequential<T>(input, options.seed).template add<L>(layer), options);
}

}  // namespace rkhsnet
