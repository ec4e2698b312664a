#ifndef OPFORGE_OPS_PROTO_MICROSOFT_ACTIVATION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_ACTIVATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

REG_OP(Gelu)
    .DOC("`X` times the standard normal distribution function of `X`.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatTypes)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Gelu);

REG_OP(QuickGelu)
    .DOC("`X * sigmoid(alpha * X)`.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatTypes)
    .ATTR(alpha, Float, 1.702F)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(QuickGelu);

REG_OP(FastGelu)
    .DOC("Adds `bias` to each row, and applies Gelu's approximation by tanh.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatTypes)
    .SHAPE("X[*rows, c], bias[c] -> Y[*rows, c]")
    .FLOPS("(2 if given(bias) else 1)*size(Y)")
    .OP_END_FACTORY_REG(FastGelu);

REG_OP(BiasGelu)
    .DOC("Adds `B` to each row of `A`, and applies Gelu.")
    .TRAITS(pure)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, kFloatTypes)
    .SHAPE("A[*rows, c], B[c] -> C[*rows, c]")
    .FLOPS("2*size(C)")
    .OP_END_FACTORY_REG(BiasGelu);

REG_OP(BiasSplitGelu)
    .DOC(
        "Adds `bias` to each row, and multiplies the row's first half by the "
        "Gelu of its second.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(bias, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatAndHalf)
    .SHAPE("X[n, t, 2*c], bias[2*c] -> Y[n, t, c]")
    .FLOPS("4*size(Y)")
    .OP_END_FACTORY_REG(BiasSplitGelu);

REG_OP(BiasAdd)
    .DOC("`X + bias + skip`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(bias, "T")
    .INPUT(skip, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatAndHalf)
    .SHAPE("X[n, t, c], bias[c], skip[n, t, c] -> Y[n, t, c]")
    .FLOPS("2*size(Y)")
    .OP_END_FACTORY_REG(BiasAdd);

REG_OP(ScaledSiLU)
    .DOC(
        "`z * sigmoid(z)`, where `z` is `X` times `scale`, or else times "
        "`alpha`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OPTIONAL_INPUT(scale, "M")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(M, kModelFloatTypes)
    .ATTR(alpha, Float, 1)
    .SHAPE("X[*s], scale[] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(ScaledSiLU);

REG_OP(GatedAdd)
    .DOC(
        "`X + Y * gate`, with one gate for each row. Given `gate_weight`, that "
        "is the sigmoid of `gate @ gate_weight`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(Y, "T")
    .INPUT(gate, "T")
    .OPTIONAL_INPUT(gate_weight, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .SHAPE(
        "X[*rows, c], Y[*rows, c], gate[*rows, k], gate_weight[k, 1] "
        "-> output[*rows, c] "
        "where k == 1 if not given(gate_weight): "
        "'there must be one gate for each row'")
    .FLOPS("2*size(output) + (2*size(gate) if given(gate_weight) else 0)")
    .OP_END_FACTORY_REG(GatedAdd);

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_ACTIVATION_OPS_H_
