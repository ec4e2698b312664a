#ifndef OPFORGE_OPS_PROTO_ONNX_QUANTIZATION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_QUANTIZATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// What QuantizeLinear gives and DequantizeLinear takes.
inline TensorType QuantizerTypes() {
  return kByteTypes | Since(19, kFloat8Types) |
         Since(21, kInt4Types | TypeSet{DT_INT16, DT_UINT16}) |
         Since(23, {DT_FLOAT4_E2M1}) | Since(25, kInt2Types) |
         Since(28, kFloat6Types);
}

// clang-format off
// The axis means nothing where there is just one scale.
#define OPFORGE_QUANTIZER_EQUATION(scale, zero)                         \
  "x[*s], " #scale "[*blocks] if block_size else [] | [_], "            \
  #zero "[*blocks] if block_size else [] | [_], "                       \
  #scale "[~[s[axis] if version >= 13 and -len(s) <= axis < len(s) "    \
  "else 1]] "                                                           \
  "if not block_size and rank(" #scale ") == 1: "                       \
  "'there must be one scale, "                                          \
  "or from version 13 one for each slice along axis' "                  \
  "-> y[*s] where block_size >= 0, "                                    \
  "size(" #zero ") == size(" #scale ") "                                \
  "if given(" #zero ") and not block_size: "                            \
  "'there must be a zero point for each scale', "                       \
  "blocks = put(s, axis, ceildiv(s[axis], block_size)) if block_size: " \
  "'there must be a scale and a zero point for each block'"
// clang-format on

REG_OP(QuantizeLinear)
    .SINCE(10)
    .DOC(
        "`round(x / y_scale) + y_zero_point`, saturated. One scale serves the "
        "whole tensor, each slice along `axis`, or each block of `block_size` "
        "along it.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(y_scale, "T2")
    .TYPES_BEFORE(23, "T1")
    .TYPES_BEFORE(19, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(y_zero_point, "T3")
    .OUTPUT(y, "T3")
    .DATATYPE(T1, TypeSet{DT_FLOAT, DT_INT32} | Since(19, kModelFloatTypes))
    .DATATYPE(T2, kModelFloatTypes | TypeSet{DT_INT32} |
                      Since(24, {DT_FLOAT8_E8M0}))
    .DATATYPE(T3, QuantizerTypes())
    .FROM_ATTR(output_dtype)
    .OR_TYPE(DT_UINT8)
    .ATTR(axis, Int, 1)
    .ADDED_IN(13)
    .ATTR(saturate, Int, 1)
    .ADDED_IN(19)
    .ATTR(block_size, Int, 0)
    .ADDED_IN(21)
    .ATTR(output_dtype, Type, DT_UNDEFINED)
    .ADDED_IN(21)
    .ATTR(precision, Type, DT_UNDEFINED)
    .ADDED_IN(23)
    .SHAPE(OPFORGE_QUANTIZER_EQUATION(y_scale, y_zero_point))
    .FLOPS("2*size(y)")
    .OP_END_FACTORY_REG(QuantizeLinear);

REG_OP(DequantizeLinear)
    .SINCE(10)
    .DOC(
        "`(x - x_zero_point) * x_scale`, with scales laid out as in "
        "QuantizeLinear.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(x_scale, "T2")
    .OPTIONAL_INPUT(x_zero_point, "T1")
    .OUTPUT(y, "T3")
    .TYPES_BEFORE(23, "T2")
    .DATATYPE(T1, QuantizerTypes() | TypeSet{DT_INT32})
    .DATATYPE(T2, TypeSet{DT_FLOAT} | Since(19, kModelFloatTypes) |
                      Since(24, {DT_FLOAT8_E8M0}))
    .DATATYPE(T3, kModelFloatTypes)
    .FROM_ATTR(output_dtype)
    .OR_LIKE(T2)
    .ATTR(axis, Int, 1)
    .ADDED_IN(13)
    .ATTR(block_size, Int, 0)
    .ADDED_IN(21)
    .ATTR(output_dtype, Type, DT_UNDEFINED)
    .ADDED_IN(23)
    .SHAPE(OPFORGE_QUANTIZER_EQUATION(x_scale, x_zero_point))
    .FLOPS("2*size(y)")
    .OP_END_FACTORY_REG(DequantizeLinear);

#undef OPFORGE_QUANTIZER_EQUATION

REG_OP(DynamicQuantizeLinear)
    .SINCE(11)
    .DOC(
        "Quantizes `x` to uint8, with a scale and zero point chosen to cover "
        "its range and 0.")
    .TRAITS(pure)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OUTPUT(y_scale, TensorType({DT_FLOAT}))
    .OUTPUT(y_zero_point, TensorType({DT_UINT8}))
    .SHAPE("x[*s] -> y[*s], y_scale[], y_zero_point[]")
    .FLOPS("4*size(y)")
    .OP_END_FACTORY_REG(DynamicQuantizeLinear);

REG_OP(MatMulInteger)
    .SINCE(10)
    .DOC("MatMul of 8-bit integers less their zero points, summed in 32 bits.")
    .TRAITS(pure)
    .INPUT(A, "T1")
    .INPUT(B, "T2")
    .OPTIONAL_INPUT(a_zero_point, "T1")
    .OPTIONAL_INPUT(b_zero_point, "T2")
    .OUTPUT(Y, TensorType({DT_INT32}))
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    // clang-format off
    .SHAPE(
        OPFORGE_PRODUCT_PATTERNS(A, B) ", A[*left], B[*right], "
        OPFORGE_FOR_EACH_ROW(a_zero_point) ", "
        OPFORGE_FOR_EACH_COLUMN(b_zero_point)
        " -> Y" OPFORGE_PRODUCT_DIMS(A, B))
    // clang-format on
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(MatMulInteger);

REG_OP(QLinearMatMul)
    .SINCE(10)
    .DOC("Dequantizes `a` and `b`, applies MatMul, and quantizes the product.")
    .TRAITS(pure)
    .INPUT(a, "T1")
    .INPUT(a_scale, "TS")
    .INPUT(a_zero_point, "T1")
    .INPUT(b, "T2")
    .INPUT(b_scale, "TS")
    .INPUT(b_zero_point, "T2")
    .INPUT(y_scale, "TS")
    .INPUT(y_zero_point, "T3")
    .OUTPUT(y, "T3")
    .DATATYPE(TS, TypeSet{DT_FLOAT} | Since(21, kModelFloatTypes))
    .DATATYPE(T1, kByteTypes | Since(21, kFloat8Types))
    .DATATYPE(T2, kByteTypes | Since(21, kFloat8Types))
    .DATATYPE(T3, kByteTypes | Since(21, kFloat8Types))
    // clang-format off
    .SHAPE(
        OPFORGE_PRODUCT_PATTERNS(a, b) ", a[*left], b[*right], "
        OPFORGE_FOR_EACH_ROW(a_scale) ", "
        OPFORGE_FOR_EACH_ROW(a_zero_point) ", "
        OPFORGE_FOR_EACH_COLUMN(b_scale) ", "
        OPFORGE_FOR_EACH_COLUMN(b_zero_point) ", "
        "y_scale[~[rows]], y_zero_point[~[rows]] -> y[*product] "
        "where product = " OPFORGE_PRODUCT_DIMS(a, b) ", "
        "rows = product[-2] if len(product) > 1")
    // clang-format on
    .FLOPS("2*size(y)*k")
    .OP_END_FACTORY_REG(QLinearMatMul);

REG_OP(ConvInteger)
    .SINCE(10)
    .DOC("Conv of 8-bit integers less their zero points, summed in 32 bits.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(w, "T2")
    .OPTIONAL_INPUT(x_zero_point, "T1")
    .OPTIONAL_INPUT(w_zero_point, "T2")
    .OUTPUT(y, TensorType({DT_INT32}))
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        OPFORGE_CONVOLUTION_PATTERNS(x, w) ", "
        "x_zero_point=[_], w_zero_point[~[m]]: "
        "'w_zero_point must have one element, or one for each filter', "
        OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)
        " -> y[n, m, *places] where " OPFORGE_CONVOLUTION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(ConvInteger);

REG_OP(QLinearConv)
    .SINCE(10)
    .DOC(
        "Dequantizes `x` and `w`, applies Conv, and quantizes the result. Each "
        "filter may have its own scale and zero point.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(x_scale, TensorType({DT_FLOAT}))
    .INPUT(x_zero_point, "T1")
    .INPUT(w, "T2")
    .INPUT(w_scale, TensorType({DT_FLOAT}))
    .INPUT(w_zero_point, "T2")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .INPUT(y_zero_point, "T3")
    .OPTIONAL_INPUT(B, TensorType({DT_INT32}))
    .OUTPUT(y, "T3")
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    .DATATYPE(T3, kByteTypes)
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        OPFORGE_CONVOLUTION_PATTERNS(x, w) ", "
        "x_scale=[_], x_zero_point=[_], y_scale=[_], y_zero_point=[_], "
        "w_scale[~[m]]: "
        "'w_scale must have one element, or one for each filter', "
        "w_zero_point[~[m]]: "
        "'w_zero_point must have one element, or one for each filter', "
        "B[m]: 'the bias must have one entry for each filter', "
        OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)
        " -> y[n, m, *places] where " OPFORGE_CONVOLUTION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(QLinearConv);

#define OPFORGE_PACKING_ATTRS()       \
  ATTR(axis, Int, -1)                 \
      .OPTIONAL_ATTR(bits, Int)       \
      .OPTIONAL_ATTR(group_size, Int) \
      .OPTIONAL_ATTR(radix, Int)

REG_OP(Pack)
    .SINCE(29)
    .DOC(
        "Packs the small codes along `axis` into words, low bits first: `bits` "
        "for each code, or one base-`radix` number for each `group_size` of "
        "them.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_UINT8}))
    .OUTPUT(Y, "TStorage")
    .DATATYPE(TStorage, TypeSet{DT_UINT8, DT_UINT32})
    .FROM_ATTR(output_type)
    .OPFORGE_PACKING_ATTRS()
    .ATTR(output_type, Type, DT_UINT8)
    .FLOPS("0")
    .OP_END_FACTORY_REG(Pack);

REG_OP(Unpack)
    .SINCE(29)
    .DOC("Recovers `count` codes from each row of words that Pack made.")
    .TRAITS(pure)
    .INPUT(X, "TStorage")
    .INPUT(count, TensorType({DT_INT64}))
    .OUTPUT(Y, TensorType({DT_UINT8}))
    .DATATYPE(TStorage, TypeSet{DT_UINT8, DT_UINT32})
    .OPFORGE_PACKING_ATTRS()
    .FLOPS("0")
    .OP_END_FACTORY_REG(Unpack);

#undef OPFORGE_PACKING_ATTRS

REG_OP(DequantizePacked)
    .SINCE(29)
    .DOC(
        "Decodes the bytes `x`, which are blocks of a GGUF `format` such as "
        "gguf:q4_0, into a tensor of `shape`.")
    .TRAITS(pure)
    .INPUT(x, TensorType({DT_UINT8}))
    .OUTPUT(y, "T")
    .DATATYPE(T, FloatTypes())
    .FROM_ATTR(output_dtype)
    .REQUIRED_ATTR(format, String)
    .ATTR(output_dtype, Type, DT_FLOAT)
    .REQUIRED_ATTR(shape, ListInt)
    .SHAPE("x[_] -> y[*shape]")
    .EXAMPLE(
        "x=[0, 60, 137, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, "
        "136, 136, 136, 136], format='gguf:q4_0', shape=[32] -> y=[1.0, 0, 0, "
        "0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, "
        "0, 0, 0, 0, 0, 0]")
    .FLOPS("2*size(y)")
    .OP_END_FACTORY_REG(DequantizePacked);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_QUANTIZATION_OPS_H_
