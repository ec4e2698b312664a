#ifndef OPFORGE_GRAPH_TENSORS_READABLE_AS_H_
#define OPFORGE_GRAPH_TENSORS_READABLE_AS_H_

// Which C++ types may stand for the elements of a tensor.

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "graph/tensors/data_type.h"
#include "graph/tensors/half.h"

#pragma GCC visibility push(default)

namespace opforge {

// The element type that `T` is, or DT_UNDEFINED for a type that says only how
// wide the elements are: an unsigned integer, or a type that opforge does not
// know, such as Eigen::half.
template <typename T>
constexpr DataType ElementTypeOf() {
  if constexpr (std::is_same_v<T, float>) return DT_FLOAT;
  if constexpr (std::is_same_v<T, double>) return DT_DOUBLE;
  if constexpr (std::is_same_v<T, Float16>) return DT_FLOAT16;
  if constexpr (std::is_same_v<T, BFloat16>) return DT_BF16;
  if constexpr (std::is_same_v<T, bool>) return DT_BOOL;
  if constexpr (std::is_same_v<T, std::string>) return DT_STRING;
  if constexpr (std::is_same_v<T, int8_t>) return DT_INT8;
  if constexpr (std::is_same_v<T, int16_t>) return DT_INT16;
  if constexpr (std::is_same_v<T, int32_t>) return DT_INT32;
  if constexpr (std::is_same_v<T, int64_t>) return DT_INT64;
  return DT_UNDEFINED;
}

// A quantized integer is stored as the plain one, and a complex number as two
// real ones.
constexpr DataType StoredAs(DataType dtype) {
  switch (dtype) {
    case DT_QINT8:
      return DT_INT8;
    case DT_QINT16:
      return DT_INT16;
    case DT_QINT32:
      return DT_INT32;
    case DT_COMPLEX32:
      return DT_FLOAT16;
    case DT_COMPLEX64:
      return DT_FLOAT;
    case DT_COMPLEX128:
      return DT_DOUBLE;
    default:
      return dtype;
  }
}

// Whether elements of `dtype` may be read through a `T*`.
template <typename T>
bool IsReadableAs(DataType dtype) {
  if constexpr (std::is_same_v<T, std::byte> || std::is_same_v<T, char> ||
                std::is_same_v<T, uint8_t>) {
    return true;
  } else if constexpr (ElementTypeOf<T>() == DT_UNDEFINED) {
    return ElementBytes(dtype) == sizeof(T);
  } else {
    return dtype == ElementTypeOf<T>() || StoredAs(dtype) == ElementTypeOf<T>();
  }
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_READABLE_AS_H_
