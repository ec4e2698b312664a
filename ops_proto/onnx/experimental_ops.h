#ifndef OPFORGE_OPS_PROTO_ONNX_EXPERIMENTAL_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_EXPERIMENTAL_OPS_H_

// Ops that ONNX tried out and withdrew in version 10. Old model zoos still hold
// them.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Affine)
    .SINCE(1)
    .DOC("Replaces each x with `alpha * x + beta`.")
    .DEPRECATED_IN(10, "Mul and Add")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, kIeeeFloatTypes)
    .ATTR(alpha, Float, 1)
    .ATTR(beta, Float, 0)
    .OP_END_FACTORY_REG(Affine);

REG_OP(Scale)
    .SINCE(1)
    .DOC("Multiplies each element by `scale`.")
    .DEPRECATED_IN(10, "Mul")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, kIeeeFloatTypes)
    .ATTR(scale, Float, 1)
    .OP_END_FACTORY_REG(Scale);

REG_OP(ScaledTanh)
    .SINCE(1)
    .DOC("Replaces each x with `alpha * tanh(beta * x)`.")
    .DEPRECATED_IN(10, "Tanh and Mul")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, kIeeeFloatTypes)
    .OPTIONAL_ATTR(alpha, Float)
    .OPTIONAL_ATTR(beta, Float)
    .OP_END_FACTORY_REG(ScaledTanh);

REG_OP(ParametricSoftplus)
    .SINCE(1)
    .DOC("Replaces each x with `alpha * log(exp(beta * x) + 1)`.")
    .DEPRECATED_IN(10, "Softplus and Mul")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, kIeeeFloatTypes)
    .OPTIONAL_ATTR(alpha, Float)
    .OPTIONAL_ATTR(beta, Float)
    .OP_END_FACTORY_REG(ParametricSoftplus);

REG_OP(ImageScaler)
    .SINCE(1)
    .DOC("Multiplies images by `scale`, and adds a `bias` to each channel.")
    .DEPRECATED_IN(10, "Mul and Add")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .OPTIONAL_ATTR(bias, ListFloat)
    .ATTR(scale, Float, 1)
    .SHAPE(
        "input[n, c, h, w] -> output[n, c, h, w] "
        "where size(bias) == c if size(bias) > 0: "
        "'bias must have an entry for each channel'")
    .FLOPS("2*size(output)")
    .OP_END_FACTORY_REG(ImageScaler);

REG_OP(Crop)
    .SINCE(1)
    .DOC(
        "Cuts a `border` off images: left, top, right and bottom. If `scale` "
        "is given, it is the height and width that are kept from the top left "
        "corner of what remains.")
    .DEPRECATED_IN(10, "Slice")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .REQUIRED_ATTR(border, ListInt)
    .OPTIONAL_ATTR(scale, ListInt)
    .SHAPE(
        "input[n, c, h, w], border=[left, top, right, bottom] "
        "-> output[n, c, *scale] if size(scale) > 0 "
        "else [n, c, h - top - bottom, w - left - right] "
        "where size(scale) in (0, 2): 'scale must be a height and a width', "
        "border >= 0: 'the border must not be negative', "
        "[top + bottom, left + right] <= [h, w]: "
        "'the border must fit the image', "
        "[top, left] + scale <= [h, w] if size(scale) > 0: "
        "'the part that is kept must fit the image'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Crop);

REG_OP(DynamicSlice)
    .SINCE(1)
    .DOC("A Slice whose bounds are inputs, and whose steps are 1.")
    .DEPRECATED_IN(10, "Slice")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(starts, "Tind")
    .INPUT(ends, "Tind")
    .OPTIONAL_INPUT(axes, "Tind")
    .OUTPUT(output, "T")
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(Tind, kIndexTypes)
    .FLOPS("0")
    .OP_END_FACTORY_REG(DynamicSlice);

// The shape of a filled tensor is the attribute `shape`. If the op is given
// `input`, it is that input's dims, or with `input_as_shape` its elements, and
// then `extra_shape`.
// clang-format off
#define OPFORGE_FILL_SHAPE(input, output)                                     \
  OPTIONAL_ATTR(shape, ListInt)                                               \
      .OPTIONAL_ATTR(extra_shape, ListInt)                                    \
      .OPTIONAL_ATTR(input_as_shape, Int)                                     \
      .SHAPE(#input "[*s], " #input "=[*listed] if input_as_shape, "          \
             "shape=[*fixed] default [], extra_shape=[*extra] default [] "    \
             "-> " #output "[*fixed] if not given(" #input ") "               \
             "else [*listed, *extra] if input_as_shape else [*s, *extra]")
// clang-format on

REG_OP(ConstantFill)
    .SINCE(1)
    .DOC(
        "A tensor that is all `value`. Its dims are `shape`, or else those of "
        "`input` and then `extra_shape`. With `input_as_shape`, the elements "
        "of `input` count in place of its dims.")
    .DEPRECATED_IN(10, "ConstantOfShape")
    .TRAITS(pure)
    .OPTIONAL_INPUT(input, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, kIndexTypes | TypeSet{DT_FLOAT, DT_BOOL})
    .DATATYPE(T2, kIndexTypes | TypeSet{DT_FLOAT, DT_BOOL})
    .FROM_ATTR(dtype)
    .ATTR(dtype, Type, DT_FLOAT)
    .ATTR(value, Float, 0)
    .OPFORGE_FILL_SHAPE(input, output)
    .FLOPS("0")
    .OP_END_FACTORY_REG(ConstantFill);

// ONNX names the input `shape`, like the attribute.
REG_OP(GivenTensorFill)
    .SINCE(1)
    .DOC("A tensor of `values`, whose dims are found as ConstantFill's are.")
    .DEPRECATED_IN(10, "Constant")
    .TRAITS(pure)
    .OPTIONAL_INPUT(input, "T")
    .OUTPUT(X, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .OR_TYPE(DT_FLOAT)
    .OPTIONAL_ATTR(values, ListFloat)
    .OPFORGE_FILL_SHAPE(input, X)
    .FLOPS("0")
    .OP_END_FACTORY_REG(GivenTensorFill);

#undef OPFORGE_FILL_SHAPE

REG_OP(GRUUnit)
    .SINCE(1)
    .DOC(
        "One step of a GRU, from the last hidden state and the three `gates` "
        "before their activations.")
    .DEPRECATED_IN(10, "GRU")
    .TRAITS(pure)
    .INPUT(hidden_prev, "T")
    .INPUT(gates, "T")
    .INPUT(seq_lengths, "T")
    .INPUT(t, "T")
    .OUTPUT(hidden, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .OPTIONAL_ATTR(drop_states, Int)
    .SHAPE("hidden_prev[*outer, d], gates[*outer, 3*d] -> hidden[*outer, d]")
    .OP_END_FACTORY_REG(GRUUnit);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_EXPERIMENTAL_OPS_H_
