#ifndef OPFORGE_OPS_PROTO_MICROSOFT_MATRIX_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_MATRIX_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"
#include "ops_proto/onnx/equation_parts.h"

namespace opforge::microsoft {

// With `transBatchA`, the rows of `A` come before its batch; likewise for `B`.
REG_OP(FusedMatMul)
    .DOC("`alpha * A @ B`, where the last two dims of each may be swapped "
        "first. `transBatchA` and `transBatchB` first move dim 0 behind the "
        "batch.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatTypes)
    .ATTR(alpha, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    .ATTR(transBatchA, Int, 0)
    .ATTR(transBatchB, Int, 0)
    // clang-format off
    .SHAPE(
        "A[~batch, k] if rank(A) == 1 "
        "else [k, ~batch, m] if transBatchA and transA "
        "else [m, ~batch, k] if transBatchA else [~batch, k, m] if transA "
        "else [~batch, m, k], "
        "B[~batch, k] if rank(B) == 1 "
        "else [n, ~batch, k] if transBatchB and transB "
        "else [k, ~batch, n] if transBatchB else [~batch, n, k] if transB "
        "else [~batch, k, n]: 'the inner dims must agree' "
        "-> Y" OPFORGE_PRODUCT_DIMS(A, B) " "
        "where rank(A) == rank(B) >= 3 if transBatchA or transBatchB: "
        "'to transpose a batch, both ranks must be the same and 3 or more'")
    // clang-format on
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(FusedMatMul);

REG_OP(TransposeMatMul)
    .DOC("The earlier name of FusedMatMul, which cannot transpose a batch.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatTypes)
    .ATTR(alpha, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    // clang-format off
    .SHAPE(
        "A[~batch, k] if rank(A) == 1 else [~batch, k, m] if transA "
        "else [~batch, m, k], "
        "B[~batch, k] if rank(B) == 1 else [~batch, n, k] if transB "
        "else [~batch, k, n]: 'the inner dims must agree' "
        "-> Y" OPFORGE_PRODUCT_DIMS(A, B))
    // clang-format on
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(TransposeMatMul);

REG_OP(FusedGemm)
    .DOC("Gemm followed by an activation.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OPTIONAL_INPUT(C, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes | kWideIntegerTypes)
    .OPTIONAL_ATTR(activation, String)
    .OPTIONAL_ATTR(activation_alpha, Float)
    .OPTIONAL_ATTR(activation_beta, Float)
    .OPTIONAL_ATTR(activation_gamma, Float)
    .ATTR(alpha, Float, 1)
    .ATTR(beta, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    .SHAPE(OPFORGE_GEMM_PATTERNS ", C[~[m, n]] -> Y[m, n]")
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(FusedGemm);

REG_OP(GemmFastGelu)
    .DOC("FastGelu of `X @ W`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kModelFloatTypes)
    .SHAPE(
        "X[*rows, k], W[k, n]: 'the inner dims must agree', bias[n] "
        "-> Y[*rows, n]")
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(GemmFastGelu);

REG_OP(SparseToDenseMatMul)
    .DOC(
        "`alpha * A @ B` for a sparse matrix `A`, where each may be transposed "
        "first.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T1")
    .OUTPUT(Y, "T1")
    .DATATYPE(T, kWideIntegerTypes | TypeSet{DT_DOUBLE, DT_FLOAT})
    .DATATYPE(T1, kWideIntegerTypes | TypeSet{DT_DOUBLE, DT_FLOAT})
    .ATTR(alpha, Float, 1)
    .ATTR(transA, Int, 0)
    .ATTR(transB, Int, 0)
    .SHAPE(OPFORGE_GEMM_PATTERNS " -> Y[m, n]")
    .OP_END_FACTORY_REG(SparseToDenseMatMul);

REG_OP(MatMulInteger16)
    .DOC(
        "MatMul of 16-bit integers, summed in 32 bits. The result is unsigned "
        "if both inputs are.")
    .TRAITS(pure)
    .INPUT(A, "T1")
    .INPUT(B, "T2")
    .OUTPUT(Y, "T3")
    .DATATYPE(T1, TypeSet{DT_INT16, DT_UINT16})
    .DATATYPE(T2, TypeSet{DT_INT16, DT_UINT16})
    .DATATYPE(T3, TypeSet{DT_INT32, DT_UINT32})
    .SHAPE(OPFORGE_PRODUCT_PATTERNS(A, B) " -> Y" OPFORGE_PRODUCT_DIMS(A, B))
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(MatMulInteger16);

REG_OP(CDist)
    .DOC("The distance from each row of `A` to each row of `B`.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, TypeSet{DT_DOUBLE, DT_FLOAT})
    .ATTR(metric, String, "sqeuclidean")
    .ALLOWED("sqeuclidean", "euclidean")
    .SHAPE("A[m, k], B[n, k] -> C[m, n]")
    .FLOPS("3*m*n*k")
    .OP_END_FACTORY_REG(CDist);

REG_OP(Inverse)
    .DOC("The inverse of each square matrix in a stack.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .SHAPE("X[*batch, n, n] -> Y[*batch, n, n]")
    .FLOPS("2*size(X)*n")
    .OP_END_FACTORY_REG(Inverse);

REG_OP(Trilu)
    .DOC("ONNX's Trilu.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OPTIONAL_INPUT(k, TensorType({DT_INT64}))
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIntegerTypes | kFloatTypes | TypeSet{DT_BOOL})
    .ATTR(upper, Int, 1)
    .SHAPE("X[*batch, m, n], k=[_] -> Y[*batch, m, n]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Trilu);

REG_OP(DynamicTimeWarping)
    .DOC(
        "The rows and columns of the cheapest path from corner to corner of a "
        "matrix of costs.")
    .TRAITS(pure)
    .INPUT(input, TensorType({DT_FLOAT}))
    .OUTPUT(output, TensorType({DT_INT32}))
    .SHAPE("input[m, n] | [1, m, n] -> output[2, ?(m + n)]")
    .FLOPS("3*m*n")
    .OP_END_FACTORY_REG(DynamicTimeWarping);

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_MATRIX_OPS_H_
