#pragma once

#include <iomanip>
#include <ostream>
#include <string>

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

namespace detail {

[[gnu::noinline]] inline void add_summary_row(std::string& text, std::string_view name, std::string_view shape,
                                              std::string_view count, std::string_view settings) {
  text += concat(std::left, std::setw(22), name, ' ', std::setw(14), shape, std::right, std::setw(10), count, settings);
  text.erase(text.find_last_not_of(' ') + 1);
  text += '\n';
}

}  // namespace detail

/// A table of the layers, with each one's output shape, trainable values and settings.
template <Real T>
[[gnu::cold]] std::string summary(const Sequential<T>& network) {
  std::string text;
  const auto row = [&](std::string_view name, std::string_view shape, std::string_view count,
                       std::string_view settings) { detail::add_summary_row(text, name, shape, count, settings); };
  row("layer", "output", "parameters", "  settings");
  row("input", concat(network.input_shape()), "", "");
  for (const LayerEntry<T>& entry : network.layers()) {
    std::string settings = " ";
    for (const Setting& setting : entry.description.settings) {
      setting.value.visit(
          [&](const auto& value) { settings += concat(' ', setting.name, '=', std::boolalpha, value); });
    }
    row(concat(std::setw(2 * entry.nesting), "", entry.name), concat(entry.output),
        concat(count_trainable(network.parameters(), concat(entry.name, '.'))), settings);
  }
  row("total", "", concat(count_trainable(network.parameters())), "");
  return text;
}

template <Real T>
std::ostream& operator<<(std::ostream& out, const Sequential<T>& network) {
  return out << summary(network);
}

}  // namespace rkhsnet
