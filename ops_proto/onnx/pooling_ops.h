#ifndef OPFORGE_OPS_PROTO_ONNX_POOLING_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_POOLING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// clang-format off
#define OPFORGE_POOL_EQUATION(outputs)                       \
  "X[n, c, *size(r)], " OPFORGE_POOL_PATTERNS " -> " outputs \
  " where rank(X) >= 3, " OPFORGE_POOL_CLAUSES("ceil_mode")

#define OPFORGE_GLOBAL_POOL_EQUATION \
  "X[n, c, *size] -> Y[n, c, *repeat(1, len(size))] where rank(X) >= 3"
// clang-format on

REG_OP(AveragePool)
    .SINCE(1)
    .DOC("The mean of each window over `X` [batch, channels, spatial...].")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(count_include_pad, Int, 0)
    .ADDED_IN(7)
    .ATTR(ceil_mode, Int, 0)
    .ALLOWED(0, 1)
    .ADDED_IN(10)
    .OPTIONAL_ATTR(dilations, ListInt)
    .ADDED_IN(19)
    .SHAPE(OPFORGE_POOL_EQUATION("Y[n, c, *places]"))
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(AveragePool);

REG_OP(MaxPool)
    .SINCE(1)
    .DOC(
        "The largest element of each window over `X` [batch, channels, "
        "spatial...], and its flat position.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .OPTIONAL_OUTPUT(Indices, TensorType({DT_INT64}))
    .ADDED_IN(8)
    .DATATYPE(T, FloatTypes(22) | Since(12, kByteTypes))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(storage_order, Int, 0)
    .ADDED_IN(8)
    .ATTR(ceil_mode, Int, 0)
    .ALLOWED(0, 1)
    .ADDED_IN(10)
    .OPTIONAL_ATTR(dilations, ListInt)
    .ADDED_IN(10)
    .SHAPE(OPFORGE_POOL_EQUATION("Y[n, c, *places], Indices[n, c, *places]"))
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(MaxPool);

REG_OP(LpPool)
    .SINCE(1)
    .DOC("The `p`-norm of each window over `X` [batch, channels, spatial...].")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(2)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(p, Int, 2)
    .ADDED_IN(2)
    .ATTR(float_p, Float, 2)
    .NAMED_BEFORE(2, p)
    .REMOVED_IN(2)
    .ATTR(ceil_mode, Int, 0)
    .ALLOWED(0, 1)
    .ADDED_IN(18)
    .OPTIONAL_ATTR(dilations, ListInt)
    .ADDED_IN(18)
    .SHAPE(OPFORGE_POOL_EQUATION("Y[n, c, *places]"))
    .FLOPS("2*size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(LpPool);

REG_OP(GlobalAveragePool)
    .SINCE(1)
    .DOC("The mean of each channel. Every spatial dim becomes 1.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .SHAPE(OPFORGE_GLOBAL_POOL_EQUATION)
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(GlobalAveragePool);

REG_OP(GlobalMaxPool)
    .SINCE(1)
    .DOC("The maximum of each channel. Every spatial dim becomes 1.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .SHAPE(OPFORGE_GLOBAL_POOL_EQUATION)
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(GlobalMaxPool);

REG_OP(GlobalLpPool)
    .SINCE(1)
    .DOC("The `p`-norm of each channel. Every spatial dim becomes 1.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(2)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .ATTR(p, Int, 2)
    .ADDED_IN(2)
    .ATTR(float_p, Float, 2)
    .NAMED_BEFORE(2, p)
    .REMOVED_IN(2)
    .SHAPE(OPFORGE_GLOBAL_POOL_EQUATION)
    .FLOPS("2*size(X)")
    .OP_END_FACTORY_REG(GlobalLpPool);

#undef OPFORGE_POOL_EQUATION
#undef OPFORGE_GLOBAL_POOL_EQUATION

REG_OP(MaxUnpool)
    .SINCE(9)
    .DOC(
        "Puts the maxima `X` back at the flat positions `I` that MaxPool found "
        "them in, among zeros.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .INPUT(I, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(output_shape, TensorType({DT_INT64}))
    .OUTPUT(output, "T1")
    .DATATYPE(T1, FloatTypes(22))
    .REQUIRED_ATTR(kernel_shape, ListInt)
    .OPTIONAL_ATTR(pads, ListInt)
    .OPTIONAL_ATTR(strides, ListInt)
    .SHAPE(
        "X[n, c, *size(r)], I[n, c, *size], kernel_shape=[*kernel(r)], "
        "strides=[*stride(r)] default 1, "
        "pads=[*before(r), *after(r)] default 0, "
        "output_shape=[*wanted(r + 2)] "
        "-> output[*wanted] if given(output_shape) "
        "else [n, c, *((size - 1)*stride + (kernel - before - after))] "
        "where r >= 1: 'there must be a spatial dim', "
        "kernel >= 1, stride >= 1, "
        "size(output_shape) == r + 2 if given(output_shape)")
    .FLOPS("0")
    .OP_END_FACTORY_REG(MaxUnpool);

REG_OP(MaxRoiPool)
    .SINCE(1)
    .DOC(
        "Max-pools each region, given as a batch index and two corners, to "
        "`pooled_shape`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(rois, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes(22))
    .REQUIRED_ATTR(pooled_shape, ListInt)
    .ATTR(spatial_scale, Float, 1)
    .SHAPE(
        "X[_, c, _, _], rois[n, 5] -> Y[n, c, *pooled_shape] where "
        "len(pooled_shape) == 2")
    .OP_END_FACTORY_REG(MaxRoiPool);

REG_OP(RoiAlign)
    .SINCE(10)
    .DOC(
        "Pools each region of an image to a fixed size, from bilinear samples.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .INPUT(rois, "T1")
    .INPUT(batch_indices, TensorType({DT_INT64}))
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, FloatTypes(22))
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ADDED_IN(16)
    .ALLOWED("half_pixel", "output_half_pixel")
    .ATTR(mode, String, "avg")
    .ALLOWED("avg", "max")
    .ATTR(output_height, Int, 1)
    .ATTR(output_width, Int, 1)
    .ATTR(sampling_ratio, Int, 0)
    .ATTR(spatial_scale, Float, 1)
    .SHAPE(
        "X[_, c, _, _], rois[n, 4], batch_indices[n] -> Y[n, c, output_height, "
        "output_width] where sampling_ratio >= 0")
    .OP_END_FACTORY_REG(RoiAlign);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_POOLING_OPS_H_
