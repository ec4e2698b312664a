#ifndef OPFORGE_OPS_PROTO_MICROSOFT_CONVOLUTION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_CONVOLUTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"

namespace opforge::microsoft {

REG_OP(FusedConv)
    .DOC("Conv, plus `Z`, followed by an activation.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(B, "T")
    .OPTIONAL_INPUT(Z, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .OPFORGE_ACTIVATION_ATTRS()
    .OPFORGE_CONVOLUTION_ATTRS()
    .SHAPE(OPFORGE_FUSED_CONVOLUTION(Z))
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(FusedConv);

// clang-format off
#define OPFORGE_FILTER_PATTERNS                            \
  "B[m]: 'the bias must have one entry for each filter', " \
  "kernel_shape=[*kernel] if size(kernel_shape) > 0: "     \
  "'kernel_shape must match the weights', "                \
  OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD)

#define OPFORGE_CHANNELS_RULE \
  "'the channels must be those of the weights times group'"
// clang-format on

REG_OP(NhwcConv)
    .DOC("Conv in which both `X` and `W` have their channels last.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        "X[n, *size(r), c*group]: " OPFORGE_CHANNELS_RULE ", "
        "W[m, *kernel(r), c], " OPFORGE_FILTER_PATTERNS " "
        "-> Y[n, *places, m] "
        "where " OPFORGE_CONVOLUTION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(NhwcConv);

REG_OP(NhwcFusedConv)
    .DOC(
        "FusedConv of images that have their channels last. `W` is laid out as "
        "in Conv.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(B, "T")
    .OPTIONAL_INPUT(Z, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatAndHalf)
    .OPFORGE_ACTIVATION_ATTRS()
    .OPFORGE_CONVOLUTION_ATTRS()
    // clang-format off
    .SHAPE(
        "X[n, *size(r), c*group]: " OPFORGE_CHANNELS_RULE ", "
        "W[m, c, *kernel(r)], Z[n, *places, m], " OPFORGE_FILTER_PATTERNS " "
        "-> Y[n, *places, m] "
        "where " OPFORGE_CONVOLUTION_CLAUSES ", " OPFORGE_ACTIVATION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(Y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(NhwcFusedConv);

REG_OP(QLinearConv)
    .DOC("ONNX's QLinearConv, of images that may have their channels last.")
    .TRAITS(pure)
    .INPUT(x, "T1")
    .INPUT(x_scale, TensorType({DT_FLOAT}))
    .INPUT(x_zero_point, "T1")
    .INPUT(w, "T2")
    .INPUT(w_scale, TensorType({DT_FLOAT}))
    .INPUT(w_zero_point, "T2")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .INPUT(y_zero_point, "T3")
    .OPTIONAL_INPUT(B, TensorType({DT_INT32}))
    .OUTPUT(y, "T3")
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    .DATATYPE(T3, kByteTypes)
    .OPFORGE_CONVOLUTION_ATTRS()
    .ATTR(channels_last, Int, 0).ALLOWED(0, 1)
    // clang-format off
    .SHAPE(
        "x" OPFORGE_IMAGE_DIMS("c*group", "*size(r)") ": "
        OPFORGE_CHANNELS_RULE ", w[m, c, *kernel(r)], x_scale=[_], "
        "x_zero_point=[_], y_scale=[_], y_zero_point=[_], w_scale[~[m]], "
        "w_zero_point[~[m]], " OPFORGE_FILTER_PATTERNS " "
        "-> y" OPFORGE_IMAGE_DIMS("m", "*places") " "
        "where " OPFORGE_CONVOLUTION_CLAUSES)
    // clang-format on
    .FLOPS("2*size(y)*c*prod(kernel)")
    .OP_END_FACTORY_REG(QLinearConv);

// With SAME padding the size is known only as far as it is for ConvTranspose.
REG_OP(ConvTransposeWithDynamicPads)
    .DOC("ConvTranspose whose pads are an input.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .OPTIONAL_INPUT(Pads, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(B, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .ATTR(auto_pad, String, "NOTSET")
    .OPTIONAL_ATTR(dilations, ListInt)
    .ATTR(group, Int, 1)
    .OPTIONAL_ATTR(kernel_shape, ListInt)
    .OPTIONAL_ATTR(output_padding, ListInt)
    .OPTIONAL_ATTR(strides, ListInt)
    // clang-format off
    .SHAPE(
        "X[n, m, *size(r)], W[m, c, *kernel(r)], B[c*group], "
        "kernel_shape=[*kernel] if size(kernel_shape) > 0, "
        "strides=[*stride(r)] default 1, dilations=[*dilation(r)] default 1, "
        "output_padding=[*extra(r)] default 0, Pads=[*before(r), *after(r)] "
        "-> Y[n, c*group, *out] "
        "where given(Pads): 'Pads must be given', " OPFORGE_FILTER_CLAUSES ", "
        OPFORGE_PADDING_KINDS ", "
        "covered = (size - 1)*stride + (extent + extra), "
        "out = covered - (before + after) if not same "
        "else size*stride if size*stride <= covered else _")
    // clang-format on
    .FLOPS("2*size(X)*c*prod(kernel)")
    .OP_END_FACTORY_REG(ConvTransposeWithDynamicPads);

#define OPFORGE_CAUSAL_ATTRS()          \
  ATTR(activation, String, "none")      \
      .ALLOWED("none", "silu", "swish") \
      .ATTR(dilation, Int, 1)           \
      .ATTR(state_update_capacity, Int, 0)

REG_OP(CausalConvWithState)
    .DOC(
        "Convolves each channel with its own past along the last spatial dim. "
        "The state carries the last samples from one chunk of a stream to the "
        "next.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weight, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OPTIONAL_INPUT(past_state, "T")
    .OUTPUT(output, "T")
    .OUTPUT(present_state, "T")
    .OPTIONAL_OUTPUT(state_update, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPFORGE_CAUSAL_ATTRS()
    .ATTR(channels_last, Int, 0)
    .ALLOWED(0, 1)
    .ATTR(input_channel_offset, Int, 0)
    .ATTR(input_channels, Int, 0)
    .ATTR(ndim, Int, 1)
    .ATTR(state_channels_last, Int, -1)
    .ATTR(state_length, Int, 0)
    .ATTR(state_window, Int, 0)
    .SHAPE(
        "input[n, length, *features] if channels_last "
        "else [n, c, *outer(ndim - 1), length], "
        "weight[c, 1, *_(ndim - 1), k], bias[c], past_state[*state] "
        "-> output[n, length, *kept] if channels_last "
        "else [n, c, *outer, length], "
        "present_state[*state], state_update[n, state_update_capacity, c] "
        "where 1 <= ndim <= 3, dilation >= 1, 0 <= state_window <= 8, "
        "ndim == 1 if channels_last, "
        "kept = [input_channels] if input_channels else features, "
        "c = prod(kept) if channels_last, "
        "history = state_length if state_length else (k - 1)*dilation, "
        "is_last = channels_last if state_channels_last < 0 "
        "else state_channels_last, "
        "state = [state_window if state_window, n, history, *kept] if is_last "
        "else [state_window if state_window, n, c, *outer "
        "if not channels_last, history]")
    .FLOPS("2*size(output)*(size(weight)//c)")
    .OP_END_FACTORY_REG(CausalConvWithState);

REG_OP(VarlenCausalConvWithState)
    .DOC(
        "CausalConvWithState of sequences that lie end to end, and start where "
        "`cumulative_sequence_length` says.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weight, "T")
    .INPUT(cumulative_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(bias, "T")
    .INPUT(initial_state, "T")
    .OPTIONAL_INPUT(capture_count, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(kernel_delta, "T")
    .OPTIONAL_INPUT(previous_mask, "T")
    .OUTPUT(output, "T")
    .OUTPUT(final_state, "T")
    .OPTIONAL_OUTPUT(state_update, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPFORGE_CAUSAL_ATTRS()
    .ATTR(delta_offset, Int, 0)
    .ATTR(group_size, Int, 1)
    // clang-format off
    .SHAPE(
        "input[tokens, c], weight[c, 1, k], bias[c], "
        "initial_state[b, c, (k - 1)*dilation], "
        "cumulative_sequence_length[b + 1], capture_count[b], "
        "kernel_delta[tokens, _, c//group_size], previous_mask[tokens, 1] "
        "-> output[tokens, c], final_state[b, c, (k - 1)*dilation], "
        "state_update[b, state_update_capacity, c] "
        "where dilation >= 1, " OPFORGE_CAPTURE_CLAUSES)
    // clang-format on
    .FLOPS("2*size(output)*k")
    .OP_END_FACTORY_REG(VarlenCausalConvWithState);

#undef OPFORGE_FILTER_PATTERNS
#undef OPFORGE_CHANNELS_RULE
#undef OPFORGE_CAUSAL_ATTRS

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_CONVOLUTION_OPS_H_
