#pragma once

#include <iomanip>
#include <ostream>
#include <string>
#include <variant>

#include "rkhsnet/nn/sequential.hpp"

namespace rkhsnet {

/// The number of trainable values in the parameters whose names start with `prefix`.
template <Real T>
Index count_trainable(const Parameters<T>& parameters, std::string_view prefix = "") {
  Index count = 0;
  for (const ParameterId id : parameters.ids()) {
    if (parameters[id].trainable() && parameters[id].name.starts_with(prefix))
      count += std::ssize(parameters.values(id));
  }
  return count;
}

/// A table of the layers, with each one's output shape, trainable values and settings.
template <Real T>
std::string summary(const Sequential<T>& network) {
  std::string text;
  const auto row = [&](const std::string& name, const auto& shape, const auto& count, const std::string& settings) {
    text += concat(std::left, std::setw(22), name, ' ', std::setw(14), concat(shape), std::right, std::setw(10), count,
                   settings);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  row("layer", "output", "parameters", "  settings");
  row("input", network.input_shape(), "", "");
  for (const LayerEntry<T>& entry : network.layers()) {
    std::string settings = " ";
    for (const Setting& setting : entry.description.settings) {
      const auto append = [&]<class Value>(const Value& value) {
        if constexpr (!std::is_same_v<Value, std::monostate>) {
          settings += concat(' ', setting.name, '=', std::boolalpha, value);
        }
      };
      std::visit(append, setting.value);
    }
    row(std::string(to_size(2 * Index{entry.nesting}), ' ') + entry.name, entry.output,
        count_trainable(network.parameters(), entry.name + '.'), settings);
  }
  row("total", "", count_trainable(network.parameters()), "");
  return text;
}

template <Real T>
std::ostream& operator<<(std::ostream& out, const Sequential<T>& network) {
  return out << summary(network);
}

}  // namespace rkhsnet
