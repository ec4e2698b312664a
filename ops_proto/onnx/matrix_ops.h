#ifndef OPFORGE_OPS_PROTO_ONNX_MATRIX_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_MATRIX_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/equation_parts.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(MatMul)
    .SINCE(1)
    .DOC(
        "Multiplies stacks of matrices, as `numpy.matmul` does: the leading "
        "dims broadcast, and a vector counts as a row of `A` or a column of "
        "`B`.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes() | Since(9, kWideIntegerTypes))
    .SHAPE(OPFORGE_PRODUCT_PATTERNS(A, B) " -> Y" OPFORGE_PRODUCT_DIMS(A, B))
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(MatMul);

REG_OP(Gemm)
    .SINCE(1)
    .DOC(
        "`alpha * A @ B + beta * C`, where `A` and `B` may be transposed first "
        "and `C` broadcasts to the product. From version 29, `A` has any rank "
        "above 0.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OPTIONAL_INPUT(C, "T")
    .REQUIRED_BEFORE(11)
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes() | Since(9, kWideIntegerTypes))
    .ATTR(alpha, Float, 1)
    .ATTR(beta, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    .ATTR(broadcast, Int, 0)
    .REMOVED_IN(7)
    .SHAPE(OPFORGE_GEMM_PATTERNS ", C[~[m, n]] -> Y[m, n]")
    .REMOVED_IN(29)
    .SHAPE(
        "A[*rows, k] if not transA or rank(A) == 1 else [*batch, k, m], "
        "B[k, n] if not transB else [n, k]: 'the inner dims must agree', "
        "C[~[*rows, n]] -> Y[*rows, n] "
        "where rows = [*batch, m] if transA and rank(A) > 1")
    .ADDED_IN(29)
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(Gemm);

REG_OP(GroupedMatMul)
    .SINCE(29)
    .DOC(
        "Multiplies each row of `input` by the matrices of `weights` that its "
        "row of `group_indices` picks, as a mixture of experts does.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weights, "T")
    .INPUT(group_indices, "Tind")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, FloatTypes())
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(transB, Int, 0)
    .SHAPE(
        "input[m, k], weights[groups, n if transB, k, n if not transB], "
        "group_indices[m, picks], bias[groups, n] -> output[m, picks, n]")
    .FLOPS("2*m*picks*n*k")
    .OP_END_FACTORY_REG(GroupedMatMul);

REG_OP(Einsum)
    .SINCE(12)
    .DOC(
        "Multiplies the inputs and sums over the labels that `equation` leaves "
        "out of the result, as `numpy.einsum` does.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(Inputs, "T")
    .AT_LEAST(1)
    .OUTPUT(Output, "T")
    .DATATYPE(T, NumberTypes(28))
    .REQUIRED_ATTR(equation, String)
    .EXAMPLE(
        "Inputs=[[[1, 2], [3, 4]], [1, 10]], equation='ij,j->i' -> Output=[21, "
        "43]")
    .OP_END_FACTORY_REG(Einsum);

REG_OP(Det)
    .SINCE(11)
    .DOC("The determinant of each square matrix in a stack.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .SHAPE("X[*batch, n, n] -> Y[*batch]")
    .FLOPS("2*size(X)*n//3")
    .OP_END_FACTORY_REG(Det);

REG_OP(EyeLike)
    .SINCE(9)
    .DOC(
        "A matrix as large as `input`, with ones on diagonal `k` and zeros "
        "elsewhere.")
    .TRAITS(pure)
    .INPUT(input, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, NumberTypes(22) | TypeSet{DT_BOOL})
    .DATATYPE(T2, NumberTypes(22) | TypeSet{DT_BOOL})
    .FROM_ATTR(dtype)
    .OR_LIKE(T1)
    .OPTIONAL_ATTR(dtype, Type)
    .ATTR(k, Int, 0)
    .SHAPE("input[m, n] -> output[m, n]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(EyeLike);

REG_OP(Trilu)
    .SINCE(14)
    .DOC(
        "Keeps the upper or lower triangle of each matrix, from diagonal `k`, "
        "and zeroes the rest.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OPTIONAL_INPUT(k, TensorType({DT_INT64}))
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .ATTR(upper, Int, 1)
    .SHAPE("input[*batch, m, n], k=[_] -> output[*batch, m, n]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Trilu);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_MATRIX_OPS_H_
