#ifndef OPFORGE_OPS_PROTO_ONNX_ACTIVATION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ACTIVATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Relu)
    .SINCE(1)
    .DOC("`max(x, 0)`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes() | Since(14, kSignedTypes))
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Relu);

REG_OP(LeakyRelu)
    .SINCE(1)
    .DOC("Scales the negative elements by `alpha`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(16))
    .ATTR(alpha, Float, 0.01F)
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(LeakyRelu);

// ONNX lets only the slope broadcast, but ONNX Runtime lets both.

REG_OP(PRelu)
    .SINCE(1)
    .DOC(
        "Scales the negative elements of `X` by a learned `slope`. Before "
        "version 7, a vector of slopes has one for each channel.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(7)
    .TRAITS(elementwise)
    .ADDED_IN(7)
    .INPUT(X, "T")
    .INPUT(slope, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(16) | Since(9, kWideIntegerTypes))
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE(
        "X[*s], slope[*t], slope[*_] if size(slope) == 1 "
        "or rank(slope) == 1 and rank(X) > 1 and t[0] == s[1] else [~[*s]] -> "
        "Y[*s]")
    .REMOVED_IN(7)
    .SHAPE("X[~s], slope[~s] -> Y[*s]")
    .ADDED_IN(7)
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(PRelu);

// It was experimental before version 10, and ONNX Runtime runs it there too.
REG_OP(ThresholdedRelu)
    .SINCE(1)
    .DOC("Keeps the elements above `alpha`, and zeroes the rest.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .ATTR(alpha, Float, 1)
    .OP_END_FACTORY_REG(ThresholdedRelu);

REG_OP(Elu)
    .SINCE(1)
    .DOC("Replaces each negative x with `alpha * (exp(x) - 1)`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .ATTR(alpha, Float, 1)
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Elu);

REG_OP(Celu)
    .SINCE(12)
    .DOC("Replaces each negative x with `alpha * (exp(x / alpha) - 1)`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, TypeSet{DT_FLOAT} | Since(28, FloatTypes()))
    .ATTR(alpha, Float, 1)
    .OP_END_FACTORY_REG(Celu);

REG_OP(Selu)
    .SINCE(1)
    .DOC("Elu, scaled by `gamma`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .ATTR(alpha, Float, 1.67326319F)
    .DEFAULT_BEFORE(6, Float, 1.6732F)
    .ATTR(gamma, Float, 1.05070102F)
    .DEFAULT_BEFORE(6, Float, 1.0507F)
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Selu);

REG_OP(Gelu)
    .SINCE(20)
    .DOC(
        "Weights each element by the standard normal distribution function at "
        "it, exactly or through tanh.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes())
    .ATTR(approximate, String, "none")
    .ALLOWED("none", "tanh")
    .OP_END_FACTORY_REG(Gelu);

REG_OP(Sigmoid)
    .SINCE(1)
    .DOC("`1 / (1 + exp(-x))`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Sigmoid);

REG_OP(HardSigmoid)
    .SINCE(1)
    .DOC("`alpha * x + beta`, clipped to [0, 1].")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .ATTR(alpha, Float, 0.2F)
    .ATTR(beta, Float, 0.5F)
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(HardSigmoid);

REG_OP(Swish)
    .SINCE(24)
    .DOC("`x * sigmoid(alpha * x)`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes())
    .ATTR(alpha, Float, 1)
    .OP_END_FACTORY_REG(Swish);

REG_OP(HardSwish)
    .SINCE(14)
    .DOC("`x * clip(x / 6 + 0.5, 0, 1)`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .OP_END_FACTORY_REG(HardSwish);

REG_OP(Mish)
    .SINCE(18)
    .DOC("`x * tanh(log(1 + exp(x)))`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .OP_END_FACTORY_REG(Mish);

REG_OP(Softplus)
    .SINCE(1)
    .DOC("`log(1 + exp(x))`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .OP_END_FACTORY_REG(Softplus);

REG_OP(Softsign)
    .SINCE(1)
    .DOC("`x / (1 + abs(x))`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Softsign);

REG_OP(Shrink)
    .SINCE(9)
    .DOC(
        "Zeroes the elements within `lambd` of 0, and moves the rest towards 0 "
        "by `bias`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, kIntegerTypes | kIeeeFloatTypes)
    .ATTR(bias, Float, 0)
    .ATTR(lambd, Float, 0.5F)
    .OP_END_FACTORY_REG(Shrink);

REG_OP(SwiGLU)
    .SINCE(28)
    .DOC("Gates `B` by the Swish of `A`.")
    .TRAITS(pure, elementwise)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .ATTR(alpha, Float, 1)
    .SHAPE("A[*s], B[*s] -> Y[*s]")
    .FLOPS("2*size(Y)")
    .OP_END_FACTORY_REG(SwiGLU);

REG_OP(GeGLU)
    .SINCE(29)
    .DOC("Gates `B` by the Gelu of `A`.")
    .TRAITS(pure, elementwise)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .ATTR(approximate, String, "none")
    .ALLOWED("none", "tanh")
    .SHAPE("A[*s], B[*s] -> Y[*s]")
    .FLOPS("2*size(Y)")
    .OP_END_FACTORY_REG(GeGLU);

#define OPFORGE_SOFTMAX_CLAUSES() \
  INPUT(input, "T")               \
      .OUTPUT(output, "T")        \
      .DATATYPE(T, FloatTypes())  \
      .ATTR(axis, Int, -1)        \
      .DEFAULT_BEFORE(13, Int, 1) \
      .SHAPE("input[*a(axis), n, *b] -> output[*a, n, *b]")

REG_OP(Softmax)
    .SINCE(1)
    .DOC(
        "Turns the scores along `axis` into probabilities. Before version 13, "
        "the dims from `axis` on count as one.")
    .TRAITS(pure)
    .OPFORGE_SOFTMAX_CLAUSES()
    .FLOPS("5*size(input)")
    .OP_END_FACTORY_REG(Softmax);

REG_OP(LogSoftmax)
    .SINCE(1)
    .DOC("The logarithm of Softmax.")
    .TRAITS(pure)
    .OPFORGE_SOFTMAX_CLAUSES()
    .FLOPS("5*size(input)")
    .OP_END_FACTORY_REG(LogSoftmax);

REG_OP(Hardmax)
    .SINCE(1)
    .DOC(
        "Puts 1 at the first maximum along `axis`, and 0 elsewhere. Before "
        "version 13, the dims from `axis` on count as one.")
    .TRAITS(pure)
    .OPFORGE_SOFTMAX_CLAUSES()
    .FLOPS("size(input)")
    .OP_END_FACTORY_REG(Hardmax);

#undef OPFORGE_SOFTMAX_CLAUSES

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_ACTIVATION_OPS_H_
