#pragma once

// A machine's speed and fault orders, as the facts that layers read.

#include <array>
#include <optional>

#include "rkhsnet/diagnosis/data/geometry.hpp"
#include "rkhsnet/nn/context.hpp"

namespace rkhsnet {

/// Makes room for "rpm", for "bpfo", "bpfi" and "bsf", for both or for neither.
template <Real T>
void prepare_facts(Facts<T>& facts, bool rpm, bool orders, std::size_t windows) {
  constexpr std::array names{"rpm", "bpfo", "bpfi", "bsf"};
  facts.resize((rpm ? 1U : 0U) + (orders ? 3U : 0U));
  for (std::size_t i = 0; i < facts.size(); ++i) {
    facts[i].name = names[rpm ? i : i + 1];
    facts[i].values.resize(windows);
  }
}

/// Fills in one window's. A speed that is not known is 0.
template <Real T>
void set_facts(Facts<T>& facts, std::size_t window, std::optional<double> rpm,
               const std::optional<FaultOrders>& orders) {
  const FaultOrders own = orders.value_or(FaultOrders());
  const std::array values{rpm.value_or(0), own.bpfo, own.bpfi, own.bsf};
  for (std::size_t i = 0; i < facts.size(); ++i)
    facts[i].values[window] = static_cast<T>(values[facts.size() == 3 ? i + 1 : i]);
}

}  // namespace rkhsnet
