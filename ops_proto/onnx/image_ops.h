#ifndef OPFORGE_OPS_PROTO_ONNX_IMAGE_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_IMAGE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Resize)
    .SINCE(10)
    .DOC(
        "Interpolates `X` to new sizes, given either as `sizes` or as `scales` "
        "of the old ones, rounded down.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .OPTIONAL_INPUT(roi, "T2")
    .ADDED_IN(11)
    .REQUIRED_BEFORE(13)
    .OPTIONAL_INPUT(scales, TensorType({DT_FLOAT}))
    .REQUIRED_BEFORE(13)
    .OPTIONAL_INPUT(sizes, TensorType({DT_INT64}))
    .ADDED_IN(11)
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, TensorTypes())
    .DATATYPE(T2, kIeeeFloatTypes)
    .ATTR(mode, String, "nearest")
    .ALLOWED("nearest", "linear")
    .ALLOWED_SINCE(11, "cubic")
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ADDED_IN(11)
    .ALLOWED("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric",
             "tf_half_pixel_for_nn", "tf_crop_and_resize",
             "half_pixel_symmetric")
    .ATTR(cubic_coeff_a, Float, -0.75F)
    .ADDED_IN(11)
    .ATTR(exclude_outside, Int, 0)
    .ADDED_IN(11)
    .ATTR(extrapolation_value, Float, 0)
    .ADDED_IN(11)
    .ATTR(nearest_mode, String, "round_prefer_floor")
    .ADDED_IN(11)
    .ALLOWED("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    .ATTR(antialias, Int, 0)
    .ADDED_IN(18)
    .OPTIONAL_ATTR(axes, ListInt)
    .ADDED_IN(18)
    .ATTR(keep_aspect_ratio_policy, String, "stretch")
    .ADDED_IN(18)
    .ALLOWED("stretch", "not_larger", "not_smaller")
    .FLOPS(
        "0 if mode == 'nearest' else (8 if mode == 'linear' else 32)*size(Y)")
    .OP_END_FACTORY_REG(Resize);

REG_OP(Upsample)
    .SINCE(1)
    .DOC(
        "Enlarges each dim of `X` by its entry of `scales`, rounded down. "
        "Before version 7, it enlarges only the height and width of images.")
    .DEPRECATED_IN(10, "Resize")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(7)
    .INPUT(X, "T")
    .INPUT(scales, TensorType({DT_FLOAT}))
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes | kIndexTypes | TypeSet{DT_BOOL} |
                     Since(7, kClassicTypes))
    .ATTR(mode, String, "nearest")
    .ALLOWED("nearest", "linear", "bilinear")
    .REQUIRED_ATTR(scales, ListFloat)
    .ADDED_IN(7)
    .BECAME_INPUT(scales, 9)
    .REQUIRED_ATTR(height_scale, Float)
    .REMOVED_IN(7)
    .REQUIRED_ATTR(width_scale, Float)
    .REMOVED_IN(7)
    .FLOPS("0 if mode == 'nearest' else 8*size(Y)")
    .OP_END_FACTORY_REG(Upsample);

// ONNX has only images before version 20, but ONNX Runtime takes volumes too.
REG_OP(GridSample)
    .SINCE(16)
    .DOC(
        "Reads `X` at the points of `grid`, whose coordinates run from -1 to "
        "1, and interpolates.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .INPUT(grid, "T2")
    .OUTPUT(Y, "T1")
    .DATATYPE(T1, TensorTypes(22))
    .DATATYPE(T2, FloatTypes(22))
    .ATTR(align_corners, Int, 0)
    .ATTR(mode, String, "linear")
    .DEFAULT_BEFORE(20, String, "bilinear")
    .ALLOWED("nearest", "bilinear", "bicubic")
    .ALLOWED_SINCE(20, "linear", "cubic")
    .ATTR(padding_mode, String, "zeros")
    .ALLOWED("zeros", "border", "reflection")
    .SHAPE(
        "X[n, c, *source], grid[n, *points(len(source)), len(source)] -> Y[n, "
        "c, *points] where version >= 20 or rank(X) in (4, 5): "
        "'before version 20, X must have rank 4 or 5'")
    .FLOPS(
        "0 if mode == 'nearest' else 2*size(Y)*prod(repeat(2 if mode in "
        "('linear', 'bilinear') else 4, len(source)))")
    .OP_END_FACTORY_REG(GridSample);

REG_OP(AffineGrid)
    .SINCE(20)
    .DOC(
        "The grid with which GridSample applies the affine maps `theta` to "
        "images or volumes of `size`.")
    .TRAITS(pure)
    .INPUT(theta, "T1")
    .INPUT(size, TensorType({DT_INT64}))
    .OUTPUT(grid, "T1")
    .DATATYPE(T1, FloatTypes())
    .ATTR(align_corners, Int, 0)
    .SHAPE(
        "size=[n, _, *spatial], theta[n, len(spatial), len(spatial) + 1] -> "
        "grid[n, *spatial, len(spatial)] where len(spatial) >= 2, len(spatial) "
        "<= 3")
    .FLOPS("2*size(grid)*(len(spatial) + 1)")
    .OP_END_FACTORY_REG(AffineGrid);

REG_OP(CenterCropPad)
    .SINCE(18)
    .DOC(
        "Brings `axes` to the sizes in `shape`, by cutting or adding zeros "
        "evenly at both ends.")
    .TRAITS(pure)
    .INPUT(input_data, "T")
    .INPUT(shape, "Tind")
    .OUTPUT(output_data, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, kIndexTypes)
    .OPTIONAL_ATTR(axes, ListInt)
    .SHAPE(
        "input_data[*s] "
        "-> output_data[*put(s, axes, shape)] if size(axes) > 0 "
        "else [*put(s, range(len(s)), shape)] if constant(len(s)) "
        "else [*shape] "
        "where size(shape) == (size(axes) if size(axes) > 0 "
        "else rank(input_data)): "
        "'shape must have an entry for each axis'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(CenterCropPad);

REG_OP(DepthToSpace)
    .SINCE(1)
    .DOC(
        "Spreads channels out into square blocks of pixels. `mode` says "
        "whether the channel varies fastest (DCR) or slowest (CRD).")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .REQUIRED_ATTR(blocksize, Int)
    .ATTR(mode, String, "DCR")
    .ADDED_IN(11)
    .ALLOWED("DCR", "CRD")
    .SHAPE(
        "input[n, c, h, w] -> output[n, c // (blocksize*blocksize), "
        "h*blocksize, w*blocksize] where blocksize > 0, c % "
        "(blocksize*blocksize) == 0")
    .FLOPS("0")
    .OP_END_FACTORY_REG(DepthToSpace);

REG_OP(SpaceToDepth)
    .SINCE(1)
    .DOC(
        "Stacks each square block of pixels into channels. DepthToSpace is its "
        "inverse.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .REQUIRED_ATTR(blocksize, Int)
    .ATTR(mode, String, "DCR")
    .ADDED_IN(28)
    .ALLOWED("DCR", "CRD")
    .SHAPE(
        "input[n, c, h, w] -> output[n, c*blocksize*blocksize, h // blocksize, "
        "w // blocksize] where blocksize > 0, h % blocksize == 0, w % "
        "blocksize == 0")
    .FLOPS("0")
    .OP_END_FACTORY_REG(SpaceToDepth);

// ONNX Runtime reads the first element of a longer limit or threshold, and
// exporters write a huge number for no limit.
REG_OP(NonMaxSuppression)
    .SINCE(10)
    .DOC(
        "Picks the best boxes of each class, skipping those that overlap a "
        "better one. Each row of the result is a batch, a class and a box "
        "index.")
    .TRAITS(pure)
    .INPUT(boxes, TensorType({DT_FLOAT}))
    .INPUT(scores, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(max_output_boxes_per_class, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(iou_threshold, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(score_threshold, TensorType({DT_FLOAT}))
    .OUTPUT(selected_indices, TensorType({DT_INT64}))
    .ATTR(center_point_box, Int, 0)
    .ALLOWED(0, 1)
    .SHAPE(
        "boxes[b, n, 4], scores[b, classes, n] "
        "-> selected_indices[?(b*classes*most), 3] "
        "where limited = given(max_output_boxes_per_class), "
        "size(max_output_boxes_per_class) != 0 if limited, "
        "size(iou_threshold) != 0 if given(iou_threshold), "
        "size(score_threshold) != 0 if given(score_threshold), "
        "limit = max(max_output_boxes_per_class[0], 0) if limited else 0, "
        "most = 0 if not limited "
        "else min(n, limit) if constant(limit) and limit < 2147483647 else n")
    .OP_END_FACTORY_REG(NonMaxSuppression);

REG_OP(ImageDecoder)
    .SINCE(20)
    .DOC("Decodes the bytes of an image file into [height, width, channels].")
    .TRAITS(pure)
    .INPUT(encoded_stream, TensorType({DT_UINT8}))
    .OUTPUT(image, TensorType({DT_UINT8}))
    .ATTR(pixel_format, String, "RGB")
    .ALLOWED("RGB", "BGR", "Grayscale")
    .SHAPE(
        "encoded_stream[_] "
        "-> image[?, ?, 1 if pixel_format == 'Grayscale' else 3]")
    .OP_END_FACTORY_REG(ImageDecoder);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_IMAGE_OPS_H_
