#ifndef OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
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
    .OP_END_FACTORY_REG(Conv);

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
    .OP_END_FACTORY_REG(Col2Im);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_CONVOLUTION_OPS_H_
