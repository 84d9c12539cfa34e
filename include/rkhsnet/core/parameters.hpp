#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

/// What an optimizer does about a parameter's lower bound. The upper bound always clamps.
enum class FloorRule {
  clamp,     ///< The value never passes the bound.
  push_back  ///< The value may pass it, and its gradient then counts as -1 (Zhao et al., equation 11).
};

/// All that optimizers, `fit` and model files know of a parameter.
struct Parameter {
  std::string name{};
  std::vector<Index> dimensions{1};
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  FloorRule floor_rule = FloorRule::clamp;
  double rate_multiplier = 1;
  bool decays = false;       ///< Weight decay applies.
  bool frozen = false;       ///< Training leaves it as it is.
  bool statistic = false;    ///< Measured from data, as a running mean is. It has no gradient.
  bool assigned = false;     ///< Backward writes its whole gradient and does not add to it, which spares clearing it.
  bool awaits_data = false;  ///< Its value is a stand-in until `Layer::calibrate` or `Parameters::set` gives one.
  Index least_examples = 0;  ///< How many windows calibration needs to see for it.
  std::optional<double>
      stationary_point{};  ///< A value where the gradient is always zero. `fit` refuses to start there.

  [[nodiscard]] bool trainable() const { return !frozen && !statistic; }
};

/// A parameter that calibration takes from the training data, and that then stays fixed.
inline Parameter measured(std::string name, std::vector<Index> dimensions) {
  return {.name = std::move(name),
          .dimensions = std::move(dimensions),
          .frozen = true,
          .statistic = true,
          .awaits_data = true};
}

/// A parameter's place in its Parameters.
enum class ParameterId : std::size_t {};

/// A network's parameters. The values lie in one flat buffer, and the gradients in another of the same layout.
template <Real T>
class Parameters {
 public:
  /// Appends a parameter of zeros. Spans from earlier calls become invalid.
  [[gnu::cold]] ParameterId add(Parameter parameter) {
    require(position_of(parameter.name) == entries_.size(), "two parameters are named ", parameter.name);
    Index count = 1;
    for (const Index dimension : parameter.dimensions) {
      require(dimension >= 1 && dimension <= limits::values / count, parameter.name, " must have from 1 to ",
              limits::values, " values, not ", join(parameter.dimensions, " x "));
      count *= dimension;
    }
    require(count <= room_ - std::ssize(values_), parameter.name, " would take the network past its limit of ", room_,
            " values");
    const ParameterId id{entries_.size()};
    ids_.reserve(std::ssize(entries_) + 1)[entries_.size()] = id;
    entries_.push_back({std::move(parameter), values_.size(), to_size(count)});
    values_.resize(values_.size() + to_size(count));
    gradients_.resize(values_.size());
    return id;
  }

  /// Sets the limit on all values together, for the parameters that are added next.
  void limit_to(Index values) { room_ = std::min(limits::values, values); }

  /// Drops every parameter after the first `count`.
  void truncate(std::size_t count) {
    if (count >= entries_.size()) return;
    values_.resize(entries_[count].offset);
    gradients_.resize(values_.size());
    while (entries_.size() > count) entries_.pop_back();
  }

  /// In the order of the flat buffers.
  [[nodiscard]] std::span<const ParameterId> ids() const { return {ids_.data(), entries_.size()}; }

  /// By a full name such as "conv1d_1.weight".
  [[nodiscard]] ParameterId find(std::string_view name) const {
    if (const std::size_t at = position_of(name); at < entries_.size()) return ParameterId{at};
    std::string names;
    for (const Entry& each : entries_) names += concat(names.empty() ? "" : ", ", each.parameter.name);
    fail("no parameter is named ", name, "; there are ", names);
  }

  Parameter& operator[](ParameterId id) { return entries_[static_cast<std::size_t>(id)].parameter; }
  const Parameter& operator[](ParameterId id) const { return entry(id).parameter; }

  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }
  [[nodiscard]] std::span<T> values(ParameterId id) { return slice(values(), id); }
  [[nodiscard]] std::span<const T> values(ParameterId id) const { return slice(values(), id); }

  [[nodiscard]] std::span<T> gradients() { return gradients_; }
  [[nodiscard]] std::span<const T> gradients() const { return gradients_; }
  [[nodiscard]] std::span<T> gradients(ParameterId id) { return slice(gradients(), id); }
  [[nodiscard]] std::span<const T> gradients(ParameterId id) const { return slice(gradients(), id); }

  /// One parameter's part of any buffer laid out like the values, such as an optimizer's moments.
  template <class Value>
  [[nodiscard]] std::span<Value> slice(std::span<Value> flat, ParameterId id) const {
    return flat.subspan(entry(id).offset, entry(id).size);
  }

  /// Gives a parameter its values, which calibration then leaves alone.
  void set(ParameterId id, std::span<const T> source) {
    require(source.size() == entry(id).size, (*this)[id].name, " has ", entry(id).size, " values, not ", source.size());
    std::copy_n(source.data(), source.size(), values(id).data());
    (*this)[id].awaits_data = false;
  }

  void set(ParameterId id, T value) {
    for (T& each : values(id)) each = value;
    (*this)[id].awaits_data = false;
  }

 private:
  struct Entry {
    Parameter parameter;
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] const Entry& entry(ParameterId id) const { return entries_[static_cast<std::size_t>(id)]; }

  [[nodiscard]] std::size_t position_of(std::string_view name) const {
    std::size_t at = 0;
    while (at < entries_.size() && entries_[at].parameter.name != name) ++at;
    return at;
  }

  std::vector<Entry> entries_;
  Buffer<ParameterId> ids_;
  AlignedVector<T> values_;
  AlignedVector<T> gradients_;
  Index room_ = limits::values;
};

}  // namespace rkhsnet
