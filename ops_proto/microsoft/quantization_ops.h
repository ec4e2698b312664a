#ifndef OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZATION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// clang-format off
#define OPFORGE_QUANTIZER_EQUATION(scale, zero)                               \
  "x[*s], " #scale "[] | [scales], " #zero "[] | [_] "                        \
  "-> y[*s] "                                                                 \
  "where along = axis if given(axis) else 1, "                                \
  "scales == 1 or scales == (s[along] if -len(s) <= along < len(s) else 1): " \
  "'there must be one scale, or one for each slice along axis', "             \
  "size(" #zero ") == size(" #scale ") if given(" #zero "): "                 \
  "'there must be a zero point for each scale'"
// clang-format on

REG_OP(QuantizeLinear)
    .DOC("ONNX's QuantizeLinear, with types of 4 and 16 bits at any opset.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(y_scale, "T1")
    .OPTIONAL_INPUT(y_zero_point, "T2")
    .OUTPUT(y, "T2")
    .DATATYPE(T1, kFloatAndHalf)
    .DATATYPE(T2, kByteTypes | kInt4Types | TypeSet{DT_INT16, DT_UINT16})
    .OR_TYPE(DT_UINT8)
    .OPTIONAL_ATTR(axis, Int)
    .SHAPE(OPFORGE_QUANTIZER_EQUATION(y_scale, y_zero_point))
    .FLOPS("2*size(y)")
    .OP_END_FACTORY_REG(QuantizeLinear);

REG_OP(DequantizeLinear)
    .DOC("ONNX's DequantizeLinear, with types of 4 and 16 bits at any opset.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(x_scale, "T2")
    .OPTIONAL_INPUT(x_zero_point, "T1")
    .OUTPUT(y, "T2")
    .DATATYPE(T1,
              kByteTypes | kInt4Types | TypeSet{DT_INT16, DT_INT32, DT_UINT16})
    .DATATYPE(T2, kFloatAndHalf)
    .OPTIONAL_ATTR(axis, Int)
    .SHAPE(OPFORGE_QUANTIZER_EQUATION(x_scale, x_zero_point))
    .FLOPS("2*size(y)")
    .OP_END_FACTORY_REG(DequantizeLinear);

#define OPFORGE_QUANTIZED_PAIR()              \
  INPUT(A, "T")                               \
      .INPUT(A_scale, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(A_zero_point, "T")      \
      .INPUT(B, "T")                          \
      .INPUT(B_scale, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(B_zero_point, "T")      \
      .INPUT(C_scale, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(C_zero_point, "T")      \
      .OUTPUT(C, "T")                         \
      .DATATYPE(T, kByteTypes)

// clang-format off
#define OPFORGE_QUANTIZED_PAIR_EQUATION                        \
  "A[~s], B[~s], A_scale=[_], A_zero_point=[_], B_scale=[_], " \
  "B_zero_point=[_], C_scale=[_], C_zero_point=[_] "           \
  "-> C[*s]"
// clang-format on

REG_OP(QLinearAdd)
    .DOC("Dequantizes `A` and `B`, adds them, and quantizes the sum.")
    .TRAITS(pure)
    .OPFORGE_QUANTIZED_PAIR()
    .SHAPE(OPFORGE_QUANTIZED_PAIR_EQUATION)
    .FLOPS("size(C)")
    .OP_END_FACTORY_REG(QLinearAdd);

REG_OP(QLinearMul)
    .DOC("Dequantizes `A` and `B`, multiplies them, and quantizes the product.")
    .TRAITS(pure)
    .OPFORGE_QUANTIZED_PAIR()
    .SHAPE(OPFORGE_QUANTIZED_PAIR_EQUATION)
    .FLOPS("size(C)")
    .OP_END_FACTORY_REG(QLinearMul);

#define OPFORGE_QUANTIZED_MAP()               \
  INPUT(X, "T")                               \
      .INPUT(X_scale, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(X_zero_point, "T")      \
      .INPUT(Y_scale, TensorType({DT_FLOAT})) \
      .OPTIONAL_INPUT(Y_zero_point, "T")      \
      .OUTPUT(Y, "T")                         \
      .DATATYPE(T, kByteTypes)

// clang-format off
#define OPFORGE_QUANTIZED_MAP_EQUATION                                   \
  "X[*s], X_scale=[_], X_zero_point=[_], Y_scale=[_], Y_zero_point=[_] " \
  "-> Y[*s]"
// clang-format on

REG_OP(QLinearLeakyRelu)
    .DOC("Dequantizes `X`, applies LeakyRelu, and quantizes the result.")
    .TRAITS(pure)
    .OPFORGE_QUANTIZED_MAP()
    .ATTR(alpha, Float, 0.01F)
    .SHAPE(OPFORGE_QUANTIZED_MAP_EQUATION)
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(QLinearLeakyRelu);

REG_OP(QLinearSigmoid)
    .DOC("Dequantizes `X`, applies Sigmoid, and quantizes the result.")
    .TRAITS(pure)
    .OPFORGE_QUANTIZED_MAP()
    .SHAPE(OPFORGE_QUANTIZED_MAP_EQUATION)
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(QLinearSigmoid);

REG_OP(QLinearSoftmax)
    .DOC(
        "Dequantizes `X`, applies the Softmax of version `opset`, and "
        "quantizes the result.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(X_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(x_zero_point, "T")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .INPUT(y_zero_point, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kByteTypes)
    .ATTR(axis, Int, -1)
    .REQUIRED_ATTR(opset, Int)
    .SHAPE("X[*s], X[*_(axis), _, *_] -> Y[*s]")
    .FLOPS("5*size(X)")
    .OP_END_FACTORY_REG(QLinearSoftmax);

REG_OP(QLinearWhere)
    .DOC("Dequantizes `X` and `Y`, applies Where, and quantizes the result.")
    .TRAITS(pure)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(X, "T")
    .INPUT(x_scale, TensorType({DT_FLOAT}))
    .INPUT(x_zero_point, "T")
    .INPUT(Y, "T")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .INPUT(y_zero_point, "T")
    .INPUT(z_scale, TensorType({DT_FLOAT}))
    .INPUT(z_zero_point, "T")
    .OUTPUT(Z, "T")
    .DATATYPE(T, kByteTypes)
    .SHAPE("condition[~s], X[~s], Y[~s] -> Z[*s]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(QLinearWhere);

REG_OP(QLinearConcat)
    .DOC(
        "Concat of quantized tensors. `inputs` lists each one, then its scale "
        "and its zero point.")
    .TRAITS(pure)
    .INPUT(Y_scale, TensorType({DT_FLOAT}))
    .INPUT(Y_zero_point, "T8")
    .DYNAMIC_INPUT(inputs, "TV")
    .AT_LEAST(3)
    .MIXED_TYPES()
    .OUTPUT(Y, "T8")
    .DATATYPE(T8, kByteTypes)
    .DATATYPE(TV, kByteTypes | TypeSet{DT_FLOAT})
    .REQUIRED_ATTR(axis, Int)
    .FLOPS("0")
    .OP_END_FACTORY_REG(QLinearConcat);

#undef OPFORGE_QUANTIZER_EQUATION
#undef OPFORGE_QUANTIZED_PAIR
#undef OPFORGE_QUANTIZED_PAIR_EQUATION
#undef OPFORGE_QUANTIZED_MAP
#undef OPFORGE_QUANTIZED_MAP_EQUATION

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZATION_OPS_H_
