#include "copse/python/native/arrays.h"

namespace copse::python {
namespace {

py::handle numpy_asarray;  // It is never released.

py::buffer_info BufferOf(const internal::Array& array) {
  static_assert(std::is_same_v<std::int64_t, long>);
  const std::vector<std::int64_t> shape = array.ShapeWith(array.rows);
  std::vector<std::int64_t> strides(shape.size(), sizeof(double));
  for (auto axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return {const_cast<void*>(array.data.get()),
          sizeof(double),
          array.is_integer ? "l" : "d",
          std::ssize(shape),
          shape,
          strides};
}

}  // namespace

BorrowedArray::BorrowedArray(const py::buffer& buffer)
    : info_(buffer.request()) {
  if (info_.ndim != 2 || info_.itemsize != sizeof(double))
    throw Error("an array was not made a table of 8-byte numbers");
}

py::object ToNumpy(internal::Array array) {
  return numpy_asarray(std::move(array));
}

void BindArrays(py::module_& module) {
  numpy_asarray =
      py::object(py::module_::import("numpy").attr("asarray")).release();
  py::class_<internal::Array>(module, "Values", py::buffer_protocol(),
                              py::module_local())
      .def_buffer(&BufferOf);
}

}  // namespace copse::python
