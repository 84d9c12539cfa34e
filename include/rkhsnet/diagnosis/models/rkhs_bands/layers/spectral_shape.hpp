#pragma once

#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"
#include "rkhsnet/nn/signal_map.hpp"

namespace rkhsnet {

struct SpectralShapeOptions {
  Index spectra = 1;

  void fields(auto& field) { field("spectra", spectra); }
};

/// Tells the shape of a spectrum from its level, so that a change of gain moves one value and not all. It takes the log
/// powers of some spectra, one after another. It gives each less its spectrum's level, and then those levels:
///
///     level = ln mean exp x
template <Real T>
class SpectralShape final : public Layer<T> {
 public:
  static constexpr std::string_view type = "spectral_shape";
  using Options = SpectralShapeOptions;

  SpectralShape(const Options& options, Builder<T>& builder) : spectra_(options.spectra) {
    require(spectra_ >= 1 && builder.input().size() % spectra_ == 0, "its input does not divide into ", spectra_,
            " spectra");
    bins_ = builder.input().size() / spectra_;
  }

  [[nodiscard]] Shape output_shape(Shape input) const override { return {input.size() + spectra_, 1}; }
  [[nodiscard]] bool fixed() const override { return true; }

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& context) const override {
    const auto separate = [&](const T* from, T* to, Index /*window*/, Index /*thread*/) {
      for (Index s = 0; s < spectra_; ++s, from += bins_) {
        const ArrayView<const T> spectrum(from, bins_);
        const T highest = spectrum.maxCoeff();
        const double sum = sum_over<T>(
            bins_, [from, highest]<class P>(Index k) { return safe_exp(P::load(from + k) - P::all(highest)); });
        const T level = static_cast<T>(std::log(sum / static_cast<double>(bins_))) + highest;
        to[spectra_ * bins_ + s] = level;
        ArrayView<T>(to + s * bins_, bins_) = spectrum - level;
      }
    };
    detail::SignalMap<T>(x, 1, context.scratch()).forward(y, separate);
  }

  void backward(ConstBatch<T> x, ConstBatch<T> y, ConstBatch<T> dy, Batch<T> dx,
                const BackwardContext<T>& /*context*/) const override {
    for (Index s = 0; s < spectra_; ++s) {
      for (Index window = 0; window < x.batch(); ++window) {
        T by_level = dy(window, spectra_ * bins_ + s);
        for (Index k = s * bins_; k < (s + 1) * bins_; ++k) by_level -= dy(window, k);
        for (Index k = s * bins_; k < (s + 1) * bins_; ++k)
          dx.matrix()(k, window) = dy(window, k) + by_level * std::exp(y(window, k)) / static_cast<T>(bins_);
      }
    }
  }

 private:
  Index spectra_;
  Index bins_ = 1;
};

}  // namespace rkhsnet
