#ifndef OPFORGE_OPS_PROTO_ONNX_RECURRENT_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_RECURRENT_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

#define OPFORGE_RECURRENT_CLAUSES()                          \
  INPUT(X, "T")                                              \
      .INPUT(W, "T")                                         \
      .INPUT(R, "T")                                         \
      .OPTIONAL_INPUT(B, "T")                                \
      .OPTIONAL_INPUT(sequence_lens, TensorType({DT_INT32})) \
      .OPTIONAL_INPUT(initial_h, "T")                        \
      .OPTIONAL_OUTPUT(Y, "T")                               \
      .OPTIONAL_OUTPUT(Y_h, "T")                             \
      .DATATYPE(T, FloatTypes(22))                           \
      .OPTIONAL_ATTR(activation_alpha, ListFloat)            \
      .OPTIONAL_ATTR(activation_beta, ListFloat)             \
      .OPTIONAL_ATTR(clip, Float)                            \
      .ATTR(direction, String, "forward")                    \
      .ALLOWED("forward", "reverse", "bidirectional")        \
      .OPTIONAL_ATTR(hidden_size, Int)                       \
      .ATTR(layout, Int, 0)                                  \
      .ADDED_IN(14)                                          \
      .ALLOWED(0, 1)                                         \
      .ATTR(output_sequence, Int, 0)                         \
      .REMOVED_IN(7)

// clang-format off
#define OPFORGE_STATE_DIMS \
  "[directions, b, hidden] if not layout else [b, directions, hidden]"

// `counts` lists how many activations there may be. RNN's default names two,
// whatever the direction.
#define OPFORGE_RECURRENT_EQUATION(gates, counts, more_inputs, more_outputs) \
  "X[steps, b, features] if not layout else [b, steps, features], "          \
  "R[directions, " #gates "*hidden, hidden], "                               \
  "W[directions, " #gates "*hidden, features], "                             \
  "B[directions, 2*" #gates "*hidden], sequence_lens[b], "                   \
  "initial_h" OPFORGE_STATE_DIMS more_inputs                                 \
  " -> Y[steps, directions, b, hidden] if not layout "                       \
  "else [b, steps, directions, hidden], "                                    \
  "Y_h" OPFORGE_STATE_DIMS more_outputs                                      \
  " where directions = 2 if direction == 'bidirectional' else 1, "           \
  "hidden_size >= 1, hidden = hidden_size, "                                 \
  "size(activations) in (0, " counts "): "                                   \
  "'activations must name each function for each direction'"
// clang-format on

REG_OP(RNN)
    .SINCE(1)
    .DOC(
        "A plain recurrent layer over `X` [sequence, batch, features]. `Y` "
        "[sequence, directions, batch, hidden] has every hidden state, and "
        "`Y_h` the last. With `layout` 1, the batch comes first.")
    .TRAITS(pure)
    .OPFORGE_RECURRENT_CLAUSES()
    .ATTR(activations, ListString, {"Tanh", "Tanh"})
    .SHAPE(OPFORGE_RECURRENT_EQUATION(1, "directions, 2", "", ""))
    .FLOPS("2*steps*b*(size(W) + size(R))")
    .OP_END_FACTORY_REG(RNN);

REG_OP(GRU)
    .SINCE(1)
    .DOC(
        "A layer of gated recurrent units, shaped like RNN. Its weights stack "
        "the update, reset and hidden gates.")
    .TRAITS(pure)
    .OPFORGE_RECURRENT_CLAUSES()
    .OPTIONAL_ATTR(activations, ListString)
    .ATTR(linear_before_reset, Int, 0)
    .ADDED_IN(3)
    .SHAPE(OPFORGE_RECURRENT_EQUATION(3, "2*directions", "", ""))
    .EXAMPLE(
        "X=[[[1.0]]], W=[[[0], [0], [1]]], R=[[[0], [0], [0]]], hidden_size=1 "
        "-> Y_h=[[[0.3808]]]")
    .FLOPS("2*steps*b*(size(W) + size(R))")
    .OP_END_FACTORY_REG(GRU);

REG_OP(LSTM)
    .SINCE(1)
    .DOC(
        "A long short-term memory layer, shaped like RNN, with a cell state "
        "and the peephole weights `P`. Its weights stack the input, output, "
        "forget and cell gates.")
    .TRAITS(pure)
    .OPFORGE_RECURRENT_CLAUSES()
    .OPTIONAL_INPUT(initial_c, "T")
    .OPTIONAL_INPUT(P, "T")
    .OPTIONAL_OUTPUT(Y_c, "T")
    .OPTIONAL_ATTR(activations, ListString)
    .ATTR(input_forget, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_RECURRENT_EQUATION(4, "3*directions",
            ", initial_c" OPFORGE_STATE_DIMS ", P[directions, 3*hidden]",
            ", Y_c" OPFORGE_STATE_DIMS))
    // clang-format on
    .EXAMPLE(
        "X=[[[1.0]]], W=[[[0], [0], [0], [1]]], R=[[[0], [0], [0], [0]]], "
        "hidden_size=1 -> Y_h=[[[0.1817]]]")
    .FLOPS("2*steps*b*(size(W) + size(R))")
    .OP_END_FACTORY_REG(LSTM);

#undef OPFORGE_RECURRENT_CLAUSES
#undef OPFORGE_RECURRENT_EQUATION
#undef OPFORGE_STATE_DIMS

REG_OP(ReverseSequence)
    .SINCE(10)
    .DOC(
        "Reverses the first `sequence_lens[i]` steps of batch entry i, and "
        "copies the rest.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(sequence_lens, TensorType({DT_INT64}))
    .OUTPUT(Y, "T")
    .DATATYPE(T, TensorTypes(28))
    .ATTR(batch_axis, Int, 1)
    .ALLOWED(0, 1)
    .ATTR(time_axis, Int, 0)
    .ALLOWED(0, 1)
    .SHAPE(
        "input[_ if batch_axis, n, _ if not batch_axis, *_], input[*s], "
        "sequence_lens[n] -> Y[*s] where batch_axis != time_axis")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ReverseSequence);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_RECURRENT_OPS_H_
