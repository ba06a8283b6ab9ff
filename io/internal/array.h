#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace copse::internal {

// A named result to be written: this rank's rows of it, which follow those of
// the ranks below.
struct Array {
  // Takes over a vector or row-major matrix of doubles or 64-bit integers.
  template <class Dense>
  Array(std::string array_name, Dense values,
        std::vector<std::string> column_names = {})
      : name(std::move(array_name)),
        headers(std::move(column_names)),
        is_integer(std::integral<typename Dense::Scalar>),
        is_vector(Dense::ColsAtCompileTime == 1),
        rows(values.rows()),
        columns(values.cols()) {
    static_assert(sizeof(typename Dense::Scalar) == sizeof(double));
    static_assert(Dense::IsRowMajor || Dense::ColsAtCompileTime == 1);
    const auto held = std::make_shared<const Dense>(std::move(values));
    data = {held, held->data()};
  }

  // Its own, or else NAME for a vector and NAME_0, NAME_1 and so on.
  std::string HeaderOf(std::int64_t column) const {
    if (!headers.empty()) return headers[column];
    if (last_axis > 0) {
      return name + '_' + std::to_string(column / last_axis) + '_' +
             std::to_string(column % last_axis);
    }
    return is_vector ? name : name + '_' + std::to_string(column);
  }

  // Given the rows of all ranks.
  std::vector<std::int64_t> ShapeWith(std::int64_t all_rows) const {
    if (is_vector) return {all_rows};
    if (last_axis > 0) return {all_rows, columns / last_axis, last_axis};
    return {all_rows, columns};
  }

  template <class T>
  auto As() const {
    return Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>::
        Map(static_cast<const T*>(data.get()), rows, columns);
  }

  std::string_view bytes() const {
    return {static_cast<const char*>(data.get()),
            rows * columns * sizeof(double)};
  }

  std::string name;
  std::vector<std::string> headers;
  bool is_integer;
  bool is_vector;
  std::int64_t rows;
  std::int64_t columns;
  // If it is not 0, each row is a matrix with so many columns.
  std::int64_t last_axis = 0;
  std::shared_ptr<const void> data;
  std::string unit;  // For a table.
};

}  // namespace copse::internal
