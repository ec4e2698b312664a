#ifndef OPFORGE_OPS_PROTO_ONNX_PREVIEW_PREVIEW_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_PREVIEW_PREVIEW_OPS_H_

// The two domains in which ONNX keeps ops that are not final yet.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx_preview {

REG_OP(FlexAttention)
    .SINCE(1)
    .DOC(
        "Attention in which the subgraph `score_mod` may change the scores "
        "before the softmax, and `prob_mod` the weights after it. Each maps "
        "[batch, heads, queries, keys] to a tensor of that shape and type.")
    .TRAITS(pure)
    .INPUT(Q, "T1")
    .INPUT(K, "T1")
    .INPUT(V, "T1")
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, onnx::FloatTypes(1))
    .OPTIONAL_ATTR(scale, Float)
    .OPTIONAL_ATTR(softmax_precision, Type)
    .OPTIONAL_GRAPH(score_mod)
    .OPTIONAL_GRAPH(prob_mod)
    .SHAPE(
        "Q[b, heads, queries, d], K[b, kv_heads, keys, d], "
        "V[b, kv_heads, keys, v] -> Y[b, heads, queries, v] "
        "where heads % kv_heads == 0: "
        "'the heads of Q must be a multiple of those of K and V'")
    .FLOPS("2*b*heads*queries*keys*(d + v)")
    .OP_END_FACTORY_REG(FlexAttention);

}  // namespace opforge::onnx_preview

namespace opforge::onnx_training {

// `R` is the learning rate and `T` the number of the step. `inputs` are all the
// weights, then all their gradients, and then each kind of state for all of
// them. `outputs` are the new weights and states, in the same order.
#define OPFORGE_OPTIMIZER_PORTS()                  \
  TRAITS(pure)                                     \
      .INPUT(R, TensorType({DT_FLOAT, DT_DOUBLE})) \
      .INPUT(T, TensorType({DT_INT64}))            \
      .DYNAMIC_INPUT(inputs, "T3")                 \
      .AT_LEAST(1)                                 \
      .MIXED_TYPES()                               \
      .DYNAMIC_OUTPUT(outputs, "T3")               \
      .AT_LEAST(1)                                 \
      .MIXED_TYPES()                               \
      .DATATYPE(T3, TypeSet{DT_FLOAT, DT_DOUBLE})

REG_OP(Momentum)
    .SINCE(1)
    .DOC(
        "One step of gradient descent with momentum. It takes the weights, "
        "their gradients and their momenta, and gives new weights and momenta.")
    .OPFORGE_OPTIMIZER_PORTS()
    .REQUIRED_ATTR(alpha, Float)
    .REQUIRED_ATTR(beta, Float)
    .REQUIRED_ATTR(mode, String)
    .ALLOWED("standard", "nesterov")
    .REQUIRED_ATTR(norm_coefficient, Float)
    .OP_END_FACTORY_REG(Momentum);

REG_OP(Adagrad)
    .SINCE(1)
    .DOC(
        "One step of Adagrad. It takes the weights, their gradients and the "
        "sums of their squared gradients, and gives new weights and sums.")
    .OPFORGE_OPTIMIZER_PORTS()
    .ATTR(decay_factor, Float, 0)
    .ATTR(epsilon, Float, 1e-6F)
    .ATTR(norm_coefficient, Float, 0)
    .OP_END_FACTORY_REG(Adagrad);

REG_OP(Adam)
    .SINCE(1)
    .DOC(
        "One step of Adam. It takes the weights, their gradients, and the "
        "running means of the gradients and of their squares. It gives new "
        "weights and means.")
    .OPFORGE_OPTIMIZER_PORTS()
    .ATTR(alpha, Float, 0.9F)
    .ATTR(beta, Float, 0.999F)
    .ATTR(epsilon, Float, 1e-6F)
    .ATTR(norm_coefficient, Float, 0)
    .ATTR(norm_coefficient_post, Float, 0)
    .OP_END_FACTORY_REG(Adam);

#undef OPFORGE_OPTIMIZER_PORTS

// It is not pure, because it reads the nodes that compute `y`.
REG_OP(Gradient)
    .SINCE(1)
    .DOC(
        "The gradient of the value named `y` by each value named in `xs`. "
        "`Inputs` stand in for the values named in `xs` and then in `zs`.")
    .DYNAMIC_INPUT(Inputs, "T1")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(Outputs, "T2")
    .AT_LEAST(1)
    .MIXED_TYPES()
    .DATATYPE(T1, onnx::kClassicTypes)
    .DATATYPE(T2, onnx::kIeeeFloatTypes)
    .REQUIRED_ATTR(xs, ListString)
    .REQUIRED_ATTR(y, String)
    .OPTIONAL_ATTR(zs, ListString)
    .OP_END_FACTORY_REG(Gradient);

}  // namespace opforge::onnx_training

#endif  // OPFORGE_OPS_PROTO_ONNX_PREVIEW_PREVIEW_OPS_H_
