#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <vector>

#include "rkhsnet/core/tensor.hpp"

namespace rkhsnet {

template <Real T>
struct PrincipalComponents {
  Tensor<T> scores{};               ///< [window][component]: each window's place along each axis, about the mean.
  std::vector<double> explained{};  ///< Each component's share of the variance, largest first.
};

/// The first `count` principal components of windows, each taken as a flat vector. An axis points so that the score of
/// the largest size is positive.
template <Real T>
PrincipalComponents<T> principal_components(const Tensor<T>& windows, Index count = 2) {
  using Matrix = Eigen::MatrixX<std::common_type_t<T, double>>;  // Depends on T, so that only its users compile it.
  const Index size = windows.shape().size();
  const Index most = std::min(size, windows.batch());
  require(count >= 1 && count <= most, windows.batch(), " windows of ", size, " values have from 1 to ", most,
          " components, not ", count);
  Matrix centred = Eigen::MatrixX<T>::Map(windows.data(), size, windows.batch()).template cast<double>();
  require(centred.allFinite(), "the windows are not all finite");
  centred.colwise() -= centred.rowwise().mean().eval();

  // XXᵀ and XᵀX have the same eigenvalues, so the smaller serves.
  const bool by_value = size <= windows.batch();
  const Matrix narrow = by_value ? centred : Matrix(centred.transpose());
  const Matrix product = narrow * narrow.transpose();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(product);

  PrincipalComponents<T> result{Tensor<T>(windows.batch(), {count, 1})};
  for (Index component = 0; component < count; ++component) {
    const double variance = std::max(solver.eigenvalues()[most - 1 - component], 0.0);
    const auto axis = solver.eigenvectors().col(most - 1 - component);
    const Matrix scores = by_value ? Matrix(centred.transpose() * axis) : Matrix(axis * std::sqrt(variance));
    const double sign = scores.maxCoeff() >= -scores.minCoeff() ? 1 : -1;
    for (Index i = 0; i < windows.batch(); ++i) result.scores(i, component) = static_cast<T>(sign * scores(i, 0));
    result.explained.push_back(variance > 0 ? variance / product.trace() : 0);
  }
  return result;
}

}  // namespace rkhsnet
