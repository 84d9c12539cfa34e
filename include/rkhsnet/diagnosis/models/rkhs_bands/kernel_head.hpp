#pragma once

// Kernel ridge regression on a few centres, solved in closed form. Examples are columns.

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "rkhsnet/core/parallel.hpp"

namespace rkhsnet::detail::rkhs_bands {

template <Real T>
using Columns = Eigen::MatrixX<T>;

/// For each class, the places of its examples.
using Members = std::vector<std::vector<Index>>;

inline Members members_of(const std::vector<int>& labels, Index classes) {
  Members members(to_size(classes));
  for (std::size_t i = 0; i < labels.size(); ++i) members[to_size(labels[i])].push_back(static_cast<Index>(i));
  return members;
}

template <Real T>
Columns<T> columns_of(const Columns<T>& all, const std::vector<Index>& chosen) {
  Columns<T> part(all.rows(), std::ssize(chosen));
  for (Index i = 0; i < part.cols(); ++i) part.col(i) = all.col(chosen[to_size(i)]);
  return part;
}

/// Either may be empty.
template <Real T>
Columns<T> side_by_side(const Columns<T>& left, const Columns<T>& right) {
  Columns<T> both(std::max(left.rows(), right.rows()), left.cols() + right.cols());
  std::copy_n(right.data(), right.size(), std::copy_n(left.data(), left.size(), both.data()));
  return both;
}

/// aᵀb. The blocks are the same for any number of threads, and so is the result.
template <Real T>
Columns<T> inner_products(const Columns<T>& a, const Columns<T>& b, Index threads = 1) {
  constexpr Index block = 192;
  Columns<T> products(a.cols(), b.cols());
  parallel_for(divide_up(b.cols(), block), threads, [&](Index job) {
    const Index count = std::min(block, b.cols() - job * block);
    products.middleCols(job * block, count).noalias() = a.transpose() * b.middleCols(job * block, count);
  });
  return products;
}

/// A row for each column of a, and a column for each of b.
template <Real T>
Columns<T> squared_distances(const Columns<T>& a, const Columns<T>& b, Index threads = 1) {
  Columns<T> distances = inner_products(a, b, threads);
  const Eigen::ArrayX<T> norms = a.colwise().squaredNorm().transpose();
  for (Index i = 0; i < b.cols(); ++i)
    distances.col(i) = (norms + b.col(i).squaredNorm() - 2 * distances.col(i).array()).max(T{0});
  return distances;
}

/// About `count` centres, shared evenly among the classes, by two rounds of k-means from each class's first examples.
template <Real T>
Columns<T> cluster_centres(const Columns<T>& examples, const Members& members, Index count, Index threads) {
  std::vector<Columns<T>> by_class(members.size());
  parallel_for(std::ssize(members), threads, [&](Index label) {
    const Columns<T> own = columns_of(examples, members[to_size(label)]);
    Columns<T>& centres = by_class[to_size(label)];
    centres = own.leftCols(std::min(divide_up(count, std::ssize(members)), own.cols()));
    for (int round = 0; round < 2 && centres.cols() < own.cols(); ++round) {
      const Columns<T> distances = squared_distances(centres, own);
      std::vector<T> sizes(to_size(centres.cols()));
      for (Index i = 0; i < own.cols(); ++i) {
        Index nearest = 0;
        distances.col(i).minCoeff(&nearest);
        centres.col(nearest) += (own.col(i) - centres.col(nearest)) / ++sizes[to_size(nearest)];
      }
    }
  });
  Columns<T> all;
  for (const Columns<T>& centres : by_class) all = side_by_side(all, centres);
  return all;
}

/// scores(x) = weights · exp(-‖x - centres‖² / 2σ²), which fade to 0 far from every centre.
template <Real T>
struct KernelHead {
  double sigma = 1;
  Columns<T> centres{};
  Columns<T> weights{};  ///< A row for each class.

  [[nodiscard]] Columns<T> kernel(const Columns<T>& a, const Columns<T>& b, Index threads) const {
    const auto rate = static_cast<T>(-0.5 / (sigma * sigma));
    return (rate * squared_distances(a, b, threads).array()).max(T{-30}).exp();  // Less would give subnormal products.
  }

  [[nodiscard]] Columns<T> scores(const Columns<T>& examples, Index threads) const {
    return inner_products<T>(weights.transpose(), kernel(centres, examples, threads));
  }

  /// Adds about `count` centres, and a function on them that fits what the head so far gets wrong. So it keeps what it
  /// knew wherever the examples are silent. Every class counts alike. With K the kernel from examples to new centres:
  ///
  ///     (KᵀWK + ridge · K(centres, centres)) weightsᵀ = KᵀW (one-hot labels - 1/classes - scores)
  void learn(const Columns<T>& examples, const Members& members, Index count, double ridge, Index threads) {
    const Index classes = std::ssize(members);
    const Columns<T> added = cluster_centres(examples, members, count, threads);
    Columns<double> k = kernel(examples, added, threads).template cast<double>();
    Columns<double> targets = Columns<double>::Constant(examples.cols(), classes, -1 / static_cast<double>(classes));
    if (centres.cols() > 0) targets -= scores(examples, threads).transpose().template cast<double>();
    Eigen::ArrayXd roots(examples.cols());
    for (Index label = 0; label < classes; ++label) {
      const std::vector<Index>& own = members[to_size(label)];
      for (const Index i : own) {
        targets(i, label) += 1;
        roots[i] = std::sqrt(static_cast<double>(examples.cols()) / static_cast<double>(classes * std::ssize(own)));
      }
    }
    k.array().colwise() *= roots;
    targets.array().colwise() *= roots;
    Columns<double> normal =
        inner_products(k, k, threads) + ridge * kernel(added, added, threads).template cast<double>();
    normal.diagonal().array() += 1e-3 * (1 + ridge);  // Centres may coincide.
    const Columns<T> solved = normal.llt().solve(inner_products(k, targets)).transpose().template cast<T>();
    centres = side_by_side(centres, added);
    weights = side_by_side(weights, solved);
  }
};

}  // namespace rkhsnet::detail::rkhs_bands
