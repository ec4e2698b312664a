#ifndef OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Conv)
    .SINCE(1)
    .DOC(
        "Slides the filters `W` [outputs, channels / group, kernel...] over "
        "`X` [batch, channels, spatial...], and adds a bias for each output "
        "channel.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        OPFORGE_CONVOLUTION_PATTERNS(X, W) ", "
        "B[m]: 'the bias must have one entry for each filter', "
        OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)
        " -> Y[n, m, *places] where " OPFORGE_CONVOLUTION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(Conv);

// Some exporters list the batch and the channels in `output_shape` too. With
// SAME padding, ONNX Runtime does not fill out a last window that is shorter
// than the stride, so that size is unknown.
REG_OP(ConvTranspose)
    .SINCE(1)
    .DOC(
        "The adjoint of Conv: each element of `X` adds a scaled copy of the "
        "filters `W` [channels, outputs / group, kernel...] to the result.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .OPFORGE_CONVOLUTION_ATTRS()
    .OPTIONAL_ATTR(output_padding, ListInt)
    .OPTIONAL_ATTR(output_shape, ListInt)
    // clang-format off
    .SHAPE(
        "X[n, m, *size(r)], W[m, c, *kernel(r)]: "
        "'the channels must equal the first dim of the weights', "
        "B[c*group]: 'the bias must have one entry for each output channel', "
        "kernel_shape=[*kernel] if size(kernel_shape) > 0: "
        "'kernel_shape must match the weights', "
        "output_padding=[*extra(r)] default 0, "
        "output_shape=[] | [*wanted(r)] | [_, _, *wanted(r)], "
        OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)
        " -> Y[n, c*group, *out] where "
        OPFORGE_FILTER_CLAUSES ", " OPFORGE_AUTO_PAD_CLAUSES ", "
        "extra >= 0, extra < max(stride, dilation): "
        "'output_padding must be below the stride or the dilation', "
        "covered = (size - 1)*stride + (extent + extra), "
        "full = covered - (before + after), "
        "is_stated = size(output_shape) > 0, "
        "wanted >= 1, wanted < covered + stride: "
        "'output_shape must be within a stride of what the windows cover', "
        "full >= 1 if not (is_stated or same): "
        "'the pads must leave some of the output', "
        "out = wanted if is_stated else full if not same "
        "else size*stride if size*stride <= full else _")
    // clang-format on
    .FLOPS("2*size(X)*c*prod(kernel)")
    .OP_END_FACTORY_REG(ConvTranspose);

REG_OP(DeformConv)
    .SINCE(19)
    .DOC(
        "Conv, in which each tap is read at a learned `offset` from its place "
        "and weighted by `mask`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .INPUT(offset, "T")
    .OPTIONAL_INPUT(B, "T")
    .OPTIONAL_INPUT(mask, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .OPTIONAL_ATTR(dilations, ListInt)
    .ATTR(group, Int, 1)
    .OPTIONAL_ATTR(kernel_shape, ListInt)
    .ATTR(offset_group, Int, 1)
    .OPTIONAL_ATTR(pads, ListInt)
    .OPTIONAL_ATTR(strides, ListInt)
    // clang-format off
    .SHAPE(
        OPFORGE_CONVOLUTION_PATTERNS(X, W) ", "
        "B[m]: 'the bias must have one entry for each filter', "
        "offset[n, taps*r, *places(r)]: "
        "'offset must have a vector for each tap at each output position', "
        "mask[n, taps, *places]: "
        "'mask must have an entry for each tap at each output position', "
        OPFORGE_WINDOW_PATTERNS("") " -> Y[n, m, *places] where "
        OPFORGE_FILTER_CLAUSES ", offset_group >= 1, "
        "(c*group) % offset_group == 0: "
        "'offset_group must divide the channels', "
        "taps = prod(kernel)*offset_group, " OPFORGE_PLACES_CLAUSES)
    // clang-format on
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(DeformConv);

REG_OP(CausalConvWithState)
    .SINCE(27)
    .DOC(
        "Convolves each channel with its own past. The state carries the last "
        "samples from one chunk of a stream to the next.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weight, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OPTIONAL_INPUT(past_state, "T")
    .OUTPUT(output, "T")
    .OUTPUT(present_state, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(activation, String, "none")
    .ALLOWED("none", "silu", "swish")
    .ATTR(dilation, Int, 1)
    .ADDED_IN(29)
    .SHAPE(
        "input[n, c, length], weight[c, 1, k], bias[c], past_state[n, c, k - "
        "1] -> output[n, c, length], present_state[n, c, k - 1]")
    .REMOVED_IN(29)
    .SHAPE(
        "input[n, c, length], weight[c, 1, k], bias[c], past_state[n, c, (k - "
        "1)*dilation] -> output[n, c, length], present_state[n, c, (k - "
        "1)*dilation] where dilation >= 1")
    .ADDED_IN(29)
    .FLOPS("2*n*c*length*k")
    .OP_END_FACTORY_REG(CausalConvWithState);

REG_OP(Col2Im)
    .SINCE(18)
    .DOC(
        "Adds each column of `input`, a flattened block, into its place in an "
        "image of `image_shape`.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(image_shape, TensorType({DT_INT64}))
    .INPUT(block_shape, TensorType({DT_INT64}))
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .OPTIONAL_ATTR(dilations, ListInt)
    .OPTIONAL_ATTR(pads, ListInt)
    .OPTIONAL_ATTR(strides, ListInt)
    // clang-format off
    .SHAPE(
        "input[n, c*taps, columns]: 'a column must hold whole blocks', "
        "image_shape=[*size(r)], block_shape=[*kernel(r)], "
        OPFORGE_WINDOW_PATTERNS("") " -> output[n, c, *size] where "
        OPFORGE_WINDOW_CLAUSES ", " OPFORGE_PLACES_CLAUSES ", "
        "size(image_shape) == size(block_shape), taps = prod(kernel), "
        "columns = prod(places): "
        "'there must be a column for each place of the block'")
    // clang-format on
    .FLOPS("size(input)")
    .OP_END_FACTORY_REG(Col2Im);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_
