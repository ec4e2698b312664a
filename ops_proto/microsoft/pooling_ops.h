#ifndef OPFORGE_OPS_PROTO_MICROSOFT_POOLING_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_POOLING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/equation_parts.h"

namespace opforge::microsoft {

// clang-format off
#define OPFORGE_POOL_SCALES \
  "x_scale=[_], x_zero_point=[_], y_scale=[_], y_zero_point=[_]"
// clang-format on

REG_OP(QLinearAveragePool)
    .DOC("Dequantizes `X`, applies AveragePool, and quantizes the result. The "
        "channels may be last.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(x_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(x_zero_point, "T")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(y_zero_point, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kByteTypes)
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(ceil_mode, Int, 0)
    .ATTR(channels_last, Int, 0)
    .ATTR(count_include_pad, Int, 0)
    .REQUIRED_ATTR(kernel_shape, ListInt)
    // clang-format off
    .SHAPE(
        "X" OPFORGE_IMAGE_DIMS("c", "*size(r)") ", " OPFORGE_POOL_SCALES ", "
        "kernel_shape=[*kernel(r)], strides=[*stride(r)] default 1, "
        "pads=[*before(r), *after(r)] if is_explicit default 0 "
        "-> Y" OPFORGE_IMAGE_DIMS("c", "*places") " "
        "where dilation = 1, " OPFORGE_POOL_CLAUSES("ceil_mode"))
    // clang-format on
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(QLinearAveragePool);

REG_OP(QLinearGlobalAveragePool)
    .DOC("Dequantizes `X`, takes the mean of each channel, and quantizes it. "
        "The channels may be last.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(x_scale, TensorType({DT_FLOAT}))
    .INPUT(x_zero_point, "T")
    .INPUT(y_scale, TensorType({DT_FLOAT}))
    .INPUT(y_zero_point, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kByteTypes)
    .ATTR(channels_last, Int, 0)
    // clang-format off
    .SHAPE(
        "X" OPFORGE_IMAGE_DIMS("c", "*size") ", " OPFORGE_POOL_SCALES " "
        "-> Y" OPFORGE_IMAGE_DIMS("c", "*repeat(1, len(size))") " "
        "where rank(X) >= 3")
    // clang-format on
    .FLOPS("size(X)")
    .OP_END_FACTORY_REG(QLinearGlobalAveragePool);

REG_OP(NhwcMaxPool)
    .DOC("MaxPool of 8-bit images that have their channels last.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kByteTypes)
    .OPFORGE_WINDOW_ATTRS()
    .ATTR(ceil_mode, Int, 0)
    .OPTIONAL_ATTR(dilations, ListInt)
    .REQUIRED_ATTR(kernel_shape, ListInt)
    // clang-format off
    .SHAPE(
        "x[n, *size(r), c], " OPFORGE_POOL_PATTERNS " "
        "-> y[n, *places, c] "
        "where " OPFORGE_POOL_CLAUSES("ceil_mode"))
    // clang-format on
    .FLOPS("size(y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(NhwcMaxPool);

REG_OP(MaxpoolWithMask)
    .DOC("MaxPool that skips the elements where `M` is 0.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .INPUT(M, TensorType({DT_INT32}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPFORGE_WINDOW_ATTRS()
    .OPTIONAL_ATTR(kernel_shape, ListInt)
    .ATTR(storage_order, Int, 0)
    // clang-format off
    .SHAPE(
        "X[n, c, *size(r)], M[_, _, *size], kernel_shape=[*kernel(r)], "
        "strides=[*stride(r)] default 1, "
        "pads=[*before(r), *after(r)] if is_explicit default 0 "
        "-> Y[n, c, *places] "
        "where dilation = 1, " OPFORGE_POOL_CLAUSES("0"))
    // clang-format on
    .FLOPS("size(Y)*prod(kernel_shape)")
    .OP_END_FACTORY_REG(MaxpoolWithMask);

REG_OP(CropAndResize)
    .DOC(
        "Resamples each region, given by its corners from 0 to 1, to "
        "`crop_size`.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .INPUT(rois, "T1")
    .INPUT(batch_indices, TensorType({DT_INT32}))
    .INPUT(crop_size, TensorType({DT_INT32}))
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, kIeeeFloatTypes)
    .ATTR(extrapolation_value, Float, 0)
    .ATTR(mode, String, "bilinear")
    .SHAPE(
        "X[_, c, _, _], rois[n, 4], batch_indices[n], crop_size=[h, w] "
        "-> Y[n, c, h, w]")
    .FLOPS("0 if mode == 'nearest' else 8*size(Y)")
    .OP_END_FACTORY_REG(CropAndResize);

REG_OP(GridSample)
    .DOC("ONNX's GridSample of version 16.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .INPUT(Grid, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1, kClassicTypes)
    .DATATYPE(T2, kIeeeFloatTypes)
    .OR_LIKE(T1)
    .ATTR(align_corners, Int, 0)
    .ATTR(mode, String, "bilinear")
    .ALLOWED("bilinear", "nearest", "bicubic")
    .ATTR(padding_mode, String, "zeros")
    .ALLOWED("zeros", "border", "reflection")
    .SHAPE("X[n, c, _, _], Grid[n, h, w, 2] -> Y[n, c, h, w]")
    .FLOPS(
        "0 if mode == 'nearest' else (8 if mode == 'bilinear' else 32)*size(Y)")
    .OP_END_FACTORY_REG(GridSample);

#undef OPFORGE_POOL_SCALES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_POOLING_OPS_H_
