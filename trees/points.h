#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <memory>
#include <type_traits>

#include "copse/base/internal/language.h"
#include "copse/base/internal/vector_layout.h"

namespace copse {

// The type of matrix in which results are returned, with a row for each point.
template <class T>
using Matrix =
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A view of this rank's points, as an n x d matrix with one point in each row.
// A rank that has no points passes a 0 x d matrix.
//
// Any Eigen matrix, map, block or expression converts to Points. Doubles that
// are already in memory are not copied, whatever their strides, so they must
// outlive the view. Anything else is copied and converted to doubles.
class Points {
 public:
  template <class Derived>
  Points(const Eigen::DenseBase<Derived>& points) {  // NOLINT
    if constexpr (std::is_same_v<typename Derived::Scalar, double> &&
                  (Derived::Flags & Eigen::DirectAccessBit) != 0) {
      Look(points.derived());
    } else {
      const auto copy = std::make_shared<Matrix<double>>(
          points.derived().matrix().template cast<double>());
      Look(*copy);
      copy_ = copy;
    }
  }

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }

  // For Copse's own use.
  const double* data() const { return data_; }
  std::int64_t row_stride() const { return row_stride_; }
  std::int64_t col_stride() const { return col_stride_; }

 private:
  template <class Stored>
  void Look(const Stored& points) {
    data_ = points.data();
    rows_ = points.rows();
    cols_ = points.cols();
    row_stride_ = points.rowStride();
    col_stride_ = points.colStride();
  }

  std::shared_ptr<const void> copy_;
  const double* data_ = nullptr;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
};

}  // namespace copse
