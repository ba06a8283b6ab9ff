#include "copse/base/internal/error_kinds.h"
#include "copse/base/internal/instruction_set.h"
#include "copse/base/internal/version.h"
#include "copse/python/native/bindings.h"

namespace copse::python {
namespace {

// A message may quote a file's name, which need not be UTF-8.
void Raise(PyObject* type, const std::exception& error) {
  const auto message = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(type, message.ptr());
}

void TranslateError(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const internal::TooLargeError& error) {
    Raise(PyExc_MemoryError, error);
  } catch (const internal::OutOfMemoryError& error) {
    Raise(PyExc_MemoryError, error);
  } catch (const internal::StoppedError& error) {
    Raise(PyExc_KeyboardInterrupt, error);
  } catch (const InputError& error) {
    Raise(PyExc_ValueError, error);
  } catch (const Error& error) {
    Raise(PyExc_RuntimeError, error);
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(TranslateError);
  module.attr("version") = internal::kVersion;
  module.attr("instruction_set") = internal::InstructionSet();
  BindArrays(module);
  BindRanks(module);
  BindTrees(module);
  BindKernels(module);
  BindFormulas(module);
}

}  // namespace copse::python
