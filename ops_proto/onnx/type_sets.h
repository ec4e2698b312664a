#ifndef OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_
#define OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_

#include "graph/type_set.h"

namespace opforge::onnx {

inline constexpr TypeSet kIndexTypes = {DT_INT32, DT_INT64};
inline constexpr TypeSet kSignedTypes = {DT_INT8, DT_INT16, DT_INT32, DT_INT64};
inline constexpr TypeSet kUnsignedTypes = {DT_UINT8, DT_UINT16, DT_UINT32,
                                           DT_UINT64};
inline constexpr TypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr TypeSet kIeeeFloatTypes = {DT_FLOAT16, DT_FLOAT, DT_DOUBLE};

// The IEEE floats, and bfloat16 from the version where the op gained it.
inline TensorType FloatTypes(int bfloat16_since = 13) {
  return kIeeeFloatTypes | TensorType(DT_BF16).Since(bfloat16_since);
}

inline TensorType NumberTypes(int bfloat16_since = 13) {
  return kIntegerTypes | FloatTypes(bfloat16_since);
}

// Numbers, bool, string and complex: all but the quantized types.
inline TensorType TensorTypes(int bfloat16_since = 13) {
  return NumberTypes(bfloat16_since) |
         TypeSet{DT_BOOL, DT_STRING, DT_COMPLEX64, DT_COMPLEX128};
}

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_
