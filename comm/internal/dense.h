#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <type_traits>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/base/internal/vector_layout.h"

// How the collectives take Eigen's matrices, arrays and expressions.
namespace copse::internal {

template <class T>
concept EigenDense = requires {
  typename T::PlainObject;
};

// A value that a collective takes by itself.
template <class T>
concept OneValue = Plain<T> && !EigenDense<T>;

// The type for the rows of several such objects, one below the other.
template <class Dense, class Stored = typename Dense::PlainObject,
          int kColumns = Stored::ColsAtCompileTime,
          int kLayout =
              (kColumns != 1 && Stored::IsRowMajor != 0 ? Eigen::RowMajor
                                                        : Eigen::ColMajor)>
using Stacked = std::conditional_t<
    std::is_base_of_v<Eigen::ArrayBase<Stored>, Stored>,
    Eigen::Array<typename Stored::Scalar, Eigen::Dynamic, kColumns, kLayout>,
    Eigen::Matrix<typename Stored::Scalar, Eigen::Dynamic, kColumns, kLayout>>;

template <class Scalar>
using RowsOf =
    Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// An Eigen object travels as its values, row by row.
template <class Dense>
std::vector<typename Dense::Scalar> Flattened(const Dense& dense) {
  std::vector<typename Dense::Scalar> values(dense.size());
  RowsOf<typename Dense::Scalar>::Map(values.data(), dense.rows(),
                                      dense.cols()) = dense.matrix();
  return values;
}

template <class Stored, class Scalar>
Stored Unflattened(const std::vector<Scalar>& values, std::int64_t rows,
                   std::int64_t columns) {
  return RowsOf<Scalar>::Map(values.data(), rows, columns);
}

}  // namespace copse::internal
