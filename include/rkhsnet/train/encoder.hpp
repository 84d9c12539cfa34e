#pragma once

#include <span>

#include "rkhsnet/core/scalar.hpp"

namespace rkhsnet {

/// What the inputs of an RBM or an autoencoder are.
enum class Units {
  binary,  ///< Probabilities, from 0 to 1.
  real     ///< Any values, with a deviation near 1.
};

/// What a pre-trained model hands over: the values of a Dense layer that a Sigmoid follows.
template <Real T>
struct EncoderWeights {
  std::span<const T> weight;  ///< [hidden][inputs]
  std::span<const T> bias;
};

}  // namespace rkhsnet
