#ifndef OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_
#define OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_

#include "graph/tensors/type_set.h"

namespace opforge::onnx {

inline constexpr TypeSet kIndexTypes = {DT_INT32, DT_INT64};
inline constexpr TypeSet kSignedTypes = {DT_INT8, DT_INT16, DT_INT32, DT_INT64};
inline constexpr TypeSet kUnsignedTypes = {DT_UINT8, DT_UINT16, DT_UINT32,
                                           DT_UINT64};
inline constexpr TypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr TypeSet kIeeeFloatTypes = {DT_FLOAT16, DT_FLOAT, DT_DOUBLE};
// The floats that language models run in.
inline constexpr TypeSet kModelFloatTypes = {DT_FLOAT16, DT_BF16, DT_FLOAT};
inline constexpr TypeSet kComplexTypes = {DT_COMPLEX64, DT_COMPLEX128};
inline constexpr TypeSet kByteTypes = {DT_INT8, DT_UINT8};
inline constexpr TypeSet kWideIntegerTypes = {DT_INT32, DT_INT64, DT_UINT32,
                                              DT_UINT64};
inline constexpr TypeSet kFloat8Types = {DT_FLOAT8_E4M3FN, DT_FLOAT8_E4M3FNUZ,
                                         DT_FLOAT8_E5M2, DT_FLOAT8_E5M2FNUZ};
inline constexpr TypeSet kFloat6Types = {DT_FLOAT6_E2M3, DT_FLOAT6_E3M2};
inline constexpr TypeSet kInt4Types = {DT_INT4, DT_UINT4};
inline constexpr TypeSet kInt2Types = {DT_INT2, DT_UINT2};
// What ONNX had before bfloat16, and all that most sequences can hold.
inline constexpr TypeSet kClassicTypes = kIntegerTypes | kIeeeFloatTypes |
                                         kComplexTypes |
                                         TypeSet{DT_BOOL, DT_STRING};
inline constexpr TypeSet kSequenceTypes = kClassicTypes.As(Form::kSequence);
// Optional tensors and optional sequences.
inline constexpr TypeSet kOptionalTypes =
    kClassicTypes.As(Form::kOptional) |
    kClassicTypes.As(Form::kOptionalSequence);

inline TensorType Since(int version, const TensorType& types) {
  return types.Since(version);
}

// The IEEE floats, and bfloat16 from the version where the op gained it.
inline TensorType FloatTypes(int bfloat16_since = 13) {
  return kIeeeFloatTypes | TensorType(DT_BF16).Since(bfloat16_since);
}

inline TensorType NumberTypes(int bfloat16_since = 13) {
  return kIntegerTypes | FloatTypes(bfloat16_since);
}

// Numbers, bool, string and complex: all but the quantized types.
inline TensorType TensorTypes(int bfloat16_since = 13) {
  return kClassicTypes | Since(bfloat16_since, {DT_BF16});
}

// The 32- and 64-bit integers and the floats, which reductions take.
inline TensorType WideNumberTypes(int bfloat16_since = 13) {
  return kWideIntegerTypes | FloatTypes(bfloat16_since);
}

// The types of 8 bits and fewer that quantization brought, each from the
// version where the ops that only move data gained it.
inline TensorType QuantizedTypes(int float8_since = 19) {
  return Since(float8_since, kFloat8Types) | Since(21, kInt4Types) |
         Since(23, {DT_FLOAT4_E2M1}) | Since(24, {DT_FLOAT8_E8M0}) |
         Since(25, kInt2Types);
}

inline TensorType AllTensorTypes(int float8_since = 19,
                                 int bfloat16_since = 13) {
  return TensorTypes(bfloat16_since) | QuantizedTypes(float8_since);
}

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_TYPE_SETS_H_
