#ifndef OPFORGE_PYTHON_ELEMENTS_H_
#define OPFORGE_PYTHON_ELEMENTS_H_

#include <optional>

#include "graph/tensors/data_type.h"
#include "graph/tensors/dense_tensor.h"
#include "python/bindings.h"
#include "python/numpy_api.h"

// Element types, and the elements that NumPy and a Tensor store differently.

namespace opforge::python {

// Object, unicode and bytes arrays hold strings.
std::optional<DataType> ElementTypeOf(PyArray_Descr* descr);
// A new reference. Types that NumPy lacks come from ml_dtypes.
PyArray_Descr* NewDescr(DataType dtype);

// Whether an array of the type is laid out as a Tensor is. Strings are not, nor
// are types below 8 bits, which a Tensor packs.
inline bool SharesLayout(DataType dtype) {
  return dtype != DT_STRING && ElementBits(dtype) % 8 == 0;
}

// These copy the elements, for the types that do not share a layout.
absl::StatusOr<Tensor> ConvertToTensor(nb::handle array, DataType dtype);
nb::object ConvertToArray(const Tensor& tensor);

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_ELEMENTS_H_
