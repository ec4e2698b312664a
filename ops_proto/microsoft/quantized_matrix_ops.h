#ifndef OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZED_MATRIX_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZED_MATRIX_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"
#include "ops_proto/onnx/equation_parts.h"

namespace opforge::microsoft {

// clang-format off
// A scale may have any shape that broadcasts to the result, not just one for
// each column.
#define OPFORGE_SCALE_OF_PRODUCT(port)                         \
  #port "[~product] if size(" #port ") != 1 and (rank(A) > 1 " \
  "or rank(" #port ") == 1) else [*_]"

#define OPFORGE_SCALED_PRODUCT                       \
  OPFORGE_PRODUCT_PATTERNS(A, B) ", B[*right], "     \
  OPFORGE_FOR_EACH_COLUMN(b_zero_point) ", "         \
  OPFORGE_SCALE_OF_PRODUCT(b_scale) " "              \
  "-> Y[*product] "                                  \
  "where product = " OPFORGE_PRODUCT_DIMS(A, B) ", " \
  "size(bias) == n if given(bias): "                 \
  "'the bias must have an entry for each column'"
// clang-format on

REG_OP(DynamicQuantizeMatMul)
    .DOC(
        "Quantizes `A` to cover its range, multiplies it by the quantized `B`, "
        "and adds `bias` to the dequantized product.")
    .TRAITS(pure)
    .INPUT(A, TensorType({DT_FLOAT}))
    .INPUT(B, "T2")
    .INPUT(b_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(b_zero_point, "T2")
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .DATATYPE(T2, kByteTypes)
    .SHAPE(OPFORGE_SCALED_PRODUCT)
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(DynamicQuantizeMatMul);

REG_OP(MatMulIntegerToFloat)
    .DOC("MatMulInteger, times both scales, plus `bias`.")
    .TRAITS(pure)
    .INPUT(A, "T1")
    .INPUT(B, "T2")
    .INPUT(a_scale, "T3")
    .INPUT(b_scale, "T3")
    .OPTIONAL_INPUT(a_zero_point, "T1")
    .OPTIONAL_INPUT(b_zero_point, "T2")
    .OPTIONAL_INPUT(bias, "T3")
    .OUTPUT(Y, "T3")
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    .DATATYPE(T3, kFloatAndHalf)
    // clang-format off
    .SHAPE(
        "A[*left], " OPFORGE_FOR_EACH_ROW(a_zero_point) ", "
        OPFORGE_SCALE_OF_PRODUCT(a_scale) ", " OPFORGE_SCALED_PRODUCT)
    // clang-format on
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(MatMulIntegerToFloat);

REG_OP(QGemm)
    .DOC(
        "Gemm of quantized matrices. The result is quantized too if it has a "
        "scale and a zero point.")
    .TRAITS(pure)
    .INPUT(A, "TA")
    .INPUT(a_scale, TensorType({DT_FLOAT}))
    .INPUT(a_zero_point, "TA")
    .INPUT(B, "TB")
    .INPUT(b_scale, TensorType({DT_FLOAT}))
    .INPUT(b_zero_point, "TB")
    .OPTIONAL_INPUT(C, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(y_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(y_zero_point, "TYZ")
    .OUTPUT(Y, "TY")
    .DATATYPE(TA, kByteTypes)
    .DATATYPE(TB, kByteTypes)
    .DATATYPE(TYZ, kByteTypes)
    .DATATYPE(TY, kByteTypes | TypeSet{DT_FLOAT})
    .OR_LIKE(TYZ)
    .OR_TYPE(DT_FLOAT)
    .ATTR(alpha, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_GEMM_PATTERNS ", C[~[m, n]], a_scale=[_], a_zero_point=[_], "
        "b_scale[~[n]], b_zero_point[~[n]], y_scale=[_], y_zero_point=[_] "
        "-> Y[m, n] "
        "where size(b_scale) == size(b_zero_point): "
        "'there must be a zero point for each scale'")
    // clang-format on
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(QGemm);

// An empty `B` stands for weights that are all 0.
REG_OP(MatMulNBits)
    .DOC(
        "Multiplies `A` by a matrix of `K` rows and `N` columns, which is "
        "quantized to `bits` bits in blocks down each column. `B` holds the "
        "bytes of each block.")
    .TRAITS(pure)
    .INPUT(A, "T1")
    .INPUT(B, TensorType({DT_UINT8}))
    .INPUT(scales, "T1")
    .OPTIONAL_INPUT(zero_points, "T3")
    .OPTIONAL_INPUT(g_idx, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(bias, "T1")
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, kModelFloatTypes)
    .DATATYPE(T3, kModelFloatTypes | TypeSet{DT_UINT8})
    .REQUIRED_ATTR(K, Int)
    .REQUIRED_ATTR(N, Int)
    .ATTR(accuracy_level, Int, 0)
    .ATTR(bits, Int, 4)
    .ALLOWED(2, 4, 8)
    .REQUIRED_ATTR(block_size, Int)
    .ATTR(weight_prepacked, Int, 0)
    .SHAPE(
        "A[*rows, K]: 'the last dim of A must be K', "
        "B[N, blocks, block_size*bits//8] if has_layout: "
        "'B must hold the blocks of each column', "
        "scales[N*blocks] | [N, blocks] if has_layout: "
        "'there must be a scale for each block', "
        "g_idx[_], bias[N] "
        "-> Y[*rows, N] "
        "where K >= 1, N >= 1, block_size in (16, 32, 64, 128, 256), "
        "blocks = ceildiv(K, block_size), "
        "has_layout = size(B) > 0 and not weight_prepacked")
    .FLOPS("2*prod(rows)*K*N")
    .EXAMPLE(
        "A=[2.0], B=[[[3, 0, 0, 0]]], scales=[0.5], K=1, N=1, bits=2, "
        "block_size=16 -> Y=[1.0]")
    .OP_END_FACTORY_REG(MatMulNBits);

REG_OP(MatMulBnb4)
    .DOC(
        "Multiplies `A` by a matrix of `K` rows and `N` columns, which is "
        "quantized to 4-bit floats as bitsandbytes does. Without `transB`, it "
        "multiplies by the transpose.")
    .TRAITS(pure)
    .INPUT(A, "T1")
    .INPUT(B, TensorType({DT_UINT8}))
    .INPUT(absmax, "T1")
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, kModelFloatTypes)
    .REQUIRED_ATTR(K, Int)
    .REQUIRED_ATTR(N, Int)
    .REQUIRED_ATTR(block_size, Int)
    .REQUIRED_ATTR(quant_type, Int)
    .ALLOWED(0, 1)
    .ATTR(training_mode, Int, 0)
    .ATTR(transB, Int, 1)
    .SHAPE(
        "A[*rows, K if transB, N if not transB] "
        "-> Y[*rows, N if transB else K] "
        "where K >= 1, N >= 1, block_size in (16, 32, 64, 128, 256), "
        "size(B) >= ceildiv(N*K, 2): 'B must have 4 bits for each weight', "
        "size(absmax) >= ceildiv(N*K, block_size): "
        "'absmax must have a scale for each block'")
    .FLOPS("2*prod(rows)*K*N")
    .EXAMPLE(
        "A=[1.0, 3.0], B=[255], absmax=[0.5], K=2, N=1, block_size=16, "
        "quant_type=1 -> Y=[2.0]")
    .OP_END_FACTORY_REG(MatMulBnb4);

REG_OP(MatMulFpQ4)
    .DOC(
        "Multiplies `A` by a matrix of `B_shape`, which `B` holds as blocks of "
        "4-bit integers with their scales.")
    .TRAITS(pure)
    .INPUT(A, TensorType({DT_FLOAT}))
    .INPUT(B, TensorType({DT_UINT8}))
    .INPUT(B_shape, TensorType({DT_INT64}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .ATTR(blk_quant_type, Int, 1)
    .SHAPE(
        "A[*rows, k], B[_], B_shape=[k, n]: 'the inner dims must agree' "
        "-> Y[*rows, n] "
        "where size(B) == n*ceildiv(k, 32)*(21 if blk_quant_type else 20): "
        "'B must hold the blocks of each column'")
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(MatMulFpQ4);

#undef OPFORGE_SCALE_OF_PRODUCT
#undef OPFORGE_SCALED_PRODUCT

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_QUANTIZED_MATRIX_OPS_H_
