#pragma once

#include <optional>

#include "rkhsnet/nn/batch.hpp"
#include "rkhsnet/nn/context.hpp"

namespace rkhsnet {

/// The layer contract. Besides the virtual functions below, a layer `L<T>` has
///
///     static constexpr std::string_view type = "...";     its name in summaries and model files
///     Options                                             a struct of settings: see nn/recipe.hpp
///     L(const Options&, Builder<T>&)                      declares parameters, and throws if the input does not suit
///
/// A layer never changes once it is built. Its parameters belong to the network and all else to the caller's
/// workspace, so one network serves many threads.
template <Real T>
class Layer {
 public:
  Layer() = default;
  Layer(const Layer&) = delete;
  Layer(Layer&&) = delete;
  Layer& operator=(const Layer&) = delete;
  Layer& operator=(Layer&&) = delete;
  virtual ~Layer() = default;

  /// Called once, with the shape that the layer was built for.
  [[nodiscard]] virtual Shape output_shape(Shape input) const = 0;

  /// Writes every value of y.
  virtual void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const = 0;

  /// Given forward's x and y, and dy = dJ/dy: writes every value of dx = dJ/dx, and adds to the parameters' gradients
  /// (or writes those that it declared `assigned`).
  virtual void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                        const BackwardContext<T>& context) const = 0;

  /// Whether the output is the same throughout training: nothing in the layer learns, and nothing is random. `fit` runs
  /// such layers at the front of a network once, and keeps their output.
  [[nodiscard]] virtual bool fixed() const { return false; }

  /// The frequency, in cycles a sample, above which the input no longer reaches the output.
  [[nodiscard]] virtual double band(const Parameters<T>& /*parameters*/) const { return 0.5; }

  /// Whether it only regularises training, and passes its input on unchanged in inference.
  [[nodiscard]] virtual bool training_only() const { return false; }

  /// The facts that it reads, each with one typical value. A network file's check vector uses those values.
  [[nodiscard]] virtual Facts<T> facts() const { return {}; }

  /// Gives the parameters that await data their first values, from a sample x of this layer's training input.
  virtual void calibrate(ConstBatch<T> /*x*/, Parameters<T>& /*parameters*/) const {}

  /// The library's own layers fuse through these two. Where layers that are an epilogue follow one that takes an
  /// epilogue, that one finds them in its context, and its y and dy are then those of the last of them.
  [[nodiscard]] virtual std::optional<detail::Epilogue> as_epilogue() const { return std::nullopt; }
  [[nodiscard]] virtual bool takes_epilogue() const { return false; }
};

}  // namespace rkhsnet
