#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cassert>
#include <span>

#include "rkhsnet/core/buffer.hpp"
#include "rkhsnet/core/shape.hpp"

namespace rkhsnet {

/// Windows of one shape, stored as [batch][channel][time] like a contiguous tensor in PyTorch or ONNX.
template <Real T>
class Tensor {
 public:
  Tensor() = default;

  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// From an Eigen matrix, array, map or expression in either storage order, with one example a row. A row has a
  /// window's channels one after another.
  template <class Rows>
  Tensor(const Eigen::DenseBase<Rows>& rows, Shape shape) : Tensor(rows.rows(), shape) {
    require(rows.cols() == shape.size(), "a row must have the ", shape.size(), " values of a window of ", shape,
            ", but the matrix is ", rows.rows(), " x ", rows.cols());
    matrix() = rows.derived().matrix().template cast<T>();
  }

  /// The same, with each row as a vector of features. Whole numbers do not convert, since they are likely labels.
  template <class Rows>
    requires std::floating_point<typename Rows::Scalar>
  // NOLINTNEXTLINE(google-explicit-constructor): a matrix serves wherever a tensor does
  Tensor(const Eigen::DenseBase<Rows>& rows) : Tensor(rows, {rows.cols(), 1}) {}

  /// All zeros.
  Tensor(Index batch, Shape shape) { resize(batch, shape); }

  /// The values are in this class's order, which is not that of a column-major matrix.
  Tensor(Index batch, Shape shape, std::span<const T> values) : Tensor(batch, shape) {
    require(std::ssize(values) == size(), batch, " windows of ", shape, " need ", size(), " values, not ",
            values.size());
    std::copy_n(values.data(), values.size(), data());
  }

  /// Keeps its memory when it shrinks. The values are unspecified afterwards.
  [[gnu::noinline]] void resize(Index batch, Shape shape) {
    shape.validate();
    require_count("the number of windows", batch, 0);
    values_.resize(to_size(batch * shape.size()));
    shape_ = shape;
  }

  [[nodiscard]] Index batch() const { return size() / shape_.size(); }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Index size() const { return std::ssize(values_); }

  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }
  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }

  /// A view with one window a row.
  [[nodiscard]] Eigen::Map<Matrix> matrix() { return {data(), batch(), shape_.size()}; }
  [[nodiscard]] Eigen::Map<const Matrix> matrix() const { return {data(), batch(), shape_.size()}; }

  /// One window's values, channel after channel.
  [[nodiscard]] std::span<T> window(Index index) { return {&(*this)(index, 0), to_size(shape_.size())}; }
  [[nodiscard]] std::span<const T> window(Index index) const { return {&(*this)(index, 0), to_size(shape_.size())}; }

  T& operator()(Index window, Index channel, Index time = 0) { return values_[position(window, channel, time)]; }
  const T& operator()(Index window, Index channel, Index time = 0) const {
    return values_[position(window, channel, time)];
  }

  friend bool operator==(const Tensor&, const Tensor&) = default;

 private:
  [[nodiscard]] std::size_t position(Index window, Index channel, Index time) const {
    assert(window >= 0 && window < batch() && channel >= 0 && channel < shape_.channels);
    assert(time >= 0 && time < shape_.length);
    return to_size((window * shape_.channels + channel) * shape_.length + time);
  }

  Shape shape_;
  AlignedVector<T> values_;
};

}  // namespace rkhsnet
