#include "python/elements.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "graph/status.h"

namespace opforge::python {
namespace {

std::optional<DataType> BuiltinType(int type_number) {
  constexpr bool kWideLong = sizeof(npy_long) == 8;
  switch (type_number) {
    case NPY_BOOL:
      return DT_BOOL;
    case NPY_BYTE:
      return DT_INT8;
    case NPY_UBYTE:
      return DT_UINT8;
    case NPY_SHORT:
      return DT_INT16;
    case NPY_USHORT:
      return DT_UINT16;
    case NPY_INT:
      return DT_INT32;
    case NPY_UINT:
      return DT_UINT32;
    case NPY_LONG:
      return kWideLong ? DT_INT64 : DT_INT32;
    case NPY_ULONG:
      return kWideLong ? DT_UINT64 : DT_UINT32;
    case NPY_LONGLONG:
      return DT_INT64;
    case NPY_ULONGLONG:
      return DT_UINT64;
    case NPY_HALF:
      return DT_FLOAT16;
    case NPY_FLOAT:
      return DT_FLOAT;
    case NPY_DOUBLE:
      return DT_DOUBLE;
    case NPY_CFLOAT:
      return DT_COMPLEX64;
    case NPY_CDOUBLE:
      return DT_COMPLEX128;
    case NPY_OBJECT:
    case NPY_STRING:
    case NPY_UNICODE:
    case NPY_VSTRING:
      return DT_STRING;
    default:
      return std::nullopt;
  }
}

nb::object LookUpDtype(DataType dtype) {
  for (int number = 0; number < NPY_NTYPES_LEGACY; ++number) {
    if (BuiltinType(number) != dtype) continue;
    return Own(reinterpret_cast<PyObject*>(PyArray_DescrFromType(number)));
  }
  const std::string name(DataTypeName(dtype));
  try {
    return nb::module_::import_("numpy").attr("dtype")(
        nb::module_::import_("ml_dtypes").attr(name.c_str()));
  } catch (nb::python_error& error) {
    Raise(absl::UnimplementedError(absl::StrCat(
        "NumPy has no type for ", name, " (", ExplainError(error), ")")));
  }
}

absl::Status ReadStrings(PyObject* const* objects, Tensor& tensor) {
  auto* strings = tensor.mutable_data<std::string>();
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    PyObject* object = objects[i] != nullptr ? objects[i] : Py_None;
    if (!PyUnicode_Check(object) && !PyBytes_Check(object)) {
      return Invalid("an object array must hold str or bytes, but element ", i,
                     " is ", TypeNameOf(object));
    }
    nb::object spill;
    strings[i] = std::string(ViewText(object, spill));
  }
  return absl::OkStatus();
}

// The first element takes the lowest bits, and one may span two bytes.
void PackBits(const uint8_t* loose, Tensor& tensor) {
  const int bits = ElementBits(tensor.dtype());
  auto* packed = tensor.mutable_data<uint8_t>();
  std::fill_n(packed, tensor.num_bytes(), 0);
  for (int64_t i = 0, bit = 0; i < tensor.num_elements(); ++i, bit += bits) {
    const unsigned shifted = (loose[i] & ((1U << bits) - 1)) << (bit % 8);
    packed[bit / 8] |= shifted;
    if (bit % 8 + bits > 8) packed[bit / 8 + 1] |= shifted >> 8;
  }
}

void UnpackBits(const Tensor& tensor, uint8_t* loose) {
  const int bits = ElementBits(tensor.dtype());
  const auto* packed = tensor.data<uint8_t>();
  for (int64_t i = 0, bit = 0; i < tensor.num_elements(); ++i, bit += bits) {
    unsigned window = packed[bit / 8];
    if (bit % 8 + bits > 8) window |= packed[bit / 8 + 1] << 8;
    loose[i] = (window >> (bit % 8)) & ((1U << bits) - 1);
  }
}

}  // namespace

std::optional<DataType> ElementTypeOf(PyArray_Descr* descr) {
  if (const auto builtin = BuiltinType(descr->type_num)) return builtin;
  // Guarded by the GIL, and kept for life. Asking for a type's name is slow.
  static std::array<PyTypeObject*, kDataTypeLimit> seen;
  const auto found = std::find(seen.begin(), seen.end(), descr->typeobj);
  if (found != seen.end()) return static_cast<DataType>(found - seen.begin());
  const nb::handle type(descr->typeobj);
  if (!type.attr("__module__").equal(nb::str("ml_dtypes"))) return std::nullopt;
  const nb::str name(type.attr("__name__"));
  const std::optional<DataType> dtype = DataTypeFromName(name.c_str());
  if (dtype)
    seen[*dtype] = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  return dtype;
}

PyArray_Descr* NewDescr(DataType dtype) {
  // Guarded by the GIL, and kept for life.
  static std::array<nb::handle, kDataTypeLimit> known;
  if (!known[dtype].is_valid()) known[dtype] = LookUpDtype(dtype).release();
  return reinterpret_cast<PyArray_Descr*>(known[dtype].inc_ref().ptr());
}

absl::StatusOr<Tensor> ConvertToTensor(nb::handle array, DataType dtype) {
  const nb::object dense = Own(
      PyArray_FromArray(AsArray(array), NewDescr(dtype), NPY_ARRAY_IN_ARRAY));
  PyArrayObject* source = AsArray(dense);
  const Sizes dims(PyArray_DIMS(source),
                   PyArray_DIMS(source) + PyArray_NDIM(source));
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, dims));
  if (dtype == DT_STRING) {
    OPFORGE_RETURN_IF_ERROR(
        ReadStrings(static_cast<PyObject**>(PyArray_DATA(source)), tensor));
  } else {
    PackBits(static_cast<uint8_t*>(PyArray_DATA(source)), tensor);
  }
  return tensor;
}

nb::object ConvertToArray(const Tensor& tensor) {
  const absl::InlinedVector<npy_intp, 6> dims(tensor.dims().begin(),
                                              tensor.dims().end());
  nb::object array = Own(
      PyArray_Empty(tensor.rank(), dims.data(), NewDescr(tensor.dtype()), 0));
  void* elements = PyArray_DATA(AsArray(array));
  if (tensor.dtype() != DT_STRING) {
    UnpackBits(tensor, static_cast<uint8_t*>(elements));
    return array;
  }
  auto* objects = static_cast<PyObject**>(elements);
  for (const std::string& text : tensor.elements<std::string>()) {
    Py_XDECREF(std::exchange(*objects++, ToStr(text).release().ptr()));
  }
  return array;
}

}  // namespace opforge::python
