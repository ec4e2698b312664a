#ifndef OPFORGE_GRAPH_TENSORS_DATA_TYPE_H_
#define OPFORGE_GRAPH_TENSORS_DATA_TYPE_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// Element types, with GraphEngine's names and numbers. Unscoped, because its
// declarations use them as Int defaults.
// NOLINTBEGIN(readability-identifier-naming)
enum DataType : int32_t {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_STRING = 13,
  DT_DUAL_SUB_INT8 = 14,
  DT_DUAL_SUB_UINT8 = 15,
  DT_COMPLEX64 = 16,
  DT_COMPLEX128 = 17,
  DT_QINT8 = 18,
  DT_QINT16 = 19,
  DT_QINT32 = 20,
  DT_QUINT8 = 21,
  DT_QUINT16 = 22,
  DT_RESOURCE = 23,
  DT_STRING_REF = 24,
  DT_DUAL = 25,
  DT_VARIANT = 26,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_UINT1 = 30,
  DT_INT2 = 31,
  DT_UINT2 = 32,
  DT_COMPLEX32 = 33,
  DT_HIFLOAT8 = 34,
  DT_FLOAT8_E5M2 = 35,
  DT_FLOAT8_E4M3FN = 36,
  DT_FLOAT8_E8M0 = 37,
  DT_FLOAT6_E3M2 = 38,
  DT_FLOAT6_E2M3 = 39,
  DT_FLOAT4_E2M1 = 40,
  DT_FLOAT4_E1M2 = 41,
  DT_HIFLOAT4 = 42,
  DT_MAX = 43,
  // Only ONNX has these. The gap leaves GraphEngine room to grow.
  DT_FLOAT8_E4M3FNUZ = 56,
  DT_FLOAT8_E5M2FNUZ = 57,
  DT_UINT4 = 58,
};
// NOLINTEND(readability-identifier-naming)

// Every DataType is below this, so a set of them fits one word.
inline constexpr int kDataTypeLimit = 64;

// NumPy's name where it has one: "float32", "int64", "bfloat16", "string".
absl::string_view DataTypeName(DataType type);
std::optional<DataType> DataTypeFromName(absl::string_view name);

// The C++ spelling, such as "DT_INT64".
absl::string_view DataTypeEnumerator(DataType type);
std::optional<DataType> DataTypeFromEnumerator(absl::string_view enumerator);

// Bits that one element takes in a Tensor; 0 for a type that has no storage.
// Types below 8 bits are packed, and a string is a std::string.
[[gnu::const]] int ElementBits(DataType type) noexcept;

// Whole bytes that one element takes; 0 for packed types.
inline int ElementBytes(DataType type) { return ElementBits(type) / 8; }

constexpr bool IsSignedInteger(DataType type) {
  return type == DT_INT64 || type == DT_INT32 || type == DT_INT16 ||
         type == DT_INT8;
}
constexpr bool IsUnsignedInteger(DataType type) {
  return type == DT_UINT64 || type == DT_UINT32 || type == DT_UINT16 ||
         type == DT_UINT8;
}
constexpr bool IsInteger(DataType type) {
  return IsSignedInteger(type) || IsUnsignedInteger(type);
}
constexpr bool IsFloating(DataType type) {
  return type == DT_FLOAT || type == DT_DOUBLE || type == DT_FLOAT16 ||
         type == DT_BF16;
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_DATA_TYPE_H_
