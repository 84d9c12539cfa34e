#pragma once

#include <Eigen/Cholesky>
#include <cmath>

namespace rkhsnet::test {

/// K(K + λI)⁻¹ times each column, by dense Cholesky.
inline Eigen::MatrixXd dense_smooth(const Eigen::MatrixXd& x, double sigma2, double lambda) {
  const Eigen::Index n = x.rows();
  const Eigen::MatrixXd kernel = Eigen::MatrixXd::NullaryExpr(n, n, [&](Eigen::Index i, Eigen::Index j) {
    const double exponent = static_cast<double>((i - j) * (i - j)) / (2 * sigma2);
    return exponent > 100 ? 0 : std::exp(-exponent);
  });
  const Eigen::MatrixXd system = kernel + lambda * Eigen::MatrixXd::Identity(n, n);
  return kernel * system.llt().solve(x);
}

}  // namespace rkhsnet::test
