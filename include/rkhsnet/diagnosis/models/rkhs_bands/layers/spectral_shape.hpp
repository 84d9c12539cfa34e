#pragma once

#include <cmath>

#include "rkhsnet/math/simd.hpp"
#include "rkhsnet/nn/recipe.hpp"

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

  void forward(ConstBatch<T> x, Batch<T> y, const Context<T>& /*context*/) const override {
    const Index batch = x.batch();
    for (Index s = 0; s < spectra_; ++s) {
      const T* from = x.data() + s * bins_ * batch;
      for_each_pack<T>(batch, [&]<class P>(Index lane) {
        P highest = P::load(from + lane);
        P sum = P::all(0);
        for (Index k = 0; k < bins_; ++k) highest = max(highest, P::load(from + k * batch + lane));
        for (Index k = 0; k < bins_; ++k) sum = sum + safe_exp(P::load(from + k * batch + lane) - highest);
        T* level = &y(lane, spectra_ * bins_ + s);
        sum.store(level);
        for (Index i = 0; i < P::size; ++i) level[i] = std::log(level[i] / static_cast<T>(bins_));
        (P::load(level) + highest).store(level);
        for (Index k = 0; k < bins_; ++k)
          (P::load(from + k * batch + lane) - P::load(level)).store(&y(lane, s * bins_ + k));
      });
    }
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
