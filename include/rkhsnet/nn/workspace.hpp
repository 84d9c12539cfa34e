#pragma once

#include <cstdint>

#include "rkhsnet/core/tensor.hpp"
#include "rkhsnet/nn/chain.hpp"

namespace rkhsnet {

template <Real T>
class Sequential;

/// The activations, scratch memory and random numbers of one caller of a network. It only grows, so a pass with a
/// mode and batch size that it has seen allocates nothing. Give each thread its own.
template <Real T>
class Workspace {
 public:
  /// The seed is for dropout and other random layers. Large layers share their work among the threads, whose number
  /// never changes a result.
  explicit Workspace(std::uint64_t seed = 0, Index threads = 1) : random_(seed), scratch_{Threads(threads)} {}

  [[nodiscard]] Random& random() { return random_; }
  [[nodiscard]] Threads& threads() { return scratch_.threads; }

 private:
  friend class Sequential<T>;

  Random random_;
  detail::Scratch<T> scratch_;
  const Sequential<T>* network_ = nullptr;  // Whose forward pass finished here last.
  Mode mode_ = Mode::inference;
  Facts<T> facts_;
  Buffer<T> input_;
  Buffer<T> output_gradient_;
  Tensor<T> output_;
  typename detail::Chain<T>::State chain_;
};

}  // namespace rkhsnet
