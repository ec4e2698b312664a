#ifndef OPFORGE_OPS_PROTO_MICROSOFT_ORDERED_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_ORDERED_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// Ops on int8 matrices for CUDA. An `order` says how a matrix lies in memory,
// which does not change its shape.

REG_OP(QOrderedGelu)
    .DOC("Dequantizes `X`, applies Gelu, and quantizes the result.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_INT8}))
    .INPUT(scale_X, TensorType({DT_FLOAT}))
    .INPUT(scale_Y, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_INT8}))
    .OPTIONAL_ATTR(order_X, Int)
    .OPTIONAL_ATTR(order_Y, Int)
    .SHAPE("X[*s], scale_X=[_], scale_Y=[_] -> Y[*s]")
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(QOrderedGelu);

REG_OP(QOrderedLayerNormalization)
    .DOC(
        "Dequantizes `X`, applies LayerNormalization, and quantizes the "
        "result.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_INT8}))
    .INPUT(scale_X, TensorType({DT_FLOAT}))
    .INPUT(scale, "F")
    .OPTIONAL_INPUT(B, "F")
    .INPUT(scale_Y, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_INT8}))
    .DATATYPE(F, kFloatAndHalf)
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(order_X, Int, 1)
    .ATTR(order_Y, Int, 1)
    .SHAPE(
        "X[*s], X[*_(axis), _, *_], scale_X=[_], scale[~s], B[~s], "
        "scale_Y=[_] "
        "-> Y[*s]")
    .FLOPS("7*size(X)")
    .OP_END_FACTORY_REG(QOrderedLayerNormalization);

REG_OP(QOrderedMatMul)
    .DOC(
        "`A @ B + bias + C` of quantized matrices. Each column of `B` may have "
        "its own scale.")
    .TRAITS(pure)
    .INPUT(A, TensorType({DT_INT8}))
    .INPUT(scale_A, TensorType({DT_FLOAT}))
    .INPUT(B, TensorType({DT_INT8}))
    .INPUT(scale_B, TensorType({DT_FLOAT}))
    .INPUT(scale_Y, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(bias, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(C, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(scale_C, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_INT8}))
    .REQUIRED_ATTR(order_A, Int)
    .REQUIRED_ATTR(order_B, Int)
    .REQUIRED_ATTR(order_Y, Int)
    .SHAPE(
        "A[~batch, m, k], B[~batch, k, n]: 'the inner dims must agree', "
        "scale_A=[_], scale_B[~[n]], scale_Y=[_], bias[n], "
        "C[~[*batch, m, n]], scale_C=[_] "
        "-> Y[*batch, m, n]")
    .FLOPS("2*size(Y)*k")
    .OP_END_FACTORY_REG(QOrderedMatMul);

REG_OP(QOrderedAttention)
    .DOC(
        "Attention in int8, with separate weights for the queries, keys and "
        "values.")
    .TRAITS(pure)
    .INPUT(input, TensorType({DT_INT8}))
    .INPUT(scale_input, TensorType({DT_FLOAT}))
    .INPUT(scale_Q_gemm, TensorType({DT_FLOAT}))
    .INPUT(scale_K_gemm, TensorType({DT_FLOAT}))
    .INPUT(scale_V_gemm, TensorType({DT_FLOAT}))
    .INPUT(Q_weight, TensorType({DT_INT8}))
    .INPUT(K_weight, TensorType({DT_INT8}))
    .INPUT(V_weight, TensorType({DT_INT8}))
    .INPUT(scale_Q_weight, TensorType({DT_FLOAT}))
    .INPUT(scale_K_weight, TensorType({DT_FLOAT}))
    .INPUT(scale_V_weight, TensorType({DT_FLOAT}))
    .INPUT(Q_bias, TensorType({DT_FLOAT}))
    .INPUT(K_bias, TensorType({DT_FLOAT}))
    .INPUT(V_bias, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(scale_QKT_gemm, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(scale_QKT_softmax, TensorType({DT_FLOAT}))
    .INPUT(scale_values_gemm, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(mask_index, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(past, TensorType({DT_INT8}))
    .OPTIONAL_INPUT(attention_bias, TensorType({DT_FLOAT}))
    .OUTPUT(output, TensorType({DT_INT8}))
    .REQUIRED_ATTR(num_heads, Int)
    .REQUIRED_ATTR(order_input, Int)
    .REQUIRED_ATTR(order_output, Int)
    .REQUIRED_ATTR(order_weight, Int)
    .OPTIONAL_ATTR(qkv_hidden_sizes, ListInt)
    .ATTR(unidirectional, Int, 0)
    .SHAPE(
        "input[b, t, width], Q_weight[width, hidden], "
        "K_weight[width, hidden], V_weight[width, v_hidden], Q_bias[hidden], "
        "K_bias[hidden], V_bias[v_hidden], scale_Q_weight[~[hidden]], "
        "scale_K_weight[~[hidden]], scale_V_weight[~[v_hidden]] "
        "-> output[b, t, v_hidden] "
        "where num_heads >= 1, hidden % num_heads == 0, "
        "v_hidden % num_heads == 0")
    .FLOPS("2*b*t*(width + t)*(hidden + v_hidden) + 2*b*t*width*hidden")
    .OP_END_FACTORY_REG(QOrderedAttention);

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_ORDERED_OPS_H_
