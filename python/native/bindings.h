#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

// The parts of the module `_core`, which only the package itself calls.
namespace copse::python {

namespace py = pybind11;

void BindArrays(py::module_& module);
void BindRanks(py::module_& module);
void BindTrees(py::module_& module);
void BindKernels(py::module_& module);
void BindFormulas(py::module_& module);

}  // namespace copse::python
