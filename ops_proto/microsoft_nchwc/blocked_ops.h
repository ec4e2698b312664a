#ifndef OPFORGE_OPS_PROTO_MICROSOFT_NCHWC_BLOCKED_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_NCHWC_BLOCKED_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"

namespace opforge::microsoft_nchwc {

// Ops on images whose channels are stored in blocks as wide as the CPU's
// vectors. A shape still reads [batch, channels, height, width], but its
// channels are padded to whole blocks.

// A block has 8 or 16 channels, depending on the CPU.
REG_OP(ReorderInput)
    .DOC("Stores an image's channels in blocks, and pads the last block with "
        "zeros.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .ATTR(channels_last, Int, 0)
    // clang-format off
    .SHAPE(
        "X" OPFORGE_IMAGE_DIMS("c", "*size(2)") " "
        "-> Y[n, most if provably(most - c < 8) else ?(most), *size] "
        "where c % 4 == 0, most = ceildiv(c, 16)*16")
    // clang-format on
    .FLOPS("0")
    .OP_END_FACTORY_REG(ReorderInput);

// clang-format off
#define OPFORGE_WHOLE_BLOCKS(channels) \
  #channels " % 8 == 0: 'the channels must fill whole blocks'"
// clang-format on

REG_OP(ReorderOutput)
    .DOC("Undoes ReorderInput, and keeps the first `channels` channels.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .ATTR(channels, Int, 0)
    .ATTR(channels_last, Int, 0)
    // clang-format off
    .SHAPE(
        "X[n, c, *size(2)] "
        "-> Y" OPFORGE_IMAGE_DIMS("channels", "*size") " "
        "where " OPFORGE_WHOLE_BLOCKS(c) ", channels >= 1, "
        "channels <= c < channels + 16: "
        "'the input must have just the blocks that hold the channels'")
    // clang-format on
    .FLOPS("0")
    .OP_END_FACTORY_REG(ReorderOutput);

REG_OP(Conv)
    .DOC("Conv of blocked images, plus `Sum`, followed by an activation.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .INPUT(W, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(B, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(Sum, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPFORGE_ACTIVATION_ATTRS()
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        "X[_, _, _, _], " OPFORGE_FUSED_CONVOLUTION(Sum) ", "
        OPFORGE_WHOLE_BLOCKS(m))
    // clang-format on
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(Conv);

// clang-format off
#define OPFORGE_BLOCKED_POOL                          \
  "X[n, c, *size(r)], " OPFORGE_POOL_PATTERNS " "     \
  "-> Y[n, c, *places] "                              \
  "where rank(X) == 4, " OPFORGE_WHOLE_BLOCKS(c) ", " \
  OPFORGE_POOL_CLAUSES("ceil_mode")
// clang-format on

REG_OP(MaxPool)
    .DOC("MaxPool of blocked images.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(ceil_mode, Int, 0)
    .OPTIONAL_ATTR(dilations, ListInt)
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .ATTR(storage_order, Int, 0)
    .SHAPE(OPFORGE_BLOCKED_POOL)
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(MaxPool);

REG_OP(AveragePool)
    .DOC("AveragePool of blocked images.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(ceil_mode, Int, 0)
    .ATTR(count_include_pad, Int, 0)
    .OPTIONAL_ATTR(dilations, ListInt)
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .SHAPE(OPFORGE_BLOCKED_POOL)
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(AveragePool);

REG_OP(GlobalMaxPool)
    .DOC("GlobalMaxPool of blocked images.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .SHAPE("X[n, c, _, _] -> Y[n, c, 1, 1] where " OPFORGE_WHOLE_BLOCKS(c))
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(GlobalMaxPool);

REG_OP(GlobalAveragePool)
    .DOC("GlobalAveragePool of blocked images.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .SHAPE("X[n, c, _, _] -> Y[n, c, 1, 1] where " OPFORGE_WHOLE_BLOCKS(c))
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(GlobalAveragePool);

REG_OP(Upsample)
    .DOC("Enlarges blocked images by whole factors.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .ATTR(coordinate_transformation_mode, String, "asymmetric")
    .ALLOWED("asymmetric", "align_corners", "half_pixel")
    .ATTR(mode, String, "nearest")
    .ALLOWED("nearest", "linear")
    .OPTIONAL_ATTR(scales, ListInt)
    // clang-format off
    .SHAPE(
        "X[n, c, h, w], scales=[1, 1, down, across] "
        "-> Y[n, c, h*down, w*across] "
        "where given(scales), scales >= 1, " OPFORGE_WHOLE_BLOCKS(c))
    // clang-format on
    .FLOPS("0 if mode == 'nearest' else 8*size(Y)")
    .OP_END_FACTORY_REG(Upsample);

#undef OPFORGE_WHOLE_BLOCKS
#undef OPFORGE_BLOCKED_POOL

}  // namespace opforge::microsoft_nchwc

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_NCHWC_BLOCKED_OPS_H_
