#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rkhsnet/core/bytes.hpp"
#include "rkhsnet/nn/description.hpp"
#include "rkhsnet/nn/layer.hpp"

namespace rkhsnet {

/// A layer in its network.
template <Real T>
struct LayerEntry {
  std::string name{};  ///< The type and a number from 1, such as "conv1d_2".
  LayerDescription description{};
  Shape output{};
  int nesting = 0;  ///< How many Branches it lies within.
  std::shared_ptr<const Layer<T>> layer{};
  std::size_t first_parameter = 0;  ///< See `Sequential::parameters_of`.
  std::size_t end_parameter = 0;
};

namespace detail {

/// What a network holds for all of its layers, at any nesting.
template <Real T>
struct Assembly {
  std::uint64_t seed = 0;
  Parameters<T> parameters{};
  std::vector<LayerEntry<T>> layers{};
};

}  // namespace detail

/// What a layer's constructor gets: its input shape, and the means to declare parameters.
template <Real T>
class Builder {
 public:
  Builder(detail::Assembly<T>& assembly, std::string name, Shape input, int nesting)
      : assembly_(&assembly),
        name_(std::move(name)),
        input_(input),
        nesting_(nesting),
        random_(Random(assembly.seed).fork(Checksum().add(name_).value())) {}

  [[nodiscard]] Shape input() const { return input_; }

  /// Depends on the network's seed and this layer's name alone. So two networks that differ by a layer of another
  /// type start from the same weights.
  [[nodiscard]] Random& random() { return random_; }

  /// Declares a parameter whose values all start at `value`. Its name gains the layer's as a prefix.
  [[gnu::cold, gnu::noinline]] ParameterId add(Parameter parameter, double value = 0) {
    parameter.name = concat(name_, '.', parameter.name);
    const ParameterId id = assembly_->parameters.add(std::move(parameter));
    for (T& each : values(id)) each = static_cast<T>(value);
    return id;
  }

  /// Declares a parameter that starts uniform in ±1/√fan_in, as in PyTorch.
  ParameterId add_random(Parameter parameter, Index fan_in) {
    const ParameterId id = add(std::move(parameter));
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    for (T& value : values(id)) value = static_cast<T>(random_.uniform(-bound, bound));
    return id;
  }

  /// For any other start. The span lasts until the next parameter is declared.
  [[nodiscard]] std::span<T> values(ParameterId id) { return assembly_->parameters.values(id); }

 private:
  friend class detail::Chain<T>;

  detail::Assembly<T>* assembly_;
  std::string name_;
  Shape input_;
  int nesting_;
  Random random_;
};

}  // namespace rkhsnet
