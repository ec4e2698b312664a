#ifndef OPFORGE_OPS_PROTO_ONNX_CLAUSES_H_
#define OPFORGE_OPS_PROTO_ONNX_CLAUSES_H_

// Runs of clauses that the ops of a family share.

#include "graph/operator_reg.h"

// One input, and one output of its type and shape.
#define OPFORGE_ELEMENTWISE(input, output, ...) \
  INPUT(input, "T")                             \
      .OUTPUT(output, "T")                      \
      .DATATYPE(T, __VA_ARGS__)                 \
      .SHAPE(#input "[*s] -> " #output "[*s]")

// Two inputs of one type, which broadcast to the output.
#define OPFORGE_PAIRWISE(left, right, output, ...) \
  INPUT(left, "T")                                 \
      .INPUT(right, "T")                           \
      .OUTPUT(output, "T")                         \
      .DATATYPE(T, __VA_ARGS__)                    \
      .SHAPE(#left "[~s], " #right "[~s] -> " #output "[*s]")

// A hint about reusing memory, which the earliest opsets had.
#define OPFORGE_CONSUMED_INPUTS() \
  OPTIONAL_ATTR(consumed_inputs, ListInt).REMOVED_IN(6)

// How a window moves. Exporters write an empty `auto_pad` for "NOTSET".
#define OPFORGE_WINDOW_ATTRS()                                    \
  ATTR(auto_pad, String, "NOTSET")                                \
      .ALLOWED("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", "") \
      .OPTIONAL_ATTR(pads, ListInt)                               \
      .OPTIONAL_ATTR(strides, ListInt)

#define OPFORGE_CONVOLUTION_ATTRS()      \
  OPFORGE_WINDOW_ATTRS()                 \
      .OPTIONAL_ATTR(dilations, ListInt) \
      .ATTR(group, Int, 1)               \
      .OPTIONAL_ATTR(kernel_shape, ListInt)

#endif  // OPFORGE_OPS_PROTO_ONNX_CLAUSES_H_
