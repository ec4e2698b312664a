#define OPFORGE_DEFINE_NUMPY_API

#include "python/arrays.h"

#include <nanobind/ndarray.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "graph/status.h"
#include "python/bindings.h"
#include "python/elements.h"
#include "python/numpy_api.h"

namespace opforge::python {
namespace {

using Extents = absl::InlinedVector<npy_intp, 6>;

// An array over `elements`, which `base` keeps alive. Without `strides` it is
// dense.
nb::object WrapMemory(DataType dtype, const Extents& dims,
                      const npy_intp* strides, const void* elements,
                      bool writable, nb::object base) {
  nb::object array = Own(PyArray_NewFromDescr(
      &PyArray_Type, NewDescr(dtype), static_cast<int>(dims.size()),
      dims.data(), strides, const_cast<void*>(elements),
      // With no elements to point at, NumPy reads any flag as Fortran order.
      writable && elements != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(AsArray(array), base.release().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

// An object that keeps a copy of `value` for as long as it lives.
template <typename T>
nb::object Keep(const T& value) {
  return Own(PyCapsule_New(new T(value), nullptr, [](PyObject* capsule) {
    delete static_cast<T*>(PyCapsule_GetPointer(capsule, nullptr));
  }));
}

std::optional<DataType> DlpackTypeByCode(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  const auto sized = [&](const char* kind) {
    return DataTypeFromName(absl::StrCat(kind, int{dtype.bits}));
  };
  if (dtype.lanes != 1 || dtype.bits % 8 != 0) return std::nullopt;
  switch (static_cast<Code>(dtype.code)) {
    case Code::Int:
      return sized("int");
    case Code::UInt:
      return sized("uint");
    case Code::Float:
      return sized("float");
    case Code::Bfloat:
      return sized("bfloat");
    case Code::Complex:
      return sized("complex");
    case Code::Bool:
      return DT_BOOL;
    case Code::Float8_E4M3FN:
      return DT_FLOAT8_E4M3FN;
    case Code::Float8_E4M3FNUZ:
      return DT_FLOAT8_E4M3FNUZ;
    case Code::Float8_E5M2:
      return DT_FLOAT8_E5M2;
    case Code::Float8_E5M2FNUZ:
      return DT_FLOAT8_E5M2FNUZ;
    case Code::Float8_E8M0FNU:
      return DT_FLOAT8_E8M0;
    default:
      return std::nullopt;
  }
}

std::optional<DataType> DlpackType(nb::dlpack::dtype dtype) {
  const std::optional<DataType> type = DlpackTypeByCode(dtype);
  return type && ElementBits(*type) == dtype.bits ? type : std::nullopt;
}

// PyTorch exports a lazily negated tensor without its sign, and one that is
// known to be zero with no memory behind it.
bool IsLazyTorchTensor(nb::handle object) {
  for (const char* name : {"is_neg", "_is_zerotensor"}) {
    const nb::object test = nb::getattr(object, name, nb::none());
    if (!test.is_none() && test().is(Py_True)) return true;
  }
  return false;
}

// Invalid where the object refuses, as a string tensor does.
nb::object ExportDlpack(nb::handle object, bool may_copy) {
  const nb::object method = nb::getattr(object, "__dlpack__", nb::none());
  if (method.is_none() || IsLazyTorchTensor(object)) return {};
  try {
    try {
      const auto version = nb::arg("max_version") = nb::make_tuple(1, 0);
      return may_copy ? method(version)
                      : method(version, nb::arg("copy") = false);
    } catch (nb::python_error& error) {
      // The protocol's way to tell an exporter from before version 1.
      if (!error.matches(PyExc_TypeError)) throw;
      return method();
    }
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return {};
  }
}

bool IsHostMemory(int device) {
  return device == nb::device::cpu::value ||
         device == nb::device::cuda_host::value ||
         device == nb::device::rocm_host::value ||
         device == nb::device::cuda_managed::value;
}

// numpy.from_dlpack knows neither bfloat16 nor the 8-bit floats.
absl::StatusOr<nb::object> ImportDlpack(nb::handle capsule) {
  // The version comes first in the struct. One that has none cannot say that it
  // is read-only, so it may be.
  constexpr char kVersioned[] = "dltensor_versioned";
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), kVersioned) != 0;
  if (is_versioned) {
    const uint32_t major = *static_cast<const uint32_t*>(
        PyCapsule_GetPointer(capsule.ptr(), kVersioned));
    if (major != 1)
      return Invalid("DLPack version ", major, " is not supported");
  }
  nb::ndarray<nb::ro> tensor;
  nb::ndarray<> writable;
  if (is_versioned && nb::try_cast(capsule, writable, /*convert=*/false)) {
    tensor = decltype(tensor)(writable);
  } else if (!nb::try_cast(capsule, tensor, /*convert=*/false)) {
    return Invalid("__dlpack__ gave no DLPack tensor");
  }
  if (!IsHostMemory(tensor.device_type()))
    return Invalid("the DLPack tensor is not in CPU memory");
  if (tensor.data_handle() == nullptr && tensor.size() > 0)
    return Invalid("the DLPack tensor has a shape but no data");
  const std::optional<DataType> dtype = DlpackType(tensor.dtype());
  if (!dtype) {
    return Invalid("DLPack type ", int{tensor.dtype().code}, " of ",
                   int{tensor.dtype().bits}, " bits is not supported");
  }
  Extents dims;
  Extents strides;
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    dims.push_back(static_cast<npy_intp>(tensor.shape(axis)));
    strides.push_back(tensor.stride(axis) * ElementBytes(*dtype));
  }
  return WrapMemory(*dtype, dims, strides.data(), tensor.data(),
                    writable.is_valid(), Keep(tensor));
}

nb::object AnyToArray(nb::handle object, PyArray_Descr* stolen_descr) {
  return Own(PyArray_FromAny(object.ptr(), stolen_descr, 0, 0, 0, nullptr));
}

// Bool, integer, real and complex literals each fit the kinds after them.
int KindOrder(DataType dtype) {
  if (dtype == DT_BOOL) return 0;
  if (IsInteger(dtype)) return 1;
  return dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128 ? 3 : 2;
}

// NumPy would wrap the integers of an array or a NumPy scalar inside a list.
absl::Status CheckIntegersFit(nb::handle integers, DataType wanted) {
  const int value_bits =
      ElementBits(wanted) - (IsSignedInteger(wanted) ? 1 : 0);
  const nb::object end = nb::int_(1) << nb::int_(value_bits);
  const nb::object lowest = IsSignedInteger(wanted) ? -end : nb::int_(0);
  for (const char* extreme : {"min", "max"}) {
    const nb::int_ value(integers.attr(extreme)());
    if (value >= lowest && value < end) continue;
    return Invalid("the integer ", nb::str(value).c_str(),
                   " is out of bounds for ", DataTypeName(wanted));
  }
  return absl::OkStatus();
}

absl::StatusOr<nb::object> LiteralToArray(nb::handle literal, DataType wanted) {
  nb::object array = AnyToArray(literal, nullptr);
  const std::optional<DataType> found =
      ElementTypeOf(PyArray_DESCR(AsArray(array)));
  // A fixed-width string would lose its trailing zeros.
  if (found == DT_STRING) return AnyToArray(literal, NewDescr(DT_STRING));
  if (!found || found == wanted || wanted == DT_UNDEFINED) return array;
  if (PyArray_SIZE(AsArray(array)) > 0) {
    if (wanted == DT_STRING || KindOrder(*found) > KindOrder(wanted)) {
      return array;
    }
    if (IsInteger(*found) && IsInteger(wanted)) {
      OPFORGE_RETURN_IF_ERROR(CheckIntegersFit(array, wanted));
    }
  }
  return AnyToArray(literal, NewDescr(wanted));
}

absl::StatusOr<nb::object> ToNumpy(nb::handle object, DataType literal_type,
                                   bool may_copy) {
  if (PyArray_Check(object.ptr())) return nb::borrow(object);
  if (IsLiteral(object)) return LiteralToArray(object, literal_type);
  if (object.is_none()) return Invalid("None is not an array");
  if (const nb::object capsule = ExportDlpack(object, may_copy);
      capsule.is_valid()) {
    return ImportDlpack(capsule);
  }
  return Own(PyArray_FromAny(object.ptr(), nullptr, 0, 0,
                             may_copy ? 0 : NPY_ARRAY_ENSURENOCOPY, nullptr));
}

absl::StatusOr<DataType> SupportedType(PyArray_Descr* descr) {
  if (const std::optional<DataType> dtype = ElementTypeOf(descr)) return *dtype;
  const nb::str name(nb::handle(reinterpret_cast<PyObject*>(descr)));
  return Invalid("NumPy type ", name.c_str(), " is not supported");
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool IsLiteral(nb::handle object) {
  PyObject* raw = object.ptr();
  return PyList_Check(raw) || PyTuple_Check(raw) || PyLong_Check(raw) ||
         PyFloat_CheckExact(raw) || PyComplex_CheckExact(raw) ||
         PyUnicode_Check(raw) || PyBytes_Check(raw);
}

DataType WiderLiteralType(DataType dtype, nb::handle literal) {
  ArrayScope scope;
  const absl::StatusOr<Tensor> tensor = scope.Read(literal);
  if (!tensor.ok() || tensor->num_elements() == 0) return dtype;
  return dtype == DT_UNDEFINED || KindOrder(tensor->dtype()) > KindOrder(dtype)
             ? tensor->dtype()
             : dtype;
}

absl::StatusOr<DataType> ParseElementType(nb::handle object) {
  if (nb::isinstance<nb::str>(object)) {
    nb::object spill;
    if (const auto named = DataTypeFromName(ViewText(object, spill))) {
      return *named;
    }
  }
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(object.ptr(), &descr) == 0) {
    PyErr_Clear();
    return Invalid(nb::repr(object).c_str(), " is not an element type");
  }
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descr));
  return SupportedType(descr);
}

absl::StatusOr<Tensor> ArrayScope::Read(nb::handle object,
                                        DataType literal_type) {
  return Borrow(object, literal_type, Access::kRead);
}

absl::StatusOr<Tensor> ArrayScope::ReadDonated(nb::handle object,
                                               DataType literal_type) {
  return Borrow(object, literal_type, Access::kDonate);
}

absl::StatusOr<Tensor> ArrayScope::ReadBuffer(nb::handle object) {
  if (IsLiteral(object)) {
    return Invalid("it must be an array, not ", TypeNameOf(object));
  }
  return Borrow(object, DT_UNDEFINED, Access::kFill);
}

absl::StatusOr<Tensor> ArrayScope::Borrow(nb::handle object,
                                          DataType literal_type,
                                          Access access) {
  try {
    OPFORGE_ASSIGN_OR_RETURN(
        nb::object array,
        ToNumpy(object, literal_type, access != Access::kFill));
    return ViewArray(std::move(array), access);
  } catch (nb::python_error& error) {
    return absl::Status(error.matches(PyExc_MemoryError)
                            ? absl::StatusCode::kResourceExhausted
                            : absl::StatusCode::kInvalidArgument,
                        ExplainError(error));
  }
}

absl::StatusOr<Tensor> ArrayScope::ViewArray(nb::object array, Access access) {
  PyArrayObject* raw = AsArray(array);
  OPFORGE_ASSIGN_OR_RETURN(const DataType dtype,
                           SupportedType(PyArray_DESCR(raw)));
  num_bytes_ += PyArray_NBYTES(raw);
  const bool writable = access != Access::kRead && PyArray_ISWRITEABLE(raw);
  if (!SharesLayout(dtype)) {
    if (access != Access::kFill) return ConvertToTensor(array, dtype);
    return Invalid(DataTypeName(dtype), " cannot be written in place");
  }
  // This asks for the machine's byte order too.
  if (!PyArray_ISCARRAY_RO(raw)) {
    if (access == Access::kFill) {
      return Invalid(
          "it must be C-contiguous, aligned and in native byte order");
    }
    array = Own(PyArray_FromArray(raw, NewDescr(dtype), NPY_ARRAY_CARRAY));
    raw = AsArray(array);
  }
  const Sizes dims(PyArray_DIMS(raw), PyArray_DIMS(raw) + PyArray_NDIM(raw));
  (writable ? lent_.emplace_back() : read_.emplace_back()) = std::move(array);
  return writable ? Tensor::MutableView(dtype, dims, PyArray_DATA(raw))
                  : Tensor::View(dtype, dims, PyArray_DATA(raw));
}

DataType UsualLiteralType(const Op::Port& port, DataType widest) {
  for (const DataType dtype : {widest, DT_INT64, DT_INT32, DT_FLOAT}) {
    if (port.types.Contains(dtype)) return dtype;
  }
  const auto only = port.types.OnlyMember();
  return only ? only->second : DT_UNDEFINED;
}

nb::object ToReadOnlyArray(const Tensor& tensor) {
  if (!tensor.has_value() || !tensor.is_array()) return nb::none();
  nb::object array =
      SharesLayout(tensor.dtype())
          ? WrapMemory(tensor.dtype(),
                       Extents(tensor.dims().begin(), tensor.dims().end()),
                       nullptr, tensor.data(), /*writable=*/false,
                       Keep(tensor.owner()))
          : ConvertToArray(tensor);
  PyArray_CLEARFLAGS(AsArray(array), NPY_ARRAY_WRITEABLE);
  return array;
}

nb::object ArrayScope::ToObject(const Tensor& result) const {
  if (result.is_array()) return ToArray(result);
  if (result.form() == Form::kSequence) {
    return ListOf(result.items(),
                  [&](const Tensor& item) { return ToArray(item); });
  }
  return result.items().empty() ? nb::none() : ToObject(result.items()[0]);
}

nb::object ArrayScope::ToArray(const Tensor& result) const {
  const DataType dtype = result.dtype();
  if (!SharesLayout(dtype)) return ConvertToArray(result);
  const Extents dims(result.dims().begin(), result.dims().end());
  nb::handle lender;
  for (const nb::object& lent : lent_) {
    PyArrayObject* raw = AsArray(lent);
    if (PyArray_DATA(raw) != result.data()) continue;
    if (ElementTypeOf(PyArray_DESCR(raw)) == dtype &&
        absl::MakeConstSpan(PyArray_DIMS(raw), PyArray_NDIM(raw)) == dims) {
      return lent;
    }
    lender = lent;
  }
  return WrapMemory(
      dtype, dims, nullptr, result.data(), /*writable=*/true,
      lender.is_valid() ? nb::borrow(lender) : Keep(result.owner()));
}

}  // namespace opforge::python
