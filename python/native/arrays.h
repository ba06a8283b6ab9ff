#pragma once

#include "copse/cli/inputs.h"
#include "copse/io/internal/array.h"
#include "copse/python/native/bindings.h"

// Arrays pass both ways by Python's buffer protocol. So nothing is copied, and
// the module suits every version of NumPy.
namespace copse::python {

// A caller's table of 8-byte numbers. Making and destroying it need the
// interpreter's lock, and reading it does not.
class BorrowedArray {
 public:
  explicit BorrowedArray(const py::buffer& buffer);

  bool is_integer() const { return info_.format != "d"; }

  template <class T = double>
  auto view() const {
    using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    return Eigen::Map<const Matrix<T>, 0, Strides>(
        static_cast<const T*>(info_.ptr), info_.shape[0], info_.shape[1],
        Strides(info_.strides[0] / info_.itemsize,
                info_.strides[1] / info_.itemsize));
  }

 private:
  py::buffer_info info_;
};

// A NumPy array that keeps the values alive.
py::object ToNumpy(internal::Array array);

template <class Dense>
py::object ToNumpy(Dense values) {
  return ToNumpy(internal::Array("", std::move(values)));
}

}  // namespace copse::python
