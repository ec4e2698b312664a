#ifndef OPFORGE_PYTHON_NUMPY_API_H_
#define OPFORGE_PYTHON_NUMPY_API_H_

// NumPy's C API, with one function table for the module. arrays.cc fills it.
#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL opforge_numpy_api
#ifndef OPFORGE_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif

#include <nanobind/nanobind.h>
#include <numpy/arrayobject.h>

namespace opforge::python {

inline PyArrayObject* AsArray(nanobind::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_NUMPY_API_H_
