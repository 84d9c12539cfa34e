#pragma once

#include "rkhsnet/diagnosis/models/model.hpp"

namespace rkhsnet::detail {

/// Another model behind the denoising layer of Zhao et al. A search chooses the layer's σ².
template <class Backbone>
struct DenoisedModel : Backbone {
  static constexpr ModelKind kind_named(std::string_view name) {
    ModelKind kind = Backbone::kind;
    kind.name = name;
    kind.denoiser = true;
    kind.searched = "sigma2";
    return kind;
  }

  template <Real T>
  static void build(Sequential<T>& network, const ModelOptions& options, Index classes) {
    Backbone::build(network.template add<RkhsDenoiser>(options.denoiser), options, classes);
  }

  static std::optional<double>* searched(ModelOptions& options) { return &options.denoiser.sigma2; }

  template <Real T>
  static std::array<double, 2> suggested(const Sequential<T>& network) {
    return {smoother_of(network).value().sigma2(), GaussianKernel::most_sigma2};
  }
};

}  // namespace rkhsnet::detail
