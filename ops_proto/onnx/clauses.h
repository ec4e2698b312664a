#ifndef OPFORGE_OPS_PROTO_ONNX_CLAUSES_H_
#define OPFORGE_OPS_PROTO_ONNX_CLAUSES_H_

// Runs of clauses that the ops of a family share.

#include "graph/operator_reg.h"

// One input, and one output of its type and shape.
#define OPFORGE_ELEMENTWISE(input, output, ...) \
  INPUT(input, "T")                             \
      .OUTPUT(output, "T")                      \
      .DATATYPE(T, __VA_ARGS__)                 \
      .FLOPS("prod(s)")                         \
      .SHAPE(#input "[*s] -> " #output "[*s]")

// Two inputs of one type, which broadcast to the output.
#define OPFORGE_PAIRWISE(left, right, output, ...) \
  INPUT(left, "T")                                 \
      .INPUT(right, "T")                           \
      .OUTPUT(output, "T")                         \
      .DATATYPE(T, __VA_ARGS__)                    \
      .FLOPS("prod(s)")                            \
      .SHAPE(#left "[~s], " #right "[~s] -> " #output "[*s]")

// A hint about reusing memory, which the earliest opsets had.
#define OPFORGE_CONSUMED_INPUTS() \
  OPTIONAL_ATTR(consumed_inputs, ListInt).REMOVED_IN(6)

// The traits and the equation of two inputs that broadcast to the output, with
// `...` as further traits. Before version 7 only the second input broadcasts,
// and only if asked to. Its dims then line up with those of the first from
// `axis` on, or else with the last.
// clang-format off
#define OPFORGE_BROADCASTING(left, right, output, ...)                       \
  TRAITS(pure, legacy).REMOVED_IN(7)                                         \
      .TRAITS(pure, elementwise __VA_OPT__(, ) __VA_ARGS__).ADDED_IN(7)      \
      .OPTIONAL_ATTR(axis, Int).REMOVED_IN(7)                                \
      .ATTR(broadcast, Int, 0).REMOVED_IN(7)                                 \
      .FLOPS("prod(s)")                                                      \
      .SHAPE(#left "[*s], "                                                  \
             #left "[*_(axis), *met(rank(" #right ")), *_] if at_axis, "     \
             #right "[~[*met]] if at_axis else [~[*s]] if broadcast "        \
             "else [*s] -> " #output "[*s] where at_axis = broadcast "       \
             "and given(axis) and size(" #right ") != 1")                    \
      .REMOVED_IN(7)                                                         \
      .SHAPE(#left "[~s], " #right "[~s] -> " #output "[*s]").ADDED_IN(7)
// clang-format on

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
